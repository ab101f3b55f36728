"""The engine's search, told what it cannot see in a plain table: relatives, linkage and failed assays."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from ..files.names import listed
from ..information.tails import chi2_log_p
from ..interactions.effects import margin
from ..interactions.frames import describe_sets, study_findings
from ..interactions.nominate import Candidate, Nominator
from ..interactions.scans import Scope
from ..interactions.search import Search
from ..interactions.stepwise import Entry, Stepwise
from ..kernels.columns import GAPS
from ..regression.classes import Binary
from ..regression.forms import Tested, best_test, terms_to_test
from ..regression.model import Model
from ..regression.terms import Coding, Columns, Form, Term
from ..report.study import StudyFindings
from ..selectors.selection import Selection
from .background import Kinship, beside
from .linkage import Clumps, Linkage
from .plan import CONTENDERS, MOST_PARTS, NOMINEES
from .survey import survey

FAILED_ASSAY = "set aside: its missing calls predict the target"


class _ClumpingNominator(Nominator):
    def __init__(self, search: GeneticSearch, scope: Scope) -> None:
        """A part of the genome gets its share of the budget."""
        share = len(scope.columns) / len(search.scope.columns) if len(scope.columns) else 1
        plan = replace(search.main_plan, effort=search.main_plan.effort * share)
        super().__init__(search.study, plan, scope, search.rng)
        self.linkage = search.linkage

    def single_columns(self, model: Model) -> Iterator[Candidate]:
        clumps = Clumps(self.linkage)
        return (nominee for nominee in super().single_columns(model) if clumps.place(nominee.columns) < CONTENDERS)

    def nominees(self, order: int) -> Iterator[Candidate]:
        """One of each clump. The rest would use up the search's patience, and hide the next finding."""
        clumps, are_apart, every = Clumps(self.linkage), self.linkage.places.are_apart, super().nominees(order)
        if self.scope.sets is not None:
            return every
        return (nominee for nominee in every if are_apart(nominee.columns) and not clumps.place(nominee.columns))


