"""Nominate the sets of columns whose highest-order interaction best explains a model's residuals."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..execution import reduce_tiles
from ..kernels.codes import MISSING_BYTE, Codes
from ..kernels.counting.contrasts import Contrasts
from ..kernels.counting.scan import Anchors
from ..kernels.simd.vectors import BITS, LANES, aligned_zeros
from ..table.codes import dense_codes, read_levels
from ..table.planes import pack_planes
from .nominees import Nominated
from .strata import Strata, stratify
from .tiles import TiledScan, combinations_at, scan_steps

_MOST_STRATA = {2: 6, 3: 4, 4: 4, 5: 3}  # by order; each is counted apart in every cell
_MOST_PAIRED_CELLS, _MOST_PAIRED_LEVELS = 1 << 26, 4
_PAIRED_CELLS_PER_TILE = 5e7


@dataclass(kw_only=True)
class ResidualScan(TiledScan):
    strata: Strata

    def _screens(self, anchors: Anchors) -> tuple[None, Contrasts]:
        n_outcomes = len(self.strata.residuals)
        n_cells = self.codes.levels[anchors.columns].prod(axis=1).max() * self._planes.panel_levels.max()
        means, weights, diagonal = (aligned_zeros(n_outcomes * n_cells * LANES, np.float32) for _ in range(3))
        scale = max(n_outcomes - 1, 1) / n_outcomes
        return None, Contrasts(self.strata.residuals, self.strata.variances, scale, means, weights, diagonal)


def _pairs_suit(n_columns: int, order: int, n_rows: int, levels: float) -> bool:
    fits = math.comb(n_columns, 2) * n_rows <= _MOST_PAIRED_CELLS and levels <= _MOST_PAIRED_LEVELS
    return bool(fits and 3 < order <= n_columns <= BITS // 2)


class PairedScan(ResidualScan):
    """Few columns fill few lanes. So here a lane holds a pair of them, and an anchor has a member less."""

    def __post_init__(self) -> None:
        self._members, n = self._arrange_columns(), len(self.columns)
        later, earlier = np.tril_indices(n - self.order + 2, -1)
        self._pairs = self._members[np.column_stack([earlier, later])]
        self._planes = pack_planes(self._pair_codes(earlier, later), np.arange(len(later)))
        self._planes.columns[:] += len(self.codes.levels)  # So a pair sorts last in its group.

        n_groups = np.cumsum(self._anchors(np.arange(math.comb(n - 2, self.order - 2))).n_lanes)
        per_tile = _PAIRED_CELLS_PER_TILE / self.codes.levels[self.columns].clip(2).mean() ** self.order
        ends = np.unique([0, *n_groups.searchsorted(np.arange(0, n_groups[-1], per_tile)), len(n_groups)])
        self._tiles = np.array([(*span, 0, len(self._planes.shelf_width)) for span in pairwise(ends)])

    def _pair_codes(self, earlier: np.ndarray, later: np.ndarray) -> Codes:
        """All pairs of a panel get a table as wide as its widest column."""
        levels, widths = read_levels(self.codes, self._members).astype(np.uint8), self.codes.levels[self._members]
        sides = widths[later[np.minimum(np.arange(len(later)) | LANES - 1, len(later) - 1)]].clip(2)
        dense = levels[earlier] * sides[:, None].astype(np.uint8) + levels[later]
        gaps = self.codes.gaps[self._pairs].sum(axis=1)
        for pair in np.flatnonzero(gaps).tolist():
            dense[pair, np.maximum(levels[earlier[pair]], levels[later[pair]]) == MISSING_BYTE] = MISSING_BYTE
        return dense_codes(dense, sides**2, gaps)

    def _anchors(self, entries: np.ndarray) -> Anchors:
        places = len(self._members) - 1 - combinations_at(len(self._members) - 2, self.order - 2, entries)
        return Anchors(self._members[places], self._commonest[places[:, -1]], places[:, 0] * (places[:, 0] - 1) // 2)

    def _screens(self, anchors: Anchors) -> tuple[None, Contrasts]:
        return None, super()._screens(anchors)[1]._replace(are_pairs=True)

    def survivors(self, tile: int, floor: float) -> tuple[np.ndarray, ...]:
        groups, *scores = super().survivors(tile, floor)
        return np.sort(np.hstack([groups[:, :-1], self._pairs[groups[:, -1] - len(self.codes.levels)]])), *scores


@dataclass(frozen=True)
class _Search:
    scan: ResidualScan
    floor: float

    def run_tile(self, tile: int) -> Nominated:
        groups, _, statistics, freedom = self.scan.survivors(tile, self.floor)
        return Nominated(groups, statistics, freedom).best(self.scan.top)

    def merge(self, a: Nominated, b: Nominated) -> Nominated:
        both = Nominated(*map(np.concatenate, zip(a, b, strict=True)))
        return both.best(self.scan.top) if len(both.groups) > 4 * self.scan.top else both


def best_sets(
    codes: Codes,
    residuals: np.ndarray,
    variances: np.ndarray,
    order: int,
    columns: np.ndarray,
    top: int,
    required: np.ndarray | None = None,
) -> Nominated:
    """The `top` best sets of `order` of the columns, or of those sets that hold one of `required`, best first.

    `residuals` and `variances` are (outcomes, rows): one outcome, or one per class if there are over two. Each set is
    scored on the rows where all its members are present. One with a constant member may be left out.
    """
    strata = stratify(residuals, variances, _MOST_STRATA[order])
    top = max(min(top, math.comb(len(columns), order)), 1)
    is_paired = required is None and _pairs_suit(
        len(columns), order, len(strata.labels), codes.levels[columns].max(initial=0)
    )
    scan = (PairedScan if is_paired else ResidualScan)(
        codes, strata.labels, order, columns, top, required, strata=strata
    )
    for floor in (scan.likely_floor(), -np.inf):
        search = _Search(scan, floor)
        found = reduce_tiles(search.run_tile, scan.tiles, search.merge, f"Scanning groups of {order}").best(top)
        if floor == -np.inf or len(found.groups) == top:
            break
    return Nominated(found.groups, found.statistics.astype(float), found.freedom.astype(float))


def scan_cost(n_columns: int, order: int, n_rows: int, levels: float, n_outcomes: int) -> float:
    """The processor cycles that `best_sets` takes for columns that have `levels` on average."""
    n_strata = max(_MOST_STRATA[order] - 2, n_outcomes)
    per_cell = n_strata * min(n_outcomes, 6) + (5 * order if order > 2 else 1)  # Fitted to timings.
    if _pairs_suit(n_columns, order, n_rows, levels):
        counting = (levels**2 - 1) / BITS * (5 * n_rows + 200 * levels ** (order - 2) * n_strata)
        by_set = counting + 4 * levels**order * n_outcomes * per_cell / LANES
        return math.comb(n_columns, order) * by_set + n_rows * (100 * n_outcomes + 4 * math.comb(n_columns, order - 2))
    n_anchors = math.comb(max(n_columns - 1, 0), order - 1)
    scoring = (math.comb(n_columns, order) / LANES + n_anchors / 2) * levels**order * n_outcomes * per_cell
    by_row = n_rows * (100 * n_outcomes + levels * (n_columns + 2 * n_anchors))
    return 0.7 * scan_steps(n_columns, order, n_rows, levels, n_strata) + scoring + by_row
