"""Score counted tables for interaction with the class, 16 groups at a time.

A is the anchor, B a lane's column and Y the class. A name like `aby` is the sum of n log2 n over that table or margin.
A rough bound rules out nearly all groups, and only the rest pay for logarithms.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import helper, inline
from ..simd.vectors import (
    LANES,
    XLOG2X_ERROR,
    at_least,
    floats,
    larger,
    load,
    smaller,
    splat,
    store,
    xlog2x,
)
from .anchors import SPARE, Workspace, present
from .planes import Planes
from .survivors import Survivors, keep, lanes_below, surprise

_TO_G2 = 2 * math.log(2)


class LogLinear(NamedTuple):
    """Its survivors' statistic is a bound: no log-linear G² exceeds it, and no log-linear test has less freedom."""

    lane_levels: np.ndarray  # float32
    critical: float  # the G² that one degree of freedom needs for significance
    by_synergy: bool  # score by synergy per row, not by its evidence


@inline
def _misfit(observed: Any, rows: Any, share: Any, k: int) -> Any:
    """At least this count's part of G² / 2, and equal to it to second order. Of two classes, both counts' parts.

    A part is (observed - expected)² over the sum of the expected count and the smaller of the two.
    """
    zero, two, tiny = splat(np.float32(0)), splat(np.float32(2)), splat(np.float32(1e-12))
    difference = observed - rows * share
    shortfall = smaller(difference, zero)
    scale = rows * (two * share) + shortfall
    if k != 2:
        return difference * difference / larger(scale, tiny)
    others = rows * (two - two * share) + (shortfall - difference)
    return difference * difference * (scale + others) / (scale * others + tiny)


@inline
def _rough_bound(
    work: Workspace, cells: tuple[int, int], at: int, k: int, n_planes: int, has_gaps: int
) -> tuple[Any, Any]:
    """A bound on the G² of B and Y given A that needs no logarithm, and the number of occupied cells."""
    zero, one = splat(np.int32(0)), splat(np.int32(1))
    total, occupied = splat(np.float32(0)), zero
    for cell in range(cells[0], cells[1]):
        rows = zero
        for label in range(k):
            rows += present(work, cell * k + label, at, n_planes, has_gaps)
        per_row = splat(np.float32(1)) / floats(larger(rows, one))
        for label in range(1 if k == 2 else k):
            rest = present(work, cell * k + label, at, n_planes, has_gaps)
            share, pooled_rest = floats(rest) * per_row, rows
            for plane in range(n_planes):
                pooled = zero
                for other in range(k):
                    pooled += load(work.counts, (cell * k + other) * work.width + at + plane * LANES)
                count = load(work.counts, (cell * k + label) * work.width + at + plane * LANES)
                total += _misfit(floats(count), floats(pooled), share, k)
                rest, pooled_rest = rest - count, pooled_rest - pooled
                if label == 0:
                    occupied += smaller(pooled, one)
            total += _misfit(floats(rest), floats(pooled_rest), share, k)
            if label == 0:
                occupied += smaller(pooled_rest, one)
    return total * splat(np.float32(2.002)), floats(occupied)


@inline
def _unrolled_rough_bound(
    work: Workspace, cells: tuple[int, int], at: int, n_planes: int, has_gaps: int
) -> tuple[Any, Any]:
    """The commonest shapes get their own copy of the loops."""
    k = work.n_classes
    if k == 2 and n_planes == 2:
        return _rough_bound(work, cells, at, 2, 2, 1) if has_gaps else _rough_bound(work, cells, at, 2, 2, 0)
    if k == 2 and n_planes == 1 and not has_gaps:
        return _rough_bound(work, cells, at, 2, 1, 0)
    return _rough_bound(work, cells, at, k, n_planes, has_gaps)


