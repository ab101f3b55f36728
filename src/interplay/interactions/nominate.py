"""Quick looks at a model's residuals, which say what is worth an exact test."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..execution import spans
from ..information.tails import chi2_log_p
from ..information.tree import leading
from ..kernels.columns import GAPS, TREND
from ..regression.forms import resolutions
from ..regression.model import Model
from ..regression.score import line_statistics
from ..regression.terms import Coding, Columns, Form
from ..scan.columns import best_surprise, column_cost, column_scores
from ..scan.plan import MOST_CELLS, MOST_LEVELS, PATIENCE, SIDE_SHARE, Plan
from .importance import evidence_alone, evidence_in_sets
from .scans import Look, Scanner, Scope, moments
from .study import Study

_CELLS_AT_ONCE = 1 << 18


class Candidate(NamedTuple):
    columns: Columns
    log_factor: float  # Bonferroni's, for the search that it came from
    log_p: float = 0.0  # rough
    coding: tuple[Form, int] | None = None  # how numbers were read for that


class Nominator:
    def __init__(self, study: Study, plan: Plan, scope: Scope, rng: np.random.Generator) -> None:
        self.study, self.plan, self.scope, self.columns = study, plan, scope, scope.columns
        self.scanner = Scanner(study, plan, scope, rng)
        self.looks: dict[int, list[Look]] = {}  # the last of each order
        self._scores = WeakKeyDictionary[Model, tuple[np.ndarray, np.ndarray]]()

    def scores(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        """Rough statistics and their freedom, as (columns, kinds), for what each column adds to the model."""
        if model not in self._scores:
            model.coder.charge(0, column_cost(self.study.codes, self.columns, model.family.n_outcomes))
            scores = column_scores(self.study.codes, *moments(model), self.columns, model.coder.is_nominal)
            self._sharpen(model, scores[0][:, TREND])
            self._scores[model] = scores
        return self._scores[model]

    def _sharpen(self, model: Model, trends: np.ndarray) -> None:
        """Bins miss what a column adds where the model holds most of it. So take the raw values, if that is cheap."""
        table, n_outcomes = self.study.table, model.family.n_outcomes
        graded = np.flatnonzero(~model.coder.is_nominal[self.columns] & ~table.is_constant[self.columns])
        cost = len(graded) * model.n_rows * n_outcomes * (model.design.n_slots + 20)
        if model.terms and cost < self.plan.step_cycles * (1 if model.absorbed else SIDE_SHARE):
            model.coder.charge(0, cost)
            for span in spans(len(graded), _CELLS_AT_ONCE / (model.n_rows * n_outcomes)):
                places = graded[slice(*span)]
                trends[places] = line_statistics(model, table.cells.numbers(self.columns[places]))

    def log_p(self, model: Model) -> np.ndarray:
        """Roughly, for every column of the table."""
        (statistics, freedom), log_p = self.scores(model), np.zeros(self.study.table.n_columns)
        n_forms = np.maximum(np.count_nonzero(statistics, axis=1), 1)
        log_p[self.columns] = np.minimum(chi2_log_p(statistics, freedom).min(axis=1, initial=0) + np.log(n_forms), 0)
        return log_p

    def evidence(self, model: Model) -> np.ndarray:
        """For every column of the table, that it adds to the model alone or in a set that was scanned."""
        sizes = len(self.columns), self.study.table.n_columns
        evidence = np.zeros(self.study.table.n_columns)
        for looks in self.looks.values():
            evidence += evidence_in_sets((look.found for look in looks), *sizes)
        evidence[self.columns] += evidence_alone(*self.scores(model))
        return evidence

    def single_columns(self, model: Model) -> Iterator[Candidate]:
        """Best first. Those with more levels than the rough scores see come before all."""
        log_factor, (statistics, freedom) = self.plan.log_factor(1), self.scores(model)
        surprise = best_surprise(statistics, freedom)
        surprise[self.study.table.codes.levels[self.columns] > MOST_LEVELS] = np.inf
        for place in leading(surprise, min(len(surprise), model.n_rows + PATIENCE)).tolist():
            log_p = float(chi2_log_p(statistics[place], freedom[place]).min())
            yield Candidate((int(self.columns[place]),), log_factor, 0.0 if surprise[place] == np.inf else log_p)

    def extensions(self, model: Model, anchors: Iterable[Columns], log_factor: float) -> list[Candidate]:
        """Each of some columns and sets, with the columns that seem to interact with it most."""
        found, (coder, codes), amounts = [], (model.coder, self.study.codes), moments(model)
        common, most_cycles = self.scanner.common(model, 1), coder.cycles + self.plan.test_cycles(2, model.n_rows) / 2
        for anchor in anchors if self.scope.sets is None else ():
            bins = resolutions(model.n_rows, len(anchor) + 1)[:3][-1]
            most = max(int((MOST_CELLS / 2) ** (1 / len(anchor))), 3)
            forms = {c: (Form.BINS, bins) if coder.table.is_numeric[c] else (Form.LEVELS, most) for c in anchor}
            basis = coder.basis(tuple(Coding(column, *form) for column, form in forms.items()))
            columns = np.setdiff1d(common, anchor, assume_unique=True)
            if self.scope.required is not None and not np.isin(anchor, self.scope.required).any():
                columns = np.intersect1d(columns, self.scope.required)
            coder.charge(0, column_cost(codes, columns, model.family.n_outcomes, basis.width))
            scores = [part[:, :GAPS] for part in column_scores(codes, *amounts, columns, coder.is_nominal, basis.cells)]
            best = leading(best_surprise(*scores), min(PATIENCE, len(columns)))
            log_p = chi2_log_p(scores[0][best], scores[1][best]).min(axis=1).round(6).tolist()
            sets = (tuple(sorted((*anchor, column))) for column in columns[best].tolist())
            found += [Candidate(columns, log_factor, own) for columns, own in zip(sets, log_p, strict=True)]
            if coder.cycles > most_cycles:
                break
        return sorted(found, key=lambda candidate: (candidate.log_p, candidate.columns))

    def scan(self, model: Model, order: int, chosen: list[int]) -> Iterator[Candidate]:
        """Sets of one order, best first. If the budget does not cover all columns, the `chosen` are among the rest."""

        def promise() -> np.ndarray:
            evidence = self.evidence(model)
            evidence[chosen] = np.inf
            return evidence

        if self.scope.sets is None and (looks := self.scanner.scan(model, order, promise)):
            self.looks[order] = looks
        return self.nominees(order)

    def nominees(self, order: int) -> Iterator[Candidate]:
        """Those of the last scan, best first, each once."""
        if self.scope.sets is not None:
            yield from (Candidate(own, math.log(len(self.scope.sets))) for own in self.scope.sets if len(own) <= order)
        elif looks := self.looks.get(order):
            groups, statistics, freedom = map(np.concatenate, zip(*(look.found for look in looks), strict=True))
            sources = np.repeat(np.arange(len(looks)), [len(look.found.groups) for look in looks])
            log_p, log_factor, seen = chi2_log_p(statistics, freedom).round(4), self.plan.log_factor(order), set()
            for place in np.argsort(log_p, kind="stable").tolist():
                if (columns := tuple(groups[place].tolist())) not in seen:
                    seen.add(columns)
                    yield Candidate(columns, log_factor, float(log_p[place]), looks[sources[place]].coding)
