"""The iterative search margin based algorithm."""

from typing import Any

import numpy as np

from ...neighbours.ascent import MeanMargin, Objective, WeightedSpace
from ...table import Target
from .reweighting import AscentSelector


class Simba(AscentSelector):
    """Weigh the columns by gradient ascent on the margin, finding neighbours by the weights so far.

    Gilad-Bachrach, Navot and Tishby, "Margin based feature selection: theory and algorithms", 2004. A numeric target
    is cut into bins; `RGS` uses its values.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 8))
    >>> Simba().fit(X, X[:, 2] ^ X[:, 5]).get_support(indices=True)
    array([2, 5])
    """

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        threshold: float = 0.2,
        n_steps: int = 60,
        batch_size: int = 64,
        learning_rate: float = 0.5,
        n_samples: float | None = 10_000,
        alpha: float | None = 0.05,
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self._set_parameters(locals())

    def _objective(self, space: WeightedSpace, target: Target, rng: np.random.Generator) -> Objective:
        return MeanMargin(target.classes)
