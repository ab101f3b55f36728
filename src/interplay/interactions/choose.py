"""Add columns and groups while they explain what those already chosen leave unexplained."""

import heapq
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..regression.model import Model
from ..regression.screens import BY_GAPS, BY_THIN_CELLS, BY_VALUES, Hints, screen_columns
from ..regression.terms import Form, Term
from ..regression.testing import cell_term, forms_to_test, interaction_evidence, refined, resolutions
from .alpha import Alpha
from .search import Found, Search

_STEPS_PER_STAGE = 3e9  # for the tests and fits of one order, on up to _USUAL_ROWS rows
_USUAL_ROWS = 2000
_MOST_PARAMETERS = 400
_COLUMNS_PER_ROUND, _EXTENSIONS_PER_ANCHOR, _LONG_SHOTS = 12, 4, 25
_NEAR_MISS, _LONG_SHOT = 3, 9  # by how much a nominee's log p on bins may fall short, and it still be tested
_GAPS_SHARE = 0.2  # of a gappy column's alpha
_OLD_MEMBER_SHARE = 0.05  # of alpha: a column that is chosen already need not be corrected for all others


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
    covariates: np.ndarray

    def __post_init__(self) -> None:
        self.model = self.base
        self.confirmed: list[Confirmed] = []
        self._extended: set[tuple[int, ...]] = set()
        self._steps_allowed = 0.0
        self.once_relevant: set[int] = set()  # shown to matter, whether or not others have since taken their place
        self._exhausted: tuple[Term, ...] | None = None  # the terms of a model to which no single column could be added
        self._common = self._common_columns()

    def _common_columns(self) -> np.ndarray:
        """All but the sparse columns with too few entries ever to be significant. Those still count in `alpha`.

        No model can tell that a row had a chance of less than one in all rows, so each is worth at most that much.
        """
        table, columns = self.search.table, self.search.columns
        if not table.cells.source.is_sparse:
            return columns
        needed = self.alpha.for_order(1) - self.alpha.log
        return columns[np.diff(table.cells.matrix.indptr)[columns] * math.log(table.n_rows) >= needed]

    @property
    def chosen(self) -> np.ndarray:
        members = {column for entry in self.confirmed for column in entry.term.columns}
        return np.array(sorted(members.difference(self.covariates.tolist())), np.intp)

    def open_stage(self) -> None:
        size = max(self.model.n_rows / _USUAL_ROWS, 1) * max(len(self._common) / 10_000, 1)
        self._steps_allowed = self.model.meter.steps + _STEPS_PER_STAGE * size * min(max(self.search.effort, 0.3), 100)

    def _has_room(self) -> bool:
        """Whether both the rows and this stage's budget allow the model to grow."""
        is_small = self.model.n_parameters - self.base.n_parameters < min(_MOST_PARAMETERS, self.model.n_rows / 2)
        return is_small and self.model.meter.steps < self._steps_allowed

    def _may_go_on(self) -> bool:
        may = self._has_room()
        self.search.was_cut_short |= not may
        return may

    def _test(self, candidate: Candidate) -> Confirmed:
        """The best form of a candidate, given the model."""
        columns, is_group = candidate.columns, len(candidate.columns) > 1
        forms = [Term(columns, Form.GAPS)] if candidate.for_gaps else forms_to_test(self.model, columns)
        n_tests = len(forms) * (2.0 if is_group else 1.0)  # A group may get the second test below.
        if not is_group and self.search.table.codes.gaps[columns[0]]:
            n_tests /= _GAPS_SHARE if candidate.for_gaps else 1 - _GAPS_SHARE
        log_p, best = min((self.model.test(term).log_p, index) for index, term in enumerate(forms))
        entry = Confirmed(forms[best], log_p, candidate.log_factor + math.log(n_tests))
        needed = self.alpha.log - entry.log_factor
        if is_group and needed < log_p < needed / (len(columns) + 0.5):
            # A pure interaction stands out more once the freedom of its empty lower orders is taken away.
            entry = entry._replace(log_p=min(log_p, interaction_evidence(self.model, entry.term).log_p))
        return entry

    def _needs_every_member(self, term: Term) -> bool:
        if len(term.columns) == 1:
            return True
        known, needed = {*self.chosen, *self.covariates}, self.alpha.log - self.alpha.for_member()

        def adds(column: int) -> bool:
            level = self.alpha.log + math.log(_OLD_MEMBER_SHARE) if column in known else needed
            return self.model.plus([term.without(column)]).test(term).log_p <= level

        return all(map(adds, term.columns)) or interaction_evidence(self.model, term).log_p <= needed

    def add_best_first(self, candidates: Iterable[Candidate]) -> int:
        """Greedy and lazy: a candidate is tested again only when it leads. Return how many entered."""
        n_before = len(self.confirmed)
        queue: list[tuple[float, Candidate, int, Confirmed]] = []
        done = {(entry.term.columns, entry.term.form is Form.GAPS) for entry in self.confirmed}

        def consider(candidate: Candidate) -> None:
            entry = self._test(candidate)
            if (adjusted := entry.log_p + entry.log_factor) <= self.alpha.log:
                heapq.heappush(queue, (round(adjusted, 6), candidate, len(self.confirmed), entry))

        # Half of the budget is saved for adding what the first look has found.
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
                self.once_relevant = set(self.chosen.tolist())
                self.model = self.model.plus([entry.term])
                self.model = self.model if candidate.for_gaps else refined(self.model, candidate.columns)
        return len(self.confirmed) - n_before

    def _promising(
        self, hints: Hints, kinds: slice, log_factor: float, count: int, excluded: Collection[int]
    ) -> list[int]:
        """The columns with the best hints of some kinds, if they are within reach of significance."""
        places, are_near = hints.best(kinds, count + len(excluded), (self.alpha.log - log_factor) / 3)
        best = zip(self._common[places].tolist(), are_near.tolist(), strict=True)
        others = [(column, is_near) for column, is_near in best if column not in excluded]
        return [column for column, is_near in others[:count] if is_near]

    def _screen(self, columns: np.ndarray) -> Hints:
        return screen_columns(self.model, self.search.binned(resolutions(self.model.n_rows, 1)[0]), columns)

    def start(self) -> Hints:
        """Add single columns. Return what each column seemed to add before that."""
        alone = self._screen(self.search.columns)
        places = np.searchsorted(self.search.columns, self._common)
        self.open_stage()
        self._add_columns(Hints(alone.statistics[:, places], alone.freedom[:, places]))
        return alone

    def _add_columns(self, hints: Hints | None = None) -> None:
        log_factor = self.alpha.for_order(1)
        while self._may_go_on() and self.model.included != self._exhausted:
            hints, candidates = hints or self._screen(self._common), []
            alone = [entry.term for entry in self.confirmed if len(entry.term.columns) == 1]
            for kinds, count in ((BY_VALUES, _COLUMNS_PER_ROUND), (BY_THIN_CELLS, 2), (BY_GAPS, 4)):
                for_gaps = kinds is BY_GAPS
                entered = {term.columns[0] for term in alone if (term.form is Form.GAPS) == for_gaps}
                best = self._promising(hints, kinds, log_factor, count, entered)
                candidates += [Candidate((column,), log_factor, for_gaps) for column in best]
            if not self.add_best_first(candidates):
                self._exhausted = self.model.included if self._has_room() else None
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
            within_reach = np.where(np.arange(len(best)) < _LONG_SHOTS, needed + _LONG_SHOT, needed + _NEAR_MISS)
            best = best[log_p[best] < np.minimum(within_reach, needed * 0.6)]
            nominees += zip(log_p[best].round(9), map(tuple, look.groups[best].tolist()), strict=True)
        self.add_best_first(Candidate(group, log_factor) for _, group in sorted(nominees))

    def _extensions(self, anchor: Term, log_factor: float) -> list[Candidate]:
        order = len(anchor.columns) + 1
        bins = resolutions(self.model.n_rows, order)[:3][-1]
        cells = self.model.terms.cells(cell_term(self.model, anchor.columns, bins))
        if cells.max() >= self.model.n_rows / 4:
            return []
        hints = screen_columns(self.model, self.search.codes(bins, order), self._common, cells)
        best = self._promising(hints, BY_VALUES, 1.5 * log_factor, _EXTENSIONS_PER_ANCHOR, anchor.columns)
        return [Candidate(tuple(sorted((*anchor.columns, column))), log_factor) for column in best]

    def extend(self) -> None:
        """Try every other column beside each covariate, confirmed column and group, and alone, until none enters."""
        while self._may_go_on():
            groups = [entry.term.columns for entry in self.confirmed if entry.term.form is not Form.GAPS]
            members = [(column,) for group in (self.covariates.tolist(), *groups) for column in group]
            anchors = [group for group in dict.fromkeys(members + groups) if len(group) < self.alpha.max_order]
            new = [group for group in anchors if group not in self._extended]
            if not new:
                return
            self._extended.update(new)
            log_factor, candidates = self.alpha.for_extensions(len(anchors)), []
            for group in new:
                candidates += self._extensions(Term(group, Form.CELLS), log_factor) if self._may_go_on() else []
            self.add_best_first(candidates)
            self._add_columns()
