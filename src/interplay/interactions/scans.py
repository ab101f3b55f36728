"""Scan a model's residuals for sets of one order, as widely as the plan's budget allows."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ..information.tree import falling
from ..regression.forms import resolutions
from ..regression.model import Model
from ..regression.terms import Columns, Form
from ..scan.hashing import hashed_sets
from ..scan.nominees import Nominated
from ..scan.plan import (
    ALWAYS_LISTED,
    HASHING_AIM,
    MOST_BINNED_CELLS,
    PATIENCE,
    SCANNED_LEVELS,
    SIDE_SHARE,
    USUAL_ROWS,
    Plan,
)
from ..scan.products import best_products, product_cost
from ..scan.residuals import best_sets, scan_cost
from ..scan.tiles import commonest_levels
from ..table import Table, take_rows
from ..table.codes import pool_rare_levels
from ..table.stored import let_go
from ..table.target import sample_rows
from .study import Study

_MOST_PAIRS, _MOST_SETS = 20_000, 100  # that a scan keeps. Pairs are many, since they also rank the columns.


@dataclass(frozen=True)
class Scope:
    """Which columns and sets may be nominated."""

    columns: np.ndarray
    shortlist: np.ndarray | None = None  # Scans keep to these columns.
    required: np.ndarray | None = None  # Every set holds one of these.
    complete_order: int = 0  # It is scanned in full, whatever the budget.
    listed: int = 0  # how many sets that scan keeps
    sets: list[Columns] | None = None  # These are nominated, and nothing is scanned.
    products_only: bool = False

    def unlisted(self) -> Scope:
        """The same within the plan's budget."""
        return replace(self, complete_order=0, listed=0)

    def lists(self, columns: Columns) -> bool:
        """Whether a set is one of those that were asked for."""
        if self.sets is not None:
            return columns in self.sets
        is_wanted = self.required is None or np.isin(columns, self.required).any()
        return bool(len(columns) == self.complete_order and is_wanted and np.isin(columns, self.columns).all())


class Look(NamedTuple):
    found: Nominated
    coding: tuple[Form, int] | None = None  # how it read numbers


class Coverage(NamedTuple):
    """A row of `search_`."""

    order: int
    mode: str
    groups: int
    possible: int
    note: str


