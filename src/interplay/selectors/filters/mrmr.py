"""Minimum redundancy, maximum relevance."""

import numpy as np

from ...information.dependence import Conditional
from .greedy import GreedySelector


class MRMR(GreedySelector):
    """Pick the column whose relevance most exceeds its mean redundancy with the picks: I(X;Y) − mean I(X;S).

    Peng, Long and Ding, "Feature selection based on mutual information", 2005. Parameters and attributes are those of
    `GreedySelector`.

    Examples
    --------
    >>> X = [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]]
    >>> MRMR(2).fit(X, [0, 0, 0, 1]).picks_
    [0, 2]
    """

    def _rescore(self, scores: np.ndarray, given: Conditional, n_picked: int) -> np.ndarray:
        return scores + (given.dependence.information - given.redundancy - scores) / n_picked  # a running mean
