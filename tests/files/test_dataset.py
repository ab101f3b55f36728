import numpy as np
import pandas as pd
import pytest

from interplay import FCBF
from interplay.files import load_dataset, match_name, match_names, write_frame

ROWS = 40
SCATTERED = np.random.default_rng(0).choice(10_000, ROWS, replace=False)
SORTED_BY_CLASS = pd.DataFrame({"dose": np.arange(ROWS) % 3, "Class": np.arange(ROWS) >= ROWS // 2})
SAMPLES = "id,dose\n007,1\n7,2\n008,1\n"


def load_with(save, name, values, position=0, **options):
    frame = SORTED_BY_CLASS.copy()
    frame.insert(position, name, values)
    return load_dataset(save(frame.to_csv(index=False)), target="class", **options)


@pytest.mark.parametrize(
    ("name", "values", "position"),
    [
        ("", np.sort(SCATTERED), 0),
        ("Unnamed: 0", np.sort(SCATTERED), 0),
        ("n", np.arange(ROWS), 1),
        ("n", np.arange(ROWS) + 1.0, 1),
        ("user_id", np.arange(ROWS) + 1234567890123456789, 1),
        ("code", [f"{number:06}" for number in SCATTERED], 0),
        ("patient_id", SCATTERED, 1),
        ("PassengerId", SCATTERED, 1),
        ("id", [*SCATTERED[1:], "12b"], 1),
        ("who", [f"S{number}" for number in SCATTERED], 1),
        ("who", [f"S{max(number, 1)}" for number in range(ROWS)], 1),
    ],
)
def test_identifiers_are_set_aside(save, name, values, position):
    dataset = load_with(save, name, values, position)
    assert dataset.names == ["dose"]
    assert dataset.identifiers[name or "row"].tolist() == [str(value) for value in values]
    assert f"Set aside as identifiers: {name or 'row'!r}." in dataset.notes


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", SCATTERED),
        ("income", np.sort(SCATTERED)),
        ("lipid", SCATTERED),
        ("index", SCATTERED / 7),
        ("site_id", SCATTERED % 4),
        ("customer_id", np.repeat(SCATTERED, 6)[:ROWS]),
        ("customer_id", [f"C{row // 2}" for row in range(ROWS)]),
        ("seen", pd.date_range("2024-01-01", periods=ROWS)),
    ],
)
def test_measurements_and_groups_stay_features(save, name, values):
    assert load_with(save, name, values).names == [name, "dose"]


def test_named_columns_are_left_out(save):
    assert load_with(save, "Tube", SCATTERED, id_column="tube").identifiers.columns.tolist() == ["Tube"]
    assert load_with(save, "Tube", SCATTERED, ignore=["DOSE"]).names == ["Tube"]


def test_a_counter_can_be_forced_to_be_a_feature(save):
    assert load_with(save, "year", np.arange(ROWS), force_features=["Year"]).names == ["year", "dose"]


@pytest.mark.parametrize(("start", "position"), [(1980, 0), (120, 1)])
def test_other_counters_are_features_with_a_note(save, start, position):
    dataset = load_with(save, "year", np.arange(ROWS) + start, position)
    assert "year" in dataset.names
    assert dataset.notes == ["Rising by one a row: 'year'. Row numbers belong in --id or --ignore."]


def test_a_repeated_key_reaches_the_selector(save):
    visits = save("customer_id,spent,y\n" + "".join(f"C{row // 6},{row / 7},{row % 2}\n" for row in range(180)))
    ages = save("customer_id,age\n" + "".join(f"C{number},{20 + number % 7}\n" for number in range(30)), "ages.csv")
    assert load_dataset(visits, target="y", covariate_file=ages).names == ["customer_id", "spent", "age"]


