"""After the search on a sample of a tall table, look at all its rows for columns and pairs too faint to show there."""

import heapq
import math
from dataclasses import replace

import numpy as np

from ..regression.blocks import deal_rows, fit_blocks
from ..regression.remainder import Remainder
from ..regression.screens import BY_GAPS, BY_THIN_CELLS, BY_VALUES, screen_columns
from ..regression.terms import Form, Term
from ..regression.testing import cell_term, least_log_p, main_effects
from .choose import Candidate, Choice, Confirmed
from .copies import Copies
from .prune import ADDS_SOMETHING
from .search import Search

_USUAL_SAMPLE = 50_000
_SAMPLE_PER_ROOT = 22  # With the root of the rows, so that the small biases of the blocks' fits never add up to matter.
_WORTH_SAMPLING = 1.5  # times the sample
_BINS = 8
_MOST_COLUMNS, _MOST_PAIRS = 400, 60
_MOST_PASSES = 4000  # over the rows, at normal effort
_FAINT_LOG_P = -50.0  # With less evidence than this, a sample may take a neighbour for the cause.
_UNMOVED = 1.0  # in standard deviations


def sample_size(n_rows: int, effort: float) -> int:
    """How many rows the main search works on."""
    size = max(_USUAL_SAMPLE, _SAMPLE_PER_ROOT * math.sqrt(n_rows)) * max(math.sqrt(effort), 0.5)
    return int(size) if n_rows > _WORTH_SAMPLING * size else n_rows


def _has_moved(log_p: float, before: float) -> bool:
    return abs(math.sqrt(-2 * min(log_p, 0)) - math.sqrt(-2 * min(before, 0))) > _UNMOVED


def _faint_columns(choice: Choice) -> set[int]:
    """The columns that were chosen alone, and add only a little to the firm ones."""
    firm = {c for term, log_p, _ in choice.confirmed if log_p < _FAINT_LOG_P or term.columns[1:] for c in term.columns}
    if not (faint := set(choice.chosen.tolist()) - firm):
        return faint
    terms = choice.model.included
    rest = choice.model.refit(term for term in terms if faint.isdisjoint(term.columns))
    return {c for c in faint if least_log_p(rest, [term for term in terms if c in term.columns]) >= _FAINT_LOG_P}


def _doubtful_pairs(choice: Choice, interactions: list[Confirmed]) -> set[tuple[int, ...]]:
    """The pairs that were chosen, but not shown to interact.

    One with gaps may only undo a stand-in for its missing cells, which the sums of all rows could not tell apart.
    """
    gaps, chosen = choice.search.table.codes.gaps, choice.chosen.tolist()
    complete = {column for column in chosen if not gaps[column]}
    groups = {entry.term.columns for entry in choice.confirmed} - {entry.term.columns for entry in interactions}
    return {group for group in groups if len(group) == 2 and complete.issuperset(group)}


