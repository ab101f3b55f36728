"""The fast correlation-based filter."""

from numbers import Real
from typing import Any

import numpy as np

from ...information.dependence import Dependence
from ...information.tree import fold_into_stronger
from ...table import Table, Target
from ..base import Selector
from ..parameters import check_number
from ..selection import REDUNDANT, Selection


class FCBF(Selector):
    """Keep the relevant columns that no stronger column resembles more than they resemble the target.

    Yu and Liu, "Feature selection for high-dimensional data: a fast correlation-based filter solution", 2003.

    Parameters
    ----------
    threshold : float
        A column is relevant if its symmetric uncertainty with the target is above this.
    bins : "mdl", "auto" or int
        For numeric columns: Fayyad and Irani's bins, or equal-frequency ones.

    Examples
    --------
    >>> X = [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]]
    >>> FCBF().fit(X, [0, 0, 1, 1]).get_support()
    array([ True, False, False])
    """

    threshold: float
    bins: int | str

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        threshold: float = 0.0,
        bins: int | str = "mdl",
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self._set_parameters(locals())

    def _select(self, table: Table, target: Target) -> Selection:
        check_number(self.threshold, "threshold", Real, min_val=0, max_val=1)
        everything = Dependence.of(table, target, self.bins)
        relevant = everything.take(np.flatnonzero(everything.relevance > self.threshold))
        r = relevant.relevance
        representatives = fold_into_stronger(r, covers=relevant.covering(bars=r))

        selection = Selection.of(table, everything.columns, everything.relevance, "not relevant")
        selection.fold(relevant.columns, relevant.columns[representatives], REDUNDANT)
        return selection
