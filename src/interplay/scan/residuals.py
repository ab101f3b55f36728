"""Nominate the sets of columns whose highest-order interaction best explains a model's residuals."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..execution import reduce_tiles
from ..kernels.codes import Codes
from ..kernels.counting.contrasts import Contrasts
from ..kernels.counting.scan import Anchors
from ..kernels.simd.vectors import LANES, aligned_zeros
from .nominees import best_first
from .strata import Strata, stratify
from .tiles import TiledScan, scan_steps

_MOST_STRATA = {2: 6, 3: 4, 4: 4, 5: 3}  # by order; each is counted apart in every cell


class Nominated(NamedTuple):
    groups: np.ndarray  # (sets, order), each in rising order
    statistics: np.ndarray  # about chi-square where there is no interaction
    freedom: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        """How far each statistic lies above its freedom, on Fisher's square-root scale."""
        return np.sqrt(self.statistics) - np.sqrt(self.freedom)

    def best(self, count: int) -> Nominated:
        which = best_first(self.groups, self.scores, count)
        return Nominated(*(field[which] for field in self))


@dataclass(kw_only=True)
class ResidualScan(TiledScan):
    strata: Strata

    def _screens(self, anchors: Anchors) -> tuple[None, Contrasts]:
        n_outcomes = len(self.strata.residuals)
        n_cells = self.codes.levels[anchors.columns].prod(axis=1).max() * self._planes.panel_levels.max()
        scratch = (aligned_zeros(n_outcomes * n_cells * LANES, np.float32) for _ in range(3))
        scale = max(n_outcomes - 1, 1) / n_outcomes
        return None, Contrasts(self.strata.residuals, self.strata.variances, scale, *scratch)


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
    scan = ResidualScan(codes, strata.labels, order, columns, top, required, strata=strata)
    for floor in (scan.likely_floor(), -np.inf):
        search = _Search(scan, floor)
        found = reduce_tiles(search.run_tile, scan.tiles, search.merge, f"Scanning groups of {order}").best(top)
        if floor == -np.inf or len(found.groups) == top:
            break
    return Nominated(found.groups, found.statistics.astype(float), found.freedom.astype(float))


def scan_cost(n_columns: int, order: int, n_rows: int, levels: float, n_outcomes: int) -> float:
    """The processor cycles that `best_sets` takes for columns that have `levels` on average."""
    n_strata = max(_MOST_STRATA[order] - 2, n_outcomes)
    n_anchors = math.comb(max(n_columns - 1, 0), order - 1)
    panels = math.comb(n_columns, order) / LANES + n_anchors / 2
    per_cell = n_strata * min(n_outcomes, 6) + (5 * order if order > 2 else 1)  # Fitted to timings.
    scoring = panels * levels**order * n_outcomes * per_cell
    by_row = n_rows * (100 * n_outcomes + levels * (n_columns + 2 * n_anchors))
    return 0.7 * scan_steps(n_columns, order, n_rows, levels, n_strata) + scoring + by_row
