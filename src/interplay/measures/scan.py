"""Search all groups of one order for interaction with a class, keeping only each tile's survivors."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ..execution import current_settings, map_tiles, spans
from ..kernels.anchors import CELLS, Workspace
from ..kernels.codes import Codes
from ..kernels.scan import screen_groups
from ..kernels.screen import Survivors
from ..kernels.vectors import BITS, LANES, aligned_zeros
from ..table.planes import pack_planes, panel_order

_STEPS_PER_TILE = 1e8
_GROUPS_PER_TILE = 1 << 22
_BATCH_ROWS = 1 << 16  # anchors times rows that share one pass over a shelf


class Nominees(NamedTuple):
    groups: np.ndarray  # (groups, order), each in rising order
    scores: np.ndarray  # the screen's: larger is better
    may_be_significant: np.ndarray

    def take(self, which: np.ndarray) -> "Nominees":
        return Nominees(*(field[which] for field in self))

    def best(self, count: int) -> np.ndarray:
        """Positions of the best, by falling score. Ties go to the lowest columns."""
        floor = np.partition(self.scores, -count)[-count] if count < len(self.scores) else -np.inf
        above = np.flatnonzero(self.scores >= floor)
        return above[np.lexsort((*self.groups[above].T[::-1], -self.scores[above]))[:count]]

    def merge(self, other: "Nominees", count: int) -> "Nominees":
        both = Nominees(*map(np.concatenate, zip(self, other, strict=True)))
        return both.take(both.best(count)) if len(both.scores) > 4 * count else both

    @staticmethod
    def none(order: int) -> "Nominees":
        return Nominees(np.empty((0, order), np.intp), np.empty(0, np.float32), np.empty(0, bool))


def scan_steps(n_columns: int, order: int, n_rows: int, levels: float, n_classes: int) -> float:
    """The work of scanning all groups of columns that have `levels` on average. A step is about a processor cycle."""
    anchors, groups = math.comb(max(n_columns - 1, 0), order - 1), math.comb(n_columns, order)
    cells = min(levels ** (order - 1), n_rows)
    per_strip = 2.5 * n_rows + 120 * cells * n_classes
    per_group = per_strip * (levels - 1) / BITS + 0.8 * cells * levels * (n_classes + 1)
    return anchors * (4 * n_rows + per_strip / 2) + groups * per_group


def refuse_endless(n_groups: int, order: int, advice: str) -> None:
    limit = min(current_settings().max_groups, 2**62)
    if n_groups > limit:
        raise ValueError(
            f"There are {n_groups:.1e} groups of {order} columns, and the limit is {limit:.1e}. {advice} "
            "config_context(max_groups=...) raises the limit."
        )


def _combinations(n: int, k: int, start: int, stop: int) -> np.ndarray:
    """Entries `start` to `stop` of the k-subsets of range(n) in lexicographic order."""
    from_end = math.comb(n, k) - 1 - np.arange(start, stop)
    out = np.empty((stop - start, k), np.intp)
    counts = [np.ones(n, np.int64)]
    for _ in range(k):  # Pascal's rule: counts[j][i] = C(i, j).
        counts.append(np.cumsum(counts[-1]) - counts[-1])
    for place in range(k):
        after = np.searchsorted(counts[k - place], from_end, "right") - 1
        from_end -= counts[k - place][after]
        out[:, place] = n - 1 - after
    return out


@dataclass
class Scan:
    """All groups of `order` columns, or those that hold one of `required`, or a column outside `known`."""

    codes: Codes
    classes: np.ndarray
    order: int
    columns: np.ndarray
    top: int  # how many of the screen's best to keep
    required: np.ndarray | None = None
    known: np.ndarray | None = None
    significance: float = 0.0  # Every group whose log-linear p-value may be this small survives too.
    by_synergy: bool = False

    def __post_init__(self) -> None:
        # Special columns come first, so that a group's first members tell whether it is wanted. Known ones thus
        # fall in the anchor, where their effect is taken as given and does not flood the screen.
        special = self.required if self.required is not None else self.known
        is_special = np.isin(self.columns, [] if special is None else special)
        self._n_special = int(is_special.sum())
        parts = [panel_order(self.codes, self.columns[mask]) for mask in (is_special, ~is_special)]
        self._planes = pack_planes(self.codes, np.concatenate(parts))
        self._lane_levels = self.codes.levels[self._planes.columns].astype(np.float32)
        self._n_classes = int(self.classes.max()) + 1

    def tiles(self) -> list[tuple[int, int, int, int]]:
        """Ranges of anchors by ranges of shelves."""
        n, k, n_rows = len(self.columns), self.order, len(self.classes)
        if n < k:
            return []
        anchors = math.comb(n - 1, k - 1)
        if self.required is not None:
            anchors -= math.comb(max(n - 1 - self._n_special, 0), k - 1)
        levels, n_shelves = float(self.codes.levels[self.columns].mean()), len(self._planes.shelf_width)
        steps_per_group = scan_steps(n, k, n_rows, levels, self._n_classes) / math.comb(n, k)
        groups_per_tile = min(_STEPS_PER_TILE / steps_per_group, _GROUPS_PER_TILE)
        lanes = min(n, max(groups_per_tile / 64, BITS))
        lanes_per_anchor = n / k if lanes == n else lanes
        last_lanes = self._planes.shelf_panels * LANES
        return [
            (*anchor_span, *shelf_span)
            for anchor_span in spans(anchors, groups_per_tile / lanes_per_anchor)
            for shelf_span in spans(n_shelves, n_shelves * lanes / n)
            if k > 2 or anchor_span[0] + 1 < last_lanes[shelf_span[1]]
        ]

    def screen(self, tile: tuple[int, int, int, int]) -> Nominees:
        planes, k, n_rows = self._planes, self._n_classes, len(self.classes)
        lanes = _combinations(len(self.columns) - 1, self.order - 1, *tile[:2])
        first_lanes = lanes[:, -1] + 1
        if self.known is not None:
            first_lanes = np.maximum(first_lanes, self._n_special)
        anchors = planes.columns[lanes]
        n_cells = int(self.codes.levels[anchors].prod(axis=1).max(initial=1))
        n_sets = (min(n_cells, n_rows) + 1 + CELLS) * k
        # The spare lanes keep successive sets out of each other's cache lines.
        width = int(np.diff(planes.shelf_strips[tile[2] : tile[3] + 1]).max()) * BITS + LANES
        work = Workspace(aligned_zeros(n_sets * width, np.int32), np.empty(n_sets, np.int32), width, k)
        starts = np.empty((max(_BATCH_ROWS // n_rows, 24), 4 * (n_cells + 1) * k + 1), np.int32)
        low, high = planes.shelf_panels[list(tile[2:])] * LANES
        room = int(np.maximum(high - np.maximum(first_lanes, low), 0).sum())
        found = Survivors(
            anchors=np.empty(room, np.int32),
            lanes=np.empty(room, np.int32),
            scores=np.empty(room, np.float32),
            bounds=np.empty(room, np.float32),
            freedom=np.empty(room, np.float32),
            best=np.full(self.top, -np.inf, np.float32),
            critical=float(chdtri(1, self.significance)),
            by_synergy=self.by_synergy,
        )
        n = screen_groups(
            self.codes, planes, self._lane_levels, self.classes, anchors, first_lanes, tile[2:], starts, work, found
        )
        freedom, index = np.unique(found.freedom[:n], return_inverse=True)
        may_be_significant = found.bounds[:n] >= chdtri(freedom, self.significance)[index]
        kept = np.flatnonzero(may_be_significant | (found.scores[:n] >= found.best[0]))
        groups = np.column_stack([anchors[found.anchors[kept]], planes.columns[found.lanes[kept]]])
        return Nominees(np.sort(groups, axis=1), found.scores[kept], may_be_significant[kept])

    @property
    def label(self) -> str:
        return f"Scanning groups of {self.order}"

    def best(self) -> Nominees:
        """The screen's `top` best groups, best first."""
        return best_of(map_tiles(self.screen, self.tiles(), self.label), self.order, self.top)


def best_of(parts: Iterator[Nominees], order: int, count: int) -> Nominees:
    nominees = Nominees.none(order)
    for part in parts:
        nominees = nominees.merge(part, count)
    return nominees.take(nominees.best(count))