class SecondLook:
    """`whole` is the search that `choice` would have made on all rows.

    What the sample is sure of is taken as given. What it barely showed must compete again.
    """

    def __init__(self, choice: Choice, copies: Copies, whole: Search, interactions: list[Confirmed]) -> None:
        self._choice, self._copies, self._whole, self._alpha = choice, copies, whole, choice.alpha
        self._faint = _faint_columns(choice)
        self._reopened = {(column,) for column in self._faint} | _doubtful_pairs(choice, interactions)
        self._given = [entry for entry in choice.confirmed if entry.term.columns not in self._reopened]
        self._kept = {*choice.chosen.tolist(), *choice.covariates.tolist()} - self._faint
        self._relevant: set[int] = set()  # significant beside what was given
        self.confirmed: list[Confirmed] = []
        self.notes: dict[int, str] = {}  # for each order that it looked at

    def run(self, credit: np.ndarray) -> None:
        """Amend the choice."""
        choice = self._choice
        if not (blocks := deal_rows(self._whole.target, choice.model.n_rows, self._whole.rng)):
            return
        remainder = self._remainder(blocks)
        is_finished = self._add_best_first(remainder, self._columns(remainder) + self._pairs(remainder, credit))
        choice.search.was_cut_short |= not is_finished
        self._drop_needless(remainder)
        explained = {(column,) for column in (self._faint & self._relevant) - self._kept} if is_finished else set()
        choice.confirmed = [entry for entry in choice.confirmed if entry.term.columns not in explained] + self.confirmed
        choice.once_relevant |= self._relevant

    def _given_terms(self) -> tuple[Term, ...]:
        model, terms = self._choice.model, []
        for term in model.included:
            if term.columns not in self._reopened:
                terms.append(term)
            elif len(term.columns) > 1:
                terms += [effect for column in term.columns for effect in main_effects(model, column)]
        return tuple(dict.fromkeys(terms))

    def _remainder(self, blocks: list[np.ndarray]) -> Remainder:
        table, target, terms = self._whole.table, self._whole.target, self._given_terms()
        remainder = Remainder(table, target, fit_blocks(table, target, terms, blocks))
        for column in sorted({column for term in terms if term.form is not Form.GAPS for column in term.columns}):
            if table.is_numeric[column]:
                remainder.ignore_misfit(column)
        # The sample's curves are too coarse for all rows, where a neighbour would get the credit for what they miss.
        for term in (*terms, *(Term((column,), Form.CELLS) for column in self._choice.covariates.tolist())):
            remainder.absorb(term)
        remainder.settle()
        return remainder

    def _columns(self, remainder: Remainder) -> list[Candidate]:
        self.notes[1] = "then on all"
        codes, columns, log_factor = self._whole.table.binned(_BINS), self._whole.columns, self._alpha.for_order(1)
        candidates = []
        for outcome in remainder.by_outcome():
            hints = screen_columns(outcome, codes, columns)
            for kinds in (BY_VALUES, BY_THIN_CELLS, BY_GAPS):
                count = _MOST_COLUMNS // remainder.n_outcomes if kinds is BY_VALUES else 10
                places, are_near = hints.best(kinds, count, (self._alpha.log - log_factor) / 2)
                near = columns[places[are_near]].tolist()
                candidates += [Candidate((column,), log_factor, kinds is BY_GAPS) for column in near]
        return list(dict.fromkeys(candidates))

    def _pairs(self, remainder: Remainder, credit: np.ndarray) -> list[Candidate]:
        if self._alpha.max_order < 2:
            return []
        search, log_factor = replace(self._whole), self._alpha.for_order(2)  # A copy, so that its bins go with it.
        needed = self._alpha.log - log_factor
        found = search.scan(2, remainder, self._choice.chosen, lambda: credit, needed)
        mode = search.describe()["mode"].item()
        self.notes[2] = "then on all" + ("" if mode == "exhaustive" else f" ({mode})")
        nominees = (zip(look.log_p.round(9), map(tuple, look.groups.tolist()), strict=True) for look in found)
        near = sorted(nominee for of_look in nominees for nominee in of_look if nominee[0] < needed / 3)
        candidates = (Candidate(pair, log_factor) for pair in dict.fromkeys(pair for _, pair in near))
        return list(filter(self._is_new, candidates))[:_MOST_PAIRS]

    def _is_new(self, candidate: Candidate) -> bool:
        """Neither within a confirmed term, nor with a copy in place of a kept column."""
        members, terms = set(candidate.columns), [entry.term for entry in self._given + self.confirmed]
        if any(members <= set(term.columns) and (term.form is Form.GAPS) == candidate.for_gaps for term in terms):
            return False
        return not any(self._kept.intersection(self._copies.likeness(column)) for column in members - self._kept)

    def _test(self, remainder: Remainder, candidate: Candidate) -> Confirmed:
        columns = candidate.columns
        if candidate.for_gaps:
            forms = [Term(columns, Form.GAPS)]
        else:
            by_cells = (cell_term(remainder, columns, bins) for bins in ((_BINS,) if len(columns) == 1 else (2, 4)))
            forms = [*dict.fromkeys(by_cells), Term(columns, Form.TREND)]
        n_tests = len(forms) * (2 if len(columns) == 1 and self._whole.table.codes.gaps[columns[0]] else 1)
        log_p = remainder.log_p(forms)
        return Confirmed(forms[log_p.argmin()], float(log_p.min()), candidate.log_factor + math.log(n_tests))

    def _most_passes(self, remainder: Remainder) -> float:
        return remainder.n_passes + _MOST_PASSES * max(self._whole.effort, 0.3)

    def _add_best_first(self, remainder: Remainder, candidates: list[Candidate]) -> bool:
        """Greedy and lazy. Return whether the budget sufficed.

        Backfitting waits until what was absorbed has moved the evidence of the next in line.
        """
        queue: list[tuple[float, Candidate, Confirmed]] = []
        most_passes = self._most_passes(remainder)

        def enqueue(candidate: Candidate, entry: Confirmed) -> None:
            if (adjusted := entry.log_p + entry.log_factor) <= self._alpha.log:
                heapq.heappush(queue, (round(adjusted, 6), candidate, entry))

        for candidate in candidates:
            enqueue(candidate, self._test(remainder, candidate))
        self._relevant = {candidate.columns[0] for _, candidate, _ in queue if len(candidate.columns) == 1}
        is_settled = True
        while queue and remainder.n_passes < most_passes:
            _, candidate, before = heapq.heappop(queue)
            if not self._is_new(candidate):
                continue
            entry = self._test(remainder, candidate)
            if entry.log_p + entry.log_factor > self._alpha.log:
                continue
            if _has_moved(entry.log_p, before.log_p):
                if not is_settled:
                    remainder.settle()
                    is_settled, entry = True, self._test(remainder, candidate)
                enqueue(candidate, entry)
            else:
                self.confirmed.append(entry)
                self._kept.update(candidate.columns)
                remainder.absorb(entry.term)
                is_settled = False
        return not queue

    def _drop_needless(self, remainder: Remainder) -> None:
        """A column that stood in for several causes, or for one with many levels, entered before them."""
        earlier = [entry for entry in self.confirmed[:-1] if len(entry.term.columns) == 1]
        is_settled, most_passes = False, self._most_passes(remainder)
        for entry in earlier:
            (column,) = entry.term.columns
            has_other_terms = sum(column in other.term.columns for other in self._given + self.confirmed) > 1
            if has_other_terms or remainder.n_passes > most_passes:
                continue
            if not is_settled:
                remainder.settle()
            remainder.release(entry.term)
            is_settled = not _has_moved(remainder.log_p([entry.term])[0], entry.log_p)
            if not is_settled:  # Later columns took some of its effect. They may be able to take it all.
                remainder.settle()
            if is_settled or remainder.log_p([entry.term])[0] <= self._alpha.log + math.log(ADDS_SOMETHING):
                remainder.absorb(entry.term)
            else:
                self.confirmed.remove(entry)
                self._kept.remove(column)
