"""Regression, gradient-guided feature selection."""

from numbers import Integral
from typing import Any

import numpy as np

from ...neighbours.ascent import Objective, PredictionError, WeightedSpace, neighbour_radius
from ...table import Target
from ..parameters import check_number
from .reweighting import AscentSelector


class RGS(AscentSelector):
    """Weigh the columns so that each row's nearest neighbours predict its target with the least squared error.

    Navot, Shpigelman, Tishby and Vaadia, "Nearest neighbor based feature selection for regression and its application
    to neural activity", 2005. For classes, the error is that of the predicted probabilities.

    Parameters
    ----------
    n_neighbors : int
        Rows at the same distance count as one, and a row's own copies as none.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(300, 8))
    >>> RGS().fit(X, X[:, 2] * X[:, 5]).get_support(indices=True)
    array([2, 5])
    """

    n_neighbors: int

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        n_neighbors: int = 10,
        threshold: float = 0.2,
        n_steps: int = 60,
        batch_size: int = 64,
        learning_rate: float = 3.0,
        n_samples: float | None = 10_000,
        alpha: float | None = 0.05,
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self._set_parameters(locals())

    def _objective(self, space: WeightedSpace, target: Target, rng: np.random.Generator) -> Objective:
        k = check_number(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        some_rows = rng.permutation(space.n_rows)[: self.batch_size]
        beta = neighbour_radius(*space.distances(np.ones(space.n_columns), some_rows), k) / 2
        return PredictionError(target, k, beta)
