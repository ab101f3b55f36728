"""Tables that stay on disk give what they give in memory, and are never there whole."""

import pickle
import sys
import tracemalloc
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import mixed_table, named, with_gaps

from interplay import FCBF, InteractionSelector, ReliefF, find_interactions, relevance
from interplay.table import LazyTable, codes, read_data, stored, take_rows
from interplay.table.codes import read_levels


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(stored, "PIECE_BYTES", 2000)
    monkeypatch.setattr(stored, "_BAND_BYTES", 24)


@pytest.fixture
def mapped(tmp_path):
    def save(X, mode="r"):
        np.save(tmp_path / "table.npy", X)
        return np.load(tmp_path / "table.npy", mmap_mode=mode)

    return save


def lazy(frame, log=None):
    def fetch(positions):
        if log is not None:
            log.extend(positions.tolist())
        return frame.iloc[:, positions]

    return LazyTable(frame.dtypes, len(frame), fetch)


def messy_frame():
    X, y = mixed_table()
    frame = pd.DataFrame(named(with_gaps(X, 0.05))).assign(
        small=X[:, 0].astype(np.int8),
        flag=X[:, 2] > 0,
        site=pd.Series([f"site {row // 40}" for row in range(len(X))]).mask(X[:, 3] == 0),
        day=pd.to_datetime(X[:, 4], unit="D"),
        count=pd.array(X[:, 6], "Int64"),
    )
    return frame, with_gaps(y, 0.1)


def assert_same_table(found, expected):
    columns = np.arange(expected.n_columns)
    assert found.describe_types().tolist() == expected.describe_types().tolist()
    assert_array_equal(found.codes.gaps, expected.codes.gaps)
    assert_array_equal(found.cells.numbers(columns[::-1]), expected.cells.numbers(columns[::-1]))
    assert_array_equal(read_levels(found.binned(), columns), read_levels(expected.binned(), columns))


def assert_reads_alike(X, in_memory, y):
    found, expected = read_data(X, y)[0], read_data(in_memory, y)[0]
    assert_same_table(pickle.loads(pickle.dumps(found)), expected)
    for rows in (np.arange(expected.n_rows)[::-3], np.array([4, 4, 0, 9, 17])):
        assert_same_table(found, expected)
        found, expected = (take_rows(table.take(np.arange(1, table.n_columns)), rows) for table in (found, expected))
    assert_same_table(pickle.loads(pickle.dumps(found)), expected)


LAYOUTS = {
    "C": lambda save, X: save(X),
    "Fortran": lambda save, X: save(np.asfortranarray(X)),
    "swapped": lambda save, X: save(X.astype(">f4")),
    "swapped Fortran": lambda save, X: save(np.asfortranarray(X, ">f8")),
    "a view": lambda save, X: np.asarray(save(np.repeat(X, 2, axis=1)))[:, ::2],
    "Dask by rows": lambda _, X: da.from_array(X, (40, -1)),
    "Dask by blocks": lambda _, X: da.from_array(X, ((70, 0, 80), (3, 1, 4))),
    "Dask of unknown length": lambda _, X: dd.from_pandas(pd.DataFrame(X), 4).values,
}


@pytest.mark.parametrize("hold", LAYOUTS.values(), ids=LAYOUTS)
def test_arrays(hold, mapped):
    X, y = mixed_table()
    X = with_gaps(X, 0.05)
    assert_reads_alike(hold(mapped, X), X, with_gaps(y, 0.1))


@pytest.mark.parametrize("hold", [lazy, lambda frame: dd.from_pandas(frame, 4)], ids=["lazy", "Dask"])
def test_frames(hold):
    frame, y = messy_frame()
    assert_reads_alike(hold(frame), frame, y)
    pd.testing.assert_frame_equal(find_interactions(hold(frame), y), find_interactions(frame, y))
    for selector in (InteractionSelector(max_order=2), ReliefF()):
        pd.testing.assert_frame_equal(selector.fit(hold(frame), y).summary(), selector.fit(frame, y).summary())


def test_empty_partitions_and_a_dask_target():
    frame, y = messy_frame()
    whole, is_late = dd.from_pandas(frame.assign(y=y, is_late=frame.index >= 70), 5), frame.index >= 70
    late = whole[whole["is_late"]].drop(columns="is_late")
    assert_allclose(relevance(late.drop(columns="y"), late["y"]), relevance(frame[is_late], y[is_late]))
    assert_allclose(relevance(frame, da.from_array(y, 50)), relevance(frame, y))