def moments(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The residuals and their variances, as scans take them. A third of its own square keeps a wild row in check."""
    return model.residuals.T, ((2 * model.fit.variances + model.residuals**2) / 3).T


@dataclass
class Scanner:
    study: Study
    plan: Plan
    scope: Scope
    rng: np.random.Generator
    coverage: dict[int, Coverage] = field(default_factory=dict)  # the widest of each order

    def __post_init__(self) -> None:
        self.cycles = dict.fromkeys(SCANNED_LEVELS, 0.0)
        self._drawn: tuple[Table, np.ndarray] | None = None
        self._cover(1, len(self.scope.columns), [])

    def scan(self, model: Model, order: int, promise: Callable[[], np.ndarray]) -> list[Look]:
        """Where the budget does not cover all sets, those of the columns with most `promise`, and those that hash."""
        if reason := self._why_not(model, order):
            self._cover(order, 0, [reason])
            return []
        budget = math.inf if order == self.scope.complete_order else self.plan.scan_cycles(order)
        (columns, notes), hashed = self._hopeful(model, order), list[Look]()
        n_rows = self._affordable_rows(model, columns, order, budget)
        if n_rows <= USUAL_ROWS and self._cost(model, columns, order, n_rows) > budget:
            hashed, reach = self._hash(model, columns, order) if self.scope.required is None else ([], [])
            best = columns[falling(promise()[columns].round(12))]
            room = SIDE_SHARE * (budget if order == 2 else self.plan.step_cycles)
            count = bisect(range(len(best)), room, key=lambda n: self._cost(model, best[: n + 1], order, n_rows))
            columns = np.sort(best[: max(count, order)])
            notes += [f"among the {len(columns):,} most promising columns", *reach, "raise effort for more"]
        if n_rows < model.n_rows:
            notes += [f"nominated on {n_rows:,} of the {model.n_rows:,} rows, and tested on all"]
        self._cover(order, len(columns), notes)
        return [*self._looks(model, columns, order, n_rows), *hashed] if len(columns) >= order else []

    def may_scan_again(self, order: int, gain: float) -> bool:
        """A strong set hides weaker ones, so the scan after one may take twice the budget. Others must be cheap.

        `gain` is the share of the loss that has gone since the last scan.
        """
        is_needed = gain > 1 / PATIENCE
        cycles = 2 * self.plan.scan_cycles(order) if is_needed else SIDE_SHARE * self.plan.step_cycles
        return self.cycles[order] < cycles or (is_needed and order == self.scope.complete_order)

    def common(self, model: Model, order: int) -> np.ndarray:
        """The columns with enough rows outside their commonest level to be significant. The others still count."""
        squares = np.sum(model.residuals**2 / model.fit.variances, axis=1)
        most_per_row = min(squares.max(), 3 if order == 1 else 1)  # The sandwich allows no more.
        n_rows = self._n_rarer_rows + self.study.table.codes.gaps[self.scope.columns] * (order == 1)
        return self.scope.columns[n_rows * most_per_row >= self._least_statistic(order)]

    @cached_property
    def _n_rarer_rows(self) -> np.ndarray:
        n_rows = commonest_levels(self.study.codes, self.scope.columns)[1]
        let_go(self.study.codes.dense)
        return n_rows

    def _least_statistic(self, order: int) -> float:
        return float(chdtri(1, math.exp(self.plan.log_alpha - self.plan.log_factor(order))))

    def _cover(self, order: int, n_columns: int, notes: list[str]) -> None:
        mode = "not searched" if not n_columns else "screened" if notes else "exhaustive"
        counts = math.comb(n_columns, order), math.comb(len(self.scope.columns), order)
        if order not in self.coverage or counts[0] > self.coverage[order].groups:
            self.coverage[order] = Coverage(order, mode, *counts, "; ".join(notes))

    def _why_not(self, model: Model, order: int) -> str:
        if len(self.scope.columns) < order or (self.scope.required is not None and not len(self.scope.required)):
            return "too few columns"
        if order in (2, self.scope.complete_order):
            return ""  # Pairs rank the columns, even where none can be significant.
        if model.n_rows < 2 ** (order + 1) * (model.family.n_free + 1):
            return "too few rows for groups this large"
        if model.fit.loss / model.fit.dispersion < self._least_statistic(order):
            return "too little is left unexplained for any such group to be significant"
        return ""

    def _cost(self, model: Model, columns: np.ndarray, order: int, n_rows: int, bins: int = 2) -> float:
        table, required = self.study.table, self.scope.required
        levels = np.where(table.is_numeric[columns], bins, table.codes.levels[columns].clip(2, SCANNED_LEVELS[order]))
        cost = scan_cost(len(columns), order, n_rows, levels.mean() if len(levels) else 2, model.family.n_outcomes)
        return cost if required is None else cost * min(order * len(required) / max(len(columns), 1), 1)

    def _hopeful(self, model: Model, order: int) -> tuple[np.ndarray, list[str]]:
        """The columns that are worth a scan, and in words what that leaves out."""
        columns, notes = self.scope.columns, []
        if self.scope.shortlist is not None:
            columns, notes = np.intersect1d(self.scope.shortlist, columns), ["among the columns that the screen kept"]
        must_list = order == self.scope.complete_order and len(columns) <= ALWAYS_LISTED
        if must_list or self._cost(model, columns, order, model.n_rows) <= self.plan.step_cycles:
            return columns, notes
        common = np.intersect1d(columns, self.common(model, order), assume_unique=True)
        n_rare = len(columns) - len(common)
        return common, notes + [f"leaves out {n_rare:,} columns too rare to be significant"] * (n_rare > 0)

    def _affordable_rows(self, model: Model, columns: np.ndarray, order: int, budget: float) -> int:
        if self.plan.effort == math.inf:
            return model.n_rows
        by_time = model.n_rows * budget / (self._cost(model, columns, order, model.n_rows) + 1)
        by_memory = MOST_BINNED_CELLS / max(int(self.study.table.is_numeric.sum()), 1)
        return int(min(max(min(by_time, by_memory), USUAL_ROWS), model.n_rows))

    def _hash(self, model: Model, columns: np.ndarray, order: int) -> tuple[list[Look], list[str]]:
        """Its nominees, and in words how weak a set it would have found."""
        budget, aim = self.plan.step_cycles * (4 if order == 2 else 1), HASHING_AIM * (self.plan.effort <= 1)
        hashed = hashed_sets(self.study.table, columns, *moments(model), order, budget, self.rng, aim)
        self.cycles[order] += hashed.cycles
        reach = f"among all, a 90% chance to find a group that is right in {(1 + hashed.weakest) / 2:.0%} of the rows"
        return [Look(hashed.nominated)], [] if math.isnan(hashed.weakest) else [reach]

    def _looks(self, model: Model, columns: np.ndarray, order: int, n_rows: int) -> Iterator[Look]:
        """By the cells of two bins, of finer ones while those are cheap, and for pairs by their products too."""
        (table, rows), required = self._sample(n_rows), self.scope.required
        residuals, variances = (amounts[:, rows] for amounts in moments(model))
        top = max(self.scope.listed, _MOST_SETS)
        first_top = _MOST_PAIRS if order == 2 and not self.scope.listed else top
        graded = columns[~model.coder.is_nominal[columns] | (table.codes.levels[columns] == 2)]
        products_only, leaders = self.scope.products_only and order == 2, columns[:0]
        binnings = resolutions(model.n_rows, order) if table.is_numeric[columns].any() else [2]
        spare = self.plan.step_cycles * (1 if order in (2, self.scope.complete_order) else SIDE_SHARE)
        for bins in [] if products_only and len(graded) == len(columns) else binnings:
            cost = self._cost(model, columns, order, n_rows, bins)
            if bins > 2 and (spare := spare - cost) < 0:
                break
            self.cycles[order] += cost
            codes = pool_rare_levels(table.binned(bins), SCANNED_LEVELS[order])
            found = best_sets(codes, residuals, variances, order, columns, first_top if bins == 2 else top, required)
            leaders = np.union1d(leaders, found.groups[:_MOST_SETS])
            yield Look(found, (Form.BINS, bins))
        if order > 2:
            return
        # Cells show most of what a product of a few levels does, so there it is enough to look among their best.
        share = 0.5 if table.is_numeric[graded].any() else SIDE_SHARE
        cost = product_cost(len(graded), n_rows, len(residuals))
        if not products_only and cost > share * self.plan.step_cycles:
            graded = np.intersect1d(graded, leaders)
        if products_only or np.count_nonzero(table.codes.levels[graded] != 2) > 1:
            found = best_products(table, graded, residuals, variances, top, required, differences=not products_only)
            yield Look(found, (Form.LINE, 0))

    def _sample(self, n_rows: int) -> tuple[Table, np.ndarray | slice]:
        """From the last large enough sample, since a file's rows are slow to gather."""
        if n_rows == self.study.table.n_rows:
            return self.study.table, slice(None)
        if self._drawn is None or n_rows > len(self._drawn[1]):
            rows = self.study.target.sample_rows(n_rows, self.rng)
            self._drawn = take_rows(self.study.table, rows), rows
        table, rows = self._drawn
        some = sample_rows(len(rows), n_rows, self.rng, self.study.target.classes[rows])
        return table if len(some) == len(rows) else take_rows(table, some), rows[some]
