"""Weighted least squares on bases."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from .basis import Basis

RIDGE = 1e-9  # of each function's sum of squares: above the rounding in a Gram matrix, and below all else
NEW = 100 * RIDGE  # A function with less of its sum of squares outside a span is within it.


class Projection:
    """Weighted least squares on `strata` and `design` together, for each outcome with its own weights.

    The strata are the levels of one factor, or just the intercept. Their Gram matrix is diagonal, so they are absorbed
    first (Frisch, Waugh and Lovell) and may be thousands. *Coordinates* are those of an orthonormal basis of the span.
    """

    def __init__(self, strata: Basis, design: Basis, weights: np.ndarray) -> None:
        self.strata, self.design, self.weights = strata, design, weights
        self._strata_norms = np.sqrt(np.maximum(strata.sums(weights), np.finfo(float).tiny))[..., None]
        self._overlap = strata.cross(design, weights) / self._strata_norms
        gram = design.gram(weights)
        self.norms = np.sqrt(np.einsum("kii->ki", gram))
        self.norms[self.norms == 0] = 1
        scaled = (gram - self._overlap.mT @ self._overlap) / (self.norms[:, None] * self.norms[..., None])
        np.einsum("kaa->ka", scaled)[:] += RIDGE
        # The inverse of Cholesky's factor: row j combines the functions up to j, each scaled by its norm.
        self.whitener = np.array([dtrtri(dpotrf(own, lower=1)[0], lower=1)[0] if own.size else own for own in scaled])
        dependent = RIDGE * np.vdot(self.whitener, self.whitener) / len(scaled)
        self.rank = strata.width + round(design.width - dependent)

    def coordinates(self, with_strata: np.ndarray, with_design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of some functions' projections, from their weighted products with each part: (outcomes, its width, them)."""
        first = with_strata / self._strata_norms
        return first, self.whitener @ ((with_design - self._overlap.mT @ first) / self.norms[..., None])

    def coordinates_of(self, basis: Basis) -> tuple[np.ndarray, np.ndarray]:
        return self.coordinates(self.strata.cross(basis, self.weights), self.design.cross(basis, self.weights))

    def regress(self, weighted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates of one function's projection, given it times the weights as (rows, outcomes)."""
        return self.coordinates(self.strata.sums(weighted)[..., None], self.design.sums(weighted)[..., None])

    def function(self, first: np.ndarray, second: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Add the function that has these coordinates to `out`, (rows, outcomes)."""
        slopes = self.whitener.mT @ second / self.norms[..., None]
        levels = (first - self._overlap @ slopes) / self._strata_norms
        return self.design.combine(slopes[..., 0], self.strata.combine(levels[..., 0], out))

    def unique_to(self, functions: np.ndarray) -> np.ndarray:
        """Orthonormal columns of coordinates, for what some of the design's functions can express and no others can."""
        duals = self.whitener[:, :, functions]
        sizes, axes = np.linalg.eigh(duals.mT @ duals)
        return duals @ (axes * ((sizes < 1 / NEW) / np.sqrt(sizes))[:, None])

    def fitted(self, weighted: np.ndarray) -> np.ndarray:
        return self.function(*self.regress(weighted))
