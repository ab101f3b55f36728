"""Add columns and groups while they explain what those already chosen leave unexplained."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...measures.models.model import Model
from ...measures.models.screens import Hints, screen_columns
from ...measures.models.terms import Form, Term
from ...measures.models.testing import cell_term, forms_to_test, interaction_evidence, refined, resolutions
from ...measures.tails import chi2_log_p
from ...measures.tree import falling
from .alpha import Alpha
from .search import Found, Search

_STEPS_PER_STAGE = 3e9  # for the tests and fits of one order, on up to _USUAL_ROWS rows
_USUAL_ROWS = 2000
_MOST_PARAMETERS = 400
_COLUMNS_PER_ROUND, _EXTENSIONS_PER_ANCHOR, _LONG_SHOTS = 12, 4, 25


class Candidate(NamedTuple):
    columns: tuple[int, ...]
    log_factor: float  # Bonferroni's, for the search that it came from
    for_gaps: bool = False


class Confirmed(NamedTuple):
    term: Term
    log_p: float  # given the model when it entered
    log_factor: float  # with the forms tried


@dataclass
class Choice:
    """A model that grows from the covariates, and a record of why each term entered."""

    base: Model
    search: Search
    alpha: Alpha

    def __post_init__(self) -> None:
        self.model = self.base
        self.confirmed: list[Confirmed] = []
        self._extended: set[tuple[int, ...]] = set()
        self._steps_allowed = 0.0
        self.once_chosen = np.empty(0, np.intp)  # dropped since or not

    @property
    def chosen(self) -> np.ndarray:
        return np.unique([column for entry in self.confirmed for column in entry.term.columns]).astype(np.intp)

    def open_stage(self) -> None:
        size = max(self.model.n_rows / _USUAL_ROWS, 1) * max(len(self.search.columns) / 10_000, 1)
        self._steps_allowed = self.model.meter.steps + _STEPS_PER_STAGE * size * min(max(self.search.effort, 0.3), 100)

    def _may_go_on(self) -> bool:
        """Whether both the rows and this stage's budget allow the model to grow."""
        is_small = self.model.n_parameters - self.base.n_parameters < min(_MOST_PARAMETERS, self.model.n_rows / 2)
        may = is_small and self.model.meter.steps < self._steps_allowed
        self.search.was_cut_short |= not may
        return may

    def _test(self, candidate: Candidate) -> Confirmed:
        """The best form of a candidate, given the model."""
        columns, is_group = candidate.columns, len(candidate.columns) > 1
        forms = [Term(columns, Form.GAPS)] if candidate.for_gaps else forms_to_test(self.model, columns)
        has_gaps = not is_group and self.model.terms.table.codes.gaps[columns[0]] > 0
        n_tests = (len(forms) * (1 + is_group)) * (1 if not has_gaps else 5 if candidate.for_gaps else 1.25)
        log_p, best = min((self.model.test(term).log_p, index) for index, term in enumerate(forms))
        entry = Confirmed(forms[best], log_p, candidate.log_factor + math.log(n_tests))
        needed = self.alpha.log - entry.log_factor
        if is_group and needed < log_p < needed / (len(columns) + 0.5):
            # A pure interaction stands out more once the freedom of its empty lower orders is taken away.
            entry = entry._replace(log_p=min(log_p, interaction_evidence(self.model, entry.term).log_p))
        return entry

    def _needs_every_member(self, term: Term) -> bool:
        chosen, needed = self.chosen, self.alpha.log - self.alpha.for_member()
        return len(term.columns) == 1 or all(
            self.model.plus([term.without(column)]).test(term).log_p
            <= (self.alpha.log - 3 if column in chosen else needed)
            or interaction_evidence(self.model, term).log_p <= needed
            for column in term.columns
        )

    def add_best_first(self, candidates: Iterable[Candidate]) -> int:
        """Greedy and lazy: a candidate is tested again only when it leads. Return how many entered."""
        n_before = len(self.confirmed)
        queue: list[tuple[float, Candidate, int, Confirmed]] = []
        done = {(entry.term.columns, entry.term.form is Form.GAPS) for entry in self.confirmed}

        def consider(candidate: Candidate) -> None:
            entry = self._test(candidate)
            if (adjusted := entry.log_p + entry.log_factor) <= self.alpha.log:
                heapq.heappush(queue, (round(adjusted, 6), candidate, len(self.confirmed), entry))

        first_look = (self.model.meter.steps + self._steps_allowed) / 2
        for candidate in candidates:
            if (candidate.columns, candidate.for_gaps) not in done and self._may_go_on():
                done.add((candidate.columns, candidate.for_gaps))
                consider(candidate)
            if queue and self.model.meter.steps > first_look:
                break
        while queue and self._may_go_on():
            _, candidate, age, entry = heapq.heappop(queue)
            if age < len(self.confirmed):
                consider(candidate)
            elif self._needs_every_member(entry.term):
                self.confirmed.append(entry)
                self.once_chosen = self.chosen
                self.model = self.model.plus([entry.term])
                self.model = self.model if candidate.for_gaps else refined(self.model, candidate.columns)
        return len(self.confirmed) - n_before

    def _promising(
        self, hints: Hints, log_factor: float, count: int, excluded: Iterable[int]
    ) -> list[tuple[int, bool]]:
        """The columns with the best hints, each with whether that is for its gaps."""
        surprise = np.where(np.isin(self.search.columns, list(excluded)), -np.inf, hints.surprise)
        kinds = surprise.argmax(axis=0)
        best = falling(surprise.max(axis=0).round(9))[:count]
        log_p = chi2_log_p(hints.statistics[kinds[best], best], hints.freedom[kinds[best], best])
        best = best[(log_p < (self.alpha.log - log_factor) / 3) & np.isfinite(surprise[0, best])]
        return list(zip(self.search.columns[best].tolist(), (kinds[best] == 2).tolist(), strict=True))

    def screen_alone(self, model: Model) -> Hints:
        return screen_columns(model, self.search.binned(resolutions(model.n_rows, 1)[0]), self.search.columns)

    def add_columns(self, hints: Hints | None = None) -> None:
        log_factor = self.alpha.for_order(1)
        while self._may_go_on():
            alone = [entry.term.columns[0] for entry in self.confirmed if len(entry.term.columns) == 1]
            best = self._promising(hints or self.screen_alone(self.model), log_factor, _COLUMNS_PER_ROUND, alone)
            if not self.add_best_first(Candidate((column,), log_factor, for_gaps) for column, for_gaps in best):
                return
            hints = None

    def add_groups(self, order: int, found: list[Found]) -> None:
        """Test the nominees whose tables come near significance, and a few long shots."""
        log_factor = self.alpha.for_order(order)
        nominees: list[tuple[float, tuple[int, ...]]] = []
        needed = self.alpha.log - log_factor
        for look in found:
            log_p = look.log_p
            best = np.argsort(log_p.round(9), kind="stable")
            within_reach = np.where(np.arange(len(best)) < _LONG_SHOTS, needed + 9, needed + 3)
            best = best[log_p[best] < np.minimum(within_reach, needed * 0.6)]
            nominees += zip(log_p[best].round(9), map(tuple, look.groups[best].tolist()), strict=True)
        self.add_best_first(Candidate(group, log_factor) for _, group in sorted(nominees))

    def _extensions(self, anchor: Term, log_factor: float) -> list[Candidate]:
        order = len(anchor.columns) + 1
        bins = resolutions(self.model.n_rows, order)[:3][-1]
        cells = self.model.terms.cells(cell_term(self.model, anchor.columns, bins))
        if cells.max() >= self.model.n_rows / 4:
            return []
        hints = screen_columns(self.model, self.search.codes(bins, order), self.search.columns, cells)
        hints.statistics[2] = 0
        best = self._promising(hints, 1.5 * log_factor, _EXTENSIONS_PER_ANCHOR, anchor.columns)
        return [Candidate(tuple(sorted((*anchor.columns, column))), log_factor) for column, _ in best]

    def extend(self) -> None:
        """Try every other column beside each confirmed column and group, and alone, until nothing more enters."""
        while self._may_go_on():
            groups = [entry.term.columns for entry in self.confirmed if entry.term.form is not Form.GAPS]
            members = [(column,) for group in groups for column in group]
            anchors = [group for group in dict.fromkeys(members + groups) if len(group) < self.alpha.max_order]
            new = [group for group in anchors if group not in self._extended]
            if not new:
                return
            self._extended.update(new)
            log_factor, candidates = self.alpha.for_extensions(len(anchors)), []
            for group in new:
                candidates += self._extensions(Term(group, Form.CELLS), log_factor) if self._may_go_on() else []
            self.add_best_first(candidates)
            self.add_columns()
