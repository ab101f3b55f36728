import datetime
import decimal
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import xlsxwriter
from scipy import sparse

from interplay import FCBF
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


def test_lists_in_parquet_stay_lists(tmp_path):
    pd.DataFrame({"tags": [[1], [1], [2, 3]], "y": [0, 1, 1]}).to_parquet(tmp_path / "table.parquet")
    tags = load_dataset(tmp_path / "table.parquet", target="y").features["tags"]
    assert list(map(list, tags)) == [[1], [1], [2, 3]]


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
    with pytest.raises(ValueError, match=r"'maybe' .* line 9"):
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


def test_cells_of_a_workbook_keep_their_types(save_workbook):
    columns = {"density": [1.005, 1.012, 1.025], "choices": ["1,3", "2", "2,4"]}
    columns |= {"section": ["1.1", "1.10", "01.1"], "well": ["1E2", "10E1", "1E2"]}
    path = save_workbook(Data=[list(columns), *zip(*columns.values(), strict=True)])
    assert read_table(path).to_dict("list") == columns
    features = load_dataset(path, target="choices").features
    assert FCBF().fit(features, [0, 1, 0]).summary().loc["section", "type"] == "categorical"


def test_merged_cells_fill_their_range_and_join_two_rows_of_names(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for cells, value in {"A1:C1": "Trial", "A2:A3": "arm", "B2:C2": "pressure", "A4:A5": "treated"}.items():
            sheet.merge_range(cells, value)
        for number, row in enumerate([["high", "low"], [120, 80], [131, 85]], start=2):
            sheet.write_row(number, 1, row)
    expected = {"arm": ["treated", "treated"], "pressure high": [120, 131], "pressure low": [80, 85]}
    assert read_table(tmp_path / "book.xlsx").to_dict("list") == expected


def test_times_and_durations_in_a_workbook_are_numeric(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet, styles = book.add_worksheet(), [book.add_format({"num_format": code}) for code in ("hh:mm", "[h]:mm")]
        sheet.write_row(0, 0, ["clock", "duration", "y"])
        for row in range(1, 41):
            sheet.write(row, 0, row / 96, styles[0])
            sheet.write(row, 1, row / 16, styles[1])
            sheet.write(row, 2, row % 2)
    dataset = load_dataset(tmp_path / "book.xlsx", target="y")
    assert dataset.features.iloc[-1].tolist() == [datetime.time(10), datetime.timedelta(hours=60)]
    assert FCBF().fit(dataset.features, dataset.target).summary()["type"].tolist() == ["numeric", "numeric"]


def test_sparks_timestamps_reach_the_year_9999(tmp_path):
    table = pa.table({"ends": [datetime.datetime(9999, 12, 31)]})
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_table(tmp_path / "t.parquet")["ends"].tolist() == [datetime.datetime(9999, 12, 31)]


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as stream:
        stream.write(table)


SHUFFLED = pd.DataFrame({"row": [4, 4, 6], "g": ["u", None, "u"], "y": [0, 1, 1]}, index=[9, 2, 5])
ARROW_LAYOUTS = {
    "dropped index.parquet": lambda path: pq.write_table(pa.table(SHUFFLED).select(["row", "g", "y"]), path),
    "dropped rows.parquet": lambda path: pq.write_table(
        pa.table(pd.concat([SHUFFLED] * 2, ignore_index=True).rename_axis("n")).slice(0, 3), path
    ),
    "index beside row.parquet": SHUFFLED.to_parquet,
    "index as a column too.parquet": SHUFFLED.set_index("y", drop=False).to_parquet,
    "stream.arrow": lambda path: write_stream(pa.table(SHUFFLED), path),
    "folder.parquet": lambda path: pq.write_to_dataset(pa.table(SHUFFLED), path, ["row"]),
    "folder with a gap.parquet": lambda path: pq.write_to_dataset(pa.table(SHUFFLED), path, ["g"]),
}


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("name", ARROW_LAYOUTS)
def test_arrow_as_other_programs_leave_it(tmp_path, name, lazy):
    ARROW_LAYOUTS[name](tmp_path / name)
    dataset = load_dataset(tmp_path / name, target="y", lazy=lazy)
    features = dataset.features.to_pandas(dataset.names) if lazy else dataset.features
    rows = zip(features["row"], features["g"].fillna("none"), dataset.target, strict=True)
    assert (sorted(dataset.names), sorted(rows)) == (["g", "row"], [(4, "none", 1), (4, "u", 0), (6, "u", 1)])


STATES = ",".join(f"s{number}" for number in range(40))


@pytest.mark.parametrize(
    ("attribute", "rows", "expected"),
    [
        ("a numeric", "1\ty\n3 n", {"a": [1, 3]}),
        ("a numeric", "{0 1, 1 n}\n3,n\n{}", {"a": [1, 3, 0]}),
        ("'home town' { 'New York', 'Rome' }", "'New York',y\nRome,n", {"home town": ["New York", "Rome"]}),
        (r"'patient\'s \%' real", "1,y", {"patient's %": [1]}),
        (f"state {{{STATES},New York}}", "s1,y\nYork,n", {"state": ["s1", "York"]}),
        ("a {'?',b}", "'?',y", {"a": ["?"]}),
        ("d date", "2001-04-03T12:12:12,y", {"d": [pd.Timestamp("2001-04-03 12:12:12")]}),
        ("d date yyyyMMdd", "20010403,y", {"d": [pd.Timestamp("2001-04-03")]}),
        ("d date dd/MM/yy", "03/04/68,y", {"d": [pd.Timestamp("1968-04-03")]}),
        (r"d date 'yyyy-MM-dd\'T\'HH'", "2001-04-03T12,y", {"d": [pd.Timestamp("2001-04-03 12:00")]}),
        ('d date "yyyy-MM-dd ss.S"', "'2001-04-03 12.5',y", {"d": [pd.Timestamp("2001-04-03 00:00:12.005")]}),
    ],
)
def test_arff_as_weka_reads_it(save, attribute, rows, expected):
    path = save(f"@relation r\n@attribute {attribute}\n@attribute c {{y,n}}\n@data\n{rows}\n", "table.arff")
    assert read_table(path).drop(columns="c").to_dict("list") == expected


def test_orange_marks_gaps_its_own_way_and_pads_short_rows(save):
    table = read_table(save("size\ty\tg\nc\td\td\n\tclass\n1.5\t~\tu\n.\t.\tv\n~\ta\n", "plants.tab"))
    assert table.isna().to_numpy().tolist() == [[False, True, False], [True, True, False], [True, False, True]]


@pytest.mark.parametrize("header", ["cD#y\tC#size\tiC#width\tmS#g", "y\tsize\twidth\tg\nd\tc\tc\td\nclass\t\tw\tclass"])
def test_orange_roles_leave_one_feature(save, header):
    dataset = load_dataset(save(f"{header}\na\t1.5\t9\tu\nb\t2.5\t9\tu\n", "plants.tab"))
    assert (dataset.names, dataset.target.tolist()) == (["size"], ["a", "b"])
