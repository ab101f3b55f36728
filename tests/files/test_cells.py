import pandas as pd
import pytest

from interplay.files import load_dataset, read_table


@pytest.fixture
def save_column(save):
    return lambda cells: save("value\tother\tclass\n" + "".join(f"{cell}\t7\ta\n" for cell in cells))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1"] * 3000 + ["1.5"], [1] * 3000 + [1.5]),
        (["1,234.5", "2,000", "7"], [1234.5, 2000, 7]),
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1\xa0234,5", "1'000"], [1234.5, 1000]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["−2.5", "(3)", "５"], [-2.5, -3, 5]),
        ([" $-   ", " $5.50 ", " $(3.25)"], [0, 5.5, -3.25]),
        (["$1,200.50", "-$3", "12 €", "5%"], [1200.5, -3, 12, 5]),
        (["1,5E+03", "2"], [1500, 2]),
    ],
)
def test_numbers(save_column, cells, expected):
    assert read_table(save_column(cells))["value"].tolist() == expected


def test_other_columns_settle_the_decimal_mark(save):
    assert read_table(save('a,b\n"1,234",0.5\n'))["a"].tolist() == [1234]
    assert read_table(save("a;b;c\n1,234;0,5;1.234\n")).iloc[0].tolist() == [1.234, 0.5, 1234]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-03"],
        ["2024/01/31", "2024/02/03"],
        ["31/01/2024", "03/02/2024"],
        ["1/31/24", "2/3/24"],
        ["31.01.2024", "03.02.2024"],
        ["31 Jan 2024", "3 Feb 2024"],
        ["January 31, 2024", "February 3, 2024"],
        ["1/31/2024 12:00 AM", "2/3/2024 12:00 AM"],
        ["2024-01-31T01:00:00+01:00", "2024-02-03T00:00:00Z"],
    ],
)
def test_dates(save_column, cells):
    column = read_table(save_column([*cells, "NA"]))["value"]
    assert column.dtype.kind == "M"
    assert column.tolist() == [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-03"), pd.NaT]


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Mild", "None"],
        ["+", "-", "."],
        ["1", "2", "22", "X"],
        ["0", "1", "3+"],
        ["1", "2-", "2", "1-"],
        ["AA", "Aa", "aa"],
    ],
)
def test_categories_stay_as_they_are(save_column, cells):
    assert read_table(save_column(cells))["value"].tolist() == cells


def test_codes_mixed_with_words_are_noted(save_column):
    dataset = load_dataset(save_column(["1", "1", "X"]), target="class")
    assert dataset.notes == ["'X' in column 'value' (line 4) is not a number, so the column is read as text."]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["7", "1,234"], r"'1,234' in column 'value' \(line 3\) could be 1.234 or 1234"),
        (["01/01/2024", "01/02/2024"], r"'01/02/2024' in column 'value' \(line 3\) could have the day or the month"),
        (["1.5", "2.5", "about 3"], r"'about 3' in column 'value' \(line 4\) is not a number"),
    ],
)
def test_doubtful_cells_are_refused_unless_their_column_is_ignored(save_column, cells, message):
    path = save_column(cells)
    with pytest.raises(ValueError, match=message):
        read_table(path)
    with pytest.raises(ValueError, match=message):
        load_dataset(path, target="class")
    assert load_dataset(path, target="class", ignore=["value"]).names == ["other"]


def test_spreadsheet_errors_are_gaps(save_column):
    assert read_table(save_column(["0.5", "#SPILL!", "#N/A"]))["value"].isna().tolist() == [False, True, True]


def test_years_of_two_digits_keep_their_order(save_column):
    dates = read_table(save_column(["1/13/45", "1/14/67", "1/15/68", "1/16/69"]))["value"]
    assert dates.dt.year.tolist() == [1945, 1967, 1968, 1969]
