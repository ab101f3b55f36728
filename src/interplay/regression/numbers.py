"""A numeric target: least squares on its own scale, so that effects add where its mean does."""

import numpy as np

from ..scan.plan import HEAVY_TAILS
from .family import Family, Fit

_EXACT = 1e-8  # A residual variance below this share of the target's is rounding.
_WILD = 1e8  # A value this many spreads out, such as a code for "unknown", would drown the others in rounding.


class Numbers(Family):
    """Where a few rows hold nearly all the variance there is no mean to speak of, and the loss is Huber's."""

    is_continuous = True

    def __init__(self, values: np.ndarray, weights: np.ndarray | None = None) -> None:
        super().__init__(weights)
        scaled = values / abs(values).max()
        centred = scaled - np.median(scaled)
        spread = 2 * np.quantile(abs(centred[centred != 0]), 0.8, method="lower")
        self.unit = float(abs(values).max()) * float(spread)
        self._values = (centred.clip(-_WILD * spread, _WILD * spread) / spread)[:, None]
        self.is_robust = bool(self._values.var() > HEAVY_TAILS * self._values.clip(-1, 1).var())
        self._row_weights = np.ones_like(self._values) * self.weights

    def start(self) -> np.ndarray:
        mean = 0.0 if self.is_robust else np.average(self._values, weights=self._row_weights)
        return np.full_like(self._values, mean)

    def at(self, predictor: np.ndarray) -> Fit:
        errors = self._values - predictor
        held = errors.clip(-1, 1) if self.is_robust else errors
        weights = self._row_weights / np.maximum(abs(errors), 1) if self.is_robust else self._row_weights
        residuals = self.weights * held
        variance = max(np.vdot(residuals, held) / len(held), _EXACT)
        loss = float(np.vdot(residuals, 2 * errors - held))
        return Fit(predictor, loss, residuals, weights, variance * self.weights * self._row_weights)
