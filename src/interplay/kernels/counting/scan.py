"""Count and screen one tile of groups."""

from typing import NamedTuple

import numpy as np

from ..codes import Codes
from ..jit import helper, kernel
from ..simd.vectors import LANES
from .anchors import Splits, Workspace, count_anchor, count_prefix, split_last, split_prefix
from .contrasts import Contrasts, screen_contrasts
from .planes import Planes
from .screen import LogLinear, screen_panels
from .survivors import Survivors


class Anchors(NamedTuple):
    columns: np.ndarray  # (anchors, members); those with the same prefix are adjacent
    commonest: np.ndarray  # the last member's commonest level
    n_lanes: np.ndarray  # It is joined to this many lanes, from the first.


@helper
def _end_of_batch(anchors: np.ndarray, first: int, most: int) -> int:
    for end in range(first + 1, min(first + most, len(anchors))):
        for member in range(anchors.shape[1] - 1):
            if anchors[end, member] != anchors[first, member]:
                return end
    return min(first + most, len(anchors))


@helper
def _screen_batch(
    codes: Codes,
    planes: Planes,
    classes: np.ndarray,
    anchors: Anchors,
    batch: tuple[int, int],
    shelves: tuple[int, int],
    splits: Splits,
    work: Workspace,
    log_linear: LogLinear | None,
    contrasts: Contrasts | None,
    found: Survivors,
    n_found: int,
) -> int:
    (first, end), k = batch, work.n_classes
    lasts = anchors.columns[first:end, -1]
    n_cells, freedom = split_prefix(codes, anchors.columns[first, :-1], classes, k, splits)
    for i in range(len(lasts)):
        split_last(codes, lasts[i], anchors.commonest[first + i], n_cells * k, splits, i)
    for shelf in range(shelves[0], shelves[1]):
        first_panel, last_panel = planes.shelf_panels[shelf], planes.shelf_panels[shelf + 1]
        strips = planes.bits[planes.shelf_strips[shelf] :]
        for i in range(len(lasts)):
            n_lanes, n_levels = anchors.n_lanes[first + i], codes.levels[lasts[i]]
            n_panels = min((n_lanes + LANES - 1) // LANES, last_panel)
            if n_panels <= first_panel:
                break  # Later anchors of a batch have no more lanes.
            used = planes.shelf_width[shelf] if n_panels == last_panel else planes.panel_at[n_panels]
            if i == 0:
                count_prefix(strips, used, splits, n_cells, work)
            cells = count_anchor(strips, used, splits, i, n_cells, (n_levels, anchors.commonest[first + i]), work)
            if cells[1] - cells[0] <= 1:  # One cell alone interacts with nothing.
                continue
            panels, anchor = (first_panel, n_panels), (first + i, n_lanes, n_cells * n_levels, freedom * (n_levels - 1))
            if log_linear is not None:
                n_found = screen_panels(planes, panels, anchor, cells, work, log_linear, found, n_found)
            if contrasts is not None:
                members = anchors.columns[first + i]
                n_found = screen_contrasts(
                    planes, panels, codes.levels, members, anchor, cells, work, contrasts, found, n_found
                )
    return n_found


@kernel
def screen_groups(
    codes: Codes,
    planes: Planes,
    classes: np.ndarray,
    anchors: Anchors,
    shelves: tuple[int, int],
    splits: Splits,
    work: Workspace,
    log_linear: LogLinear | None,
    contrasts: Contrasts | None,
    found: Survivors,
) -> int:
    """Join each anchor to its lanes in a range of shelves, and return the number of survivors.

    Anchors go in batches, so that a shelf is used many times while it is in the cache. One of the two screens is
    None, and is not compiled.
    """
    n_found = end = 0
    while end < len(anchors.columns):
        batch = end, _end_of_batch(anchors.columns, end, len(splits.rows))
        n_found = _screen_batch(
            codes, planes, classes, anchors, batch, shelves, splits, work, log_linear, contrasts, found, n_found
        )
        end = batch[1]
    return n_found
