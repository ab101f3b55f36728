import datetime
import decimal
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io
import xlsxwriter
from scipy import sparse

from interplay.files import load_dataset, read_table

FRAME = pd.DataFrame({"dose": [0.5, 1.5, None], "count": [3, 3, 9], "class": ["None", "a", "a"]})
DENSE_ARFF = """% A remark
@RELATION\tvisits of 2024
@attribute 'größe %' integer
@attribute\tkind {'a b', 1} % two kinds
@attribute remark string
@attribute seen date "dd/MM/yyyy 'at' HH:mm"
@attribute class{no,yes}
@data
1.5,'a b','50% off',"01/02/2024 at 10:30",yes
?,1,?,?,no, {2}
"""
SPARSE_ARFF = """@relation words
@attribute apple numeric
@attribute colour {red,green,blue}
@attribute class {no,yes}
@data
{0 2.5, 2 yes}
{}
{0 ?, 1 blue}
"""


@pytest.fixture
def save_workbook(tmp_path):
    def write(**sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows, start=1):
                    sheet.write_row(number, 1, row)
        return path

    return write


def test_workbook_with_title_gaps_and_numbers_as_text(save_workbook):
    day = datetime.datetime(2024, 2, 1)
    rows = [["Study"], [], ["dose ", 2024, "seen"], [0.1 + 0.7, "3", day], [], ["NA", 4, day.replace(hour=9)]]
    table = read_table(save_workbook(Data=rows))
    assert table["dose"].tolist() == pytest.approx([0.8, np.nan], nan_ok=True)
    assert table["2024"].tolist() == [3, 4]
    assert table["seen"].tolist() == [day, day.replace(hour=9)]


def test_the_largest_sheet_is_read_unless_one_is_named(save_workbook):
    path = save_workbook(Notes=[["remark"], ["none"]], Data=[["x", "y"], [5, 1], [7, 0]])
    assert load_dataset(path, target="y").notes == ["Read the sheet 'Data', the largest of 'Notes', 'Data'."]
    assert read_table(path, sheet="notes").to_dict("list") == {"remark": ["none"]}
    with pytest.raises(ValueError, match="no sheet 'Dta'; did you mean 'Data'"):
        read_table(path, sheet="Dta")


def test_a_bad_cell_is_named_by_its_row_in_the_sheet(save_workbook):
    with pytest.raises(ValueError, match=r"'<0.1' in column 'x' \(row 5\)"):
        read_table(save_workbook(Data=[["x", "y"], [0.5, 1], [0.7, 0], ["<0.1", 1]]))


@pytest.mark.parametrize("extension", ["parquet", "feather"])
def test_columnar_files(tmp_path, extension):
    path = tmp_path / f"table.{extension}"
    getattr(FRAME, f"to_{extension}")(path)
    pd.testing.assert_frame_equal(read_table(path), FRAME)


def test_parquet_index_decimals_and_dates(tmp_path):
    frame = pd.DataFrame({"price": [decimal.Decimal("1.50"), None], "day": [datetime.date(2024, 2, 1), None]}, [9, 4])
    frame.assign(y=[0, 1]).to_parquet(tmp_path / "table.parquet")
    dataset = load_dataset(tmp_path / "table.parquet", target="y")
    assert dataset.identifiers.to_dict("list") == {"row": [9, 4]}
    assert dataset.features.iloc[0].tolist() == [1.5, pd.Timestamp("2024-02-01")]
    assert [dtype.kind for dtype in dataset.features.dtypes] == ["f", "M"]


def test_lists_in_parquet_become_text(tmp_path):
    pd.DataFrame({"tags": [[1], [1], [2, 3]], "y": [0, 1, 1]}).to_parquet(tmp_path / "table.parquet")
    assert load_dataset(tmp_path / "table.parquet", target="y").features["tags"].nunique() == 2


def test_transposed_parquet(tmp_path):
    pd.DataFrame({"gene": ["A", "B"], "s1": [1, 2], "s2": [3, 4]}).to_parquet(tmp_path / "genes.parquet")
    table = read_table(tmp_path / "genes.parquet", transpose=True)
    assert table.to_dict("list") == {"sample": ["s1", "s2"], "A": [1, 3], "B": [2, 4]}


def test_dense_arff(save):
    path = save(DENSE_ARFF, "visits.arff")
    table = read_table(path)
    assert table.columns.tolist() == ["größe %", "kind", "remark", "seen", "class"]
    assert table.iloc[0].tolist() == [1.5, "a b", "50% off", pd.Timestamp("2024-02-01 10:30"), "yes"]
    assert table.iloc[1].isna().tolist() == [True, False, True, True, False]
    dataset = load_dataset(path)
    assert dataset.target.tolist() == ["yes", "no"]
    assert "Row weights are not used." in dataset.notes


