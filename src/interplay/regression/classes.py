"""Multinomial logistic regression, with likelihood-ratio tests.

A test holds the model's fit as an offset. That understates the full ratio a little, at a small part of its cost.
"""

from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np

from ..information.tails import thinness
from ..kernels.codes import MISSING
from ..kernels.counting.loglinear import excess_deviance
from ..kernels.residuals import fit_cell_effects, soften
from .algebra import beyond, cell_sums, weighted_gram
from .model import NO_EVIDENCE, Evidence, Meter, Model
from .terms import Term, Terms, pool_rarest

MAX_CLASSES = 32  # Rarer ones are pooled.
_RIDGE = 0.01  # on the mean squared logit; enough to stop a perfect fit from running away
_SETTLED = 0.01  # in deviance


class Outcome:
    """The class of each row, as a model sees it."""

    def __init__(self, labels: np.ndarray) -> None:
        sizes = np.bincount(labels)
        self.labels, self.classes = labels, (np.cumsum(sizes > 0, dtype=np.int32) - 1)[labels]
        self.unpooled: np.ndarray | None = None
        if np.count_nonzero(sizes) > MAX_CLASSES:
            self.classes = pool_rarest(self.classes, MAX_CLASSES)
            self.unpooled = np.isin(labels, np.argsort(-sizes, kind="stable")[:MAX_CLASSES])

    @cached_property
    def observed(self) -> np.ndarray:
        return self.classes == np.arange(self.classes.max() + 1)[:, None]


class _Fit(NamedTuple):
    coefficients: np.ndarray
    probabilities: np.ndarray
    loss: float


@lru_cache(maxsize=16)
def _ridge(n_outcomes: int, width: int) -> np.ndarray:
    """The penalty's curvature. It is on centred logits, so that no class is special."""
    return np.kron(_RIDGE * (np.eye(n_outcomes) - 1 / (n_outcomes + 1)), np.eye(width))


