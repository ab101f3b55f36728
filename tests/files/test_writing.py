import sys
import zipfile

import pandas as pd
import pytest

from interplay.files import (
    check_destination,
    check_table_format,
    load_dataset,
    read_table,
    write_frame,
    write_names,
    write_selection,
    write_text,
)

TABLE = "noise,id,price,class\n5,007,1.50,None\n5,008,-2e3,é b\n6,010,NA,None\n"


@pytest.fixture
def dataset(save):
    return load_dataset(save(TABLE), target="class")


def test_text_keeps_its_spelling(dataset, tmp_path):
    write_selection(dataset, ["price"], tmp_path / "kept.tsv")
    expected = "id\tprice\tclass\n007\t1.50\tNone\n008\t-2e3\té b\n010\tNA\tNone\n"
    assert (tmp_path / "kept.tsv").read_bytes() == expected.encode()


@pytest.mark.parametrize(
    "extension", ["csv", "txt.gz", "csv.zip", "csv.zst", "tsv.bgz", "tab", "xlsx", "parquet", "feather", "arff"]
)
def test_every_format_reads_back(dataset, tmp_path, monkeypatch, extension):
    monkeypatch.setitem(sys.modules, "zstandard", None)
    path = tmp_path / f"kept.{extension}"
    write_selection(dataset, ["price"], path)
    again = load_dataset(path, target="class")
    assert again.identifiers["id"].tolist() == ["007", "008", "010"]
    pd.testing.assert_frame_equal(again.features, dataset.features[["price"]])
    assert again.target.tolist() == ["None", "é b", "None"]


def test_an_empty_selection_leaves_identifier_and_target(dataset, tmp_path):
    write_selection(dataset, [], tmp_path / "kept.csv")
    assert read_table(tmp_path / "kept.csv").columns.tolist() == ["id", "class"]


def test_a_joined_target_keeps_its_spelling(save, tmp_path):
    dataset = load_dataset(save("id,x\na,01\nb,01\n"), target_file=save("id,y\nb,2.50\n", "labels.csv"))
    write_selection(dataset, ["x"], tmp_path / "kept.csv")
    assert (tmp_path / "kept.csv").read_text() == "id,x,y\na,01,\nb,01,2.50\n"


def test_a_sparse_selection(save, tmp_path):
    write_selection(load_dataset(save("1 1:0.5 9:2\n-1 3:1\n", "set.svm")), ["x9"], tmp_path / "kept.csv")
    assert (tmp_path / "kept.csv").read_text() == "x9,label\n2,1\n0,-1\n"


def test_text_in_a_workbook_stays_text(tmp_path):
    cells = ["=1+1", "{=SUM(A1)}", "mailto:nobody", "007"]
    write_frame(pd.DataFrame({"=A1": cells}), tmp_path / "out.xlsx")
    assert read_table(tmp_path / "out.xlsx").to_dict("list") == {"=A1": cells}
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert b"<f" not in book.read("xl/worksheets/sheet1.xml")


def test_formulas_in_delimited_text_are_defused_and_values_are_not(tmp_path):
    formulas, values = ["=1+1", "@SUM(A1)", "-2+cmd|x!A0", "+F(1)"], ["-1.5", "+/-", "-", "=", "@home"]
    write_frame(pd.DataFrame({"=A1": formulas + values}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == ["'=A1", *(f"'{text}" for text in formulas), *values]


def test_groups_of_names_share_a_cell(tmp_path):
    write_frame(pd.DataFrame({"features": [("a", "b")], "p": [0.5]}, index=[7]), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "features,p\na & b,0.5\n"


def test_name_list(tmp_path):
    write_names(["rs1", "rs2"], tmp_path / "kept.snplist")
    assert (tmp_path / "kept.snplist").read_bytes() == b"rs1\nrs2\n"


def test_a_failed_write_leaves_the_old_file_and_no_draft(save, tmp_path):
    path = save("old", "report.html")
    with pytest.raises(UnicodeEncodeError):
        write_text("half a pair: \ud800", path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_input_is_never_overwritten_under_any_name(dataset, tmp_path):
    (tmp_path / "alias.csv").hardlink_to(tmp_path / "table.csv")
    for name in ["table.csv", "alias.csv"]:
        with pytest.raises(ValueError, match="is an input"):
            write_selection(dataset, ["price"], tmp_path / name)
    assert (tmp_path / "table.csv").read_bytes() == TABLE.encode()


def test_a_destination_is_checked_before_any_work(tmp_path):
    with pytest.raises(FileNotFoundError, match="does not exist"):
        check_destination(tmp_path / "absent" / "out.csv")
    with pytest.raises(IsADirectoryError, match="is a folder"):
        check_destination(tmp_path)
    with pytest.raises(ValueError, match=r"must end in one of \.csv"):
        check_table_format("out.docx")
    with pytest.raises(ValueError, match="only delimited text can be compressed"):
        check_table_format("out.xlsx.gz")
