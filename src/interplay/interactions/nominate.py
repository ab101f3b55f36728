"""Quick looks at a model's residuals, which say what is worth an exact test."""

import math
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ..information.tails import chi2_log_p
from ..information.tree import falling, leading
from ..kernels.codes import Codes
from ..kernels.columns import GAPS, TREND
from ..regression.forms import resolutions
from ..regression.model import Model
from ..regression.terms import Coding, Columns, Form, Term
from ..scan.columns import column_cost, column_scores, within_strata
from ..scan.plan import ALWAYS_LISTED, MOST_CELLS, MOST_LEVELS, PATIENCE, SHORTLIST_SHARE, USUAL_ROWS, Plan
from ..scan.products import best_products, product_cost
from ..scan.residuals import Nominated, best_sets, scan_cost
from ..scan.tiles import commonest_levels
from ..table import Table, take_rows
from ..table.codes import pool_rare_levels
from .importance import evidence_alone, evidence_in_sets
from .study import Study

_MOST_BINNED_CELLS = 1 << 27  # A binning takes a byte a cell.
_MOST_LISTED = {2: 20_000, 3: 100, 4: 50, 5: 30}  # Pairs are many, since they also rank the columns.


class Candidate(NamedTuple):
    columns: Columns
    log_factor: float  # Bonferroni's, for the search that it came from
    log_p: float = 0.0  # rough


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


