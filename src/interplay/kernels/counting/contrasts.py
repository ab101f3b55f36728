"""Score counted tables for the highest-order interaction in a model's residuals, 16 sets at a time.

A cell has a weight W, the sum of its rows' variances, and a mean m, the sum of their residuals over W. A *sweep*
subtracts the weighted mean of every line of the table, along each axis in turn. What is left, Σ W m², is the score
statistic of the top term if the members are independent. Otherwise it is larger, and falls towards that statistic
with each further sweep, so a panel is dropped as soon as none of its sets can be among the best.

The freedom is the trace of one sweep, Σ over occupied cells of Π over axes of (1 - W / the line's W). It is
Π (levels - 1) for independent members, and falls as cells empty, though less than the exact freedom does.
"""

from typing import Any, NamedTuple

import numpy as np

from ..jit import helper, inline
from ..simd.vectors import LANES, at_least, floats, larger, load, smaller, splat, store
from .anchors import Workspace, present
from .planes import Planes
from .survivors import Survivors, keep, lanes_below, surprise

SWEEPS = 8
TINY = 1e-20  # stands for the weight of an empty cell in a division
_ROUNDING = 1.001  # keeps a bound above the statistic in single precision


class Contrasts(NamedTuple):
    residuals: np.ndarray  # float32, (outcomes, strata)
    variances: np.ndarray
    scale: float  # (K - 1) / K for K outcomes that sum to zero
    # Scratch, with a vector per cell. The lane's level runs fastest, then each member of the anchor, then the outcome.
    means: np.ndarray
    weights: np.ndarray
    diagonal: np.ndarray  # of one sweep
    are_pairs: bool = False  # Each lane holds two members, whose square table makes its levels.


@inline
def _cell_sums(work: Workspace, cell: int, at: int, k: int, screen: Contrasts, outcome: int) -> tuple[Any, Any]:
    """The residuals and variances of the rows that are counted at a position."""
    total = weight = splat(np.float32(0))
    for stratum in range(k):
        count = floats(load(work.counts, (cell * k + stratum) * work.width + at))
        total += count * splat(screen.residuals[np.uint64(outcome), np.uint64(stratum)])
        weight += count * splat(screen.variances[np.uint64(outcome), np.uint64(stratum)])
    return total, weight


@inline
def _first_level_sums(
    work: Workspace, cell: int, panel: tuple[int, int, int], k: int, screen: Contrasts, outcome: int
) -> tuple[Any, Any]:
    """Likewise for the rows that the other levels leave over."""
    at, n_planes, has_gaps = panel
    total = weight = splat(np.float32(0))
    for stratum in range(k):
        rest = present(work, cell * k + stratum, at, n_planes, has_gaps)
        for plane in range(n_planes):
            rest -= load(work.counts, (cell * k + stratum) * work.width + at + plane * LANES)
        total += floats(rest) * splat(screen.residuals[np.uint64(outcome), np.uint64(stratum)])
        weight += floats(rest) * splat(screen.variances[np.uint64(outcome), np.uint64(stratum)])
    return total, weight


@inline
def _occupied(weight: Any) -> Any:
    return smaller(weight * splat(np.float32(1 / TINY)), splat(np.float32(1)))


@inline
def _pair_bound(
    work: Workspace, cells: tuple[int, int], panel: tuple[int, int, int], k: int, screen: Contrasts, n_outcomes: int
) -> tuple[Any, Any]:
    """What is left after the first axis of a sweep, and the number of occupied cells. It stores nothing."""
    tiny, bound, occupied = splat(np.float32(TINY)), splat(np.float32(0)), splat(np.float32(0))
    for outcome in range(n_outcomes):
        for cell in range(cells[0], cells[1]):
            line_total, line_weight = _first_level_sums(work, cell, panel, k, screen, outcome)
            squares = line_total * line_total / larger(line_weight, tiny)
            occupied += _occupied(line_weight)
            for plane in range(panel[1]):
                total, weight = _cell_sums(work, cell, panel[0] + plane * LANES, k, screen, outcome)
                squares += total * total / larger(weight, tiny)
                occupied += _occupied(weight)
                line_total, line_weight = line_total + total, line_weight + weight
            bound += squares * splat(np.float32(_ROUNDING)) - line_total * line_total / larger(line_weight, tiny)
    return bound, occupied


@inline
def _may_be_best_pair(
    work: Workspace, cells: tuple[int, int], panel: tuple[int, int, int], screen: Contrasts, to_beat: Any
) -> int:
    k, n_outcomes, (at, n_planes, has_gaps) = work.n_classes, len(screen.residuals), panel
    if k == 2 and n_outcomes == 1 and n_planes == 2 and not has_gaps:  # The commonest shapes get their own loops.
        bound, occupied = _pair_bound(work, cells, (at, 2, 0), 2, screen, 1)
    elif k == 2 and n_outcomes == 1 and n_planes == 1 and not has_gaps:
        bound, occupied = _pair_bound(work, cells, (at, 1, 0), 2, screen, 1)
    else:
        bound, occupied = _pair_bound(work, cells, panel, k, screen, n_outcomes)
    margins = splat(np.float32(n_outcomes * (n_planes + cells[1] - cells[0])))
    fewest, scale = larger(occupied - margins, splat(np.float32(n_outcomes))), splat(np.float32(screen.scale))
    return at_least(surprise(bound * scale, fewest * scale), to_beat)