@helper
def _cell_terms(work: Workspace, cell: int, at: int, n_planes: int, has_gaps: int) -> tuple[Any, Any, Any, Any, Any]:
    """In one anchor cell: terms by level and class, by level, and by class; its occupied levels; its rows."""
    zero, one = splat(np.int32(0)), splat(np.int32(1))
    by_both = by_level = by_class = splat(np.float32(0))
    rows = occupied = zero
    first = cell * work.n_classes
    for subset in range(first, first + work.n_classes):
        rest = present(work, subset, at, n_planes, has_gaps)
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
def _add_up_cells(work: Workspace, cells: tuple[int, int], at: int, n_lines: int) -> None:
    """Into the spare cell, for one panel."""
    k = work.n_classes
    for label in range(k):
        size = 0
        for cell in range(cells[0], cells[1]):
            size += work.sizes[cell * k + label]
        work.sizes[SPARE * k + label] = size
        for place in range(at, at + n_lines * LANES, LANES):
            total = splat(np.int32(0))
            for cell in range(cells[0], cells[1]):
                total += load(work.counts, (cell * k + label) * work.width + place)
            store(work.counts, (SPARE * k + label) * work.width + place, total)


@helper
def _exact_terms(work: Workspace, cells: tuple[int, int], at: int, n_planes: int, has_gaps: int) -> tuple:
    """The synergy as a G², its degrees of freedom per logit, a bound on the log-linear G², and the rows."""
    aby = ab = ay = a = splat(np.float32(0))
    freedom = one = splat(np.int32(1))
    for cell in range(cells[0], cells[1]):
        by_both, by_level, by_class, occupied, rows = _cell_terms(work, cell, at, n_planes, has_gaps)
        aby, ab, ay, a = aby + by_both, ab + by_level, ay + by_class, a + xlog2x(rows)
        freedom += occupied - smaller(rows, one)
    _add_up_cells(work, cells, at, n_planes + has_gaps)
    by, b, y, occupied, rows = _cell_terms(work, SPARE, at, n_planes, has_gaps)
    given_a, given_b, given_y = (aby - ab) - (ay - a), (aby - ab) - (by - b), (aby - ay) - (by - y)
    synergy = given_a - ((by - b) - (y - xlog2x(rows)))
    # Each of these conditional independences is a special case of "no interaction", so it fits no better.
    bound = smaller(smaller(given_a, given_b), given_y) + floats(rows) * splat(np.float32(4 * XLOG2X_ERROR))
    to_g2 = splat(np.float32(_TO_G2))
    return synergy * to_g2, floats(larger(freedom - occupied, one)), bound * to_g2, floats(larger(rows, one))


@helper
def screen_panels(
    planes: Planes,
    panels: tuple[int, int],
    anchor: tuple[int, int, int, int],
    cells: tuple[int, int],
    work: Workspace,
    screen: LogLinear,
    found: Survivors,
    n_found: int,
) -> int:
    """Score the counted tables and append the survivors. Return their new number."""
    index, n_lanes, n_cells, anchor_freedom = anchor
    one, logits = splat(np.float32(1)), splat(np.float32(work.n_classes - 1))
    for panel in range(panels[0], panels[1]):
        at, n_planes, has_gaps = planes.panel_at[panel], planes.panel_levels[panel] - 1, planes.panel_gaps[panel]
        rough, occupied = _unrolled_rough_bound(work, cells, at, n_planes, has_gaps)
        levels = load(screen.lane_levels, panel * LANES)
        empty = levels * splat(np.float32(n_cells)) - occupied
        freedom = larger((levels - one) * splat(np.float32(anchor_freedom)) - empty, one) * logits
        significant, to_beat = freedom + splat(np.float32(screen.critical - 1)), splat(found.best[0])
        fewest = larger(occupied - levels - splat(np.float32(cells[1] - cells[0] - 1)), one) * logits
        if not (screen.by_synergy or at_least(rough, significant) | at_least(surprise(rough, fewest), to_beat)):
            continue

        synergy, synergy_freedom, bound, rows = _exact_terms(work, cells, at, n_planes, has_gaps)
        score = synergy / rows if screen.by_synergy else surprise(synergy, synergy_freedom * logits)
        passing = (at_least(bound, significant) | at_least(score, to_beat)) & lanes_below(n_lanes, panel)
        n_found = keep(found, n_found, index, panel, passing, (score, bound, freedom))
    return n_found
