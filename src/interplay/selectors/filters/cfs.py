"""Correlation-based feature selection."""

from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ...information.dependence import Dependence, pad_to_count
from ...information.tree import falling, leading
from ...table import Table, Target
from ..base import Selector
from ..parameters import check_number
from ..selection import Selection
from ..significance import may_be_relevant

_LEAST_GAIN = 1e-5


class _Subset(NamedTuple):
    members: list[int]  # in the order in which they were added
    merit: float
    spread: float  # k + 2Σs
    overlap: np.ndarray  # each column's Σs with all members but the last; infinite for them and their copies


def _best_first(columns: Dependence, patience: int) -> _Subset:
    r = columns.relevance
    best = _Subset([], 0.0, 0.0, np.zeros(len(r)))
    queue, n_stale = [best], 0
    while queue and n_stale < patience:
        members, _, spread, overlap = queue.pop(0)
        if members:
            s = columns.similarity(members[-1])
            overlap = np.where(s >= columns.copy_similarity, np.inf, overlap + s)
        spreads = spread + 1 + 2 * overlap
        merits = ((r[members].sum() + r) / np.sqrt(spreads)).round(12)
        queue += [
            _Subset([*members, j], merits[j], spreads[j], overlap) for j in leading(merits, patience) if merits[j]
        ]
        queue = sorted(queue, key=lambda subset: -subset.merit)[:patience]
        best, n_stale = (queue[0], 0) if queue and queue[0].merit > best.merit + _LEAST_GAIN else (best, n_stale + 1)
    return best


def _add_locally_predictive(columns: Dependence, chosen: list[int]) -> list[int]:
    r, is_covered, picks = columns.relevance, np.zeros(len(columns), bool), []
    covers = columns.covering(np.minimum(np.nextafter(r, np.inf), columns.copy_similarity))  # s > r, or a copy
    for j in chain(chosen, (j for j in falling(r).tolist() if not is_covered[j])):
        is_covered[covers(j)] = True
        picks.append(j)
    return picks


def _running_merit(picks: Dependence) -> np.ndarray:
    overlaps = np.array([picks.similarity(j)[:j].sum() for j in range(len(picks))])
    return np.cumsum(picks.relevance) / np.sqrt(np.cumsum(1 + 2 * overlaps))


class CFS(Selector):
    """Search, best first, for the subset of greatest merit: Σr / √(k + 2Σs), in symmetric uncertainties.

    Hall, "Correlation-based feature selection for machine learning", 1999. No subset holds two exact copies.

    Parameters
    ----------
    locally_predictive : bool
        Afterwards add each column, by falling relevance, unless a chosen one resembles it more than the target does.
    patience : int
        How many subsets stay open, and how many expansions without gain end the search.
    alpha : float or None
        Keep nothing unless some column is significant at this false discovery rate, and a rare column only if it is
        significant itself. None skips the test, as in the paper, and so does a count. A word in at most 5% of the rows
        is rare.
    bins : "mdl", "auto" or int
        For numeric columns: Fayyad and Irani's bins, or equal-frequency ones.

    Attributes
    ----------
    picks_ : list
        The columns in the order in which they were added.
    scores_ : ndarray
        The merit of the subset after each pick.
    merit_ : float
        That of the best subset, before any locally predictive columns.

    Examples
    --------
    >>> X = [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]] * 5
    >>> CFS().fit(X, [0, 0, 1, 1] * 5).picks_
    [0]
    """

    locally_predictive: bool
    patience: int
    alpha: float | None
    bins: int | str

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        locally_predictive: bool = True,
        patience: int = 5,
        alpha: float | None = 0.05,
        bins: int | str = "mdl",
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self._set_parameters(locals())

    def _select(self, table: Table, target: Target) -> Selection:
        check_number(self.patience, "patience", Integral, min_val=1)
        everything = Dependence.of(table, target, self.bins)
        may_matter = may_be_relevant(everything, table, self.alpha, self.n_features_to_select)
        relevant = everything.take(np.flatnonzero((everything.relevance > 0) & may_matter))

        best = _best_first(relevant, self.patience)
        picks = _add_locally_predictive(relevant, best.members) if self.locally_predictive else best.members
        self.merit_, self.scores_ = float(best.merit), _running_merit(relevant.take(np.array(picks, np.intp)))
        self.picks_ = table.names[relevant.columns[picks]].tolist()

        selection = Selection.of(table, everything.columns, everything.relevance, "not relevant")
        selection.verdicts[relevant.columns] = "adds no merit"
        selection.keep_in_order(relevant.columns[picks], merit=self.scores_)
        selection.order = pad_to_count(everything, relevant.columns[picks], self._count(table))
        return selection