@inline
def _put(screen: Contrasts, at: int, total: Any, weight: Any) -> None:
    store(screen.means, at, total / larger(weight, splat(np.float32(TINY))))
    store(screen.weights, at, weight)
    store(screen.diagonal, at, _occupied(weight))


@inline
def _fill_lines(
    work: Workspace, cells: tuple[int, int], at: int, n_planes: int, has_gaps: int, k: int, size: int, screen: Contrasts
) -> None:
    for outcome in range(len(screen.residuals)):
        for cell in range(cells[0], cells[1]):
            place = (outcome * size + work.cells[np.uint64(cell)]) * (n_planes + 1) * LANES
            total, weight = _first_level_sums(work, cell, (at, n_planes, has_gaps), k, screen, outcome)
            _put(screen, place, total, weight)
            for plane in range(n_planes):
                total, weight = _cell_sums(work, cell, at + plane * LANES, k, screen, outcome)
                _put(screen, place + (plane + 1) * LANES, total, weight)


@helper
def _fill(
    work: Workspace, cells: tuple[int, int], panel: tuple[int, int, int], n_cells: int, screen: Contrasts
) -> None:
    k, (at, n_planes, has_gaps), zero = work.n_classes, panel, splat(np.float32(0))
    if cells[1] - cells[0] < n_cells:
        for place in range(0, len(screen.residuals) * n_cells * (n_planes + 1) * LANES, LANES):
            store(screen.means, place, zero)
            store(screen.weights, place, zero)
            store(screen.diagonal, place, zero)
    if k == 2 and n_planes == 2:
        _fill_lines(work, cells, at, 2, has_gaps, 2, n_cells, screen)
    else:
        _fill_lines(work, cells, at, n_planes, has_gaps, k, n_cells, screen)


@inline
def _centre_lines(screen: Contrasts, size: int, stride: int, length: int, is_first_sweep: bool) -> None:
    zero, one = splat(np.float32(0)), splat(np.float32(1))
    first = block = 0
    while first < size:
        total = weight = zero
        for level in range(length):
            total += load(screen.means, first + level * stride) * load(screen.weights, first + level * stride)
            weight += load(screen.weights, first + level * stride)
        per_weight = one / larger(weight, splat(np.float32(TINY)))
        for level in range(length):
            at = first + level * stride
            store(screen.means, at, load(screen.means, at) - total * per_weight)
            if is_first_sweep:
                store(screen.diagonal, at, load(screen.diagonal, at) * (one - load(screen.weights, at) * per_weight))
        first += LANES
        if first == block + stride:
            first = block = block + stride * length


@helper
def _centre(screen: Contrasts, size: int, stride: int, length: int, is_first_sweep: bool) -> None:
    """Subtract each line's mean along one axis."""
    if length == 3:
        _centre_lines(screen, size, stride, 3, is_first_sweep)
    elif length == 2:
        _centre_lines(screen, size, stride, 2, is_first_sweep)
    else:
        _centre_lines(screen, size, stride, length, is_first_sweep)


@helper
def _settle(
    screen: Contrasts, levels: np.ndarray, members: np.ndarray, n_cells: int, n_levels: int, to_beat: Any, lanes: int
) -> tuple:
    """Sweep until none of `lanes` can reach `to_beat`. Return the score, the statistic and the freedom."""
    size, scale = len(screen.residuals) * n_cells * n_levels * LANES, splat(np.float32(screen.scale))
    score = statistic = freedom = splat(np.float32(np.inf))
    side = int(np.sqrt(n_levels) + 0.5) if screen.are_pairs else n_levels
    for sweep in range(SWEEPS):
        _centre(screen, size, LANES, side, sweep == 0)
        if screen.are_pairs:
            _centre(screen, size, side * LANES, side, sweep == 0)
        stride = n_levels * LANES
        for member in members:
            _centre(screen, size, stride, levels[member], sweep == 0)
            stride *= levels[member]
        squares = trace = splat(np.float32(0))
        for at in range(0, size, LANES):
            squares += load(screen.weights, at) * load(screen.means, at) * load(screen.means, at)
            trace += load(screen.diagonal, at)
        freedom = larger(trace, splat(np.float32(len(screen.residuals)))) * scale
        statistic = smaller(squares * scale, statistic)
        score = surprise(statistic, freedom)
        if not at_least(score, to_beat) & lanes:
            break
    return score, statistic, freedom


@helper
def screen_contrasts(
    planes: Planes,
    panels: tuple[int, int],
    levels: np.ndarray,
    members: np.ndarray,
    anchor: tuple[int, int, int, int],
    cells: tuple[int, int],
    work: Workspace,
    screen: Contrasts,
    found: Survivors,
    n_found: int,
) -> int:
    """Score the counted tables and append the survivors. Return their new number."""
    index, n_lanes, n_cells, _ = anchor
    for panel in range(panels[0], panels[1]):
        layout = planes.panel_at[panel], planes.panel_levels[panel] - 1, planes.panel_gaps[panel]
        to_beat = splat(found.best[0])
        if len(members) > 1 or _may_be_best_pair(work, cells, layout, screen, to_beat):
            _fill(work, cells, layout, n_cells, screen)
            lanes = lanes_below(n_lanes, panel)
            values = _settle(screen, levels, members, n_cells, layout[1] + 1, to_beat, lanes)
            passing = at_least(values[0], to_beat) & lanes
            if passing:
                n_found = keep(found, n_found, index, panel, passing, values)
    return n_found
