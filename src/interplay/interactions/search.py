"""Scan groups of each order, as far as a budget of work allows."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ..information.tails import chi2_log_p
from ..information.tree import falling
from ..kernels.codes import Codes
from ..neighbours.engine import Margins, eliminate, sample_rows
from ..neighbours.rules import Near
from ..regression.model import Leftover
from ..regression.screens import product_steps, screen_products
from ..regression.testing import resolutions
from ..scan.leaders import best_groups
from ..scan.tables import GroupTables, codes_for_groups
from ..scan.tiles import Scan, commonest_levels, scan_steps
from ..table import Table, Target, take_rows

EFFORTS = {"quick": 0.05, "normal": 1.0, "thorough": 30.0, "exhaustive": math.inf}
_PAIR_STEPS = 1.05 * scan_steps(100_000, 2, n_rows=1600, levels=3, n_classes=2)
_GROUP_STEPS = 6e9  # for each higher order, and each further look at the pairs
_SCREENED_SHARE = 0.15  # A shortlist seldom holds a whole group, so its scan gets less.
_FEWEST_SAMPLED = 200
_MOST_CELLS_KEPT = 1 << 27  # Each binning takes a byte a cell. Past this, only the one in use is held.
_ALL_PAIRS_ROWS = 4e8  # Up to this many pairs times rows, every pair gets an exact table.


class Found(NamedTuple):
    """Groups from one look at one order, with the statistic and freedom of their top interaction."""

    groups: np.ndarray
    statistics: np.ndarray
    freedom: np.ndarray
    is_complete: bool = False  # It holds every group of its order.

    @property
    def log_p(self) -> np.ndarray:
        return chi2_log_p(self.statistics, self.freedom)


def _best_tables(
    codes: Codes, classes: np.ndarray, order: int, pool: np.ndarray, known: np.ndarray, top: int
) -> Iterator[GroupTables]:
    yield best_groups(Scan(codes, classes, order, pool, top, known=known if order > 2 else None), top)
    if order > 2 and len(known_here := np.intersect1d(known, pool)) >= order:
        yield best_groups(Scan(codes, classes, order, known_here, top), top)  # Apart, or they would crowd out the rest.


@dataclass
class Search:
    table: Table
    target: Target
    columns: np.ndarray
    effort: float
    rng: np.random.Generator
    shortlist: np.ndarray | None = None  # the user's own

    def __post_init__(self) -> None:
        is_small = self.table.n_rows * np.count_nonzero(self.table.is_numeric) <= _MOST_CELLS_KEPT
        self.binned = cache(self.table.binned) if is_small or self.table.cells.source.is_sparse else self.table.binned
        self.was_cut_short = False  # The model ran out of rows or budget before all nominees were tested.
        self._margin_ranks: np.ndarray | None = None
        self._log: list[tuple[int, str, int, int, str]] = []

    def codes(self, bins: int, order: int) -> Codes:
        return codes_for_groups(self.binned(bins), order)

    def record(self, order: int, n_columns: int, note: str) -> None:
        mode = "exhaustive" if n_columns == len(self.columns) else "screened" if n_columns else "not searched"
        self._log.append((order, mode, math.comb(n_columns, order), math.comb(len(self.columns), order), note))

    def describe(self) -> pd.DataFrame:
        frame = pd.DataFrame(self._log, columns=["order", "mode", "groups", "possible", "note"])
        if self.was_cut_short:
            frame.loc[0, "note"] = "so much was confirmed that weaker candidates were left untested"
        return frame

    def _steps(self, columns: np.ndarray, n_columns: int, order: int, bins: int, n_classes: int) -> float:
        levels = np.where(self.table.is_numeric[columns], bins, np.clip(self.table.codes.levels[columns], 2, 32))
        return scan_steps(n_columns, order, self.table.n_rows, float(levels.mean()), n_classes)

    def _rank_by_margin(self, columns: np.ndarray) -> np.ndarray:
        """By MultiSURF with TuRF on as many rows as one order's screened budget pays for. Ties if that is too few."""
        table, ranks = self.table.take(columns), np.full(self.table.n_columns, len(columns))
        filled = table.cells.matrix.nnz / (table.n_rows * table.n_columns) if table.cells.source.is_sparse else 0
        per_pair = 20 + (50 * filled**2 * table.n_columns if filled else np.where(table.is_numeric, 0.8, 0.03).sum())
        n_sampled = int(math.sqrt(2 * _SCREENED_SHARE * _GROUP_STEPS * self.effort / per_pair))
        if n_sampled < min(_FEWEST_SAMPLED, table.n_rows):
            return ranks
        rows = sample_rows(self.target, n_sampled, self.rng)
        table, target = (
            (take_rows(table, rows), self.target.take(rows)) if n_sampled < table.n_rows else (table, self.target)
        )
        rule = Near(per_row=True, star=False)
        result = eliminate(
            lambda left: Margins(table.take(left), target, rule).scores(),
            table.n_columns,
            max(table.n_columns // 30, 30),
            0.5,
        )
        ranks[columns] = np.argsort(result.best_first())
        return ranks

    @cached_property
    def _n_rarer_rows(self) -> np.ndarray:
        return commonest_levels(self.binned(2), self.columns)[1]

    def _common_enough(self, classes: np.ndarray, log_threshold: float) -> np.ndarray:
        """The columns whose rarer levels would be significant if all their rows were of the rarest class.

        The others can stand out only beside a column that matters alone, and are tried there.
        """
        sizes = np.bincount(classes)
        most_per_row = 2 * (1 + math.log(len(classes) / sizes[sizes > 0].min()))
        return self.columns[self._n_rarer_rows * most_per_row >= chdtri(1, math.exp(log_threshold))]

    def _pool(
        self, order: int, classes: np.ndarray, credit: Callable[[], np.ndarray], log_threshold: float
    ) -> tuple[np.ndarray, str]:
        """The columns to scan, and how they were chosen."""
        if self.shortlist is not None:
            return np.intersect1d(self.shortlist, self.columns), "among the columns that the screen kept"
        columns, n_classes = self.columns, int(classes.max()) + 1
        if self._steps(columns, len(columns), order, 2, n_classes) > self.effort * _GROUP_STEPS:
            columns = self._common_enough(classes, log_threshold)
        budget = self.effort * (_PAIR_STEPS if order == 2 else _GROUP_STEPS)
        if len(columns) < order or self._steps(columns, len(columns), order, 2, n_classes) <= budget:
            n_rare = len(self.columns) - len(columns)
            return columns, f"leaves out {n_rare:,} columns too rare to be significant" if n_rare else ""
        budget *= _SCREENED_SHARE
        count = bisect(range(1, len(columns)), budget, key=lambda n: self._steps(columns, n, order, 2, n_classes))
        if self._margin_ranks is None:
            self._margin_ranks = self._rank_by_margin(columns)
        ranks = np.minimum(2 * self._margin_ranks[columns], 2 * np.argsort(falling(credit()[columns])) + 1)
        pool = np.sort(columns[np.argsort(ranks, kind="stable")[: max(count, order)]])
        return pool, f"among the {len(pool):,} most promising columns; raise effort for more"

    def _why_not(self, model: Leftover, order: int, log_threshold: float) -> str:
        if len(self.columns) < order:
            return "too few columns"
        fewest_cells = np.sort(np.maximum(self.table.codes.levels[self.columns], 2))[:order].prod(dtype=float)
        if model.n_rows < max(fewest_cells, 2 ** (order + 1) * (model.n_outcomes + 1)):
            return "too few rows for groups this large"
        if model.unexplained < chdtri(model.n_outcomes, math.exp(log_threshold)):
            return "too little is left unexplained for any such group to be significant"
        return ""

    def scan(
        self, order: int, model: Leftover, known: np.ndarray, credit: Callable[[], np.ndarray], log_threshold: float
    ) -> list[Found]:
        """Nominate groups for what the model leaves unexplained. `credit` gives the evidence so far for each column."""
        # Pairs also rank the columns, so they are scanned even where none can be significant, if that is quick.
        is_quick = order == 2 and len(self.columns) >= 2 and len(self.columns) ** 2 * model.n_rows < _ALL_PAIRS_ROWS
        if not is_quick and (reason := self._why_not(model, order, log_threshold)):
            self.record(order, 0, reason)
            return []
        classes = model.classes_to_scan
        n_classes = int(classes.max()) + 1
        pool, note = self._pool(order, classes, credit, log_threshold)
        self.record(order, len(pool), note)
        if len(pool) < order or n_classes < 2:
            return []
        n_groups, spare = math.comb(len(pool), order), self.effort * _GROUP_STEPS * (_SCREENED_SHARE if note else 1)
        found: list[Found] = []
        for bins in resolutions(model.n_rows, order)[: None if self.table.is_numeric[pool].any() else 1]:
            if found and (spare := spare - self._steps(pool, len(pool), order, bins, n_classes)) < 0:
                break
            is_complete = order == 2 and not found and n_groups <= min(20_000, _ALL_PAIRS_ROWS / model.n_rows)
            top = n_groups if is_complete else 400 if order == 2 else 100 // (order - 2)
            for tables in _best_tables(self.codes(bins, order), classes, order, pool, known, top):
                found.append(Found(tables.groups, tables.statistic, tables.freedom, is_complete))
        return found + self._scan_products(model, pool) if order == 2 else found

    def _scan_products(self, model: Leftover, pool: np.ndarray) -> list[Found]:
        ordered = pool[~self.table.is_text[pool]]
        n_graded = np.count_nonzero(self.table.codes.levels[ordered] != 2)  # Tables already show all of a binary pair.
        if n_graded < 2 or product_steps(model, len(pool)) > self.effort * _GROUP_STEPS / 2:
            return []
        groups, scores, _ = screen_products(model, ordered, 100)
        return [Found(groups, scores.astype(float), np.full(len(groups), model.n_outcomes))]
