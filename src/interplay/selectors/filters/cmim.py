"""Conditional mutual information maximisation."""

from collections.abc import Iterator
from itertools import islice, takewhile

import numpy as np

from ...information.dependence import Conditional, Dependence
from ...information.tree import falling
from ..selection import Selection
from .greedy import GreedySelector, Pick

_WIDENING = 4


def _while_above(bar: float, picks: Iterator[Pick]) -> Iterator[Pick]:
    return takewhile(lambda pick: pick[1] > bar, picks)


class CMIM(GreedySelector):
    """Pick the column whose least information, alone or given any one pick, is largest: min I(X;Y), I(X;Y|S).

    Fleuret, "Fast binary feature selection with conditional mutual information", 2004. Parameters and attributes are
    those of `GreedySelector`.

    Examples
    --------
    >>> X = [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]]
    >>> CMIM(2).fit(X, [0, 0, 0, 1]).picks_
    [0, 2]
    """

    def _rescore(self, scores: np.ndarray, given: Conditional, n_picked: int) -> np.ndarray:
        return np.minimum(scores, given.conditional)

    def _pick_count(self, dependence: Dependence, selection: Selection, count: int) -> list[Pick]:
        """Scores only fall, so a column need not be scored until the picks sink to its information."""
        order, size = falling(dependence.information), _WIDENING * count
        while size < len(dependence) / 2:
            bar = dependence.information[order[size]] + 1e-10
            search = self._pick_all(dependence.take(np.sort(order[:size])), selection)
            picks = list(islice(_while_above(bar, search), count))
            if len(picks) == count:
                return picks
            size *= _WIDENING
        return super()._pick_count(dependence, selection, count)
