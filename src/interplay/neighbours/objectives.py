"""What a good distance achieves: a wide margin, or a small error of prediction."""

import numpy as np
from scipy import sparse

from ..table import Target
from .rules import Nearest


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
