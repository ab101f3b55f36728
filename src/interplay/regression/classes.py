"""Unordered classes: logistic regression, where effects add on the scale of log-odds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from ..scan.plan import MOST_MISLABELLED
from .family import Family, Fit

_LARGEST_LOGIT = 30.0


def class_shares(classes: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    return np.bincount(classes, None if weights is None else weights[:, 0]) / len(classes)


def logistic(classes: np.ndarray, weights: np.ndarray | None = None) -> Family:
    """`classes` are numbered from 0, and none is empty."""
    return Binary(classes, weights) if classes.max() == 1 else Multinomial(classes, weights)


class Binary(Family):
    def __init__(self, classes: np.ndarray, weights: np.ndarray | None = None) -> None:
        super().__init__(weights)
        self._signs, self._shares = 2 * classes[:, None].astype(np.int8) - 1, class_shares(classes, weights)

    def start(self) -> np.ndarray:
        return np.broadcast_to(np.log(self._shares[1] / self._shares[0]), self._signs.shape)

    def at(self, predictor: np.ndarray) -> Fit:
        losses = -self._signs * predictor
        missed = expit(losses)  # the chance of the class that the row does not have
        np.maximum(losses, 0, out=losses)
        losses -= np.log(np.maximum(missed, 1 - missed))
        losses *= 2
        information = missed * (1 - missed)
        missed *= self._signs
        return Fit(predictor, *self._weigh(losses, missed, information))


@dataclass(frozen=True)
class _ClassFit(Fit):
    shares: np.ndarray  # of the true classes
    masses: np.ndarray  # each class's chance times the square of the weight that its label would get

    def variance_along(self, direction: np.ndarray) -> float:
        centred = direction - np.einsum("ik,ik->i", self.shares, direction)[:, None]
        return float(np.vdot(centred * self.masses, centred))


class Multinomial(Family):
    """With `mislabelled`, a row gets the label k at random with a fitted chance ε_k, and else its true class.

    That bends the logit, so that effects which add would seem to interact under the plain model (Copas, 1988).
    """

    def __init__(self, classes: np.ndarray, weights: np.ndarray | None = None, mislabelled: bool = False) -> None:
        super().__init__(weights)
        self._classes, self._shares = classes, class_shares(classes, weights)
        self.n_outcomes, self.has_floor = len(self._shares), mislabelled
        self._observed = classes[:, None] == np.arange(self.n_outcomes)
        self._most_errors = mislabelled * np.minimum(self._shares / 2, 2 * MOST_MISLABELLED / self.n_outcomes)

    def start(self) -> np.ndarray:
        return np.tile(np.log(self._shares), (len(self._classes), 1))

    def _error_rates(self, own: np.ndarray) -> np.ndarray:
        """By Newton's method on the outer product of the scores. `own` is each row's chance of its class."""
        rates, slopes = self._most_errors / 2, self._observed - own
        for _ in range(6 * self._most_errors.any()):
            scores = slopes / (rates[self._classes, None] + (1 - rates.sum()) * own)
            weighted = self.weights * scores
            step = weighted.sum(axis=0) / np.einsum("ik,ik->k", weighted, scores)
            rates = (rates + step).clip(rates / 3, self._most_errors)
        return rates

    def at(self, predictor: np.ndarray) -> Fit:
        shares = softmax(predictor.clip(predictor.max(axis=1, keepdims=True) - _LARGEST_LOGIT), axis=1)
        rates = self._error_rates(shares[self._observed][:, None])
        chances = rates + (1 - rates.sum()) * shares
        trust = 1 - rates / chances  # that a label is the true class
        masses = chances * trust**2
        information = masses * (1 - 2 * shares) + shares**2 * masses.sum(axis=1, keepdims=True)
        residuals = trust[self._observed][:, None] * (self._observed - shares)
        fields = self._weigh(-2 * np.log(chances[self._observed])[:, None], residuals, information)
        return _ClassFit(predictor, *fields, shares, masses * self.weights**2)
