"""What both screens keep of the tables that they score."""

from typing import Any, NamedTuple

import numpy as np

from ..heap import replace_least
from ..jit import helper, inline
from ..simd.vectors import LANES, lane, larger, root, splat


class Survivors(NamedTuple):
    """Groups that may be significant, or were among the best when they were met."""

    anchors: np.ndarray
    lanes: np.ndarray
    scores: np.ndarray
    statistics: np.ndarray
    freedom: np.ndarray
    best: np.ndarray  # a min-heap of the best scores


@inline
def surprise(statistic: Any, freedom: Any) -> Any:
    """How far a chi-square lies above its mean under the null, on Fisher's square-root scale."""
    return root(larger(statistic, splat(np.float32(0)))) - root(freedom)


@helper
def keep(found: Survivors, n_found: int, anchor: int, panel: int, passing: int, values: tuple[Any, Any, Any]) -> int:
    """Append the lanes whose bits are set in `passing`, with their score, statistic and freedom. Return the total."""
    for offset in range(LANES):
        if passing >> offset & 1:
            found.anchors[n_found], found.lanes[n_found] = anchor, panel * LANES + offset
            found.scores[n_found], found.statistics[n_found] = lane(values[0], offset), lane(values[1], offset)
            found.freedom[n_found] = lane(values[2], offset)
            if found.scores[n_found] > found.best[0]:
                replace_least(found.best, found.scores[n_found])
            n_found += 1
    return n_found


@inline
def lanes_below(n_lanes: int, panel: int) -> int:
    """A bit for each of a panel's lanes that is among the first `n_lanes`."""
    return (1 << min(n_lanes - panel * LANES, LANES)) - 1
