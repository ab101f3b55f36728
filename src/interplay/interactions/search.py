"""One search of a study, for the selector and for `find_interactions` alike."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..regression.family import Family
from ..regression.forms import Test, Tested, best_test, covariate_terms, main_effects, refined
from ..regression.model import Model, Sampling
from ..regression.serial import autocorrelations, is_autocorrelated
from ..regression.terms import Columns, columns_of
from ..report.study import StudyFindings
from ..scan.plan import COVARIATE_ALPHA, EFFORTS, SHARE_OF_SECOND_LOOK, TRUSTED_PILOT, Plan
from ..selectors.selection import Selection
from .frames import describe_sets, study_findings
from .nominate import Candidate, Nominator
from .scans import Scope
from .stepwise import Entry, Stepwise
from .study import Study


@dataclass
class Search:
    study: Study
    plan: Plan
    scope: Scope
    rng: np.random.Generator
    test: Test = best_test

    def __post_init__(self) -> None:
        self.main_plan = self.plan
        if self.study.readings.numbers is not None:
            self.main_plan = self.plan.with_share(1 - SHARE_OF_SECOND_LOOK)
        self.nominator = Nominator(self.study, self.main_plan, self.scope, self.rng)
        self.stepwise = self._grow(self._adjusted(self.study.readings.first, self.study.sampling))

    @classmethod
    def of(cls, study: Study, *arguments: Any) -> Search:
        """The variants of a genome have a search of their own, which builds on this one."""
        genome = study.table.cells.source.genome
        return (cls if genome is None else genome.search)(study, *arguments)

    def _grow(self, base: Model) -> Stepwise:
        (stepwise := Stepwise(base, self.main_plan, self.test)).add_columns(self.nominator)
        if pilot := self._pilot_if_serial(stepwise):
            self.study.notes.append("Neighbouring rows are alike, as in a time series, and the tests allow for that.")
            base = Model(base.coder, base.family, Sampling(is_serial=True), base.terms, base.fit)
            stepwise = Stepwise(base, self.main_plan, self.test)
            if self._is_trusted(pilot):
                stepwise.adopt(pilot)
        return stepwise.search(self.nominator)

    def describe(self, entries: list[Entry], top: int | None = None) -> pd.DataFrame:
        return describe_sets(self.study, self.stepwise.model, entries[:top])

    def findings(self, sets: pd.DataFrame) -> StudyFindings:
        return study_findings(self.study, self.stepwise.model, sets, self.plan.alpha)

    def complete(self, selection: Selection) -> Selection:
        selection.interactions = self.describe(self.interactions)
        return selection

    def _adjusted(self, family: Family, sampling: Sampling) -> Model:
        """A model of the covariates, with whatever curves and interactions they show."""
        coder, covariates = self.study.coder, self.study.covariates
        model = Model(coder, family, sampling, covariate_terms(coder, covariates.tolist()))
        model = refined(model, self.plan.log_clear, map(columns_of, model.terms))
        if len(covariates) < 2:
            return model
        plan = Plan(COVARIATE_ALPHA, len(covariates), min(len(covariates), 3), self.plan.effort)
        return Stepwise(model, plan).search(Nominator(self.study, plan, Scope(covariates), self.rng)).model

    @staticmethod
    def _is_trusted(pilot: Stepwise) -> bool:
        """Unrelated series can fit a target well, but they leave its residuals smooth (Granger and Newbold, 1974)."""
        is_close = pilot.model.fit.loss < TRUSTED_PILOT * pilot.base.fit.loss
        return is_close and autocorrelations(pilot.model.residuals, 1)[0] < TRUSTED_PILOT

    def _pilot_if_serial(self, singles: Stepwise) -> Stepwise | None:
        """A quick search for pairs that takes the rows for independent, if it leaves autocorrelated residuals.

        Independent rows that are sorted by a cause are alike too, but only until the cause is in the model.
        """
        is_ruled_out = singles.base.sampling.groups is not None or self.study.is_sorted_by_target
        if is_ruled_out or not is_autocorrelated(singles.model.residuals):
            return None
        effort = min(self.plan.effort, EFFORTS["quick"])
        plan = replace(self.main_plan, max_order=min(self.plan.max_order, 2), effort=effort)
        pilot = Stepwise(singles.base, plan, self.test, dict(singles.entries))
        pilot.model = singles.model
        pilot.search(Nominator(self.study, plan, self.scope.unlisted(), self.rng))
        return pilot if is_autocorrelated(pilot.model.residuals) else None

    @cached_property
    def second_family(self) -> Family | None:
        return self.study.readings.second(self.stepwise.model, is_in_doubt=not self.stepwise.entries)

    @cached_property
    def second_look(self) -> list[Entry]:
        """Columns and sets that leave an amount's mean alone, but change its spread or the odds of its levels."""
        model, chosen = self.stepwise.model, set(self.stepwise.chosen)
        if (family := self.second_family) is None:
            return []
        plan = self.plan.with_share(SHARE_OF_SECOND_LOOK)
        plan = replace(plan, max_order=1) if family.is_continuous else plan
        given = [*self.stepwise.base.terms, *main_effects(model.coder, self.stepwise.chosen)]
        base = Model(model.coder, family, model.sampling, [*given, *(t for t in model.terms if len(t) == 1)])
        base = refined(base, plan.log_clear, dict.fromkeys(map(columns_of, base.terms)))
        nominator = Nominator(self.study, plan, self.scope.unlisted(), self.rng)
        entries = Stepwise(base, plan, self.test).search(nominator).entries
        return [entry for columns, entry in entries.items() if not chosen.issuperset(columns)]

    def under_every_reading(self, tests: Iterable[Tested]) -> list[Tested]:
        """Effects that add on one scale interact on another. A set that fails on a rival scale gets that p-value."""
        held, model = {test.columns: test for test in tests}, self.stepwise.model
        members = {column for columns in held for column in columns}
        terms = [term for term in model.terms if len(term) == 1 or term in self.stepwise.base.terms]
        terms += main_effects(model.coder, sorted(members.difference(self.stepwise.chosen)))
        alone = list(dict.fromkeys(columns for columns in map(columns_of, terms) if len(columns) == 1))
        factors = {columns: self.plan.log_factor_among(len(alone), len(columns)) for columns in held}
        standing = self._exposed(list(held))
        terms += [term for term in model.terms if columns_of(term) in held and columns_of(term) not in standing]
        for family in self.study.readings.rivals():
            if not standing or (len(alone) == 2 and family.has_floor and self._are_categories(members)):
                continue
            rival = Stepwise(
                refined(Model(model.coder, family, model.sampling, terms), self.plan.log_clear, alone),
                self.plan,
                self.test,
            )
            rival.admit(Candidate(columns, factors[columns]) for columns in standing)
            for columns in [columns for columns in standing if columns not in rival.entries]:
                held[columns] = max(held[columns], self.test(rival.model, columns, 0.0), key=lambda test: test.log_p)
                standing.remove(columns)
        return list(held.values())

    def _exposed(self, sets: list[Columns]) -> list[Columns]:
        """A bent scale can only make columns interact that each show some effect anyway. Pooled classes can any."""
        if not sets:
            return sets
        shows = self.nominator.log_p(self.stepwise.base) <= self.plan.log_clear
        known = [*self.stepwise.given, *self.stepwise.entries]
        return [
            columns
            for columns in sets
            if (self.study.readings.classes is not None and not self.study.readings.has_few_levels)
            or all(shows[column] or any(column in other for other in known if other != columns) for column in columns)
        ]

    def _are_categories(self, columns: set[int]) -> bool:
        """Two categories fill a table whose cells a bent scale could always explain, so nothing would ever hold."""
        return not self.study.table.is_numeric[list(columns)].any()

    @cached_property
    def interactions(self) -> list[Entry]:
        return self._confirmed_sets()

    def _confirmed_sets(self) -> list[Entry]:
        """The confirmed sets, clearest first."""
        sets = {columns: entry for columns, entry in self.stepwise.entries.items() if len(columns) > 1}
        entries = [
            sets[test.columns]._replace(test=test) for test in self.under_every_reading(e.test for e in sets.values())
        ]
        entries = [entry for entry in entries if entry.log_adjusted <= self.main_plan.log_alpha]
        entries += [entry for entry in self.second_look if len(entry.test.columns) > 1]
        return sorted(entries, key=lambda entry: (round(entry.test.log_p, 6), entry.test.columns))
