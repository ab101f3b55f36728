import numpy as np
import pytest
from naive import bins as naive
from numpy.testing import assert_allclose, assert_array_equal
from samples import with_gaps
from scipy import sparse
from sklearn.datasets import load_iris

from interplay.table import read_data
from interplay.table.binning import dense_cuts
from interplay.table.codes import read_levels

IRIS_CUTS = [[5.55, 6.15], [2.95, 3.35], [2.45, 4.75], [0.8, 1.75]]
IRIS_CUTS_BY_CANDIDATES = [[5.55, 6.15, 7.05], [2.95, 3.35], [2.45, 4.75, 5.15], [0.8, 1.75]]


def binned(X, y, bins):
    table, target = read_data(X, y, categorical_features=[])
    levels = read_levels(table.binned(bins, target), np.arange(table.n_columns)).T
    return np.where(levels < 0, np.nan, levels)


def awkward_columns(gaps):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 120)
    signal = y + rng.normal(0, 0.5, 120)
    columns = [signal, signal.round(), np.maximum(signal - 1, 0), np.minimum(signal - 1, 0), (signal - 1) * (y != 1)]
    return with_gaps(np.column_stack([*columns, rng.normal(size=120), 0 * y, y + 1, y + np.nan]), gaps), y


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("bins", [2, 3, 7, 255, "mdl"])
def test_bins_equal_their_definition(bins, gaps, wrap):
    X, y = awkward_columns(gaps)
    cuts = [naive.mdl_cuts(column, y) if bins == "mdl" else naive.equal_frequency_cuts(column, bins) for column in X.T]
    assert_array_equal(binned(wrap(X), y, bins).T, list(map(naive.apply_cuts, X.T, cuts, strict=True)))


def test_mdl_cuts_of_iris_are_the_known_ones():
    X, y = load_iris(return_X_y=True)
    cuts, n_cuts = dense_cuts(np.ascontiguousarray(X.T), y.astype(np.int32))
    for j in range(4):
        assert_allclose(cuts[j, : n_cuts[j]], IRIS_CUTS_BY_CANDIDATES[j])
        assert_allclose(naive.mdl_cuts(X[:, j], y, count_candidates=False), IRIS_CUTS[j])


def test_distinct_values_fill_the_bins_evenly():
    levels = binned(np.random.default_rng(0).normal(size=(103, 1)), np.arange(103) % 2, 10)
    assert set(np.bincount(levels[:, 0].astype(int))) == {10, 11}


def test_one_common_value_leaves_the_other_bins_to_the_rest():
    levels = binned(np.maximum(np.arange(-69.0, 31), 0)[:, None], np.arange(100) % 2, 4)
    assert np.bincount(levels[:, 0].astype(int)).tolist() == [70, 10, 10, 10]


@pytest.mark.parametrize("bins", [2, "mdl"])
@pytest.mark.parametrize("ends", [(-1.7e308, 1.7e308), (1.6e308, 1.7e308), (0, 5e-324), (1, np.nextafter(1, 2))])
def test_values_near_the_float_limits_are_told_apart(ends, bins):
    y = np.arange(40) % 2
    assert_array_equal(binned(np.array(ends)[y, None], y, bins)[:, 0], y)


def test_mdl_bins_stop_at_what_a_byte_holds():
    rows = np.arange(300 * 30)
    table, target = read_data(rows[:, None], rows // 30, task="classification")
    assert table.binned("mdl", target).levels.tolist() == [255]


@pytest.mark.parametrize("bins", [1, 256, 2.5, "fine", None])
def test_bad_bins_are_refused(bins):
    with pytest.raises(ValueError, match="bins must be"):
        binned([[0], [1]], [0, 1], bins)
