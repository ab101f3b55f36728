"""Ordered levels, such as ratings: McCullagh's proportional odds, P(y ≤ k) = expit(threshold_k − predictor)."""

import numpy as np
from scipy.special import expit, logit

from .classes import class_shares
from .family import LEAST_WEIGHT, Family, Fit


class Ordered(Family):
    def __init__(self, levels: np.ndarray, weights: np.ndarray | None = None) -> None:
        super().__init__(weights)
        self._levels, self._row_weights = levels, np.ones(len(levels)) if weights is None else weights[:, 0]
        self._below = class_shares(levels, weights).cumsum()[:-1]

    def start(self) -> np.ndarray:
        return np.zeros((len(self._levels), 1))

    def _ends(self, thresholds: np.ndarray, predictor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chance of a level under each row's own, and of one up to it."""
        padded = np.array([-np.inf, *thresholds, np.inf])
        return expit(padded[self._levels] - predictor), expit(padded[self._levels + 1] - predictor)

    def _thresholds(self, predictor: np.ndarray) -> np.ndarray:
        """By Newton's method. A step is shortened where it would close half the gap between two of them."""
        thresholds = logit(self._below) + np.quantile(predictor, self._below)
        for _ in range(20):
            low, high = self._ends(thresholds, predictor)
            down, up = (end * (1 - end) / np.maximum(high - low, LEAST_WEIGHT) for end in (low, high))
            amounts = down, up, down**2 + down * (1 - 2 * low), up**2 - up * (1 - 2 * high), down * up
            of_low, of_high, bend_low, bend_high, both = (
                np.bincount(self._levels, self._row_weights * amount) for amount in amounts
            )
            curvature = np.diag(bend_high[:-1] + bend_low[1:] + 1e-6) - np.diag(both[1:-1], 1) - np.diag(both[1:-1], -1)
            step = np.linalg.solve(curvature, slope := of_high[:-1] - of_low[1:])
            thresholds += step / max(1, abs(step).max() / 2, (-2 * np.diff(step) / np.diff(thresholds)).max(initial=0))
            if step @ slope < 0.1:
                break
        return thresholds

    def at(self, predictor: np.ndarray) -> Fit:
        thresholds = self._thresholds(predictor[:, 0])
        low, high = self._ends(thresholds, predictor[:, 0])
        chances = np.diff(expit(thresholds - predictor), prepend=0, append=1)
        information = (1 - np.einsum("ik,ik,ik->i", chances, chances, chances)) / 3
        losses = -2 * np.log(np.maximum(high - low, LEAST_WEIGHT))
        return Fit(predictor, *self._weigh(losses[:, None], (low + high - 1)[:, None], information[:, None]))
