"""Seeded property tests: changes of a table that must not change the answer."""

import numpy as np
import pandas as pd
import pytest
from discovery import SELECTORS, build
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from naive import information as naive
from numpy.testing import assert_allclose, assert_array_equal
from samples import mixed_table, named, with_gaps
from scipy import sparse

from interplay import TuRF, find_interactions, pairwise, relevance
from interplay.selectors.relief.one_pass import MarginSelector

# These draw by position, so the order matters as a seed does.
DRAW_COLUMNS = {"GeneticSelector", "HybridSelector"}
DRAW_ROWS = {"Simba", "GFlip", "RGS", *DRAW_COLUMNS}
BREAK_TIES_BY_POSITION = {"DendrogramSelector"}  # Either column of a pair is its medoid.
SINGLE_PRECISION = 1e-4  # The default selector scans products in it, and exponentiates their scores.


def least_error(selector):
    """The one-pass Relief methods sum dense numbers in single precision."""
    return 5e-8 if isinstance(build(selector), MarginSelector | TuRF) else 1e-9


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None, phases=[Phase.generate])


@st.composite
def small_tables(draw):
    n_rows, n_columns = draw(st.integers(2, 30)), draw(st.integers(1, 5))
    X = draw(arrays(float, (n_rows, n_columns), elements=st.sampled_from([0, 1, 2, -1.5, 1e300, np.nan])))
    y = draw(arrays(int, n_rows, elements=st.integers(0, 3)))
    y[0] = y[1] + 1
    return X, y


@seeded(100)
@given(small_tables(), st.sampled_from([np.asarray, sparse.csr_array]))
def test_any_small_table_gives_the_defined_information(table, wrap):
    X, y = table
    assert_allclose(
        relevance(wrap(X), y),
        [naive.mutual_information(column, y) * np.mean(column == column) for column in X.T],
        atol=1e-12,
    )
    assert_allclose(
        pairwise(wrap(X), "su"), [[naive.symmetric_uncertainty(a, b) for a in X.T] for b in X.T], atol=1e-12
    )


@seeded(100)
@given(small_tables(), st.integers(2, 4), st.sampled_from([np.asarray, sparse.csr_array]))
def test_any_small_table_gives_the_defined_synergy(table, order, wrap):
    X, y = table
    found = find_interactions(wrap(X), y, order)
    assert found.p_value.between(0, 1).all()
    expected = [naive.interaction_information(*X[:, group].T, y) for group in found.features]
    assert_allclose(found.synergy, expected, atol=1e-12)


@pytest.mark.parametrize("selector", SELECTORS)
class TestEverySelector:
    @seeded(15)
    @given(table=small_tables())
    def test_any_small_table_gets_a_ranking(self, selector, table):
        fitted = build(selector).fit(*table)
        assert sorted(fitted.ranking_) == list(range(1, table[0].shape[1] + 1))
        assert np.isfinite(fitted.feature_importances_).all()

    @seeded(2)
    @given(seed=st.integers(0, 1000))
    def test_meaningless_changes_leave_the_answer(self, selector, seed):
        numbers, y = mixed_table(100, seed)
        X, rng = pd.DataFrame(named(with_gaps(numbers, 0.02, seed))), np.random.default_rng(seed)
        X["c3"] = X.c3.map(dict(enumerate("abcde")))  # As text, since the order of numbers is not meaningless.
        y, rows = np.array(["b", "c", "d"])[classes := y], rng.permutation(len(y))
        changed = {
            "shuffled rows": (X.iloc[rows], y[rows]),
            "renamed levels": (X.assign(c3=X.c3.map(dict(zip("abcde", "xzvyw", strict=True)))), y),
            "renamed classes": (X, np.array(["z", "a", "m"])[classes]),
            "rescaled columns": (X.assign(c0=X.c0 / 8, c4=X.c4 * 2.0**40, c5=X.c5 / 2.0**40), y),
            "a constant column": (X.assign(same=7), y),
            "an empty column": (X.assign(empty=np.nan), y),
            "an identifier": (X.assign(name=[f"row {row}" for row in rows]), y),
            "levels as categories": (X.astype({"c3": pd.CategoricalDtype([*"edcba", "unused"])}), y),
        }
        if selector.__name__ in DRAW_ROWS:
            del changed["shuffled rows"]
        expected = build(selector).fit(X, y)
        for change, data in changed.items():
            found = build(selector).fit(*data)
            assert_allclose(
                found.feature_importances_[:8],
                expected.feature_importances_,
                1e-6,
                least_error(selector),
                err_msg=change,
            )
            assert_array_equal(found.support_[:8], expected.support_, change)

    @seeded(2)
    @given(seed=st.integers(0, 1000))
    def test_a_numeric_target_may_have_any_unit_and_the_table_any_form(self, selector, seed):
        X, y = mixed_table(100, seed)
        X, y = with_gaps(X - [0, 0, 0, 2, 50, 0, 0, 0], 0.02, seed), y + np.random.default_rng(seed).normal(0, 0.3, 100)
        expected = build(selector).fit(X, y)
        for data in [(X, y * 2.0**100), (X, y / 2.0**100), (sparse.csr_array(X), y), (pd.DataFrame(named(X)), y)]:
            found = build(selector).fit(*data)
            assert_allclose(found.feature_importances_, expected.feature_importances_, 1e-6, least_error(selector))
            assert_array_equal(found.support_, expected.support_)

    def test_word_weights_that_share_a_bin_with_zero_count_as_zero(self, selector):
        rng = np.random.default_rng(0)
        y = rng.integers(4, size=160)
        is_topical = (y[:, None] == np.arange(8) % 4) & (rng.random((160, 8)) < 0.4)
        X = (rng.random((160, 8)) < 0.2) * rng.random((160, 8)) + is_topical * (1 + rng.random((160, 8)))
        expected, found = (build(selector).fit(table, y) for table in (X, sparse.csr_array(X)))
        assert_allclose(found.feature_importances_, expected.feature_importances_, 1e-6, least_error(selector))
        assert_array_equal(found.support_, expected.support_)


def fit_in_two_column_orders(selector, seed, **parameters):
    X, y = mixed_table(300, seed)
    columns = np.random.default_rng(seed).permutation(X.shape[1])
    return *(build(selector, **parameters).fit(table, y) for table in (X, X[:, columns])), columns


@pytest.mark.parametrize("selector", [selector for selector in SELECTORS if selector.__name__ not in DRAW_COLUMNS])
@seeded(2)
@given(seed=st.integers(0, 1000))
def test_column_order_does_not_change_the_best_column(selector, seed):
    expected, found, columns = fit_in_two_column_orders(selector, seed, n_features_to_select=1)
    assert_array_equal(expected.support_[columns], found.support_)


@pytest.mark.parametrize("selector", [selector for selector in SELECTORS if selector.__name__ not in DRAW_ROWS])
@seeded(2)
@given(seed=st.integers(0, 1000))
def test_column_order_changes_no_score(selector, seed):
    expected, found, columns = fit_in_two_column_orders(selector, seed)
    if selector.__name__ in BREAK_TIES_BY_POSITION:
        assert found.support_.sum() == expected.support_.sum()
    else:
        tolerance = SINGLE_PRECISION if selector.__name__ == "InteractionSelector" else 1e-6
        assert_allclose(found.feature_importances_, expected.feature_importances_[columns], tolerance, 1e-9)
        assert_array_equal(found.support_, expected.support_[columns])
