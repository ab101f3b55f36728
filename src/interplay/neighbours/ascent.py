"""Gradient ascent on the weights w of the squared distance D = Σ w² d², by matrix products."""

from functools import reduce
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from ..execution import in_turn, serial_blas
from .points import Points

_NEGLIGIBLE_GRADIENT = 1e-4  # Or rounding errors would be scaled up to full steps.


class Objective(Protocol):
    chances: np.ndarray  # of each row being drawn

    def slopes(self, rows: np.ndarray, distances: np.ndarray, tie: float) -> sparse.csr_array:
        """The derivative of the rows' summed objective by each of their squared distances, which are NaN to self."""


class _Block:
    """Coordinates, dense or sparse, in which (a - b)² = a² + b² - 2ab makes a product of each sum."""

    def __init__(self, matrix: Any, owners: np.ndarray) -> None:
        self.owners, is_sparse = owners, sparse.issparse(matrix)
        self._by_row = matrix.tocsr() if is_sparse else np.ascontiguousarray(matrix)
        self._by_axis = matrix.T.tocsr() if is_sparse else self._by_row.T
        self._squares = self._by_row**2

    def distances(self, rows: np.ndarray, scales: np.ndarray) -> np.ndarray:
        lengths = self._squares @ scales
        return (self._by_row[rows] * (-2 * scales)) @ self._by_axis + (lengths[rows, None] + lengths)

    def summed_differences(self, rows: np.ndarray, slopes: sparse.csr_array) -> np.ndarray:
        """Σ slope · (a - b)² on each axis."""
        products = (self._by_row[rows] * (slopes @ self._by_row)).sum(axis=0)
        return slopes.sum(axis=1) @ self._squares[rows] + (slopes @ self._squares).sum(axis=0) - 2 * products


class WeightedSpace:
    """Weights, and every result by column, follow `points.columns`."""

    def __init__(self, points: Points) -> None:
        self.n_rows, self.n_columns, self._scales = points.n_rows, len(points.columns), points.scales
        self._blocks = [_Block(matrix, owners) for matrix, owners in points.coordinates if len(owners)]

    def distances(self, weights: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, float]:
        """From some rows to all, with NaN to themselves, and the difference that rounding alone could make."""
        scales = weights**2 * self._scales
        tie = 1e-12 * scales.sum()
        distances = reduce(np.add, (block.distances(rows, scales[block.owners]) for block in self._blocks))
        distances[distances < tie] = 0
        distances[np.arange(len(rows)), rows] = np.nan
        return np.ascontiguousarray(distances), tie

    def gradient(self, objective: Objective, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Of the objective summed over some rows."""
        slopes = objective.slopes(rows, *self.distances(weights, rows))
        sums = sum(np.bincount(b.owners, b.summed_differences(rows, slopes), self.n_columns) for b in self._blocks)
        return 2 * weights * self._scales * sums

    def ascend(self, objective: Objective, batches: np.ndarray, rate: float) -> np.ndarray:
        """From weights of 1, take a step for each batch of rows. Return w² / max w².

        As in AdaGrad, steps are divided by the size of the gradients so far, so that one rate suits every table.
        """
        weights, squares = np.ones(self.n_columns), _NEGLIGIBLE_GRADIENT**2
        with serial_blas():
            for rows in in_turn(list(batches), "Weighing columns"):
                gradient = self.gradient(objective, weights, rows)
                squares += abs(gradient).max() ** 2
                # A step past 0 would give weight back to the column that it was meant to take it from.
                weights = np.maximum(weights + rate * gradient / np.sqrt(squares), weights / 2)
        return weights**2 / max((weights**2).max(), np.finfo(float).tiny)
