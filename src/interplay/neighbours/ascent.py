"""Gradient ascent on the weights w of the squared distance D = Σ w² d², and the objectives that it climbs."""

from functools import reduce
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from ..execution import in_turn, serial_blas
from ..table import Target
from .points import Points
from .rules import Nearest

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


def _row_chances(classes: np.ndarray) -> np.ndarray:
    """Each class has the same chance, but for those of one row, which has no hit."""
    weights = Nearest(1, balanced=True).class_weights(classes, np.arange(len(classes)))[0][classes]
    return weights / weights.sum() if weights.any() else np.full(len(classes), 1 / len(classes))


class MeanMargin:
    """½ (distance to the nearest miss - distance to the nearest hit), averaged within classes first.

    The miss is the mean over the other classes of each one's nearest row, as in ReliefF. The nearest of them all would
    be nearer than the hit by chance alone.
    """

    def __init__(self, classes: np.ndarray) -> None:
        self.classes, self.chances, self._nearest = classes, _row_chances(classes), Nearest(1, balanced=True)
        self._class_weights = self._nearest.class_weights(classes, np.arange(len(classes)))[1]

    def factors(self, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        """What the distance to the nearest row of an `other` class counts in the margin of a row of class `own`."""
        weights = self._class_weights
        return np.where(own == other, -0.5, 0.5 * weights[other] / (weights.sum() - weights[own]))

    def slopes(self, rows: np.ndarray, distances: np.ndarray, tie: float) -> sparse.csr_array:
        places, members, shares = self._nearest.pairs(distances, self.classes, tie)
        lengths = np.sqrt(distances[places, members])
        factors = shares * self.factors(self.classes[rows[places]], self.classes[members])
        slopes = np.divide(factors, 2 * lengths, out=np.zeros(len(lengths)), where=lengths > 0)
        return sparse.csr_array((slopes, (places, members)), distances.shape)


def _neighbours(distances: np.ndarray, k: int, tie: float) -> tuple[np.ndarray, ...]:
    """The pairs of a row with all rows up to its k-th least distance above 0.

    Equal rows take one place between them: k copies of one row would not say which way any weight should move.
    """
    rising = np.sort(distances, axis=1)
    places = np.cumsum(np.diff(rising, axis=1, prepend=0) > tie, axis=1)
    return np.nonzero(distances <= np.nanmax(np.where(places <= k, rising, 0), axis=1, keepdims=True))


def neighbour_radius(distances: np.ndarray, tie: float, k: int) -> float:
    """The mean squared distance from some rows to the neighbours that differ from them."""
    near = distances[_neighbours(distances, k, tie)]
    return float(near.sum() / np.count_nonzero(near)) if near.any() else 1.0


class PredictionError:
    """-½ (y - ŷ)², where ŷ is the mean of a row's neighbours with the soft weights exp(-D / β).

    A number is standardised. A class is a vector with a 1 in its place, and each class counts the same.
    """

    def __init__(self, target: Target, k: int, beta: float) -> None:
        self._k, self._beta, n_rows = k, beta, len(target.values)
        if target.is_numeric:
            values = target.values / abs(target.values).max()  # Or their squares could overflow.
            self._targets = sparse.csr_array((values[:, None] - values.mean()) / values.std())
            self.chances = np.full(n_rows, 1 / n_rows)
        else:
            self._targets = sparse.csr_array((np.ones(n_rows), (np.arange(n_rows), target.values)))
            self.chances = _row_chances(target.values)

    def slopes(self, rows: np.ndarray, distances: np.ndarray, tie: float) -> sparse.csr_array:
        places, members = _neighbours(distances, self._k, tie)
        beyond_nearest = distances[places, members] - np.nanmin(distances, axis=1)[places]
        soft = np.exp(-beyond_nearest / self._beta)
        soft /= np.bincount(places, soft)[places]
        predicted = sparse.csr_array((soft, (places, members)), distances.shape) @ self._targets
        errors = self._targets[rows] - predicted
        pulls = (errors[places] * (self._targets[members] - predicted[places])).sum(axis=1)
        return sparse.csr_array((-soft * pulls / self._beta, (places, members)), distances.shape)
