"""Backward elimination by consistency."""

from numbers import Real
from typing import Any

import numpy as np

from ...information.consistency import Partition, eliminate
from ..parameters import check_number
from .consistent import ConsistencySelector


class INTERACT(ConsistencySelector):
    """Visit the columns by rising relevance, and drop each one that the inconsistency rate hardly misses.

    Zhao and Liu, "Searching for interacting features", 2007. Attributes are those of `ConsistencySelector`.

    Parameters
    ----------
    delta : float
        A column goes if the rate rises by less than this. Raise it when the classes are noisy.
    bins : "mdl", "auto" or int
        For numeric columns. MDL leaves one bin to a column with no effect of its own: give a small count to find
        numeric columns that matter only together.

    Examples
    --------
    >>> X = [[0, 0, 0], [0, 1, 0], [1, 0, 1], [1, 1, 1]]
    >>> INTERACT().fit(X, [0, 1, 1, 0]).get_support()
    array([ True,  True, False])
    """

    delta: float

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        delta: float = 1e-4,
        alpha: float | None = 0.05,
        bins: int | str = "mdl",
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self._set_parameters(locals())

    def _search(self, whole: Partition, columns: np.ndarray) -> list[int]:
        check_number(self.delta, "delta", Real, min_val=0, max_val=1)
        return eliminate(whole, columns, lambda now, without: (without - now) / len(whole.classes) < self.delta)
