"""A censored time: Cox's proportional hazards, with Breslow's rule for ties.

Given Breslow's baseline hazard Λ, a row is like a Poisson count with the mean Λ(time) × exp(predictor).
"""

from dataclasses import dataclass

import numpy as np

from ..table.survival import Survival
from .family import Family, Fit

_LARGEST_LOG_RATIO = 60.0


def _at_risk(ranks: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """For each distinct time, the sum over the rows that last at least so long."""
    return np.bincount(ranks, amounts)[::-1].cumsum()[::-1]


@dataclass(frozen=True)
class _HazardFit(Fit):
    """Each event is set against the rows then at risk, so a direction counts only by how far it is from their mean."""

    ranks: np.ndarray
    events: np.ndarray  # times the sampling weights, as are the risks
    risks: np.ndarray
    hazards: np.ndarray  # the baseline's step at each distinct time

    def _means_at_risk(self, direction: np.ndarray) -> np.ndarray:
        return _at_risk(self.ranks, self.risks * direction[:, 0]) / _at_risk(self.ranks, self.risks)

    def _until_own_time(self, amounts: np.ndarray) -> np.ndarray:
        return self.risks * (self.hazards * amounts).cumsum()[self.ranks]

    def variance_along(self, direction: np.ndarray) -> float:
        means, weights = self._means_at_risk(direction), (self.variances / self.weights)[:, 0]
        shift = self._until_own_time(means**2) - 2 * direction[:, 0] * self._until_own_time(means)
        return super().variance_along(direction) + float(weights @ shift)

    def scores_along(self, direction: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """Lin and Wei's score residuals."""
        means = self._means_at_risk(direction)
        shift = self._until_own_time(means) - self.events * means[self.ranks]
        return super().scores_along(direction, residuals) + shift


class Hazards(Family):
    def __init__(self, survival: Survival, weights: np.ndarray | None = None) -> None:
        super().__init__(weights)
        self._ranks, self._happened = survival.ranks, survival.events[:, None]
        self._row_weights = np.ones(len(self._ranks)) if weights is None else weights[:, 0]
        self._events = self._row_weights * survival.events
        self._events_by_time = np.bincount(self._ranks, self._events)

    def start(self) -> np.ndarray:
        return np.zeros((len(self._ranks), 1))

    def at(self, predictor: np.ndarray) -> Fit:
        log_ratios = np.maximum(predictor - predictor.max(), -_LARGEST_LOG_RATIO)
        ratios = np.exp(log_ratios)
        risks = self._row_weights * ratios[:, 0]
        totals = _at_risk(self._ranks, risks)
        hazards = self._events_by_time / totals
        expected = ratios * hazards.cumsum()[self._ranks, None]
        losses = 2 * self._happened * (np.log(totals)[self._ranks, None] - log_ratios)
        fields = self._weigh(losses, self._happened - expected, expected)
        return _HazardFit(predictor, *fields, self._ranks, self._events, risks, hazards)

    def unexplained(self, fit: Fit, null: Fit) -> float:
        """The residuals' squares do not shrink as a model improves. This is O'Quigley's unexplained randomness."""
        n_events = self._events.sum()
        return float(n_events * np.exp(min((fit.loss - null.loss) / n_events, 1)))
