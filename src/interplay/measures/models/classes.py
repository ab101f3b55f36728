"""Multinomial logistic regression, with likelihood-ratio tests.

A test holds the model's fit as an offset. That understates the full ratio a little, at a small part of its cost.
"""

from functools import cached_property
from typing import Self

import numpy as np

from ...kernels.codes import MISSING
from ...kernels.loglinear import excess_deviance
from ...kernels.residuals import fit_cell_effects
from ..tails import thinness
from .algebra import orthonormal, unit_scaled
from .model import NO_EVIDENCE, Evidence, Meter, Model
from .terms import Term, Terms

_RIDGE = 0.01  # on the mean squared logit; enough to stop a perfect fit from running away
_SETTLED = 0.01  # in deviance


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(np.maximum(logits - logits.max(axis=0), -30))
    return odds / odds.sum(axis=0)


class ClassModel(Model):
    def __init__(
        self,
        classes: np.ndarray,
        terms: Terms,
        meter: Meter,
        included: tuple[Term, ...] = (),
        start: Self | None = None,
    ) -> None:
        self._classes, self.n_outcomes = classes, int(classes.max())
        self._observed = classes == np.arange(self.n_outcomes + 1)[:, None]
        super().__init__(terms, meter, included, start)
        self._offset: np.ndarray = start._offset if start else np.log(self._observed.mean(axis=1, keepdims=True))
        self._coefficients: np.ndarray = np.zeros((self.n_outcomes, len(self._design)))
        if start:
            self._coefficients[:, : start._coefficients.shape[1]] = start._coefficients
        self.loss = np.inf
        for _ in range(40):  # Backfitting: the design as a whole, then each fine term.
            self._coefficients, self._probabilities, self.loss = self._maximise(
                self._design, self._offset, self._coefficients
            )
            gained = 0.0
            for term in self._fine:
                gain, shift, _ = self._fit_cells(terms.cells(term), self._probabilities)
                self._offset, self._probabilities = self._offset + shift, _softmax(np.log(self._probabilities) + shift)
                gained += gain
            self.loss -= gained
            if gained < 20 * _SETTLED:
                break

    def _with(self, included: tuple[Term, ...], start: Self | None) -> Self:
        return type(self)(self._classes, self.terms, self.meter, included, start)

    def empty_on(self, rows: np.ndarray) -> Self | None:
        labels, classes = np.unique(self._classes[rows], return_inverse=True)
        terms = Terms(self.terms.table, rows)
        return type(self)(classes.astype(np.int32), terms, self.meter) if len(labels) > 1 else None

    def _deviance(self, probabilities: np.ndarray) -> float:
        return -2 * float(np.log(probabilities[self._classes, np.arange(self.n_rows)]).sum())

    def _curvature(self, basis: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        k, width = self.n_outcomes, len(basis)
        self._charge((k * width) ** 2 + 100 * k)
        if k == 1:
            return (basis * (probabilities[0] * probabilities[1])) @ basis.T
        weighted = (probabilities[:k, None] * basis).reshape(k * width, -1)
        curvature = -(weighted @ weighted.T)
        outcomes = np.arange(k)
        curvature.reshape(k, width, k, width)[outcomes, :, outcomes] += (weighted @ basis.T).reshape(k, width, width)
        return curvature

    def _maximise(
        self, basis: np.ndarray, offset: np.ndarray, start: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Newton's method, with the last class as reference. Return coefficients, probabilities and the loss."""
        k = self.n_outcomes
        ridge = _RIDGE * (np.eye(k) - 1 / (k + 1))  # On centred logits, so that no class is special.
        ridge_curvature = (ridge[:, None, :, None] * np.eye(len(basis))[:, None]).reshape(start.size, -1)

        def evaluate(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
            logits = offset + np.zeros((k + 1, self.n_rows))
            logits[:k] += coefficients @ basis
            probabilities = _softmax(logits)
            return (
                coefficients,
                probabilities,
                self._deviance(probabilities) + np.vdot(coefficients, ridge @ coefficients),
            )

        best = evaluate(start)
        for _ in range(30):
            coefficients, probabilities, loss = best
            gradient = (self._observed[:k] - probabilities[:k]) @ basis.T - ridge @ coefficients
            step = np.linalg.solve(self._curvature(basis, probabilities) + ridge_curvature, gradient.ravel())
            if gradient.ravel() @ step < _SETTLED:
                break
            attempts = (evaluate(coefficients + step.reshape(k, -1) / 3**halving) for halving in range(10))
            best = next((attempt for attempt in attempts if attempt[2] < loss), best)
            if loss - best[2] < _SETTLED:
                break
        return best

    def _fit_cells(self, cells: np.ndarray, probabilities: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """G², each row's shift of its logits, and the counts expected before it."""
        effects, expected = np.zeros((2, cells.max() + 2, self.n_outcomes + 1))
        self._charge(200 * self.n_outcomes)
        return fit_cell_effects(cells, probabilities, self._classes, effects, expected), effects.T[:, cells], expected

    def _baseline(self, term: Term) -> np.ndarray:
        """The probabilities to test against. Rows with a gap get their own, so that gaps are no evidence for values."""
        if not self.terms.has_gaps(term):
            return self._probabilities
        _, shift, _ = self._fit_cells((self.terms.cells(term) == MISSING).astype(np.int32), self._probabilities)
        return _softmax(np.log(self._probabilities) + shift)

    @cached_property
    def _weights(self) -> np.ndarray:
        return 1 - (self._probabilities**2).sum(axis=0) + 1e-9

    @cached_property
    def _projector(self) -> np.ndarray:
        """From a function to its coefficients in the design, by least squares with the rows' weights."""
        weighted = self._design * self._weights
        self._charge(2 * len(weighted) ** 2)
        return np.linalg.solve(weighted @ self._design.T, weighted).T

    def _evidence(self, deviance: float, freedom: float, excess: float) -> Evidence:
        # Bartlett's factors, for thin cells and for the rows that the model has used up.
        informative_rows = self._weights.sum() ** 2 / (self._weights**2).sum()
        used = len(self._design) / max(informative_rows - len(self._design), len(self._design))
        return Evidence(max(deviance, 0.0) / (thinness(freedom, excess) * (1 + used)), freedom)

    def _test_smooth(self, term: Term) -> Evidence:
        basis = unit_scaled(self.terms.basis(term))
        basis = orthonormal(basis - (basis @ self._projector) @ self._design)
        if not len(basis):
            return NO_EVIDENCE
        baseline, cells = self._baseline(term), self.terms.cells(term)
        _, _, loss = self._maximise(basis, np.log(baseline), np.zeros((self.n_outcomes, len(basis))))
        expected = np.column_stack([np.bincount(cells - MISSING, shares)[1:] for shares in baseline])
        excess = excess_deviance(expected) * min((len(basis) + 1) / len(expected), 1)
        return self._evidence(self._deviance(baseline) - loss, len(basis) * self.n_outcomes, excess)

    def _test_cells(self, term: Term, freedom: float) -> Evidence:
        deviance, _, expected = self._fit_cells(self.terms.cells(term), self._baseline(term))
        return self._evidence(deviance, freedom * self.n_outcomes, excess_deviance(expected))

    @cached_property
    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        shown = slice(1 if self.n_outcomes == 1 else None)
        probabilities = self._probabilities[shown]
        return self._observed[shown] - probabilities, probabilities * (1 - probabilities)

    @property
    def classes_to_scan(self) -> np.ndarray:
        return self._classes

    @property
    def unexplained(self) -> float:
        return self.loss
