import numpy as np
import pytest
from naive import bins
from naive import information as naive
from numpy.testing import assert_allclose, assert_array_equal
from samples import mixed_table, random_levels, with_gaps
from scipy import sparse
from sklearn.feature_selection import SelectKBest

from interplay import DendrogramSelector, config_context, pairwise, relevance

MEASURES = {"mi": naive.mutual_information, "su": naive.symmetric_uncertainty}
LEVELS = [2, 3, 1, 255, 10, 256, 3, 40, 700, 2]


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize("measure", MEASURES)
class TestAgainstDefinitions:
    @pytest.mark.parametrize("n_classes", [2, 300])
    def test_relevance(self, measure, gaps, wrap, n_classes):
        X, y = with_gaps(random_levels(1500, LEVELS), gaps), np.arange(1500) % n_classes
        found = relevance(wrap(X), y, measure, categorical_features="all", task="classification")
        assert_allclose(found, [MEASURES[measure](column, y) * np.mean(column == column) for column in X.T], atol=1e-12)

    def test_pairwise(self, measure, gaps, wrap):
        X = with_gaps(random_levels(600, LEVELS), gaps)
        found = pairwise(wrap(X), measure, categorical_features="all")
        assert_allclose(found, [[MEASURES[measure](a, b) for a in X.T] for b in X.T], atol=1e-12)
        assert_array_equal(found, found.T)


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_a_tall_table_gives_the_same_sums_by_rows(gaps, monkeypatch):
    X, y = with_gaps(random_levels(500, [2, 3, 1, 10, 40, 3] * 3), gaps), np.arange(500) % 3
    X[:, 2] = np.nan

    def results():
        return relevance(X, y, categorical_features="all"), pairwise(X, "su", categorical_features="all")

    expected = results()
    monkeypatch.setattr("interplay.information.crosstabs._ROWS_PER_TILE", 130)
    for found, wanted in zip(results(), expected, strict=True):
        assert_array_equal(found, wanted)


def test_numeric_columns_and_targets_are_binned():
    x, y = np.random.default_rng(0).normal(size=(2, 125)).cumsum(axis=0)
    x_bins, y_bins = (bins.apply_cuts(values, bins.equal_frequency_cuts(values, 5)) for values in (x, y))
    assert relevance(x[:, None], y) == pytest.approx([naive.mutual_information(x_bins, y_bins)])


def test_columns_that_share_no_row_share_no_information():
    X = [[0, np.nan, np.nan], [1, np.nan, np.nan], [np.nan, 0, np.nan], [np.nan, 1, np.nan]]
    assert_array_equal(pairwise(X), np.diag([1, 1, 0]))
    assert_array_equal(relevance(X, [0, 1, 1, 1], "su"), [0.5, 0, 0])


def test_relevance_is_a_score_function():
    assert_array_equal(SelectKBest(relevance, k=3).fit(*mixed_table()).get_support(indices=True), [0, 1, 4])


def test_threads_and_row_order_change_no_bit():
    X = with_gaps(random_levels(300, [2, 3, 5, 60] * 150), 0.05)
    y, rows = np.arange(300) % 3, np.random.default_rng(0).permutation(300)
    assert_array_equal(pairwise(X, n_jobs=1), pairwise(X[rows], n_jobs=3))
    assert_array_equal(relevance(X, y, n_jobs=1), relevance(X[rows], y[rows], n_jobs=3))


@pytest.mark.parametrize("compare", [pairwise, DendrogramSelector().fit])
def test_a_matrix_too_large_to_hold_is_refused_before_any_cell_is_read(compare):
    with pytest.raises(ValueError, match=r"3,000,000 columns needs [\d,.]+ GB.*FAST.*max_memory"):
        compare(np.broadcast_to(np.inf, (100_000, 3_000_000)))


@pytest.mark.parametrize("wrap", [np.ndarray.tolist, sparse.csr_array])
@pytest.mark.parametrize("compare", [pairwise, DendrogramSelector().fit])
def test_the_limit_on_a_matrix_can_be_raised(compare, wrap):
    X = wrap(random_levels(30, [3] * 100))
    with config_context(max_memory=70_000), pytest.raises(ValueError, match="100 columns"):
        compare(X)
    with config_context(max_memory=200_000):
        compare(X)


def test_an_unknown_measure_is_refused():
    with pytest.raises(ValueError, match="'gini'"):
        relevance([[0], [1]], [0, 1], "gini")
