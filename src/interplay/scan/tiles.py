"""Search all groups of one order for interaction with a class, keeping only each tile's survivors."""

import math
import mmap
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from ..execution import run_tiles, spans
from ..kernels.codes import Codes
from ..kernels.counting.anchors import PREFIX, WORD, Splits, Workspace
from ..kernels.counting.commonest import find_commonest
from ..kernels.counting.contrasts import Contrasts
from ..kernels.counting.scan import Anchors, screen_groups
from ..kernels.counting.screen import LogLinear
from ..kernels.counting.survivors import Survivors
from ..kernels.simd.vectors import BITS, LANES, aligned_zeros
from ..table.planes import pack_planes, panel_width
from .nominees import Nominees

_STEPS_PER_TILE = 1e8
_GROUPS_PER_TILE = 1 << 22
_MANY_TILES = 64  # Past this, larger tiles save more than smaller ones gain in balance.
_SAMPLE_STEP, _FEWEST_SAMPLED = 128, 12  # anchors, and how many of their groups set the floor
_BATCH = 128  # anchors that share one pass over a shelf
_ROWS_PER_BATCH = 1 << 23  # Each of its anchors holds a list of rows.


def scan_steps(n_columns: int, order: int, n_rows: int, levels: float, n_classes: int) -> float:
    """The work of scanning all groups of columns that have `levels` on average. A step is about a processor cycle."""
    anchors, groups = math.comb(max(n_columns - 1, 0), order - 1), math.comb(n_columns, order)
    cells = min(levels ** (order - 1), n_rows)
    per_strip = 2.5 * n_rows + 120 * cells * n_classes
    per_group = per_strip * (levels - 1) / BITS + 0.8 * cells * levels * (n_classes + 1)
    return anchors * (4 * n_rows + per_strip / 2) + groups * per_group


