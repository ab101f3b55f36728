"""The same data gives the same result, however it is held."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import CONTAINERS, mixed_table, named, with_gaps
from scipy import sparse

from interplay import FAST, FCBF, find_interactions, pairwise, relevance

DTYPES = [*"bBhHiIlLefdg", ">i4", ">f8"]


def results(X, y):
    groups = find_interactions(X, y)
    return (
        relevance(X, y),
        relevance(X, y, bins="mdl"),
        relevance(X, y, categorical_features="all"),
        pairwise(X, "su"),
        groups[["information", "synergy", "log10_p"]],
        FCBF().fit(X, y).ranking_,
        FAST().fit(X, y).ranking_,
    )


def assert_same_results(X, other, y):
    for found, expected in zip(results(other, y), results(X, y), strict=True):
        assert_allclose(found, expected, atol=1e-10)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_containers(wrap, gaps):
    X, y = mixed_table()
    if gaps:
        X, y = with_gaps(X - 1, 0.1), with_gaps(y, 0.1, seed=1)
    assert_same_results(X, wrap(X), y)


@pytest.mark.parametrize("dtype", DTYPES)
def test_dtypes(dtype):
    X, y = mixed_table()
    assert_same_results(X, X.astype(dtype), y)
    assert_array_equal(relevance(X, y.astype(dtype)), relevance(X, y))


@pytest.mark.parametrize("layout", ["fortran", "strided", "reversed", "read-only", "csr"])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8])
def test_layouts_of_bytes(dtype, layout):
    X, y = mixed_table()
    X = (np.tile(X, 3) * 2 + 60 * (dtype is not bool)).astype(dtype)
    assert_same_results(X.astype(float), CONTAINERS[layout](X), with_gaps(y, 0.1))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_of_interleaved_dtypes(frame):
    X, y = mixed_table()
    columns = {name: column.astype("bdifbdfb"[j]) for j, (name, column) in enumerate(named(X).items())}
    assert_same_results(X, frame(columns), with_gaps(y, 0.1))


def untidy_sparse():
    """Unsorted entries, a stored zero, and two entries for one cell."""
    return sparse.csc_array(([2.0, 0, 1, 1, 5, -1], [3, 0, 1, 1, 2, 0], [0, 4, 6]), (4, 2))


def test_stored_zeros_and_repeated_entries():
    assert_same_results(untidy_sparse().toarray(), untidy_sparse(), [0, 1, 0, 1])


def test_an_empty_sparse_matrix():
    assert_same_results(np.zeros((4, 3)), sparse.csr_array((4, 3)), [0, 1, 0, 1])


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_the_callers_data_is_unchanged(wrap):
    X, y = mixed_table()
    X, y = wrap(with_gaps(X, 0.1)), with_gaps(y, 0.1)

    def cells():
        return repr([(X.toarray() if sparse.issparse(X) else np.asarray(X)).tolist(), y.tolist()])

    before = cells()
    results(X, y)
    assert cells() == before


@pytest.mark.parametrize(
    "X", [untidy_sparse(), np.eye(4, dtype=np.int8), np.eye(4, order="F"), np.eye(4)[:, :1].copy()]
)
def test_not_even_the_storage_is_changed(X):
    def state():
        return [pickle.dumps(part) for part in ([X.data, X.indices] if sparse.issparse(X) else [X, X.flags.writeable])]

    before = state()
    results(X, [0, 1, 0, 1])
    assert state() == before


def test_a_sparse_matrix_is_never_made_dense():
    X = sparse.random_array((20_000, 5_000), density=5e-4, format="csr", rng=np.random.default_rng(0))
    y = np.arange(20_000) % 2
    FCBF().fit(X[:50, :50], y[:50])  # Compiling takes memory too.
    tracemalloc.start()
    try:
        relevance(X, y)
        FCBF().fit(X, y).transform(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20_000 * 5_000 / 2
