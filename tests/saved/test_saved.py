"""Saved selections, of today and of earlier versions. The pinned files were made from examples/patients.csv."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from samples import mixed_table
from scipy import sparse

from interplay import FCBF, MRMR, InteractionFeatures, InteractionSelector, ReliefF, load_selection
from interplay.cli import main
from interplay.datasets import make_example

HERE = Path(__file__).parent
PATIENTS = HERE.parents[1] / "examples" / "patients.csv"
EXAMPLE = make_example()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "selection.json"


@pytest.mark.parametrize("number", [1, 2])
def test_every_format_opens_whole(number):
    pinned = HERE / f"format-{number}.json"
    saved, document, table = load_selection(pinned), json.loads(pinned.read_text()), pd.read_csv(PATIENTS)
    assert document.get("format", 1) == number
    assert saved.document == document
    assert_frame_equal(saved.transform(table.iloc[:, ::-1]), table[document["selected"]])
    rows = [{**row, "partners": tuple(row["partners"])} for row in document["ranking"]]
    assert saved.summary().sort_values("rank").reset_index().to_dict("records") == rows
    assert saved.interactions_.features.tolist() == [("drug", "variant")]
    assert (saved.clusters_, saved.search_.to_dict("records")) == (document["clusters"], document["search"])
    assert saved.interaction_constraints()[0] == [document["selected"].index(name) for name in ("drug", "variant")]


def test_a_checkpoint_of_the_first_release_is_left_intact_and_changes_nothing(tmp_path):
    folder = shutil.copytree(HERE / "checkpoint-0.1.0", tmp_path / "checkpoint")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    line = ["select", str(PATIENTS), "--target", "responded", "--json"]
    plain, resumed = (CliRunner().invoke(main, line + more) for more in ([], ["--checkpoint", str(folder)]))
    assert json.loads(resumed.stdout) == json.loads(plain.stdout)
    assert before and {file: file.read_bytes() for file in before} == before


@pytest.mark.parametrize("selector", [InteractionSelector(max_order=2), FCBF(), MRMR(3), ReliefF(2)], ids=repr)
def test_what_is_loaded_equals_what_was_saved(selector, path):
    selector.fit(EXAMPLE.X, EXAMPLE.y).save(path)
    saved = load_selection(path)
    assert_frame_equal(saved.summary(), selector.summary())
    assert saved.summary().attrs == selector.summary().attrs
    assert_array_equal(saved.get_feature_names_out(), selector.get_feature_names_out())
    assert_frame_equal(saved.transform(EXAMPLE.X.iloc[:, ::-1].assign(new=1)), selector.transform(EXAMPLE.X))
    assert saved.transform(pl.from_pandas(EXAMPLE.X)).columns == selector.get_feature_names_out().tolist()
    if hasattr(selector, "interactions_"):
        assert_frame_equal(saved.interactions_, selector.interactions_, check_dtype=False)


def test_a_table_without_names_goes_by_position(path):
    X, y = mixed_table()
    (selector := FCBF(3).fit(X, y)).save(path)
    saved = load_selection(path)
    assert_array_equal(saved.transform(X), selector.transform(X))
    assert_array_equal(saved.transform(sparse.coo_array(X)).toarray(), selector.transform(X))
    assert_array_equal(saved.get_feature_names_out(), selector.get_feature_names_out())
    with pytest.raises(ValueError, match="all its 8 in place"):
        saved.transform(X[:, 1:])


def test_names_of_several_levels_survive(path):
    X = EXAMPLE.X.set_axis(pd.MultiIndex.from_product([["visit"], EXAMPLE.X.columns]), axis=1)
    (selector := FCBF(2).fit(X, EXAMPLE.y)).save(path)
    assert_frame_equal(load_selection(path).transform(X.iloc[:, ::-1]), selector.transform(X))


def test_an_empty_selection_stays_empty(path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)), columns=list("abc"))
    InteractionSelector(alpha=0.001).fit(X, np.arange(100) % 2).save(path)
    assert load_selection(path).transform(X).shape == (100, 0)
    assert load_selection(path).interaction_constraints() == []


def test_a_missing_or_repeated_column_is_named():
    saved, table = load_selection(HERE / "format-1.json"), pd.read_csv(PATIENTS)
    with pytest.raises(ValueError, match="lacks 'drug'"):
        saved.transform(table.drop(columns="drug"))
    with pytest.raises(ValueError, match="Duplicate column name 'drug'"):
        saved.transform(pd.concat([table, table.drug], axis=1))


def test_features_can_be_built_on_a_loaded_selection():
    table = pd.read_csv(PATIENTS)
    features = InteractionFeatures(load_selection(HERE / "format-1.json")).fit(table, table.responded)
    assert "drug = B × variant = slow" in features.get_feature_names_out()


DAMAGE = {
    "cut short": lambda text: text[:500],
    "empty": lambda text: "",
    "a list": lambda text: "[]",
    "another command": lambda text: text.replace('"select"', '"compare"'),
    "no ranking": lambda text: text.replace('"ranking"', '"rankin"'),
    "a changed name": lambda text: text.replace('"drug"', '"drugs"', 1),
    "no number": lambda text: text.replace('"format": 2', '"format": "two"'),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_file_is_refused(damage, path):
    path.write_text(damage((HERE / "format-2.json").read_text()))
    with pytest.raises(ValueError, match=r"selection\.json is damaged"):
        load_selection(path)


def test_a_newer_file_is_refused(path):
    path.write_text((HERE / "format-2.json").read_text().replace('"format": 2', '"format": 3'))
    with pytest.raises(ValueError, match=r"newer.*Upgrade"):
        load_selection(path)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_file_that_powershell_redirected_opens(encoding, path):
    path.write_text((HERE / "format-1.json").read_text(), encoding)
    assert "drug" in load_selection(path).get_feature_names_out()
