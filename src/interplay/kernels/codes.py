"""Columns of level numbers, in the form that kernels read."""

from typing import NamedTuple

import numpy as np

from .jit import helper, kernel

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
    """Counting sort: cell c gets rows[starts[c]:starts[c + 1]]. `starts` needs n_cells + 2 places."""
    for cell in range(n_cells + 2):
        starts[cell] = 0
    for row in range(len(cells)):
        starts[np.uint32(cells[row] + 2)] += 1
    for cell in range(n_cells):
        starts[cell + 2] += starts[cell + 1]
    for row in range(len(cells)):
        cursor = np.uint32(cells[row] + 1)
        rows[np.uint32(starts[cursor])] = row
        starts[cursor] += 1
