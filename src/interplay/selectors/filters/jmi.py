"""Joint mutual information."""

import numpy as np

from ...information.dependence import Conditional
from .greedy import GreedySelector


class JMI(GreedySelector):
    """Pick the column that tells the most when paired with each pick in turn: Σ I(X,S;Y).

    Yang and Moody, "Data visualization and feature selection", 1999. Parameters and attributes are those of
    `GreedySelector`.

    Examples
    --------
    >>> X = [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]]
    >>> JMI(2).fit(X, [0, 0, 0, 1]).picks_
    [0, 2]
    """

    def _rescore(self, scores: np.ndarray, given: Conditional, n_picked: int) -> np.ndarray:
        return given.joint if n_picked == 1 else scores + given.joint
