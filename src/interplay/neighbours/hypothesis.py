"""The hypothesis margin of each row."""

from functools import partial
from typing import Any

import numpy as np

from ..execution import reduce_tiles, using_threads
from ..information.ordering import as_classes_if_unordered
from ..table import read_data
from .space import Space


def _margins(space: Space, classes: np.ndarray, span: tuple[int, int]) -> np.ndarray:
    found = []
    for distances in space.batches(np.arange(*span)):
        values, is_hit = distances.values[:, : len(classes)], classes[distances.rows, None] == classes
        found.append([np.fmin.reduce(np.where(mask, values, np.nan), axis=1) for mask in (~is_hit, is_hit)])
    nearest = np.hstack(found)
    miss, hit = np.sqrt(np.where(nearest < space.tie / 1000, 0, nearest))  # A root would magnify rounding.
    return (miss - hit) / 2


def hypothesis_margin(
    X: Any, y: Any, *, categorical_features: Any = "auto", task: str = "auto", n_jobs: int | None = -1
) -> np.ndarray:
    """½ (‖x - nearest miss‖ - ‖x - nearest hit‖): how far the rows can move before x gets another class.

    Crammer, Gilad-Bachrach, Navot and Tishby, "Margin analysis of the LVQ algorithm", 2002. Distances are those of
    `Relief`: Euclidean, with numbers scaled to a range of 1 and categories 1 apart. A numeric target is cut into bins.
    A row with no target, or alone in its class, gets NaN.

    Examples
    --------
    >>> hypothesis_margin([[0, 0], [0, 0], [0, 1], [1, 1]], ["a", "a", "b", "b"])
    array([0.5       , 0.5       , 0.        , 0.20710678])
    """
    with using_threads(n_jobs):
        table, target = read_data(X, y, categorical_features, task)
        space, classes = Space(table, squared=True), as_classes_if_unordered(table, target).classes
        space.hold_distances()
        tiles = space.row_tiles(table.n_rows)
        found = reduce_tiles(partial(_margins, space, classes), tiles, np.append, "Measuring margins")
    out = np.full(table.cells.source.n_rows, np.nan)
    out[slice(None) if table.cells.rows is None else table.cells.rows] = found
    return out
