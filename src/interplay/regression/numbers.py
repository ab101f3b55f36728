"""Robust regression on the target's own scale, with tests on the ranks of its residuals.

Effects that add stay additive on that scale, as they would not after binning or ranking the target. The ranks make the
tests hold for heavy tails.
"""

import math
from functools import cached_property
from typing import Self

import numpy as np

from ..table.binning import bin_values
from .algebra import beyond, cell_sums, weighted_gram
from .model import NO_EVIDENCE, Evidence, Meter, Model
from .terms import Term, Terms, normal_scores

_EXACT = 1e-6  # Residuals below this share of the target's spread are rounding.
_DAMPING = 1e-9  # It outweighs the rounding in a design, and shortens steps without moving their goal.
_WILD = 1e8  # A value this many spreads out, such as a code for "unknown", would drown the others in rounding.


def _spread(residuals: np.ndarray) -> float:
    """A typical large residual, which a few outliers do not move."""
    sizes = abs(residuals)
    place = len(sizes) * 4 // 5
    return float(np.partition(sizes, place)[place] or sizes.max())


class NumberModel(Model):
    n_outcomes = 1

    def __init__(
        self, values: np.ndarray, terms: Terms, meter: Meter, included: tuple[Term, ...] = (), start: Self | None = None
    ) -> None:
        super().__init__(terms, meter, included, start)
        self._values = values
        if start:
            self._exact: float = start._exact
            self._errors: np.ndarray = start._errors
        else:
            scaled = values / abs(values).max()
            centred = scaled - np.median(scaled)
            spread = _spread(centred)
            self._exact, self._errors = _EXACT * spread, np.clip(centred, -_WILD * spread, _WILD * spread)
        if included:
            self._fit()
        self.loss = float(abs(self._errors).sum())

    def _with(self, included: tuple[Term, ...], start: Self | None) -> Self:
        return type(self)(self._values, self.terms, self.meter, included, start)

    def empty_on(self, rows: np.ndarray) -> Self | None:
        values = self._values[rows]
        return type(self)(values, Terms(self.terms.table, rows), self.meter) if np.any(values != values[:1]) else None

    def _curvature(self, weights: np.ndarray) -> np.ndarray:
        """The design is orthonormal, so only the few rows of reduced weight need be read."""
        reduced = weights < 1
        whole = (1 + _DAMPING) * self.n_rows * np.eye(len(self._design))
        return whole - weighted_gram(self._design.compress(reduced, axis=1), 1 - weights[reduced])

    def _fit(self) -> None:
        """Rounds of Huber's reweighting, each on the design as a whole and then on each fine term."""
        spread = max(_spread(self._errors), self._exact)
        for attempt in range(40):
            self._charge(len(self._design) ** 2 + 100 * len(self._fine))
            before = self._errors
            weights = np.maximum(2 * spread / np.maximum(abs(before), 2 * spread), 1e-12)
            if attempt < 4 or attempt % 8 == 0:  # By then the weights barely move.
                curvature = self._curvature(weights)
            errors = before - np.linalg.solve(curvature, self._design @ (weights * before)) @ self._design
            for term in self._fine:
                cells = self.terms.cells(term)
                sums = cell_sums(cells, np.array([weights * errors, weights]), self.terms.n_cells(term))
                errors -= np.append(sums[:, 0] / sums[:, 1], 0).take(cells)
            self._errors, spread = errors, max(_spread(errors), self._exact)
            if np.sum((before - errors) ** 2) < 0.2 * spread**2:
                return

    @cached_property
    def _scores(self) -> np.ndarray:
        scores = normal_scores(np.round(self._errors / self._exact) if self.included else self._values)
        return scores - (self._design @ scores / self.n_rows) @ self._design

    def _baseline(self, term: Term) -> np.ndarray:
        """Centred where the term is present, so that gaps are no evidence for values."""
        if not self.terms.has_gaps(term):
            return self._scores
        present = self.terms.present(term)
        return (self._scores - self._scores[present].mean()) * present

    def _variance(self, term: Term, scores: np.ndarray) -> float:
        """The scores have a variance of at most 1, but the rows where a term is present may hold their extremes."""
        return max(scores @ scores / np.count_nonzero(self.terms.present(term)), 1.0)

    def _evidence(self, explained: float, freedom: float) -> Evidence:
        """The Gaussian likelihood ratio, with Bartlett's factor."""
        rows_left = max(self.n_rows - len(self._design) - freedom / 2 - 1, 0)
        return Evidence(-rows_left * math.log1p(-min(explained / self.n_rows, 1 - 1e-9)), freedom)

    # A kept column may change the target's spread as well as its mean, and would then seem to interact with any other.
    # So a group also has to pass with the variances that its own residuals show.

    def _test_smooth(self, term: Term) -> Evidence:
        basis, scores = beyond(self._design, self.terms.basis(term)), self._baseline(term)
        if not len(basis):
            return NO_EVIDENCE
        sums = basis @ scores
        explained = sums @ sums / (self.n_rows * self._variance(term, scores))
        if len(term.columns) > 1:
            covariance = weighted_gram(basis, scores**2) + 1e-6 * np.eye(len(basis))
            explained = min(explained, sums @ np.linalg.solve(covariance, sums))
        return self._evidence(explained, len(basis))

    def _test_cells(self, term: Term, freedom: float) -> Evidence:
        scores = self._baseline(term)
        powers = np.array([np.ones(self.n_rows), scores, scores**2])
        sizes, sums, squares = cell_sums(self.terms.cells(term), powers, self.terms.n_cells(term)).T
        explained = sums @ (sums / sizes) / self._variance(term, scores)
        if len(term.columns) > 1:
            explained = min(explained, sums @ (sums / (squares + 1e-6)))
        return self._evidence(explained, freedom)

    @cached_property
    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        return self._scores[None], np.ones((1, self.n_rows))

    @cached_property
    def classes_to_scan(self) -> np.ndarray:
        return bin_values(self._scores.round(9), 3)

    @property
    def unexplained(self) -> float:
        return 3 * float(self._scores @ self._scores)
