"""The loop that CMIM, JMI and mRMR share: pick the column with the best score, then score the rest again."""

from abc import abstractmethod
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from ...execution import in_turn
from ...information.dependence import Conditional, Dependence
from ...table import Table, Target
from ..base import Selector
from ..parameters import check_number, refuse_long_search
from ..selection import COPY, NOT_SIGNIFICANT, PAST_COUNT, REDUNDANT, Selection

Pick = tuple[int, float]  # a column of the table, and its score when it was picked


def _refuse_endless(count: int, n_columns: int) -> None:
    refuse_long_search(
        f"{count:,} picks among {n_columns:,} columns",
        min(count, n_columns) * n_columns,
        "scores",
        "Ask for fewer, or rank the columns with `relevance`.",
    )


class GreedySelector(Selector):
    """A forward search whose first pick has the most mutual information with the target.

    An exact copy of a pick, and a column left in one bin, come after all others.

    Parameters
    ----------
    alpha : float
        Used only without a count. A column may then be picked if it tells about the target, alone or given one pick,
        at this family-wise level; and not if it resembles a pick and adds nothing significant to it. The search ends
        when no such column is left.
    bins : "auto", "mdl" or int
        For numeric columns: equal-frequency bins, or Fayyad and Irani's.

    Attributes
    ----------
    picks_ : list
        The columns in the order in which they were picked.
    scores_ : ndarray
        The criterion of each pick when it was made, in bits.
    feature_importances_ : ndarray
        Each column's mutual information with the target.
    """

    alpha: float
    bins: int | str

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        alpha: float = 0.05,
        bins: int | str = "auto",
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self._set_parameters(locals())

    @abstractmethod
    def _rescore(self, scores: np.ndarray, given: Conditional, n_picked: int) -> np.ndarray:
        """The criterion of every column, from its last value and the latest pick."""

    def _search(self, dependence: Dependence, is_open: np.ndarray) -> Iterator[tuple[Conditional, float]]:
        """Pick among the open columns, a mask that the caller may change between picks."""
        scores, n_picked = dependence.information, 0
        while is_open.any():
            best = int(np.where(is_open, scores.round(11), -np.inf).argmax())
            given, n_picked = Conditional(dependence, best), n_picked + 1
            is_open &= ~given.copies
            yield given, scores[best]
            scores = self._rescore(scores, given, n_picked)

    def _pick_all(self, dependence: Dependence, selection: Selection) -> Iterator[Pick]:
        for given, score in self._search(dependence, dependence.varies):
            column, copies = dependence.columns[given.index], dependence.columns[given.copies]
            selection.representatives[copies], selection.verdicts[copies] = column, COPY
            yield column, score

    def _pick_count(self, dependence: Dependence, selection: Selection, count: int) -> list[Pick]:
        steps = in_turn(range(count), "Picking")
        return [pick for _, pick in zip(steps, self._pick_all(dependence, selection), strict=False)]

    def _pick_significant(self, dependence: Dependence, selection: Selection) -> Iterator[Pick]:
        m, columns = max(len(dependence), 1), dependence.columns
        tells, is_covered = dependence.is_significant(self.alpha), np.zeros(len(dependence), bool)
        is_open = tells.copy()
        for given, score in self._search(dependence, is_open):
            tells |= given.adds(self.alpha / m**2)
            covered = ~is_covered & (given.copies | tells & given.resembles(self.alpha / m) & ~given.adds(self.alpha))
            selection.representatives[columns[covered]] = columns[given.index]
            selection.verdicts[columns[covered]] = REDUNDANT
            is_covered |= covered
            is_open[:] = tells & ~is_covered
            yield columns[given.index], score

    def _select(self, table: Table, target: Target) -> Selection:
        check_number(self.alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="right")
        count = self._count(table)
        _refuse_endless(count or 0, len(table.usable))
        dependence = Dependence.of(table, target, self.bins)
        verdict = NOT_SIGNIFICANT if count is None else PAST_COUNT
        selection = Selection.of(table, dependence.columns, dependence.information, verdict)
        picks = dict(
            self._pick_significant(dependence, selection)
            if count is None
            else self._pick_count(dependence, selection, count)
        )
        order, self.scores_ = np.array(list(picks), np.intp), np.array(list(picks.values()), float)
        selection.keep_in_order(order, score=self.scores_)
        self.picks_ = table.names[order].tolist()
        return selection