def commonest_levels(codes: Codes, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's commonest level, and the number of rows that have another."""
    commonest, n_others = np.empty((2, len(columns)), np.intp)
    run_tiles(
        lambda span: find_commonest(codes, columns[slice(*span)], commonest[slice(*span)], n_others[slice(*span)]),
        spans(len(columns), _STEPS_PER_TILE / codes.dense.shape[1] if len(codes.dense) else len(columns)),
        "Counting levels",
    )
    return commonest, n_others


def combinations_at(n: int, k: int, entries: np.ndarray) -> np.ndarray:
    """Some entries of the k-subsets of range(n), each in falling order, from the largest subset down."""
    rank, out = math.comb(n, k) - 1 - entries, np.empty((len(entries), k), np.intp)
    counts: dict[int, np.ndarray] = {}
    for size in range(2, k + 1):  # Pascal's rule: counts[j][i] = C(i, j).
        smaller = counts[size - 1] if size > 2 else np.arange(n)
        counts[size] = np.cumsum(smaller) - smaller
    for size in range(k, 1, -1):
        out[:, -size] = np.searchsorted(counts[size], rank, "right") - 1
        rank -= counts[size][out[:, -size]]
    out[:, -1] = rank
    return out


@dataclass
class TiledScan(ABC):
    """All groups of `order` columns, or those that hold one of `required`, or a column outside `known`.

    The columns have at most 255 levels, and take a lane each. A group's member in the lowest lane is joined to the
    others, which are its anchor.
    """

    codes: Codes
    classes: np.ndarray
    order: int
    columns: np.ndarray
    top: int  # how many of the screen's best to keep
    required: np.ndarray | None = None
    known: np.ndarray | None = None

    def __post_init__(self) -> None:
        self._planes = pack_planes(self.codes, self._arrange_columns())
        self._tiles = self._cut_tiles() if len(self.columns) >= self.order else np.zeros((1, 4), np.intp)

    def _arrange_columns(self) -> np.ndarray:
        """Return them in the order of their lanes, and note what the anchors need."""
        # Special columns come last, so that a group's ends tell whether it is wanted. Known ones thus fall in the
        # anchor, where their effect is taken as given and does not flood the screen.
        special = self.required if self.required is not None else self.known
        is_special = np.isin(self.columns, [] if special is None else special)
        self._n_ordinary = len(self.columns) - int(is_special.sum())
        # So do lopsided ones, since an anchor costs as much as the rows outside its commonest level.
        commonest, n_others = commonest_levels(self.codes, self.columns)
        lanes = np.lexsort((-self.columns, -n_others, panel_width(self.codes, self.columns), is_special))
        self._commonest, self._n_classes = commonest[lanes], int(self.classes.max()) + 1
        return self.columns[lanes]

    def _cut_tiles(self) -> np.ndarray:
        """Ranges of anchors by ranges of shelves."""
        n, k = len(self.columns), self.order
        anchors = math.comb(n - 1, k - 1)
        if self.required is not None:
            anchors -= math.comb(max(self._n_ordinary - 1, 0), k - 1)
        steps = scan_steps(n, k, len(self.classes), float(self.codes.levels[self.columns].mean()), self._n_classes)
        steps_per_tile = min(max(steps / _MANY_TILES, _STEPS_PER_TILE), 3 * _STEPS_PER_TILE)
        groups_per_tile = min(math.comb(n, k) * steps_per_tile / steps, _GROUPS_PER_TILE)
        lanes, n_shelves = min(n, max(groups_per_tile / _BATCH, BITS)), len(self._planes.shelf_width)
        by_anchor = np.array(spans(anchors, groups_per_tile / (n / k if lanes == n else lanes)) or [(0, 0)])
        by_shelf = np.array(spans(n_shelves, n_shelves * lanes / n))
        first_lanes = self._planes.shelf_panels[by_shelf[:, 0]] * LANES
        down, across = np.nonzero((n - 1 - by_anchor[:, :1] > first_lanes) | (k > 2))
        return np.hstack([by_anchor[down], by_shelf[across]])

    def _anchors(self, entries: np.ndarray) -> Anchors:
        n = len(self.columns)
        lanes = combinations_at(n - 1, self.order - 1, entries) + 1
        if self.order > 2 and self.required is None:
            lanes = n - lanes  # The same anchors, but each ends on its most lopsided member.
        n_lanes = np.minimum(lanes.min(axis=1), n if self.known is None else self._n_ordinary)
        return Anchors(self._planes.columns[lanes], self._commonest[lanes[:, -1]], n_lanes)

    def _scratch(self, anchors: Anchors, shelves: tuple[int, int]) -> tuple[Splits, Workspace]:
        k, n_rows, levels = self._n_classes, len(self.classes), self.codes.levels[anchors.columns]
        n_prefix_cells, most_levels = int(levels[:, :-1].prod(axis=1).max()), int(levels[:, -1].max())
        n_sets = (PREFIX + 2 * n_prefix_cells + min(n_prefix_cells * most_levels, n_rows) + 1) * k
        # The spare lanes keep successive sets out of each other's cache lines.
        width = int(np.diff(self._planes.shelf_strips[shelves[0] : shelves[1] + 1]).max()) * BITS + LANES
        batch = min(len(levels), _BATCH, max(_ROWS_PER_BATCH // n_rows, 1))
        n_starts = (n_prefix_cells + 1) * k * max(most_levels + 1, 4) + 1
        starts, rows = np.empty((batch + 1, n_starts), np.int32), np.empty((batch + 3, n_rows), np.int32)
        last = (
            np.empty(n_rows, np.uint8),
            np.empty(n_rows + WORD, np.uint8),
            np.empty((n_rows // WORD + 1, 2), np.int64),
        )
        splits = Splits(rows[0], rows[1], starts[0], rows[2], *last, starts[1:], rows[3:])
        sizes, cells = np.empty((2, n_sets), np.int32)
        return splits, Workspace(aligned_zeros(n_sets * width, np.int32), sizes, cells, width, k)

    @property
    def tiles(self) -> range:
        return range(len(self._tiles))

    @abstractmethod
    def _screens(self, anchors: Anchors) -> tuple[LogLinear | None, Contrasts | None]:
        """The one that scores the tables, and None for the other."""

    def survivors(self, tile: int, floor: float) -> tuple[np.ndarray, ...]:
        """Groups, scores, statistics and freedom: of at least a tile's `top` best with scores from `floor` up."""
        start, stop, *shelves = self._tiles[tile].tolist()
        if start == stop:
            return np.empty((0, self.order), np.intp), *np.empty((3, 0), np.float32)
        anchors = self._anchors(np.arange(start, stop))
        found = self._screen(anchors, tuple(shelves), np.full(self.top, floor, np.float32))
        kept = np.flatnonzero(self._is_kept(found))
        groups = np.column_stack([anchors.columns[found.anchors[kept]], self._planes.columns[found.lanes[kept]]])
        return np.sort(groups, axis=1), found.scores[kept], found.statistics[kept], found.freedom[kept]

    def _is_kept(self, found: Survivors) -> np.ndarray:
        return found.scores >= found.best[0]

    def likely_floor(self) -> float:
        """A score that several times `top` groups reach, to judge by a sample. It spares most groups an exact score."""
        n_anchors = int(self._tiles[-1, 1])
        step = max(_SAMPLE_STEP, n_anchors * len(self.columns) // _GROUPS_PER_TILE)
        count = max(4 * self.top // step, _FEWEST_SAMPLED)
        if n_anchors < 4 * step or n_anchors * len(self.columns) < 100 * count * step:
            return -np.inf
        best = np.full(count, -np.inf, np.float32)
        self._screen(self._anchors(np.arange(step // 2, n_anchors, step)), (0, len(self._planes.shelf_width)), best)
        return float(best[0])

    def _screen(self, anchors: Anchors, shelves: tuple[int, int], best: np.ndarray) -> Survivors:
        planes = self._planes
        low, high = planes.shelf_panels[list(shelves)] * LANES
        room = int((np.clip(anchors.n_lanes, low, high) - low).sum())
        # There is room for every group, yet few survive. In a mapping of its own, the unused part takes no memory.
        fields = np.ndarray((5, room), np.float32, mmap.mmap(-1, 20 * room + 1, access=mmap.ACCESS_COPY))
        found = Survivors(fields[0].view(np.int32), fields[1].view(np.int32), fields[2], fields[3], fields[4], best)
        scratch = self._scratch(anchors, shelves)
        n = screen_groups(self.codes, planes, self.classes, anchors, shelves, *scratch, *self._screens(anchors), found)
        return Survivors._make([*(field[:n] for field in found[:-1]), best])


@dataclass
class Scan(TiledScan):
    """Screen groups by the log-linear model of their table against a class."""

    significance: float = 0.0  # Every group whose p-value may be this small survives too.
    by_synergy: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        lane_levels = self.codes.levels[self._planes.columns].astype(np.float32)
        self._log_linear = LogLinear(lane_levels, float(chdtri(1, self.significance)), self.by_synergy)

    def _screens(self, anchors: Anchors) -> tuple[LogLinear, None]:
        return self._log_linear, None

    def _may_be_significant(self, bounds: np.ndarray, freedom: np.ndarray) -> np.ndarray:
        distinct, index = np.unique(freedom, return_inverse=True)
        return bounds >= chdtri(distinct, self.significance)[index]

    def _is_kept(self, found: Survivors) -> np.ndarray:
        return super()._is_kept(found) | self._may_be_significant(found.statistics, found.freedom)

    def screen(self, tile: int, floor: float) -> Nominees:
        """A tile's `top` best groups with scores from `floor` up, and those that may be significant."""
        groups, scores, bounds, freedom = self.survivors(tile, floor)
        return Nominees(groups, scores, self._may_be_significant(bounds, freedom))
