"""Sizes on both sides of every word, lane, strip and tile. `.ci/run` repeats them with bounds checks."""

from itertools import product
from math import comb

import numpy as np
import pytest
from naive import information, loglinear
from numpy.testing import assert_allclose, assert_array_equal
from samples import random_levels, with_gaps
from scipy import sparse

from interplay import find_interactions, pairwise, relevance
from interplay.table import read_features
from interplay.table.codes import read_levels


def around(*sizes):
    return [size + step for size in sizes for step in (-1, 0, 1)]


def check_counts(X, y, columns=None):
    """Compare some columns, by default the outermost, with the definitions."""
    n = X.shape[1]
    columns = sorted({0, n // 2, max(n - 2, 0), n - 1}) if columns is None else columns
    expected = [[information.mutual_information(X[:, a], other) for other in (*X.T[columns], y)] for a in columns]
    for table in (X, sparse.csr_array(X)):
        single = (relevance(table, y, categorical_features="all", task="classification") / np.mean(X == X, 0))[columns]
        pairs = pairwise(table, categorical_features="all")[np.ix_(columns, columns)]
        assert_allclose(np.column_stack([pairs, single]), expected, atol=1e-11)


def check_screen(X, y):
    """The screen alone must find the pairs of highest synergy, since it passes on just those."""
    everything = find_interactions(X, y, top=10**6, rank_by="synergy", test="boost")
    assert len(set(everything.features)) == len(everything) == comb(X.shape[1], 2)
    best = find_interactions(X, y, top=5, rank_by="synergy", test="boost")
    assert_allclose(best.synergy, everything.synergy[:5], atol=1e-5)
    assert best.synergy[0] == pytest.approx(loglinear.describe(X[:, best.features[0]].T, y).synergy, abs=1e-11)


@pytest.fixture(autouse=True)
def no_spare_nominees(monkeypatch):
    monkeypatch.setattr("interplay.interactions.listing._SPARE_NOMINEES", 0)


@pytest.mark.parametrize("n_rows", [2, 3, *around(8, 16, 64, 248, 256, 496, 1024)])
def test_row_counts(n_rows):
    X = random_levels(n_rows, [2, 3, 5] * 6).astype(np.int8)
    X[:, 0] = np.arange(n_rows) > 0  # One set of rows holds nearly all, and fills the counters.
    check_counts(X, np.arange(n_rows) == n_rows - 1)
    if n_rows > 60:
        check_screen(X, np.arange(n_rows) < 20)


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("levels", [2, 3, 10])
@pytest.mark.parametrize("n_columns", [1, *around(16, 64, 256, 512)])
def test_column_counts(n_columns, levels, gaps):
    check_counts(with_gaps(random_levels(40, [levels] * n_columns), gaps), np.arange(40) % 3)


@pytest.mark.parametrize("step", [-1, 0, 1])
@pytest.mark.parametrize(("n_columns", "levels", "gaps"), [(16, 3, 0), (48, 10, 0), (160, 3, 0.1), (256, 3, 0)])
def test_column_counts_in_the_screen(n_columns, levels, gaps, step):
    check_screen(with_gaps(random_levels(200, [levels] * (n_columns + step)), gaps), np.arange(200) % 2)


@pytest.mark.parametrize(("n_columns", "order"), [*product(around(16), [3, 4, 5]), *product(around(32), [3, 4])])
def test_larger_groups_are_found_in_the_outermost_columns(n_columns, order):
    X = random_levels(400, [2] * n_columns)
    for group in (range(order), range(n_columns - order, n_columns), [*range(order - 1), n_columns - 1]):
        for test in ("any", "boost"):
            assert find_interactions(X, X[:, group].sum(axis=1) % 2, order, 1, test=test).features[0] == tuple(group)


@pytest.mark.parametrize("gaps", [0, 0.05])
@pytest.mark.parametrize("levels", [*around(10, 33, 65, 255), 257])
def test_level_counts(levels, gaps):
    X = with_gaps(random_levels(4 * levels, [levels, 2, levels]), gaps)
    X[:levels, 0] = np.arange(levels)
    check_counts(X, np.arange(len(X)) % 2)


def test_over_65535_rows_levels_and_classes():
    rows = np.arange(70_000)
    X = np.column_stack([rows % 66_000, rows > 10])
    check_counts(X, rows % 67_001)


def test_the_screen_on_over_65535_rows():
    X = np.random.default_rng(0).random((140_000, 5)) < 0.98
    check_screen(X, X[:, 1] ^ X[:, 3])


@pytest.mark.parametrize("n_rows", [1, *around(16, 64)])
@pytest.mark.parametrize("n_columns", [1, *around(16, 64)])
def test_bytes_are_transposed_whole(n_rows, n_columns):
    X = random_levels(n_rows, [7] * n_columns).astype(np.int8) - 3
    expected = [np.unique(column, return_inverse=True)[1] for column in X.T]
    assert_array_equal(read_levels(read_features(X).codes, np.arange(n_columns)), expected)


def test_small_tiles_give_the_same_result(monkeypatch):
    X, y = with_gaps(random_levels(90, [2, 3, 5, 50] * 150), 0.03), np.arange(90) % 2
    few_valued = X[:, np.arange(600) % 4 < 3]

    def results():
        groups = [
            find_interactions(few_valued[:, :n], y, order, 20, rank_by="synergy", test="boost")
            for order, n in ((2, 450), (3, 40))
        ]
        return relevance(X, y), pairwise(X), *(frame.synergy for frame in groups)

    expected = results()
    for name, size in {
        "table.cells._TILE_BYTES": 1 << 13,
        "table.lines._ROWS_PER_COPY": 7,
        "table.planes._ROWS_PER_TILE": 1,
        "information.crosstabs._ROWS_PER_TILE": 1,
        "information.relevance._PAIRS_PER_TILE": 1,
        "scan.tables._CELLS_PER_TILE": 1,
        "scan.tiles._GROUPS_PER_TILE": 1500,
        "scan.tiles._BATCH": 1,
    }.items():
        monkeypatch.setattr(f"interplay.{name}", size)
    for found, wanted in zip(results(), expected, strict=True):
        assert_array_equal(found, wanted)