class GeneticSearch(Search):
    def __post_init__(self) -> None:
        self.genome = self.study.table.cells.source.genome
        self.places = self.genome.places(self.study.table)
        self.linkage, self._engine_test, self.test = Linkage(self.places), self.test, self._test_calls
        super().__post_init__()

    def _test_calls(self, model: Model, columns: Columns, log_level: float) -> Tested:
        """Whether a variant was called is no part of its effect."""
        if len(columns) > 1 or not (self.places.is_variant[columns[0]] and model.coder.table.codes.gaps[columns[0]]):
            return self._engine_test(model, columns, log_level)
        terms = [term for term in terms_to_test(model.coder, columns) if term[0].form is not Form.GAPS]
        return best_test(model, columns, log_level, terms)

    def _grow(self, base: Model) -> Stepwise:
        """Neighbours in a list of samples are no time series. They are relatives, which the background allows for."""
        self.covariate_model, self.failed = base, self._failed_assays(base)
        if len(self.failed):
            self.study.columns = np.setdiff1d(self.study.columns, self.failed)
            self.scope = replace(self.scope, columns=np.setdiff1d(self.scope.columns, self.failed))
            names = listed(self.study.table.names[self.failed].tolist())
            self.study.notes.append(
                f"Set aside, since their missing calls predict the target: {names}. Check the genotyping."
            )
        scope = replace(self.scope, listed=self.scope.listed and max(self.scope.listed, NOMINEES))
        self.nominator, self.variants = _ClumpingNominator(self, scope), self.places.among(self.scope.columns)

        self.kinship, loci = Kinship.of(base, self.variants), dict[Columns, Entry]()
        self.background = self.kinship and self.kinship.background(base)
        if self.kinship and self.background:
            loci, with_loci = self._loci()
            base = beside(base, self.kinship.background(with_loci) if loci else self.background)
        if base.sampling.given:
            self.study.notes.append("The tests allow for relatives and for a polygenic background.")
        stepwise = Stepwise(base, self.main_plan, self.test)
        stepwise.consider((Candidate(columns, entry.log_factor) for columns, entry in loci.items()), 1)
        # The background was fitted around these, and so would flatter them.
        stepwise.entries.update({columns: loci[columns] for columns in stepwise.entries})
        return stepwise.search(self.nominator)

    def _failed_assays(self, base: Model) -> np.ndarray:
        """The variants whose missing calls would pass as a finding."""
        columns, table = self.scope.columns, self.study.table
        gappy = columns[self.places.is_variant[columns] & (table.codes.gaps[columns] > 0)]
        if not len(gappy):
            return gappy
        statistics, freedom = Nominator(self.study, self.main_plan, Scope(gappy), self.rng).scores(base)
        log_level = self.main_plan.log_alpha - self.main_plan.log_factor(1)
        suspects = gappy[chi2_log_p(statistics[:, GAPS], freedom[:, GAPS]) <= log_level / 2].tolist()
        tests = (best_test(base, (column,), terms=[(Coding(column, Form.GAPS),)]) for column in suspects)
        return np.array([test.columns[0] for test in tests if test.log_p <= log_level], np.intp)

    def by_chromosome(self) -> Iterator[tuple[Model, Nominator]]:
        """A chromosome's variants are tested beside the background of the others, since its own holds their effects."""
        chromosomes = self.places.chromosomes[self.variants]
        parts = chromosomes.searchsorted(chromosomes) * MOST_PARTS // max(len(chromosomes), 1)
        for columns in (np.sort(self.variants[parts == part]) for part in np.unique(parts)):
            model = self.covariate_model
            yield (
                beside(model, self.background, columns) if self.background else model,
                _ClumpingNominator(self, Scope(columns)),
            )

    def _loci(self) -> tuple[dict[Columns, Entry], Model]:
        """The variants that matter alone, clearest first, and a model of them all."""
        entries, terms = list[Entry](), list[Term]()
        for model, nominator in self.by_chromosome():
            (stepwise := Stepwise(model, self.main_plan, self.test)).add_columns(nominator)
            entries += stepwise.entries.values()
            terms += stepwise.model.terms
        entries.sort(key=lambda entry: entry.log_adjusted)
        return {entry.test.columns: entry for entry in entries}, self.covariate_model.plus(terms)

    @cached_property
    def final_model(self) -> Model:
        """For sizes of effects. A background that was fitted before the sets entered has taken a part of theirs."""
        model = self.stepwise.model
        if not (self.kinship and model.sampling.given and self.stepwise.entries):
            return model
        return beside(plain := beside(model, None), self.kinship.background(plain))

    def _is_significant(self, entry: Entry) -> bool:
        return entry.log_adjusted <= self.plan.log_alpha

    def _sort_out(self, entries: list[Entry]) -> Iterator[tuple[Entry, bool]]:
        """One set for each finding, and whether it is significant but may only tag one additive cause."""
        clumps = Clumps(self.linkage)
        for entry in entries:
            columns = entry.test.columns
            if self.places.are_apart(columns) and (self.scope.sets is not None or not clumps.place(columns)):
                yield entry, self._is_significant(entry) and self.linkage.may_tag_one_cause(columns)

    @cached_property
    def _found(self) -> list[Entry]:
        return self._confirmed_sets()

    @cached_property
    def interactions(self) -> list[Entry]:
        return [entry for entry, is_tag in self._sort_out(self._found) if not is_tag]

    def describe(self, entries: list[Entry], top: int | None = None) -> pd.DataFrame:
        sorted_out = list(self._sort_out(entries))
        frame = self._tabulate(list(islice((entry for entry, is_tag in sorted_out if not is_tag), top)))
        tags = self._tabulate([entry for entry, is_tag in sorted_out if is_tag])
        frame.attrs["possible_tags"] = tags.to_dict("records")
        return frame

    def _tabulate(self, entries: list[Entry]) -> pd.DataFrame:
        model, names, sets = self.final_model, self.study.table.names, [entry.test.columns for entry in entries]
        frame = self.places.locate(describe_sets(self.study, model, entries))
        if isinstance(model.family, Binary):
            with np.errstate(over="ignore"):
                for name, side in {"odds_ratio": 0, "odds_ratio_low": -1, "odds_ratio_high": 1}.items():
                    frame[name] = np.exp(frame["effect"] + side * margin(model) * frame["std_error"])
        stand_ins = [
            tuple(tuple(names[self.linkage.stand_ins(column)]) for column in columns)
            if self._is_significant(entry)
            else ()
            for columns, entry in zip(sets, entries, strict=True)
        ]
        return frame.assign(
            r2=np.array(list(map(self.linkage.closest, sets))),
            distance=np.array(list(map(self.places.distance, sets))),
            stand_ins=pd.Series(stand_ins, dtype=object),
        )

    def findings(self, sets: pd.DataFrame) -> StudyFindings:
        loci = [entry for columns, entry in self.stepwise.entries.items() if len(columns) == 1]
        loci.sort(key=lambda entry: entry.log_adjusted)
        findings = study_findings(self.study, self.final_model, sets, self.plan.alpha)
        return replace(
            findings, notes=[*self.genome.notes, *findings.notes], survey=survey(self), loci=self._tabulate(loci)
        )

    def complete(self, selection: Selection) -> Selection:
        selection.verdicts[self.failed], selection.representatives[self.failed] = FAILED_ASSAY, -1
        selection.kept[self.failed] = False
        selection.interactions = self.describe(self._found)
        selection.study = self.findings(selection.interactions)
        return selection
