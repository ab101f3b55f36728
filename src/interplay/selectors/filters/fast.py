"""Selection by clustering on a spanning tree."""

import math
from numbers import Real
from typing import Any

import numpy as np

from ...information.dependence import Dependence
from ...information.spanning import span_columns
from ...information.tree import Tree, fold_into_stronger, leading
from ...table import Table, Target
from ..base import Selector
from ..parameters import check_number
from ..selection import REDUNDANT, Selection
from ..significance import may_be_relevant


class FAST(Selector):
    """Span the relevant columns with the tree of their strongest similarities, cut it, and keep one per cluster.

    Song, Ni and Wang, "A fast clustering-based feature subset selection algorithm for high-dimensional data", 2013.

    Parameters
    ----------
    threshold : float or None
        A column is relevant if its symmetric uncertainty with the target is above this. None takes the best
        max(100, m / log2 m) of the m columns.
    pair_check : bool
        Drop a column only for a stronger one that it resembles directly. Without this, as in the paper, a chain of
        links can join unrelated columns.
    alpha : float or None
        Keep nothing unless some column is significant at this false discovery rate, and a rare column only if it is
        significant itself. None skips the test, as in the paper, and so does a count.
    bins : "mdl", "auto" or int
        For numeric columns: Fayyad and Irani's bins, or equal-frequency ones.

    Attributes
    ----------
    clusters_ : list of lists
        The columns of each cluster, its representative first.
    tree_ : DataFrame
        An edge per row: `parent`, `child`, their `similarity`, and whether it was `cut`.

    Examples
    --------
    >>> X = [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]] * 5
    >>> FAST().fit(X, [0, 0, 1, 1] * 5).clusters_
    [[0, 1]]
    """

    threshold: float | None
    pair_check: bool
    alpha: float | None
    bins: int | str

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        threshold: float | None = None,
        pair_check: bool = True,
        alpha: float | None = 0.05,
        bins: int | str = "mdl",
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self._set_parameters(locals())

    def _relevant(self, r: np.ndarray) -> np.ndarray:
        if self.threshold is not None:
            check_number(self.threshold, "threshold", Real, min_val=0, max_val=1)
            return np.flatnonzero(r > self.threshold)
        best = leading(r, max(100, int(len(r) / math.log2(max(len(r), 2)))))
        return np.sort(best[r[best] > 0])

    def _select(self, table: Table, target: Target) -> Selection:
        everything = Dependence.of(table, target, self.bins)
        may_matter = may_be_relevant(everything, table, self.alpha, self.n_features_to_select)
        relevant = everything.take(self._relevant(everything.relevance * may_matter))
        r, columns = relevant.relevance, relevant.columns

        tree = span_columns(relevant.crosstabs.codes)
        cut = tree.similarities < np.minimum(r[tree.parents], r[tree.children])
        piece = tree.components(len(r), ~cut)

        def covers(j: int) -> np.ndarray:
            return (piece == piece[j]) & (relevant.similarity(j) >= r if self.pair_check else True)

        selection = Selection.of(table, everything.columns, everything.relevance, "not relevant")
        selection.fold(columns, columns[fold_into_stronger(r, covers)], REDUNDANT)
        selection.tree = Tree(columns[tree.parents], columns[tree.children], tree.similarities)
        self.clusters_ = selection.clusters(table.names)
        self.tree_ = selection.tree.frame(table.names, cut=cut)
        return selection