@pytest.mark.parametrize("extension", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("n_rows", [12, 100])
def test_a_file_and_its_frame_give_the_same_features(tmp_path, extension, n_rows):
    rng, rows = np.random.default_rng(0), np.arange(n_rows)
    columns = {
        "n": rows + 1,
        "day": rows + 100,
        "order_id": rng.permutation(n_rows) * 7,
        "user_id": 1234567890123456789 + rows,
        "customer_id": rows // 6,
        "pair_id": [f"P{2 * row // 3}" for row in rows],
        "who": [f"S{row}" for row in rows],
        "nearly": [f"S{max(row, 7)}" for row in rows],
        "price": [f"${1000 + 37.5 * row:,.2f}" for row in rows],
        "mass": ["?", *(f"{value:.4f}" for value in rng.random(n_rows - 1))],
        "grade": rng.choice(["1", "2-", "2", "X"], n_rows),
        "y": rows % 2,
    }
    frame, path = pd.DataFrame(columns), tmp_path / f"table.{extension}"
    write_frame(frame, path)
    dataset = load_dataset(path, target="y")
    from_frame = FCBF().fit(frame.drop(columns="y"), frame["y"]).summary()
    from_file = FCBF().fit(dataset.features, dataset.target).summary()
    features = from_frame[from_frame["type"] != "identifier"]
    assert from_file["type"].to_dict() == features["type"].to_dict()
    assert {"day", "customer_id", "pair_id", "price", "mass", "grade"} <= set(dataset.names)
    assert {"order_id", "user_id"} <= set(dataset.identifiers)


def test_missing_targets_stay_in(save):
    assert load_dataset(save("x,y\n5,a\n7,NA\n"), target="Y").target.isna().tolist() == [False, True]


def test_lookalike_labels_are_noted(save):
    dataset = load_dataset(save("x,y\nno,case\nno.,Case\nno,control\n"), target="y")
    assert dataset.notes == [
        "In column 'x', the values 'no', 'no.' count as different.",
        "In column 'y', the values 'case', 'Case' count as different.",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Name the target column"),
        ({"target": "clas"}, "no column 'clas'; did you mean 'Class'"),
        ({"target": "zzz"}, "no column 'zzz' among 'dose', 'Class'"),
        ({"target": "class", "ignore": ["class"]}, "cannot be ignored"),
        ({"target": "class", "ignore": ["dose"]}, "No column is left"),
        ({"target": "class", "min_call_rate": 0.9}, "does not apply"),
    ],
)
def test_bad_options_are_refused(save, options, message):
    with pytest.raises(ValueError, match=message):
        load_dataset(save(SORTED_BY_CLASS.to_csv(index=False)), **options)


def test_an_exact_name_beats_other_cases():
    assert match_names(["age", "SEX"], ["Age", "age", "sex"]) == ["age", "sex"]
    with pytest.raises(ValueError, match="could be any of 'Age', 'age'"):
        match_name("AGE", ["Age", "age"])


def test_target_file_joins_on_identifiers_as_spelt(save):
    dataset = load_dataset(save(SAMPLES), target_file=save("status,ID\nwell,7\nill,007\nill,9\n", "labels.csv"))
    assert dataset.target.fillna("none").tolist() == ["ill", "well", "none"]
    assert dataset.names == ["dose"]
    assert dataset.notes[:3] == [
        "Joined labels.csv on 'ID'.",
        "1 row of the table not found in labels.csv: '008'.",
        "1 row of labels.csv not found in the table: '9'.",
    ]


@pytest.mark.parametrize("key", ["id", "sample"])
def test_saved_row_numbers_are_not_the_key(save, key):
    table, labels = save(",id,dose\n0,31,5\n1,77,5\n"), save(f",{key},y\n0,77,2.5\n1,31,0.5\n", "labels.csv")
    assert load_dataset(table, target_file=labels).target.tolist() == [0.5, 2.5]


def test_the_tables_own_copy_of_the_target_is_no_feature(save):
    table, labels = save("id,dose,Y\na,5,0\nb,7,1\n"), save("id,y\na,0\nb,1\n", "labels.csv")
    assert load_dataset(table, target_file=labels).names == ["dose"]


@pytest.mark.parametrize("id_column", [None, "barcode"])
def test_transposed_table_with_target_file(save, id_column):
    genes, labels = save("gene,s1,s2\nA,1.5,2\nB,3,3\n"), save("barcode,age,y\ns2,40,1\ns1,50,0\n", "labels.csv")
    dataset = load_dataset(genes, transpose=True, target_file=labels, target="Y", id_column=id_column)
    assert dataset.features.to_dict("list") == {"A": [1.5, 2], "B": [3, 3]}
    assert dataset.target.tolist() == [0, 1]


def test_one_file_can_hold_target_and_covariates(save):
    clinic = save("id,age,y\n008,60,1\n7,50,0\n007,40,1\n", "clinic.csv")
    dataset = load_dataset(save(SAMPLES), target="y", target_file=clinic, covariate_file=clinic)
    assert dataset.covariates == ["age"]
    assert dataset.features.to_dict("list") == {"dose": [1, 2, 1], "age": [40, 50, 60]}


@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        (SAMPLES, "id,y\n7,a\n7,b\n", "more than one row for '7'"),
        (SAMPLES, "id,y\nx,a\nz,b\n", "No 'id' in labels.csv matches"),
        (SAMPLES, "id,y,z\n7,a,b\n", "Name the target column of labels.csv"),
        ("a,b\n5,5\n5,5\n", "id,y\n7,a\n", "Name the identifier column"),
    ],
)
def test_bad_joins_are_refused(save, table, labels, message):
    with pytest.raises(ValueError, match=message):
        load_dataset(save(table), target_file=save(labels, "labels.csv"))