def test_a_mapped_target(mapped, monkeypatch):
    monkeypatch.setattr(stored, "PIECE_BYTES", 100)
    X, y = mixed_table()
    assert_array_equal(relevance(X, mapped(y)), relevance(X, y))


def test_changes_to_a_copy_on_write_array_survive(mapped):
    X, y = mixed_table()
    changed = mapped(np.zeros_like(X), "c")
    changed[:] = X
    assert_reads_alike(changed, X, y)
    assert_array_equal(changed, X)


def test_transform_keeps_dask_lazy_and_reads_a_lazy_table():
    frame, y = messy_frame()
    selector, X = FCBF().fit(frame, y), mixed_table()[0]
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("Something was computed.")):
        kept = selector.transform(dd.from_pandas(frame, 3))
        kept_array = FCBF().fit(X, y).transform(da.from_array(X, 50))
    pd.testing.assert_frame_equal(kept.compute(), selector.transform(frame), check_dtype=False)
    assert_array_equal(kept_array.compute(), FCBF().fit_transform(X, y))
    pd.testing.assert_frame_equal(selector.transform(lazy(frame)), selector.transform(frame))
    with pytest.raises(ValueError, match="feature names should match"):
        selector.transform(lazy(frame.iloc[:, 1:]))


def test_each_partition_is_computed_once():
    X, y = mixed_table()
    computed = []

    def part(start):
        computed.append(start)
        return X[start : start + 50]

    parts = [da.from_delayed(dask.delayed(part)(start), (50, X.shape[1]), X.dtype) for start in (0, 50, 100)]
    FCBF().fit(da.concatenate(parts), y)
    assert sorted(computed) == [0, 50, 100]


def test_a_partition_of_another_type_is_refused():
    X = da.from_array(np.eye(4, dtype=int), 2).map_blocks(lambda block: block / 2, dtype=int)
    with pytest.raises(ValueError, match="declares int64 values, but a partition holds float64"):
        relevance(X, [0, 1, 0, 1])


def test_a_sample_of_rows_reads_the_file_once():
    X, y = mixed_table()
    log = []
    table = read_data(lazy(pd.DataFrame(X), log), y)[0]
    log.clear()
    sample = take_rows(table, np.arange(0, 150, 3))
    sample.binned(), take_rows(sample.take(np.array([0, 4])), np.arange(20)).binned()
    assert sorted(log) == list(range(X.shape[1]))


def test_a_lazy_table_is_never_in_memory_whole():
    n_rows, n_columns = 20_000, 400

    def fetch(positions):
        return pd.DataFrame(np.random.default_rng(positions[0]).random((n_rows, len(positions))))

    table, y = LazyTable(pd.Series([np.dtype(float)] * n_columns), n_rows, fetch), np.arange(n_rows) % 2
    relevance(fetch([0, 1]), y)  # Compiling takes memory too.
    tracemalloc.start()
    try:
        relevance(table, y, n_jobs=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < n_rows * n_columns * 8 / 2


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("order", "CF")
def test_mapped_pages_do_not_stay_resident(order, mapped, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "PIECE_BYTES", 1 << 16)
    X = mapped(np.ones((4000, 50), order=order))
    read_data(X, np.arange(4000) % 2)
    mapping = Path("/proc/self/smaps").read_text().partition(str(tmp_path / "table.npy"))[2]
    assert mapping.partition("Rss:")[2].split()[0] == "0"


def test_a_few_numbers_beside_many_categories_share_their_bytes(monkeypatch):
    X, y = mixed_table()
    X = with_gaps(np.column_stack([np.tile(X[:, :4], 5), X[:, 4]]), 0.05)
    expected = find_interactions(X, y), FCBF().fit(X, y).summary()
    monkeypatch.setattr(codes, "_MOST_COPIED_BYTES", 0)
    table = read_data(X, y)[0]
    assert table.binned().dense is table.codes.dense
    pd.testing.assert_frame_equal(find_interactions(X, y), expected[0])
    pd.testing.assert_frame_equal(FCBF().fit(X, y).summary(), expected[1])
