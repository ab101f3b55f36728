"""Distances in dense numeric columns that are rounded to integers: several times as fast, within a known error."""

from typing import Any, NamedTuple

import numpy as np

from ..jit import helper, inline, kernel
from ..simd.vectors import LANES, larger, larger_unsigned, load, smaller, splat, store_unsigned
from .numbers import ROW_TILE

_COLUMNS_PER_PASS = 64  # A pass sums in 32 bits, so the fewer its columns, the finer their values.
_GAP = -1  # The largest of unsigned numbers and the smallest of signed ones, so that it differs by 0 from all.


class Panels(NamedTuple):
    values: np.ndarray  # int32, (panels, columns, 16 rows)
    n_whole: int  # The columns without gaps come first.
    top: int  # what stands for 1. Each difference is right to 1 / top.


def highest_value(n_columns: int) -> int:
    return (2**32 - 1) // max(min(n_columns, _COLUMNS_PER_PASS), 2)


@kernel
def round_panels(exact: np.ndarray, columns: tuple[int, int], out: Panels) -> None:
    """Round a range of columns in [0, 1], which are laid out alike."""
    for panel in range(len(exact)):
        values, rounded = exact[panel, columns[0] : columns[1]].ravel(), out.values[panel, columns[0] :].ravel()
        for place in range(len(values)):
            rounded[place] = np.int32(values[place] * out.top + 0.5 if values[place] >= 0 else _GAP)


@helper
def _copy_row(values: np.ndarray, lane: int, n_whole: int, out: np.ndarray, place: int) -> int:
    """From one panel into another. Return the sum of the first `n_whole` values."""
    total = 0
    for column in range(np.uint64(n_whole)):
        out[column, place] = value = values[column, lane]
        total += value
    for column in range(np.uint64(n_whole), np.uint64(len(values))):
        out[column, place] = values[column, lane]
    return total


@inline
def _sum_tile(own: np.ndarray, own_sums: np.ndarray, others: np.ndarray, other_sums: Any, n_whole: int) -> tuple:
    """Without gaps, Σ |a - b| = 2 Σ max(a, b) - Σ a - Σ b takes half the operations. Sums may wrap on the way."""
    a = b = c = d = splat(np.int32(0))
    for column in range(np.uint64(n_whole)):
        theirs = load(others, np.int64(column) * LANES)
        a += larger(splat(own[column, 0]), theirs)
        b += larger(splat(own[column, 1]), theirs)
        c += larger(splat(own[column, 2]), theirs)
        d += larger(splat(own[column, 3]), theirs)
    a, b = a + a - other_sums - splat(own_sums[0]), b + b - other_sums - splat(own_sums[1])
    c, d = c + c - other_sums - splat(own_sums[2]), d + d - other_sums - splat(own_sums[3])
    for column in range(np.uint64(n_whole), np.uint64(len(others))):
        theirs = load(others, np.int64(column) * LANES)
        a += _spread(splat(own[column, 0]), theirs)
        b += _spread(splat(own[column, 1]), theirs)
        c += _spread(splat(own[column, 2]), theirs)
        d += _spread(splat(own[column, 3]), theirs)
    return a, b, c, d


@inline
def _spread(a: Any, b: Any) -> Any:
    return larger_unsigned(a, b) - smaller(a, b)


@kernel
def set_rough_distances(panels: Panels, rows: np.ndarray, first: int, out: np.ndarray) -> None:
    """Set the distances from `rows` to the rows from `first` on, or from a little earlier."""
    n_columns, unit = panels.values.shape[1], 1 / panels.top
    own = np.zeros((len(out) // ROW_TILE, _COLUMNS_PER_PASS, ROW_TILE), np.int32)
    own_sums = np.zeros((len(own), ROW_TILE), np.int32)
    for start in range(0, n_columns, _COLUMNS_PER_PASS):
        stop = min(start + _COLUMNS_PER_PASS, n_columns)
        n_whole = min(max(panels.n_whole, start), stop) - start
        for index in range(len(rows)):
            (tile, place), (panel, lane) = divmod(index, ROW_TILE), divmod(rows[index], LANES)
            own_sums[tile, place] = _copy_row(panels.values[panel, start:stop], lane, n_whole, own[tile], place)
        for panel in range(first // LANES, len(panels.values)):
            others, other_sums = panels.values[panel, start:stop], splat(np.int32(0))
            for column in range(n_whole):
                other_sums += load(others, column * LANES)
            for tile in range(len(own)):
                at = tile * ROW_TILE * out.shape[1] + panel * LANES
                for sums in _sum_tile(own[tile], own_sums[tile], others, other_sums, n_whole):
                    store_unsigned(out, at, sums, unit, start > 0)
                    at += out.shape[1]