def _surprise(statistics: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    return (np.sqrt(statistics) - np.sqrt(freedom)).round(6)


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

    def lists(self, columns: Columns) -> bool:
        """Whether a set is one of those that were asked for."""
        if self.sets is not None:
            return columns in self.sets
        is_wanted = self.required is None or np.isin(columns, self.required).any()
        return bool(len(columns) == self.complete_order and is_wanted and np.isin(columns, self.columns).all())


@dataclass
class Nominator:
    study: Study
    plan: Plan
    scope: Scope
    rng: np.random.Generator
    coverage: dict[int, Coverage] = field(default_factory=dict)
    looks: dict[int, list[Nominated]] = field(default_factory=dict)  # the last scans of each order

    def __post_init__(self) -> None:
        self.columns = self.scope.columns
        self._scored: tuple[np.ndarray, tuple[np.ndarray, np.ndarray]] | None = None
        self._within: dict[Term, np.ndarray] = {}
        self._cycles = dict.fromkeys(range(2, 6), 0.0)
        self._cover(1, len(self.columns), "")

    def _cover(self, order: int, n_columns: int, note: str) -> None:
        mode = "not searched" if not n_columns else "screened" if note else "exhaustive"
        counts = math.comb(n_columns, order), math.comb(len(self.columns), order)
        if order not in self.coverage or counts[0] > self.coverage[order].groups:  # The widest scan counts.
            self.coverage[order] = Coverage(order, mode, *counts, note)

    @cached_property
    def _n_rarer_rows(self) -> np.ndarray:
        return commonest_levels(self.study.codes, self.columns)[1]

    def _common(self, model: Model, order: int) -> np.ndarray:
        """The columns with enough rows outside their commonest level to be significant. The others still count."""
        squares = np.sum(model.residuals**2 / model.fit.variances, axis=1)
        needed = chdtri(1, math.exp(self.plan.log_alpha - self.plan.log_factor(order)))
        most_per_row = min(squares.max(), 3 if order == 1 else 1)  # The sandwich allows no more.
        n_rows = self._n_rarer_rows + self.study.table.codes.gaps[self.columns] * (order == 1)
        return self.columns[n_rows * most_per_row >= needed]

    def scores(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        """Rough statistics and their freedom, as (columns, kinds), for what each column adds to the model."""
        if self._scored is None or self._scored[0] is not model.residuals:
            model.coder.charge(0, column_cost(self.study.codes, self.columns, model.family.n_outcomes))
            scores = column_scores(self.study.codes, *moments(model), self.columns, model.coder.is_nominal)
            if factor := model.absorbed:  # Only what varies within its levels is left to test.
                if factor not in self._within:
                    strata = model.coder.strata(factor).functions[:, 0]
                    self._within[factor] = within_strata(self.study.codes, self.columns, strata)
                scores[0][:, TREND] /= self._within[factor]
            self._scored = model.residuals, scores
        return self._scored[1]

    def log_p(self, model: Model) -> np.ndarray:
        """Roughly, for every column of the table."""
        (statistics, freedom), log_p = self.scores(model), np.zeros(self.study.table.n_columns)
        n_forms = np.maximum(np.count_nonzero(statistics, axis=1), 1)
        log_p[self.columns] = np.minimum(chi2_log_p(statistics, freedom).min(axis=1, initial=0) + np.log(n_forms), 0)
        return log_p

    def evidence(self, model: Model) -> np.ndarray:
        """For every column of the table, that it adds to the model alone or in a set that was scanned."""
        sizes = len(self.columns), self.study.table.n_columns
        evidence = sum((evidence_in_sets(looks, *sizes) for looks in self.looks.values()), np.zeros(sizes[1]))
        evidence[self.columns] += evidence_alone(*self.scores(model))
        return evidence

    def single_columns(self, model: Model) -> Iterator[Candidate]:
        """Best first. Those with more levels than the rough scores see come before all."""
        log_factor, (statistics, freedom) = self.plan.log_factor(1), self.scores(model)
        surprise = _surprise(statistics, freedom).max(axis=1, initial=-np.inf)
        surprise[self.study.table.codes.levels[self.columns] > MOST_LEVELS] = np.inf
        for place in leading(surprise, min(len(surprise), model.n_rows + PATIENCE)).tolist():
            log_p = float(chi2_log_p(statistics[place], freedom[place]).min())
            yield Candidate((int(self.columns[place]),), log_factor, 0.0 if surprise[place] == np.inf else log_p)

    def extensions(self, model: Model, anchors: Iterable[Columns], log_factor: float) -> list[Candidate]:
        """Each of some columns and sets, with the columns that seem to interact with it most."""
        found, (coder, codes), amounts = [], (model.coder, self.study.codes), moments(model)
        common, most_cycles = self._common(model, 1), coder.cycles + self.plan.test_cycles(2, model.n_rows) / 2
        for anchor in anchors if self.scope.sets is None else ():
            bins = resolutions(model.n_rows, len(anchor) + 1)[:3][-1]
            most = max(int((MOST_CELLS / 2) ** (1 / len(anchor))), 3)
            forms = {c: (Form.BINS, bins) if coder.table.is_numeric[c] else (Form.LEVELS, most) for c in anchor}
            basis = coder.basis(tuple(Coding(column, *form) for column, form in forms.items()))
            columns = np.setdiff1d(common, anchor, assume_unique=True)
            if self.scope.required is not None and not np.isin(anchor, self.scope.required).any():
                columns = np.intersect1d(columns, self.scope.required)
            cells = np.where(basis.values, basis.functions, -1)[:, 0]
            coder.charge(0, column_cost(codes, columns, model.family.n_outcomes, basis.width))
            scores = [part[:, :GAPS] for part in column_scores(codes, *amounts, columns, coder.is_nominal, cells)]
            best = leading(_surprise(*scores).max(axis=1, initial=-np.inf), min(PATIENCE, len(columns)))
            log_p = chi2_log_p(scores[0][best], scores[1][best]).min(axis=1).round(6).tolist()
            sets = (tuple(sorted((*anchor, column))) for column in columns[best].tolist())
            found += [Candidate(columns, log_factor, own) for columns, own in zip(sets, log_p, strict=True)]
            if coder.cycles > most_cycles:
                break
        return sorted(found, key=lambda candidate: (candidate.log_p, candidate.columns))

    def _cost(self, model: Model, columns: np.ndarray, order: int, n_rows: int, bins: int = 2) -> float:
        table = self.study.table
        levels = np.where(table.is_numeric[columns], bins, table.codes.levels[columns].clip(2, _most_levels(order)))
        cost = scan_cost(
            len(columns), order, n_rows, float(levels.mean()) if len(levels) else 2, model.family.n_outcomes
        )
        return (
            cost
            if self.scope.required is None
            else cost * min(order * len(self.scope.required) / max(len(columns), 1), 1)
        )

    def _afford(self, model: Model, order: int, budget: float, chosen: list[int]) -> tuple[np.ndarray, int, list[str]]:
        """The columns and the number of rows that a scan can take, and in words what that leaves out."""
        columns, n_rows, notes = self.columns, model.n_rows, []
        if self.scope.shortlist is not None:
            columns, notes = np.intersect1d(self.scope.shortlist, columns), ["among the columns that the screen kept"]
        must_list = order == self.scope.complete_order and len(columns) <= ALWAYS_LISTED
        if not must_list and self._cost(model, columns, order, n_rows) > self.plan.scan_cycles(3):
            columns = np.intersect1d(every := columns, self._common(model, order), assume_unique=True)
            if n_rare := len(every) - len(columns):
                notes += [f"leaves out {n_rare:,} columns too rare to be significant"]
        if self.plan.effort < math.inf:
            n_binned = max(int(self.study.table.is_numeric.sum()), 1)
            affordable = min(
                n_rows * budget / (self._cost(model, columns, order, n_rows) + 1), _MOST_BINNED_CELLS / n_binned
            )
            n_rows = int(min(max(affordable, USUAL_ROWS), n_rows))
        if n_rows <= USUAL_ROWS and self._cost(model, columns, order, n_rows) > budget:
            promise = self.evidence(model)
            promise[chosen] = np.inf
            best = columns[falling(promise[columns].round(12))]
            count = bisect(
                range(len(best)),
                SHORTLIST_SHARE * budget,
                key=lambda n: self._cost(model, best[: n + 1], order, n_rows),
            )
            columns = np.sort(best[: max(count, order)])
            notes += [f"among the {len(columns):,} most promising columns; raise effort for more"]
        if n_rows < model.n_rows:
            notes += [f"nominated on {n_rows:,} of the {model.n_rows:,} rows, and tested on all"]
        return columns, n_rows, notes

    def _why_not(self, model: Model, order: int) -> str:
        if len(self.columns) < order or (self.scope.required is not None and not len(self.scope.required)):
            return "too few columns"
        if order in (2, self.scope.complete_order):
            return ""  # Pairs rank the columns, even where none can be significant.
        if model.n_rows < 2 ** (order + 1) * (model.family.n_free + 1):
            return "too few rows for groups this large"
        if model.fit.loss / model.fit.dispersion < chdtri(
            1, math.exp(self.plan.log_alpha - self.plan.log_factor(order))
        ):
            return "too little is left unexplained for any such group to be significant"
        return ""

    def may_scan_again(self, order: int, before: Model, after: Model) -> bool:
        """A strong set hides weaker ones, so the scan after one may take twice the budget. Others must be cheap."""
        is_needed = after.fit.loss < (1 - 1 / PATIENCE) * before.fit.loss
        cycles = 2 * self.plan.scan_cycles(order) if is_needed else SHORTLIST_SHARE * self.plan.scan_cycles(3)
        return self._cycles[order] < cycles or (is_needed and order == self.scope.complete_order)

    def scan(self, model: Model, order: int, chosen: list[int]) -> Iterator[Candidate]:
        """Sets of one order, best first. If the budget does not cover all columns, the `chosen` are among the rest."""
        if self.scope.sets is not None:
            return self.nominees(order)
        if reason := self._why_not(model, order):
            self._cover(order, 0, reason)
            return iter(())
        budget = math.inf if order == self.scope.complete_order else self.plan.scan_cycles(order)
        columns, n_rows, notes = self._afford(model, order, budget, chosen)
        self._cover(order, len(columns), "; ".join(notes))
        table, rows = self._sample(n_rows)
        residuals, variances = (amounts[:, rows] for amounts in moments(model))
        top = self.scope.listed if self.scope.listed and order == self.scope.complete_order else _MOST_LISTED[order]
        spare, looks = self.plan.scan_cycles(3) * (SHORTLIST_SHARE if notes else 1), list[Nominated]()
        graded = columns[~model.coder.is_nominal[columns]]
        products_only = self.scope.products_only and order == 2
        if products_only:
            graded = np.union1d(graded, columns[table.codes.levels[columns] == 2])
        n_binnings = (
            0 if products_only and len(graded) == len(columns) else None if table.is_numeric[columns].any() else 1
        )
        for bins in resolutions(model.n_rows, order)[:n_binnings]:
            cost = self._cost(model, columns, order, n_rows, bins)
            if len(columns) < order or (looks and (spare := spare - cost) < 0):
                break
            self._cycles[order] += cost
            codes = self._binned(table, bins, order)
            looks.append(best_sets(codes, residuals, variances, order, columns, top, self.scope.required))
            top = self.scope.listed or _MOST_LISTED[3]
        is_graded = np.count_nonzero(table.codes.levels[graded] != 2) > 1  # Cells show all of a binary pair.
        is_cheap = product_cost(len(graded), n_rows, len(residuals)) < self.plan.scan_cycles(3) / 2
        if products_only or (order == 2 and is_graded and is_cheap):
            looks.append(
                best_products(
                    table, graded, residuals, variances, top, self.scope.required, differences=not products_only
                )
            )
        self.looks[order] = looks
        return self.nominees(order)

    def nominees(self, order: int) -> Iterator[Candidate]:
        """Those of the last scan, best first."""
        if self.scope.sets is not None:
            yield from (Candidate(own, math.log(len(self.scope.sets))) for own in self.scope.sets if len(own) <= order)
        elif looks := self.looks.get(order):
            groups, statistics, freedom = map(np.concatenate, zip(*looks, strict=True))
            log_p, log_factor = chi2_log_p(statistics, freedom).round(4), self.plan.log_factor(order)
            for place in np.argsort(log_p, kind="stable").tolist():
                yield Candidate(tuple(groups[place].tolist()), log_factor, float(log_p[place]))

    def distinct_nominees(self, order: int) -> Iterator[Columns]:
        seen: set[Columns] = set()
        for columns, _, _ in self.nominees(order):
            if columns not in seen:
                seen.add(columns)
                yield columns

    @cached_property
    def _row_order(self) -> np.ndarray:
        return self.rng.permutation(self.study.table.n_rows).astype(np.int32)

    def _sample(self, n_rows: int) -> tuple[Table, np.ndarray | slice]:
        if n_rows == self.study.table.n_rows:
            return self.study.table, slice(None)
        rows = np.sort(self._row_order[:n_rows])
        return take_rows(self.study.table, rows), rows

    def _binned(self, table: Table, bins: int, order: int) -> Codes:
        return pool_rare_levels(table.binned(bins), _most_levels(order))


@cache
def _most_levels(order: int) -> int:
    return int(MOST_LEVELS ** (2 / order) + 1e-9)
