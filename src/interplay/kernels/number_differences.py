"""Differences between rows in dense numeric columns."""

from typing import Any

import numpy as np

from .jit import inline, kernel
from .neighbours import Sets
from .vectors import DOUBLES, absolute, larger, load, splat, store

# What a column adds to a distance. Since |a - b| = 2 max(a, b) - a - b, the cheapest term will do where no gaps are.
LARGER, ABSOLUTE, SQUARED, _WITHOUT_GAPS = range(4)
ROW_TILE = 4
COLUMN_TILE = 2 * DOUBLES
_COLUMNS_PER_PASS = 256


@inline
def _term(a: Any, b: Any, kind: int) -> Any:
    if kind == LARGER:
        return larger(a, b)
    if kind == _WITHOUT_GAPS:
        return absolute(a - b)
    difference = larger(absolute(a - b), splat(0.0))  # A gap gives 0.
    return difference * difference if kind == SQUARED else difference


@inline
def _add_tile(own: np.ndarray, others: np.ndarray, start: int, stop: int, kind: int, out: np.ndarray, at: int) -> None:
    width = out.shape[1]
    a, b, c, d = load(out, at), load(out, at + width), load(out, at + 2 * width), load(out, at + 3 * width)
    for column in range(np.uint64(start), np.uint64(stop)):
        theirs = load(others, np.int64(column) * DOUBLES)
        a += _term(splat(own[column, 0]), theirs, kind)
        b += _term(splat(own[column, 1]), theirs, kind)
        c += _term(splat(own[column, 2]), theirs, kind)
        d += _term(splat(own[column, 3]), theirs, kind)
    store(out, at, a)
    store(out, at + width, b)
    store(out, at + 2 * width, c)
    store(out, at + 3 * width, d)


@kernel
def add_number_terms(own: np.ndarray, panels: np.ndarray, kind: int, first: int, out: np.ndarray) -> None:
    """Add the terms between some rows and the rows from `first` on, or from a little earlier.

    `own` is (tiles, columns, 4 rows) and `panels` is (panels, columns, 8 rows).
    """
    for start in range(0, panels.shape[1], _COLUMNS_PER_PASS):
        stop = min(start + _COLUMNS_PER_PASS, panels.shape[1])
        for panel in range(first // DOUBLES, len(panels)):
            for tile in range(len(own)):
                at = tile * ROW_TILE * out.shape[1] + panel * DOUBLES
                if kind == LARGER:  # Its own copy of the loop, free of the other terms.
                    _add_tile(own[tile], panels[panel], start, stop, LARGER, out, at)
                else:
                    _add_tile(own[tile], panels[panel], start, stop, kind, out, at)


@inline
def _sum_differences(values: np.ndarray, sets: Sets, index: int, kind: int) -> tuple[Any, Any]:
    at = sets.rows[index] * COLUMN_TILE
    own_low, own_high = load(values, at), load(values, at + DOUBLES)
    low = high = splat(0.0)
    for member in range(np.uint64(sets.starts[index]), np.uint64(sets.starts[index + 1])):
        at = sets.members[member] * COLUMN_TILE
        low += _term(own_low, load(values, at), kind)
        high += _term(own_high, load(values, at + DOUBLES), kind)
    return low, high


@kernel
def add_number_differences(blocks: np.ndarray, sets: Sets, kind: int, out: np.ndarray) -> None:
    """Add each pair's weighted difference to out[channel, column]. `blocks` is (blocks, rows, 16 columns)."""
    for block in range(len(blocks)):
        values = blocks[block]
        for index in range(len(sets.rows)):
            if sets.starts[index] == sets.starts[index + 1]:
                continue
            if kind == LARGER:
                low, high = _sum_differences(values, sets, index, _WITHOUT_GAPS)
            else:
                low, high = _sum_differences(values, sets, index, kind)
            for channel in range(len(out)):
                weight, at = splat(sets.weights[index, channel]), channel * out.shape[1] + block * COLUMN_TILE
                store(out, at, load(out, at) + weight * low)
                store(out, at + DOUBLES, load(out, at + DOUBLES) + weight * high)
