"""Columns of level numbers, in the form that kernels read."""

from typing import NamedTuple

import numpy as np

from .jit import helper, inline, kernel

MISSING = -1
MISSING_BYTE = 255  # in `Codes.dense`, which therefore holds up to 255 levels


class Codes(NamedTuple):
    """Each column is either a row of bytes in `dense`, or a list of entries.

    Lists hold sparse columns and those with too many levels for a byte. A column's entries are grouped by level, and
    the rows that it does not list have the level `base`.
    """

    dense: np.ndarray  # uint8, (stored columns, rows)
    entry_rows: np.ndarray  # int32
    entry_levels: np.ndarray  # int32, MISSING for a gap
    # One value per column:
    slot: np.ndarray  # its row of `dense`, or -1 for a list
    start: np.ndarray  # its range of entries
    stop: np.ndarray
    base: np.ndarray
    levels: np.ndarray  # how many it has
    gaps: np.ndarray  # how many cells are missing


@helper
def read_column(codes: Codes, column: int, out: np.ndarray) -> None:
    """Write a column's levels into an int32 array, MISSING for a gap."""
    slot = codes.slot[column]
    if slot >= 0:
        stored = codes.dense[slot]
        for row in range(len(stored)):
            out[row] = MISSING if stored[row] == MISSING_BYTE else stored[row]
        return
    base = codes.base[column]
    for row in range(codes.dense.shape[1]):
        out[row] = base
    for entry in range(codes.start[column], codes.stop[column]):
        out[codes.entry_rows[entry]] = codes.entry_levels[entry]


@kernel
def read_columns(codes: Codes, columns: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(columns)):
        read_column(codes, columns[index], out[index])


@helper
def cross(cells: np.ndarray, levels: np.ndarray, stride: int) -> None:
    """Split each row's cell by one more column, whose levels lie `stride` apart. A gap in either is a gap."""
    for row in range(len(cells)):
        cells[row] = MISSING if (cells[row] | levels[row]) < 0 else cells[row] + levels[row] * stride


@helper
def group_rows(cells: np.ndarray, n_cells: int, starts: np.ndarray, rows: np.ndarray) -> None:
    """Counting sort: cell c gets rows[starts[c]:starts[c + 1]]. `starts` needs 4 * n_cells + 1 places.

    Each quarter of the rows has its own counters, so that no update waits for the one before.
    """
    quarter, n_counters = len(cells) // 4, 4 * n_cells
    for counter in range(n_counters + 1):
        starts[counter] = 0
    for row in range(quarter):
        for part in range(4):
            starts[np.uint64(4 * cells[np.uint64(part * quarter + row)] + part)] += 1
    for row in range(4 * quarter, len(cells)):
        starts[4 * cells[row] + 3] += 1
    total = 0
    for counter in range(n_counters):
        starts[counter], total = total, total + starts[counter]
    for row in range(quarter):
        for part in range(4):
            _place_row(cells, part * quarter + row, part, starts, rows)
    for row in range(4 * quarter, len(cells)):
        _place_row(cells, row, 3, starts, rows)
    starts[0] = 0
    for cell in range(n_cells):  # The last quarter has stopped where the next cell starts.
        starts[cell + 1] = starts[4 * cell + 3]


@inline
def _place_row(cells: np.ndarray, row: int, part: int, cursors: np.ndarray, rows: np.ndarray) -> None:
    counter = np.uint64(4 * cells[np.uint64(row)] + part)
    place = cursors[counter]
    rows[np.uint64(place)], cursors[counter] = row, place + 1
