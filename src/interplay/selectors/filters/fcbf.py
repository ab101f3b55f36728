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
from ..significance import may_be_relevant


class FCBF(Selector):
    """Keep the relevant columns that no stronger column resembles more than they resemble the target.

    Yu and Liu, "Feature selection for high-dimensional data: a fast correlation-based filter solution", 2003.

    Parameters
    ----------
    threshold : float
        A column is relevant if its symmetric uncertainty with the target is above this.
    alpha : float or None
        Keep nothing unless some column is significant at this false discovery rate, and a rare column only if it is
        significant itself. None skips the test, as in the paper, and so does a count.
    bins : "mdl", "auto" or int
        For numeric columns: Fayyad and Irani's bins, or equal-frequency ones.

    Examples
    --------
    >>> X = [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]] * 5
    >>> FCBF().fit(X, [0, 0, 1, 1] * 5).get_support()
    array([ True, False, False])
    """

    threshold: float
    alpha: float | None
    bins: int | str

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        threshold: float = 0.0,
        alpha: float | None = 0.05,
        bins: int | str = "mdl",
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self._set_parameters(locals())

    def _select(self, table: Table, target: Target) -> Selection:
        check_number(self.threshold, "threshold", Real, min_val=0, max_val=1)
        everything = Dependence.of(table, target, self.bins)
        may_matter = may_be_relevant(everything, table, self.alpha, self.n_features_to_select)
        relevant = everything.take(np.flatnonzero((everything.relevance > self.threshold) & may_matter))
        r = relevant.relevance
        representatives = fold_into_stronger(r, covers=relevant.covering(bars=r))

        selection = Selection.of(table, everything.columns, everything.relevance, "not relevant")
        selection.fold(relevant.columns, relevant.columns[representatives], REDUNDANT)
        return selection