def test_sparse_arff(save):
    path = save(SPARSE_ARFF, "words.arff")
    dataset = load_dataset(path)
    np.testing.assert_array_equal(dataset.features.toarray(), [[2.5, 0], [0, 0], [np.nan, 2]])
    assert (dataset.names, dataset.categorical) == (["apple", "colour"], ["colour"])
    assert dataset.target.tolist() == ["yes", "no", "no"]
    table = read_table(path)
    assert all(isinstance(dtype, pd.SparseDtype) for dtype in table.dtypes)
    assert table["colour"].tolist() == ["red", "red", "blue"]
    np.testing.assert_array_equal(table["apple"], [2.5, 0, np.nan])


def test_strings_in_sparse_arff_are_set_aside(save):
    text = "@relation r\n@attribute title string\n@attribute n real\n@attribute y {a,b}\n@data\n{0 x,1 4}\n{0 z,2 b}\n"
    dataset = load_dataset(save(text, "words.arff"))
    assert dataset.identifiers["title"].tolist() == ["x", "z"]
    assert dataset.features.toarray().tolist() == [[4], [0]]


def test_a_bad_arff_row_is_named_by_its_line(save):
    with pytest.raises(ValueError, match=r"maybe .* line 9"):
        read_table(save(DENSE_ARFF.replace('",yes', '",maybe'), "visits.arff"))


@pytest.mark.parametrize("store", [np.array, sparse.csc_array])
@pytest.mark.parametrize("labels", [np.array([[1], [-1], [1]]), np.array(["ill", "well", "ill"], dtype=object)])
def test_matlab(tmp_path, store, labels):
    matrix = np.array([[0, 1.5], [2, 0], [0, 0]])
    scipy.io.savemat(tmp_path / "set.mat", {"X": store(matrix), "Y": labels})
    dataset = load_dataset(tmp_path / "set.mat")
    assert sparse.issparse(dataset.features) == (store is not np.array)
    assert dataset.target.tolist() == labels.ravel().tolist()
    np.testing.assert_array_equal(read_table(tmp_path / "set.mat")[["x0", "x1"]].to_numpy(), matrix)


def test_matlab_in_the_other_orientation(tmp_path):
    scipy.io.savemat(tmp_path / "set.mat", {"X": np.ones((2, 3)), "Y": [1, 2, 1]})
    with pytest.raises(ValueError, match="X has 2 rows, but Y has 3 values"):
        read_table(tmp_path / "set.mat")
    assert load_dataset(tmp_path / "set.mat", transpose=True).features.shape == (3, 2)


@pytest.mark.parametrize(("first", "names"), [(0, ["x0", "x1", "x2"]), (1, ["x1", "x2"])])
def test_svmlight_columns_bear_the_numbers_in_the_file(save, first, names):
    dataset = load_dataset(save(f"1 {first}:0.5\n-1 2:3 # remark\n", "set.svm"))
    assert dataset.names == names
    assert dataset.features.toarray()[:, [0, -1]].tolist() == [[0.5, 0], [0, 3]]
    assert dataset.target.tolist() == [1, -1]


def test_a_huge_sparse_table_stays_sparse(save):
    dataset = load_dataset(save("1 200000:1\n0 5:1\n" * 50_000, "set.svm"))
    assert (dataset.features.shape, dataset.features.nnz) == ((100_000, 200_000), 100_000)


def test_orange_header(save):
    text = "y\ta\tsize\tnote\n0 1\td\tcontinuous\tstring\nclass \t\t\ti\n1\t3\t0.5\tx\n0\t3\t?\tx\n"
    dataset = load_dataset(save(text, "monks.tab"))
    assert dataset.target.tolist() == [1, 0]
    assert dataset.features.dtypes.astype(str).to_dict() == {"a": "category", "size": "float64"}
    assert dataset.identifiers.columns.tolist() == ["note"]


@pytest.mark.parametrize("text", ["a\tb\n1\t2\n3\t4\n", "a\tb\nc\tc\n\t\n1\t2\n3\t4\n"])
def test_tab_files_without_types_or_roles(save, text):
    assert read_table(save(text, "plain.tab")).to_dict("list") == {"a": [1, 3], "b": [2, 4]}


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.feather", "a.arff", "a.mat", "a.svm"])
def test_a_damaged_file_is_named(save, name):
    with pytest.raises(ValueError, match=name):
        read_table(save("not that kind of file", name))


def test_a_missing_library_gives_the_install_command(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(ImportError, match="pip install python-calamine"):
        read_table(save("x", "book.xlsx"))
