"""An additive model of the target, to which terms are tested and added."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..information.tails import chi2_log_p
from .algebra import beyond, freedom_beyond
from .terms import Form, Term, Terms

# A term with more parameters than this is fitted cell by cell, which converges slower but costs less per row.
_MOST_DENSE, _MOST_DENSE_IF_TALL = 100, 12
_TALL_ROWS = 10_000


class Evidence(NamedTuple):
    statistic: float  # chi-square under the null
    freedom: float

    @property
    def log_p(self) -> float:
        return float(chi2_log_p(self.statistic, self.freedom))


NO_EVIDENCE = Evidence(0.0, 1.0)


@dataclass
class Meter:
    """Work done, in rough processor cycles. Budgets count these, so that no result depends on the machine."""

    steps: float = 0.0


class Leftover(ABC):
    """What a fit leaves unexplained, as screens and scans read it."""

    terms: Terms
    meter: Meter
    n_rows: int
    n_outcomes: int  # logits, or 1 for a number

    @property
    @abstractmethod
    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's residual and its variance, as (outcomes, rows). More than two classes give one per class."""

    @property
    @abstractmethod
    def classes_to_scan(self) -> np.ndarray:
        """A class for each row, in which a scan can look for what is still unexplained."""

    @property
    @abstractmethod
    def unexplained(self) -> float:
        """About the largest statistic that any test could still give."""


class Model(Leftover):
    """Never changes: `plus` and `refit` return new models."""

    loss: float

    def __init__(self, terms: Terms, meter: Meter, included: tuple[Term, ...] = (), start: Model | None = None) -> None:
        """`start` is a model whose terms are the first of these."""
        self.terms, self.meter, self.included, self.n_rows = terms, meter, included, terms.n_rows
        self._design: np.ndarray = start._design if start else np.ones((1, self.n_rows))
        self._fine: list[Term] = [term for term in included if self._is_fine(term)]
        new = [term for term in included[len(start.included) if start else 0 :] if term not in self._fine]
        if new:
            added = beyond(self._design, np.concatenate([terms.basis(term) for term in new]))
            self._design = np.concatenate([self._design, added])
        self._charge(len(self._design) ** 2)
        self._tested: dict[tuple[Term, float | None], Evidence] = {}

    @property
    def is_tall(self) -> bool:
        """Whether the rows are so many that a group's parameters are worth saving."""
        return self.n_rows > _TALL_ROWS

    def _is_fine(self, term: Term) -> bool:
        most = _MOST_DENSE_IF_TALL if self.is_tall and len(term.columns) > 1 else _MOST_DENSE
        return term.form is Form.CELLS and self.terms.width(term) * self.n_outcomes > most

    def _charge(self, steps_per_row: float) -> None:
        self.meter.steps += 2e5 + self.n_rows * (100 + steps_per_row / 4)

    @abstractmethod
    def _with(self, included: tuple[Term, ...], start: Self | None) -> Self: ...

    @abstractmethod
    def empty_on(self, rows: np.ndarray) -> Self | None:
        """A model with no terms for a mask of the rows, or None if the target is constant there."""

    @property
    def unpooled(self) -> np.ndarray | None:
        """If classes are pooled, a mask of the rows of as many classes as a model can hold apart."""
        return None

    def plus(self, terms: Iterable[Term]) -> Self:
        new = [term for term in dict.fromkeys(terms) if term.columns and term not in self.included]
        return self._with((*self.included, *new), self) if new else self

    def refit(self, terms: Iterable[Term]) -> Self:
        """A model of the same target with just these terms."""
        return self._with(tuple(term for term in dict.fromkeys(terms) if term.columns), None)

    @property
    def n_parameters(self) -> int:
        """Those that are fitted together, and so set the cost of a fit."""
        return len(self._design) * self.n_outcomes

    def test(self, term: Term, freedom: float | None = None) -> Evidence:
        """What a term adds, on the rows where it is present. `freedom`, per outcome, may lower the count."""
        if (term, freedom) not in self._tested:
            self._tested[term, freedom] = self._test(term, freedom)
        return self._tested[term, freedom]

    def _test(self, term: Term, freedom: float | None) -> Evidence:
        self._charge(4 * len(self._design) * (self.terms.width(term) if term.form is not Form.CELLS else 4))
        if not self.terms.n_cells(term) or not self.terms.varies(term):
            return NO_EVIDENCE
        if term.form in (Form.TREND, Form.CURVE):
            return self._test_smooth(term)
        n_cells = self.terms.n_cells(term)
        held = (fine for fine in self._fine if set(fine.columns) <= set(term.columns) and fine.size == term.size)
        spare = freedom_beyond(self._design, self.terms.cells(term), n_cells)
        spare = min([spare, *(n_cells - self.terms.n_cells(fine) for fine in held)])
        freedom = spare if freedom is None else min(freedom, spare)
        if n_cells > 1 and (freedom > 1e-6 or self.terms.has_gaps(term)):
            return self._test_cells(term, max(freedom, 1.0))
        return NO_EVIDENCE

    @abstractmethod
    def _test_smooth(self, term: Term) -> Evidence: ...

    @abstractmethod
    def _test_cells(self, term: Term, freedom: float) -> Evidence: ...
