"""Tables at the edge of what is possible, through every selector and measure: a right result or a clear error."""

import numpy as np
import pandas as pd
import pytest
from discovery import SELECTORS, build
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.utils import get_tags

import interplay

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

Y = np.arange(60) % 2
X = np.random.default_rng(0).uniform(-0.2, 0.2, (60, 3)) + np.outer(Y - 0.5, [1.6, 0, 0])  # Column 0 decides.
LARGEST = np.finfo(float).max
SAME_TABLE = {
    "largest floats": X * LARGEST,
    "largest floats, sparse": sparse.csr_array(X * LARGEST),
    "subnormal floats": X * 1e-315,
    "largest singles": (X * 3e38).astype(np.float32),
    "largest integers": (X * 9e18).astype(np.int64),
    "a large offset": X + 1e12,
}
DECIDED_BY_COLUMN_0 = {
    **{name: (table, Y) for name, table in SAME_TABLE.items()},
    "one column": (X[:, :1], Y),
    "empty columns": (X * [1, np.nan, np.nan], Y),
    "the largest target": (X, X[:, 0] * LARGEST),
    "a subnormal target": (X, X[:, 0] * 1e-315),
}
UNINFORMATIVE = {
    "all missing": X * np.nan,
    "one cell a column": np.where(np.eye(60, 3), X, np.nan),
    "sparse without entries": sparse.csr_array(X.shape),
}
MEASURES = {
    "relevance": interplay.relevance,
    "pairwise": lambda X, y: interplay.pairwise(X),
    "find_interactions": lambda X, y: interplay.find_interactions(X, y)[["information", "synergy"]].max().fillna(0),
    "inconsistency_rate": interplay.inconsistency_rate,
    "hypothesis_margin": interplay.hypothesis_margin,
    "interaction_information": lambda X, y: interplay.interaction_information(X[:, [0]], X[:, [1]], y),
}


def fit(selector, X, y, **parameters):
    fitted = build(selector, **parameters).fit(X, y)
    assert np.isfinite(fitted.feature_importances_).all()
    assert fitted.report().html
    return fitted


@pytest.mark.parametrize("selector", SELECTORS)
class TestEverySelector:
    def test_the_deciding_column_comes_first(self, selector):
        for name, data in DECIDED_BY_COLUMN_0.items():
            fitted = fit(selector, *data)
            assert fitted.support_[0], name
            assert fitted.ranking_[0] == 1 or not get_tags(fitted).target_tags.required, name

    def test_a_table_that_says_nothing_keeps_nothing(self, selector):
        for name, table in UNINFORMATIVE.items():
            assert not fit(selector, table, Y).support_.any(), name

    def test_over_65535_rows(self, selector):
        table = np.random.default_rng(0).integers(0, 3, (70_000, 4))
        sampled = {"n_samples": 100} if "n_samples" in selector().get_params() else {}
        if selector is interplay.TuRF:  # All distances between so many rows would take seconds.
            sampled = {"estimator": interplay.ReliefF(n_samples=100)}
        fitted = build(selector, n_features_to_select=2, **sampled)
        if selector is interplay.GeneticSelector:  # Four subsets of the six would hold the right one only by luck.
            fitted.set_params(population=16, generations=3)
        fitted.fit(table, table[:, 1] + table[:, 3] > 2)
        assert fitted.support_[[1, 3]].all() or not get_tags(fitted).target_tags.required

    def test_one_row_is_refused_and_two_are_ranked(self, selector):
        assert sorted(fit(selector, X[:2], Y[:2]).ranking_) == [1, 2, 3]
        if get_tags(selector()).target_tags.required:
            with pytest.raises(ValueError, match="only one value"):
                build(selector).fit(X[:1], Y[:1])


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
class TestEveryMeasure:
    def test_the_size_of_the_numbers_changes_nothing(self, measure):
        for name, table in SAME_TABLE.items():
            assert_allclose(measure(table, Y), measure(X, Y), atol=0.01, err_msg=name)

    def test_a_table_that_says_nothing_scores_as_constants_do(self, measure):
        for name, table in UNINFORMATIVE.items():
            expected = measure(np.ones_like(X), Y)
            if measure is interplay.inconsistency_rate and name == "one cell a column":
                expected = 28 / 60  # A gap is a value there, so three rows stand apart from 28 and 29 others.
            assert_allclose(measure(table, Y), expected, atol=1e-12, err_msg=name)


def test_counts_past_16_bits():
    """Over 65,535 rows in a cell, levels in a column, and classes."""
    pairs = np.arange(140_000) // 2
    table = pd.DataFrame({"half": pairs % 2, "pair": pd.Categorical(pairs)})
    assert_allclose(interplay.relevance(table, pairs % 2), [1, 1])
    assert_allclose(interplay.relevance(table, table.pair), [1, np.log2(70_000)])
    assert_allclose(interplay.pairwise(table), [[1, 1], [1, np.log2(70_000)]])
    assert interplay.inconsistency_rate(table[["half"]], table.pair) == 1 - 4 / 140_000
