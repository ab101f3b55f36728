"""Inputs that trip up filters, consistency searches, wrappers and votes."""

import numpy as np
import pandas as pd
import pytest
from samples import noisy, random_levels
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from interplay import (
    CFS,
    CMIM,
    FOCUS,
    INTERACT,
    JMI,
    MRMR,
    DendrogramSelector,
    GeneticSelector,
    HybridSelector,
    VotingSelector,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BINNED = [CFS(), CMIM(), JMI(), MRMR(), INTERACT(), FOCUS()]
GENETIC = GeneticSelector(population=8, patience=3, cv=3)
SUPERVISED = [*BINNED, GENETIC, HybridSelector(wrapper=GENETIC), VotingSelector()]
ALL = [*SUPERVISED, DendrogramSelector()]
X = random_levels(400, [4, 2, 3, 3])
Y = 2 * (X[:, 0] > 1) + (X[:, 0] % 2 & X[:, 1])  # Column 0 tells much, and column 1 a little.


def each(selectors):
    return pytest.mark.parametrize("selector", selectors, ids=lambda selector: type(selector).__name__)


def kept(selector, X, y, **parameters):
    return list(clone(selector).set_params(**parameters).fit(X, y).get_support(indices=True))


@each(ALL)
def test_two_constant_columns(selector):
    fitted = clone(selector).fit(np.column_stack([np.zeros(400), np.ones(400), X]), Y)
    assert list(fitted.support_[:3]) == [False, False, True]
    assert list(fitted.feature_importances_[:2]) == [0, 0]
    assert list(fitted.summary().verdict[:2]) == ["constant"] * 2


@each(BINNED)
def test_a_column_that_mdl_leaves_in_one_bin_comes_last(selector):
    table = np.column_stack([np.random.default_rng(1).random(400), X[:, :2], noisy(X[:, 0], 0.3, 1)])
    assert 0 not in kept(selector, table, Y, bins="mdl")
    assert kept(selector, table, Y, bins="mdl", n_features_to_select=3) == [1, 2, 3]


@each(SUPERVISED)
def test_a_numeric_target_is_not_a_class_per_value(selector):
    numbers = np.random.default_rng(0).normal(size=(400, 5))
    fitted = clone(selector).fit(numbers, numbers[:, 1] + numbers[:, 3])
    assert list(fitted.get_support(indices=True)) == [1, 3]
    assert fitted.summary().attrs["target"] == "target: a number"


@each(ALL)
@pytest.mark.parametrize("count", [None, 2, 3])
def test_a_duplicate_is_not_picked_while_information_remains(selector, count):
    table = np.column_stack([X[:, 0], X[:, 0], 9 - X[:, 0], X[:, 1], noisy(X[:, 1], 0.5, 1)])
    found = kept(selector, table, Y, n_features_to_select=count)
    assert sum(column < 3 for column in found) == 1


@each(SUPERVISED)
def test_a_column_with_over_255_levels(selector):
    shops, others = np.random.default_rng(0).permutation(6000) % 300, random_levels(6000, [3, 3], 1)
    frame = pd.DataFrame({"a": others[:, 0], "shop": [f"s{shop:03}" for shop in shops], "b": others[:, 1]})
    assert kept(selector, frame, shops >= 256) == [1]


def test_columns_with_over_255_levels_cluster():
    shops = random_levels(3000, [300, 300])
    table = np.column_stack([shops, shops[:, 0] % 256, 299 - shops[:, 0]])
    assert DendrogramSelector(3, categorical_features="all").fit(table).clusters_ == [[0, 3], [1], [2]]


@each(SUPERVISED)
def test_numeric_noise_gives_nearly_nothing(selector):
    tables = (np.random.default_rng(seed).normal(size=(200, 21)) for seed in range(3))
    assert sum(len(kept(selector, table[:, 1:], table[:, 0] > 0)) for table in tables) <= 2


@each(SUPERVISED)
def test_cuts_that_were_fitted_to_wide_noise_are_no_evidence(selector):
    table = np.random.default_rng(0).normal(size=(60, 2001))
    assert kept(selector, table[:, 1:], table[:, 0] > 0) == []


@each(SUPERVISED)
def test_categorical_noise_gives_nothing(selector):
    table = random_levels(300, [2] + [3] * 50)
    assert kept(selector, table[:, 1:], table[:, 0]) == []


@each(ALL)
def test_a_count_above_the_columns_keeps_them_all(selector):
    assert kept(selector, X, Y, n_features_to_select=50) == [0, 1, 2, 3]


@each(ALL)
def test_a_grid_search_tunes_the_count_inside_a_pipeline(selector):
    pipeline = Pipeline([("select", selector), ("model", DecisionTreeClassifier(random_state=0))])
    search = GridSearchCV(pipeline, {"select__n_features_to_select": [1, 3]}, cv=2, error_score="raise")
    search.fit(pd.DataFrame(X[:, :3]).add_prefix("c"), Y)
    assert (search.best_params_, search.best_score_) == ({"select__n_features_to_select": 3}, 1)


@each([CFS(), JMI()])
def test_many_numbered_classes_are_told_from_amounts(selector):
    table = random_levels(900, [2] * 8)
    amounts = table[:, :5] @ 2 ** np.arange(5)
    labels = np.random.default_rng(0).permutation(32)[amounts]
    as_labels, as_classes = (
        clone(selector).set_params(task=task).fit(table, labels) for task in ("auto", "classification")
    )
    pd.testing.assert_frame_equal(as_labels.summary(), as_classes.summary())
    assert as_labels.summary().attrs["target"] == "target: 32 classes"
    amounts = np.random.default_rng(0).poisson(10 + table[:, :5] @ [1, 2, 3, 4, 5])
    assert clone(selector).fit(table, amounts).summary().attrs["target"] == "target: a number"
