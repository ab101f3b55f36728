"""Screen groups of columns for interaction with the class.

A group is an *anchor*, all its members but the last, and one more column in a vector lane. The anchor's cells split the
rows, and one sum of bit lines per cell and class counts the tables of a whole shelf of columns. Below, A is the anchor,
B the lane's column and Y the class; a name like `aby` is the sum of n log2 n over that table or margin.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .codes import MISSING, Codes, cross, group_rows, read_column
from .heap import replace_least
from .jit import helper, inline, kernel
from .planes import Planes, count_rows
from .vectors import LANES, XLOG2X_ERROR, at_least, floats, lane, larger, load, root, smaller, splat, store, xlog2x

_TO_G2 = 2 * math.log(2)


class Workspace(NamedTuple):
    """Scratch arrays for one tile. A *set* is one class of one anchor cell; `counts` has `width` places per set."""

    counts: np.ndarray
    sizes: np.ndarray  # rows per set
    width: int
    n_classes: int


class Survivors(NamedTuple):
    """Groups that may be significant, or were among the best when they were met."""

    anchors: np.ndarray
    lanes: np.ndarray
    scores: np.ndarray
    bounds: np.ndarray  # no log-linear G² exceeds it
    freedom: np.ndarray  # no log-linear test has fewer degrees
    best: np.ndarray  # a min-heap of the best scores, which starts as -inf
    critical: float  # the G² that one degree of freedom needs for significance
    by_synergy: bool  # score by synergy per row, not by its evidence


@inline
def _cell_terms(work: Workspace, cell: int, at: int, n_planes: int, has_gaps: int) -> tuple[Any, Any, Any, Any, Any]:
    """In one anchor cell: terms by level and class, by level, and by class; its occupied levels; its rows.

    The terms by class are left at zero for a panel without gaps, where they are the same in every lane.
    """
    zero, one = splat(np.int32(0)), splat(np.int32(1))
    by_both = by_level = by_class = splat(np.float32(0))
    rows = occupied = zero
    first = cell * work.n_classes
    for subset in range(first, first + work.n_classes):
        rest = splat(work.sizes[np.uint64(subset)])
        if has_gaps:
            rest -= load(work.counts, subset * work.width + at + n_planes * LANES)
            by_class += xlog2x(rest)
        rows += rest
        for plane in range(n_planes):
            count = load(work.counts, subset * work.width + at + plane * LANES)
            by_both += xlog2x(count)
            rest -= count
        by_both += xlog2x(rest)
    rest = rows
    for plane in range(n_planes):
        count = zero
        for subset in range(first, first + work.n_classes):
            count += load(work.counts, subset * work.width + at + plane * LANES)
        by_level += xlog2x(count)
        occupied += smaller(count, one)
        rest -= count
    return by_both, by_level + xlog2x(rest), by_class, occupied + smaller(rest, one), rows


@helper
def _class_terms(work: Workspace, first: int, last: int) -> tuple[np.float32, np.float32]:
    """Terms by class and in all, over some anchor cells, for lanes without gaps."""
    by_class = in_all = splat(np.float32(0))
    for cell in range(first, last):
        rows = splat(np.int32(0))
        for subset in range(cell * work.n_classes, (cell + 1) * work.n_classes):
            by_class += xlog2x(splat(work.sizes[subset]))
            rows += splat(work.sizes[subset])
        in_all += xlog2x(rows)
    return lane(by_class, 0), lane(in_all, 0)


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
def _count_cell(planes: Planes, shelf: int, rows: np.ndarray, starts: np.ndarray, work: Workspace, cell: int) -> None:
    for label in range(work.n_classes):
        subset = cell * work.n_classes + label
        work.sizes[subset] = starts[label + 1] - starts[label]
        count_rows(planes, shelf, rows, starts[label], starts[label + 1], work.counts, subset * work.width)


# Places in the workspace: all rows, those where the anchor has a gap, the rest, and then the anchor's occupied cells.
_ALL, _GAPS, _PRESENT, _CELLS = range(4)
SPARE_CELLS = _CELLS


@helper
def _count_anchor(
    planes: Planes, shelf: int, rows: np.ndarray, starts: np.ndarray, n_cells: int, work: Workspace
) -> tuple[int, int]:
    """Count a shelf in each occupied cell, deriving the largest. Return the place of their total and of their end."""
    k, used = work.n_classes, planes.shelf_width[shelf]
    total = _ALL
    if starts[(n_cells + 1) * k] > starts[n_cells * k]:
        _count_cell(planes, shelf, rows, starts[n_cells * k :], work, _GAPS)
        _move_counts(work, _PRESENT, _ALL, _GAPS, used)
        total = _PRESENT
    largest, most = 0, 0
    for cell in range(n_cells):
        if starts[(cell + 1) * k] - starts[cell * k] > most:
            largest, most = cell, starts[(cell + 1) * k] - starts[cell * k]
    end = _CELLS + 1
    for cell in range(n_cells):
        if cell != largest and starts[(cell + 1) * k] > starts[cell * k]:
            _count_cell(planes, shelf, rows, starts[cell * k :], work, end)
            _move_counts(work, _CELLS, total if end == _CELLS + 1 else _CELLS, end, used)
            end += 1
    return total, end if end > _CELLS + 1 else _CELLS  # One cell alone interacts with nothing.


@helper
def _screen_shelf(
    planes: Planes,
    shelf: int,
    lane_levels: np.ndarray,
    anchor: tuple[int, int, int, int],
    places: tuple[int, int],
    work: Workspace,
    found: Survivors,
    n_found: int,
) -> int:
    """Score the counted tables and append the survivors. Return their new number."""
    index, first_lane, n_cells, anchor_freedom = anchor
    total, end = places
    zero, one, to_g2 = splat(np.float32(0)), splat(np.float32(1)), splat(np.float32(_TO_G2))
    logits = splat(np.float32(work.n_classes - 1))
    whole_ay, whole_a = _class_terms(work, _CELLS, end)
    whole_y, whole_n = _class_terms(work, total, total + 1)
    for panel in range(max(planes.shelf_panels[shelf], first_lane // LANES), planes.shelf_panels[shelf + 1]):
        at, n_planes, has_gaps = planes.panel_at[panel], planes.panel_levels[panel] - 1, planes.panel_gaps[panel]
        aby = ab = ay = a = zero
        occupied = occupied_a = splat(np.int32(0))
        for cell in range(_CELLS, end):
            by_both, by_level, by_class, levels, rows = _cell_terms(work, cell, at, n_planes, has_gaps)
            aby, ab, ay, occupied = aby + by_both, ab + by_level, ay + by_class, occupied + levels
            occupied_a += smaller(rows, splat(np.int32(1)))
            if has_gaps:
                a += xlog2x(rows)
        by, b, y, occupied_b, rows = _cell_terms(work, total, at, n_planes, has_gaps)
        n = xlog2x(rows) if has_gaps else splat(whole_n)
        if not has_gaps:
            ay, a, y = splat(whole_ay), splat(whole_a), splat(whole_y)

        given_a, given_b, given_y = (aby - ab) - (ay - a), (aby - ab) - (by - b), (aby - ay) - (by - y)
        synergy = (given_a - ((by - b) - (y - n))) * to_g2
        # Each of these conditional independences is a special case of "no interaction", so it fits no better.
        bound = (
            smaller(smaller(given_a, given_b), given_y) + floats(rows) * splat(np.float32(4 * XLOG2X_ERROR))
        ) * to_g2
        levels = load(lane_levels, panel * LANES)
        empty = levels * splat(np.float32(n_cells)) - floats(occupied)
        freedom = larger((levels - one) * splat(np.float32(anchor_freedom)) - empty, one) * logits
        if found.by_synergy:
            score = synergy / larger(floats(rows), one)
        else:  # How far the synergy's G² lies above its mean under the null, on Fisher's square-root scale.
            expected = larger(floats(occupied - occupied_a - occupied_b) + one, one) * logits
            score = root(larger(synergy, zero)) - root(expected)

        may_be_significant = at_least(bound, freedom + splat(np.float32(found.critical - 1)))
        passing = may_be_significant | at_least(score, splat(found.best[0]))
        if not passing:
            continue
        for offset in range(max(first_lane - panel * LANES, 0), LANES):
            if passing >> offset & 1 and planes.columns[panel * LANES + offset] >= 0:
                found.anchors[n_found], found.lanes[n_found] = index, panel * LANES + offset
                found.scores[n_found], found.bounds[n_found] = lane(score, offset), lane(bound, offset)
                found.freedom[n_found] = lane(freedom, offset)
                if found.scores[n_found] > found.best[0]:
                    replace_least(found.best, found.scores[n_found])
                n_found += 1
    return n_found


@helper
def _split_rows(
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


@kernel
def screen_groups(
    codes: Codes,
    planes: Planes,
    lane_levels: np.ndarray,
    classes: np.ndarray,
    anchors: np.ndarray,
    first_lanes: np.ndarray,
    shelves: tuple[int, int],
    starts: np.ndarray,
    work: Workspace,
    found: Survivors,
) -> int:
    """Join each anchor, a row of columns, to each lane from its first on, in a range of shelves.

    Anchors go in batches of len(starts), so that a shelf is used many times while it is in the cache. Return the
    number of survivors.
    """
    batch, k = len(starts), work.n_classes
    rows, scratch = np.empty((batch, len(classes)), np.int32), np.empty((2, len(classes)), np.int32)
    class_starts, class_rows = np.empty(k + 2, np.int32), np.empty(len(classes), np.int32)
    group_rows(classes, k, class_starts, class_rows)
    shapes = np.empty((batch, 2), np.int64)
    n_found = 0
    for first in range(0, len(anchors), batch):
        count = min(batch, len(anchors) - first)
        for i in range(count):
            shapes[i, 0], shapes[i, 1] = _split_rows(codes, anchors[first + i], classes, k, scratch, starts[i], rows[i])
        for shelf in range(shelves[0], shelves[1]):
            counted = False
            for i in range(count):
                if first_lanes[first + i] >= planes.shelf_panels[shelf + 1] * LANES:
                    continue
                if not counted:
                    _count_cell(planes, shelf, class_rows, class_starts, work, _ALL)
                    counted = True
                places = _count_anchor(planes, shelf, rows[i], starts[i], shapes[i, 0], work)
                if places[1] > _CELLS:
                    anchor = first + i, first_lanes[first + i], shapes[i, 0], shapes[i, 1]
                    n_found = _screen_shelf(planes, shelf, lane_levels, anchor, places, work, found, n_found)
    return n_found