class ClassModel(Model):
    def __init__(
        self, outcome: Outcome, terms: Terms, meter: Meter, included: tuple[Term, ...] = (), start: Self | None = None
    ) -> None:
        self._outcome, self._classes, self.n_outcomes = outcome, outcome.classes, len(outcome.observed) - 1
        super().__init__(terms, meter, included, start)
        self._offset: np.ndarray = (
            start._offset if start else np.log(outcome.observed.mean(axis=1, keepdims=True)).repeat(self.n_rows, 1)
        )
        self._coefficients: np.ndarray = np.zeros((self.n_outcomes, len(self._design)))
        if start:
            self._coefficients[:, : start._coefficients.shape[1]] = start._coefficients
        self.loss = np.inf
        for _ in range(40):  # Backfitting: the design as a whole, then each fine term.
            first = self._evaluate(self._design, self._offset, self._coefficients)
            self._coefficients, self._probabilities, self.loss = self._maximise(self._design, self._offset, first)
            gained = 0.0
            for term in self._fine:
                gain, shift, self._probabilities = self._shift_cells(terms.cells(term))
                self._offset = self._offset + shift
                gained += gain
            self.loss -= gained
            if gained < 20 * _SETTLED:
                break

    def _with(self, included: tuple[Term, ...], start: Self | None) -> Self:
        return type(self)(self._outcome, self.terms, self.meter, included, start)

    def empty_on(self, rows: np.ndarray) -> Self | None:
        labels = self._outcome.labels[rows]
        if (labels == labels[:1]).all():
            return None
        return type(self)(Outcome(labels), Terms(self.terms.table, rows), self.meter)

    @property
    def unpooled(self) -> np.ndarray | None:
        return self._outcome.unpooled

    def _evaluate(self, basis: np.ndarray, offset: np.ndarray, coefficients: np.ndarray) -> _Fit:
        probabilities, flat = np.empty(offset.shape), coefficients.ravel()
        deviance = soften(coefficients @ basis, offset, self._classes, probabilities)
        return _Fit(coefficients, probabilities, deviance + flat @ _ridge(*coefficients.shape) @ flat)

    def _curvature(self, basis: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        k, width = self.n_outcomes, len(basis)
        self._charge((k * width) ** 2 + 100 * k)
        if k == 1:
            return weighted_gram(basis, probabilities[0] * probabilities[1])
        weighted = (probabilities[:k, None] * basis).reshape(k * width, -1)
        curvature = -(weighted @ weighted.T)
        diagonal_blocks = np.einsum("aiaj->aij", curvature.reshape(k, width, k, width))
        diagonal_blocks += (weighted @ basis.T).reshape(k, width, width)
        return curvature

    def _maximise(self, basis: np.ndarray, offset: np.ndarray, best: _Fit) -> _Fit:
        """Newton's method, with the last class as reference."""
        k, ridge = self.n_outcomes, _ridge(self.n_outcomes, len(basis))
        observed = self._outcome.observed[:k]
        for _ in range(30):
            coefficients, probabilities, loss = best
            gradient = ((observed - probabilities[:k]) @ basis.T).ravel() - ridge @ coefficients.ravel()
            step = np.linalg.solve(self._curvature(basis, probabilities) + ridge, gradient)
            if gradient @ step < _SETTLED:
                break
            for halving in range(10):
                attempt = self._evaluate(basis, offset, coefficients + step.reshape(k, -1) / 3**halving)
                if attempt.loss < loss:
                    best = attempt
                    break
            if loss - best.loss < _SETTLED:
                break
        return best

    def _fit_cells(self, cells: np.ndarray, probabilities: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """G², each cell's shift of its logits, and the counts expected before it. The gaps are the last cell."""
        effects, expected = np.zeros((2, cells.max() + 2, self.n_outcomes + 1))
        self._charge(200 * self.n_outcomes)
        return fit_cell_effects(cells, probabilities, self._classes, effects, expected), effects, expected

    def _shift_cells(self, cells: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """G², each row's shift of its logits, and the probabilities after it."""
        gain, effects, _ = self._fit_cells(cells, self._probabilities)
        shift, probabilities = effects.T.take(cells, axis=1), np.empty(self._probabilities.shape)
        soften(shift, np.log(self._probabilities), self._classes, probabilities)
        return gain, shift, probabilities

    def _baseline(self, term: Term) -> np.ndarray:
        """The probabilities to test against. Rows with a gap get their own, so that gaps are no evidence for values."""
        if not self.terms.has_gaps(term):
            return self._probabilities
        return self._shift_cells((self.terms.cells(term) == MISSING).astype(np.int32))[2]

    @cached_property
    def _weights(self) -> np.ndarray:
        return 1 - (self._probabilities**2).sum(axis=0) + 1e-9

    @cached_property
    def _inverse_gram(self) -> np.ndarray:
        """Of the design, with the rows' weights."""
        self._charge(2 * len(self._design) ** 2)
        return np.linalg.inv(weighted_gram(self._design, self._weights))

    @cached_property
    def _share_used(self) -> float:
        """Of the informative rows, by the design."""
        informative_rows = self._weights.sum() ** 2 / (self._weights @ self._weights)
        return len(self._design) / max(informative_rows - len(self._design), len(self._design))

    def _evidence(self, deviance: float, freedom: float, excess: float) -> Evidence:
        # Bartlett's factors, for thin cells and for the rows that the model has used up.
        return Evidence(max(deviance, 0.0) / (thinness(freedom, excess) * (1 + self._share_used)), freedom)

    def _test_smooth(self, term: Term) -> Evidence:
        basis = self.terms.basis(term)
        basis = beyond(self._design, basis, (basis * self._weights) @ self._design.T @ self._inverse_gram)
        if not len(basis):
            return NO_EVIDENCE
        baseline = self._baseline(term)
        offset = np.log(baseline)
        before = _Fit(np.zeros((self.n_outcomes, len(basis))), baseline, -2 * np.vdot(self._outcome.observed, offset))
        deviance = before.loss - self._maximise(basis, offset, before).loss
        expected = cell_sums(self.terms.cells(term), baseline, self.terms.n_cells(term))
        excess = excess_deviance(expected) * min((len(basis) + 1) / len(expected), 1)
        return self._evidence(deviance, len(basis) * self.n_outcomes, excess)

    def _test_cells(self, term: Term, freedom: float) -> Evidence:
        deviance, _, expected = self._fit_cells(self.terms.cells(term), self._baseline(term))
        return self._evidence(deviance, freedom * self.n_outcomes, excess_deviance(expected))

    @cached_property
    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        shown = slice(1 if self.n_outcomes == 1 else None)
        probabilities = self._probabilities[shown]
        return self._outcome.observed[shown] - probabilities, probabilities * (1 - probabilities)

    @property
    def classes_to_scan(self) -> np.ndarray:
        return self._classes

    @property
    def unexplained(self) -> float:
        return self.loss
