"""What a model needs to know about its target."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

LEAST_WEIGHT = 1e-10  # of a row that is predicted with certainty


@dataclass(frozen=True)
class Fit:
    """The state of the rows at one linear predictor. Arrays are (rows, outcomes), and include the sampling weights."""

    predictor: np.ndarray
    loss: float  # twice the negative log-likelihood, or its like
    residuals: np.ndarray  # the slope of the log-likelihood in the predictor
    weights: np.ndarray  # its expected curvature
    variances: np.ndarray  # of the residuals, if the model is right

    @cached_property
    def dispersion(self) -> float:
        return float(self.variances.sum() / self.weights.sum())

    def variance_along(self, direction: np.ndarray) -> float:
        """Of Σ direction × residual, if the model is right."""
        return float(np.vdot(direction * self.variances, direction))

    def scores_along(self, direction: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """Each row's independent part of that sum."""
        return np.einsum("ik,ik->i", direction, residuals)


class Family(ABC):
    """A reading of the target. `weights` are the rows' sampling weights, as (rows, 1) with a mean of 1."""

    n_outcomes = 1  # columns of the linear predictor
    unit = 1.0  # of the predictor, in the target's own units
    is_continuous = has_floor = False  # A floor under the chance of every class bends the scale at will.

    def __init__(self, weights: np.ndarray | None) -> None:
        self.weights = 1.0 if weights is None else weights

    @property
    def n_free(self) -> int:
        """A predictor for every class has one too many."""
        return max(self.n_outcomes - 1, 1)

    @abstractmethod
    def start(self) -> np.ndarray:
        """The linear predictor of a model without terms."""

    @abstractmethod
    def at(self, predictor: np.ndarray) -> Fit:
        """Any parameters of the family's own, such as thresholds, are fitted to this predictor."""

    def null(self) -> Fit:
        return self.at(self.start())

    @cached_property
    def null_loss(self) -> float:
        return self.null().loss

    def unexplained(self, fit: Fit, null: Fit) -> float:
        """The sum of squares that a fit leaves, on the scale of the score statistics of a model without terms."""
        return float(
            np.sum(fit.residuals**2 / np.maximum(null.weights.mean(axis=1, keepdims=True), np.finfo(float).tiny))
        )

    def _weigh(
        self, losses: np.ndarray, residuals: np.ndarray, information: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        """The fields of a `Fit` after its predictor, for a likelihood. `losses` is (rows, 1)."""
        np.maximum(information, LEAST_WEIGHT, out=information)
        if isinstance(self.weights, float):
            return float(losses.sum()), residuals, information, information
        weights = self.weights * information
        return float(np.vdot(self.weights, losses)), self.weights * residuals, weights, self.weights * weights
