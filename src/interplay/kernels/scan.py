"""Count and screen one tile of groups."""

import numpy as np

from .anchors import ALL, CELLS, Workspace, count_anchor, count_cell, split_rows
from .codes import Codes, group_rows
from .jit import kernel
from .planes import Planes
from .screen import Survivors, screen_shelf
from .vectors import LANES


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
    class_starts, class_rows = np.empty(4 * k + 1, np.int32), np.empty(len(classes), np.int32)
    group_rows(classes, k, class_starts, class_rows)
    shapes = np.empty((batch, 2), np.int64)
    n_found = 0
    for first in range(0, len(anchors), batch):
        count = min(batch, len(anchors) - first)
        for i in range(count):
            shapes[i, 0], shapes[i, 1] = split_rows(codes, anchors[first + i], classes, k, scratch, starts[i], rows[i])
        for shelf in range(shelves[0], shelves[1]):
            counted = False
            for i in range(count):
                if first_lanes[first + i] >= planes.shelf_panels[shelf + 1] * LANES:
                    continue
                if not counted:
                    count_cell(planes, shelf, class_rows, class_starts, work, ALL)
                    counted = True
                places = count_anchor(planes, shelf, rows[i], starts[i], shapes[i, 0], work)
                if places[1] > CELLS:
                    anchor = first + i, first_lanes[first + i], shapes[i, 0], shapes[i, 1]
                    n_found = screen_shelf(planes, shelf, lane_levels, anchor, places, work, found, n_found)
    return n_found
