"""Count the tables of an *anchor*, all members of a group but the last, with a whole shelf of last members.

The anchor's cells split the rows, and one sum of bit lines per cell and class counts every column of the shelf.
"""

from typing import NamedTuple

import numpy as np

from .codes import MISSING, Codes, cross, group_rows, read_column
from .jit import helper
from .planes import Planes, count_rows
from .vectors import LANES, load, store


class Workspace(NamedTuple):
    """Scratch arrays for one tile. A *set* is one class of one anchor cell; `counts` has `width` places per set."""

    counts: np.ndarray
    sizes: np.ndarray  # rows per set
    width: int
    n_classes: int


@helper
def _move_counts(work: Workspace, target: int, source: int, removed: int, used: int) -> None:
    """Set the counts of one cell to those of a second minus those of a third."""
    for label in range(work.n_classes):
        to, start = (target * work.n_classes + label) * work.width, (source * work.n_classes + label) * work.width
        minus = (removed * work.n_classes + label) * work.width
        for at in range(0, used, LANES):
            store(work.counts, to + at, load(work.counts, start + at) - load(work.counts, minus + at))
        subset = target * work.n_classes + label
        work.sizes[subset] = work.sizes[source * work.n_classes + label] - work.sizes[removed * work.n_classes + label]


@helper
def count_cell(planes: Planes, shelf: int, rows: np.ndarray, starts: np.ndarray, work: Workspace, cell: int) -> None:
    for label in range(work.n_classes):
        subset = cell * work.n_classes + label
        work.sizes[subset] = starts[label + 1] - starts[label]
        count_rows(planes, shelf, rows, starts[label], starts[label + 1], work.counts, subset * work.width)


# Places in the workspace: all rows, those where the anchor has a gap, the rest, and then the anchor's occupied cells.
ALL, _GAPS, _PRESENT, CELLS = range(4)


@helper
def count_anchor(
    planes: Planes, shelf: int, rows: np.ndarray, starts: np.ndarray, n_cells: int, work: Workspace
) -> tuple[int, int]:
    """Count a shelf in each occupied cell, deriving the largest. Return the place of their total and of their end."""
    k, used = work.n_classes, planes.shelf_width[shelf]
    total = ALL
    if starts[(n_cells + 1) * k] > starts[n_cells * k]:
        count_cell(planes, shelf, rows, starts[n_cells * k :], work, _GAPS)
        _move_counts(work, _PRESENT, ALL, _GAPS, used)
        total = _PRESENT
    largest, most = 0, 0
    for cell in range(n_cells):
        if starts[(cell + 1) * k] - starts[cell * k] > most:
            largest, most = cell, starts[(cell + 1) * k] - starts[cell * k]
    end = CELLS + 1
    for cell in range(n_cells):
        if cell != largest and starts[(cell + 1) * k] > starts[cell * k]:
            count_cell(planes, shelf, rows, starts[cell * k :], work, end)
            _move_counts(work, CELLS, total if end == CELLS + 1 else CELLS, end, used)
            end += 1
    return total, end if end > CELLS + 1 else CELLS  # One cell alone interacts with nothing.


@helper
def split_rows(
    codes: Codes,
    members: np.ndarray,
    classes: np.ndarray,
    k: int,
    scratch: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
) -> tuple[int, int]:
    """Group the rows by the members' cell, gaps last, and then by class. Return the cells and their freedom."""
    cells, levels = scratch[0], scratch[1]
    read_column(codes, members[0], cells)
    n_cells, freedom = codes.levels[members[0]], codes.levels[members[0]] - 1
    for member in members[1:]:
        read_column(codes, member, levels)
        cross(cells, levels, n_cells)
        n_cells *= codes.levels[member]
        freedom *= codes.levels[member] - 1
    for row in range(len(cells)):
        cells[row] = (n_cells if cells[row] == MISSING else cells[row]) * k + classes[row]
    group_rows(cells, (n_cells + 1) * k, starts, rows)
    return n_cells, freedom
