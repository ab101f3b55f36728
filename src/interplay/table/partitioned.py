"""Dask's arrays and frames. Each is computed once, a few parts at a time, into a scratch file."""

import pickle
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..execution import in_turn
from .blocks import Source, distinct_names, holds_numbers, positions_by
from .stored import PIECE_BYTES, Scratch, ScratchFile

_MOST_PARTS = 16  # to compute at once


def is_dask(values: Any) -> bool:
    return hasattr(values, "__dask_graph__")


def source_from_dask(X: Any) -> Source:
    if X.ndim != 2:
        raise ValueError(f"Expected a 2D table, got {X.ndim}D data. Reshape your data to rows by columns.")
    return _from_frame(X) if hasattr(X, "columns") else _from_array(X)


def _computed(parts: Sequence[Any]) -> Iterator[Any]:
    """Small parts go several at a time, which spreads the scheduler's cost."""
    from dask import compute
    from dask.sizeof import sizeof

    ready: list[Any] = []
    largest = 0
    for index in in_turn(range(len(parts)), "Reading partitions"):
        if not ready:
            count = int(np.clip(4 * PIECE_BYTES // largest, 1, _MOST_PARTS)) if largest else 1
            ready = list(compute(*parts[index : index + count]))
            largest = max(largest, *map(sizeof, ready))
        yield ready.pop(0)


def _from_array(X: Any) -> Source:
    if not holds_numbers(X.dtype):
        raise ValueError(f"A Dask array must hold numbers, not {X.dtype}. A Dask frame may hold any type.")
    if np.isnan(X.shape[1]):
        raise ValueError("The number of columns is unknown: call compute_chunk_sizes() first.")
    bands = np.split(np.arange(X.shape[1]), np.cumsum(X.chunks[1])[:-1])
    scratch = Scratch(X.shape[1], X.dtype)
    for index, chunk in enumerate(_computed(X.to_delayed().ravel().tolist())):
        if type(chunk) not in (np.ndarray, np.memmap):
            raise ValueError(f"A Dask array must be made of NumPy arrays, not of {type(chunk).__name__}.")
        _check_type(chunk.dtype, X.dtype)
        scratch.append(bands[index % len(bands)], chunk.T)
    source = Source(scratch.n_rows, pd.RangeIndex(X.shape[1]))
    source.add_block(np.arange(X.shape[1]), scratch.block())
    return source


def _from_frame(X: Any) -> Source:
    names, groups = distinct_names(X.columns), positions_by(X.dtypes.to_numpy())
    numbers = [(dtype, columns, Scratch(len(columns), dtype)) for dtype, columns in groups if holds_numbers(dtype)]
    # Text is numbered over all its rows, so such columns wait as they are.
    others = {column: _Parts() for dtype, columns in groups if not holds_numbers(dtype) for column in columns.tolist()}
    file, n_rows = ScratchFile(), 0
    for part in _computed(X.to_delayed()):
        n_rows += len(part)
        for dtype, columns, scratch in numbers if len(part) else []:
            values = part.iloc[:, columns].to_numpy()
            _check_type(values.dtype, dtype)
            scratch.append(np.arange(len(columns)), values.T)
        for column, parts in others.items():
            parts.save(part.iloc[:, column], file)
    source = Source(n_rows, names)
    for _, columns, scratch in numbers:
        source.add_block(columns, scratch.block())
    if others:
        source.store_series(np.array(list(others)), (parts.load(file) for parts in others.values()))
    return source


class _Parts:
    """Where the partitions of one column lie in a scratch file."""

    def __init__(self) -> None:
        self._places: list[tuple[int, int]] = []

    def save(self, part: pd.Series, file: ScratchFile) -> None:
        packed = np.frombuffer(pickle.dumps(part.reset_index(drop=True)), np.uint8)
        self._places.append((file.append(packed), len(packed)))

    def load(self, file: ScratchFile) -> pd.Series:
        parts = [pickle.loads(file.read_into(np.empty(size, np.uint8), at).data) for at, size in self._places]
        return pd.concat(parts, ignore_index=True)


def _check_type(found: np.dtype, declared: np.dtype) -> None:
    if not np.can_cast(found, declared):
        raise ValueError(f"Dask declares {declared} values, but a partition holds {found}. Correct its dtype or meta.")
