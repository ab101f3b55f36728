"""The stepwise search: scans nominate columns and sets, the score test confirms them, and needless ones are dropped."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, permutations
from typing import NamedTuple

import numpy as np

from ..regression.forms import Test, Tested, best_test, distinct, main_effects, refined, test_as_scanned
from ..regression.model import Model
from ..regression.score import removal_test
from ..regression.terms import Columns, Term, columns_of
from ..scan.plan import PATIENCE, SAME_EVIDENCE, Plan
from .nominate import Candidate, Nominator


class Entry(NamedTuple):
    test: Tested  # against the model as it was when this entered
    log_factor: float  # Bonferroni's

    @property
    def log_adjusted(self) -> float:
        return self.test.log_p + self.log_factor


def _same_evidence(test: Tested) -> float:
    return SAME_EVIDENCE * test.evidence.log_p


@dataclass
class Stepwise:
    """A model that grows from `base`, and a record of why each column and set entered it."""

    base: Model
    plan: Plan
    test: Test = best_test
    entries: dict[Columns, Entry] = field(default_factory=dict)
    once_confirmed: set[Columns] = field(default_factory=set)  # whether or not others have since taken their place
    is_cut_short: bool = False  # The budget ran out while single columns were still entering.

    def __post_init__(self) -> None:
        self.model, self.given = self.base, dict.fromkeys(map(columns_of, self.base.terms))
        self._extended: set[Columns] = set()
        self._exhausted: tuple[Term, ...] | None = None  # No single column could be added to these.
        self._cycles_left = {order: self.plan.test_cycles(order, self.base.n_rows) for order in range(1, 6)}
        self._last_cycle = self._refined_loss = math.inf

    @property
    def chosen(self) -> list[int]:
        return list(dict.fromkeys(chain.from_iterable(self.entries)))

    def search(self, nominator: Nominator) -> Stepwise:
        """The method's loop."""
        self.add_columns(nominator)
        for order in range(2, self.plan.max_order + 1):
            self._extend(nominator, order)
            loss = self.model.fit.loss
            while self.consider(nominator.scan(self.model, order, self.chosen), order):
                self._extend(nominator, order)
                gain, loss = 1 - self.model.fit.loss / loss, self.model.fit.loss
                if self._cycles_left[order] < 0 or not nominator.scanner.may_scan_again(order, gain):
                    break
        return self

    def adopt(self, other: Stepwise) -> None:
        """Start from what another search found, as far as it holds here. Some causes show only beside the others."""
        self.entries = dict(other.entries)
        self.model = Model(self.base.coder, self.base.family, self.base.sampling, other.model.terms, other.model.fit)
        self._prune(trust=False)
        self.once_confirmed.update(self.entries)

    def add_columns(self, nominator: Nominator) -> None:
        while self.model.terms != self._exhausted and not self.is_cut_short:
            if not self.consider(nominator.single_columns(self.model), 1):
                self._exhausted = self.model.terms
            elif self._cycles_left[1] < 0:
                self.is_cut_short = True

    def _extend(self, nominator: Nominator, order: int) -> None:
        """Add one column at a time to what is confirmed, up to sets of `order`, until nothing more enters."""
        while True:
            self.add_columns(nominator)
            known = [*self.entries, *self.given]
            anchors = dict.fromkeys([*((column,) for columns in known for column in columns), *known])
            new = [anchor for anchor in anchors if len(anchor) < order and anchor not in self._extended]
            self._extended.update(new)
            if not new or self._cycles_left[order] < 0:
                return
            nominees = nominator.extensions(self.model, new, self.plan.log_factor_of_extensions(len(anchors)))
            if not self.consider(nominees, order, share=0.5):
                return

    def consider(self, nominees: Iterable[Candidate], order: int, share: float = 1.0) -> bool:
        """Add the nominees that pass, fit them closely, and prune. Return whether anything new has stayed.

        The work is charged to `order`, and may take `share` of what it has left.
        """
        held, coder, first_cycle = set(self.entries), self.model.coder, self.model.coder.cycles
        self._last_cycle = first_cycle + share * max(self._cycles_left[order], 0)
        self._add(iter(nominees))
        if held != set(self.entries):
            self._refine(held)
            self._prune()
        self._cycles_left[order] -= coder.cycles - first_cycle
        is_new = not self.once_confirmed.issuperset(self.entries)
        self.once_confirmed.update(self.entries)
        return is_new

    def admit(self, nominees: Iterable[Candidate]) -> None:
        """Add all that pass, whatever it costs, and drop nothing."""
        self._last_cycle = math.inf
        self._add(iter(nominees))

    def _add(self, nominees: Iterator[Candidate]) -> None:
        """In batches, with one refit each. A nominee waits for the next if the batch so far has taken its evidence."""
        while passing := self._passing(nominees):
            terms, waiting = list[Term](), []
            are_distinct = distinct(self.model, [entry.test for entry in passing], _same_evidence)
            for entry, is_distinct in zip(passing, are_distinct, strict=True):
                columns, log_p, term, _ = entry.test
                if is_distinct:
                    terms += [*main_effects(self.model.coder, columns if len(columns) > 1 else ()), term]
                    self.entries[columns] = entry
                else:
                    waiting.append(Candidate(columns, entry.log_factor, log_p))
            self.model, nominees = self.model.plus(terms), chain(waiting, nominees)
            if self.model.coder.cycles > self._last_cycle:
                return

    def _passing(self, nominees: Iterator[Candidate]) -> list[Entry]:
        """Test nominees until patience or half of the budget runs out, and return those that may enter, best first.

        The k-th column enters at k times the level, as in Benjamini and Gavrilov's forward selection. Otherwise many
        equal causes would stall it, as each one's noise is all the others. Pruning then holds them to the full level.
        """
        coder, log_alpha, tested, n_misses = self.model.coder, self.plan.log_alpha, dict[Columns, Entry](), 0.0
        halfway, first_cycle, last_hit = (coder.cycles + self._last_cycle) / 2, coder.cycles, coder.cycles
        n_singles = sum(len(columns) == 1 for columns in self.entries)
        # Scans take the rows for independent. Where they are not, many nominees fail before a real one comes.
        miss = 1 / PATIENCE if self.model.sampling.is_dependent else 1
        for columns, log_factor, rough, coding in nominees:
            if columns in self.entries or columns in self.given or columns in tested:
                continue
            log_level = log_alpha - log_factor + math.log(n_singles + len(tested) + 1) * (len(columns) == 1)
            # A set that falls far short as its scan saw it is spared its other terms.
            near = SAME_EVIDENCE**2 * log_level
            test = coding and test_as_scanned(self.model, columns, coding, near)
            test = test if test and test.log_p > near else self.test(self.model, columns, log_level)
            tested[columns] = Entry(test, log_factor)
            if test.log_p <= log_level:
                n_misses, last_hit = 0, coder.cycles
            elif len(columns) == 2 and rough <= log_level and self._add_difference(columns, log_factor):
                return []
            elif rough < 0:
                n_misses += miss if rough <= log_level else PATIENCE // 4  # The rest of the list is no more promising.
            is_costly = n_misses > 2 and coder.cycles - last_hit > self.plan.step_cycles / PATIENCE
            if n_misses >= PATIENCE or is_costly or (coder.cycles > halfway and last_hit > first_cycle):
                break
        entries = sorted(tested.values(), key=lambda entry: (round(entry.log_adjusted, 6), entry.test.columns))
        ranks = [n_singles + rank if len(entry.test.columns) == 1 else 1 for rank, entry in enumerate(entries, 1)]
        passes = np.array([entry.log_adjusted for entry in entries]) - np.log(ranks) <= log_alpha
        return entries[: np.flatnonzero(passes).max(initial=-1) + 1]

    def _refine(self, held: set[Columns]) -> None:
        """The new terms, and the old ones too once the noise that hid their misfit has shrunk."""
        sets = list(dict.fromkeys(map(columns_of, self.model.terms)))
        if self.model.fit.loss > (1 - 1 / PATIENCE) * self._refined_loss:
            new = set(chain.from_iterable(set(self.entries) - held))
            sets = [columns for columns in sets if new.issuperset(columns) and columns not in held]
        else:
            self._refined_loss = self.model.fit.loss
        self.model = refined(self.model, self.plan.log_clear, sets)

    def _add_difference(self, pair: Columns, log_factor: float) -> bool:
        """Add two near-copies if each adds to the other, though neither shows alone."""
        coder = self.model.coder
        if set(pair) & {*self.chosen, *chain.from_iterable(self.given)} or coder.is_nominal[list(pair)].any():
            return False
        lines = main_effects(coder, pair)
        tests = [
            best_test(self.model.plus([other]), columns_of(line), terms=[line]) for line, other in permutations(lines)
        ]
        if max(test.log_p for test in tests) + log_factor + math.log(2) > self.plan.log_alpha:
            return False
        self.model = self.model.plus(lines)
        self.entries.update({test.columns: Entry(test, self.plan.log_factor(1)) for test in tests})
        return True

    def _own_terms(self, columns: Columns) -> list[Term]:
        """Those that would leave with an entry: its own, and those of members that nothing else holds."""
        others = set(chain.from_iterable(other for other in (*self.given, *self.entries) if other != columns))
        leaving = {columns, *((column,) for column in columns if column not in others)}
        return [term for term in self.model.terms if columns_of(term) in leaving]

    def _prune(self, trust: bool = True) -> None:
        """Weakest first, drop what no longer adds clearly to the rest, or never reached the full level."""
        weakest_first = sorted(self.entries, key=lambda key: (-round(self.entries[key].test.log_p, 6), key[::-1]))
        for columns in weakest_first:
            entry, is_within = self.entries[columns], any(set(columns) < set(other) for other in self.entries)
            is_confirmed = trust and entry.log_adjusted <= self.plan.log_alpha
            log_level = self.plan.log_alpha - entry.log_factor
            to_stay = self.plan.log_clear if is_confirmed else log_level
            if is_within and is_confirmed:
                continue
            own, rest = [term for term in self.model.terms if columns_of(term) == columns], self.model
            log_p = 0.0 if self.model.absorbed in own else removal_test(self.model, own).log_p + math.log(2)
            if log_p > log_level:  # Only now is a refit worth its cost.
                log_p = self.test(rest := self.model.without(self._own_terms(columns)), columns, to_stay).log_p
            if log_p > to_stay:
                del self.entries[columns]
                self.model = self.model if is_within else rest
            elif not is_confirmed:
                self.entries[columns] = entry._replace(test=entry.test._replace(log_p=log_p))
