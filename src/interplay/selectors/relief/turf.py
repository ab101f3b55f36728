"""Tuned ReliefF."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ...information.tree import falling
from ...table import Table, Target, read_data
from ..base import Selector
from ..parameters import check_number
from ..selection import Selection
from ..significance import drop_if_noise, significance_level
from .one_pass import MarginSelector, ReliefF


@dataclass(frozen=True)
class Elimination:
    rounds: np.ndarray  # how many each column survived
    scores: np.ndarray  # in the last round that it took part in

    def best_first(self) -> np.ndarray:
        return np.lexsort((-self.scores.round(12), -self.rounds))


def _eliminate(score: Callable[[np.ndarray], np.ndarray], n_columns: int, count: int, step: float) -> Elimination:
    """Score the columns that are left and drop the worst share, until `count` remain."""
    result, left = Elimination(np.zeros(n_columns, int), np.zeros(n_columns)), np.arange(n_columns)
    while len(left):
        result.scores[left] = score(left)
        if len(left) <= count:
            break
        left = np.sort(
            left[falling(result.scores[left].round(12))[: max(len(left) - max(int(len(left) * step), 1), count)]]
        )
        result.rounds[left] += 1
    return result


class TuRF(Selector):
    """Score the columns, drop the worst, and score again, so that noise blurs the distances less each round.

    Moore and White, "Tuning ReliefF for genome-wide genetic analysis", 2007. Columns rank by the round that dropped
    them, then by their last score. An importance is the rounds survived plus a fraction that keeps that order.

    Parameters
    ----------
    estimator : Relief, ReliefF, SURF, MultiSURF or None
        What scores each round; None is `ReliefF()`. Its `categorical_features` and `task` apply unless set here.
    n_features_to_select : int, float or None
        Where to stop. None stops at 10, or at half of fewer than 20 columns, and then tests those.
    step : float
        The share of the remaining columns that each round drops.
    alpha : float or None
        Keep nothing unless a chosen column is significant at this level, alone or in an interaction with others.
        None skips the test, as in the paper, and so does a count.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (300, 40))
    >>> TuRF(n_features_to_select=2).fit(X, X[:, 2] ^ X[:, 5]).get_support(indices=True)
    array([2, 5])
    """

    estimator: MarginSelector | None
    step: float
    alpha: float | None

    def __init__(
        self,
        estimator: MarginSelector | None = None,
        n_features_to_select: float | None = None,
        *,
        step: float = 0.1,
        alpha: float | None = 0.05,
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self._set_parameters(locals())

    def _scorer(self) -> MarginSelector:
        if not isinstance(self.estimator, MarginSelector | None):
            raise ValueError(f"TuRF needs Relief, ReliefF, SURF or MultiSURF as its estimator; got {self.estimator!r}.")
        return self.estimator or ReliefF()

    def _read(self, X: Any, y: Any, **per_row: Any) -> tuple[Table, Target]:
        guesses_types = isinstance(self.categorical_features, str) and self.categorical_features == "auto"
        types = (self._scorer() if guesses_types else self).categorical_features
        return read_data(X, y, types, (self._scorer() if self.task == "auto" else self).task, **per_row)

    def _select(self, table: Table, target: Target) -> Selection:
        check_number(self.step, "step", Real, min_val=0, max_val=1, include_boundaries="neither")
        alpha = significance_level(self.alpha, self.n_features_to_select)
        scorer, usable = self._scorer(), table.usable
        count = self._count(table) or min(10, (len(usable) + 1) // 2)
        result = _eliminate(
            lambda left: scorer._margins(table.take(usable[left]), target).scores(), len(usable), count, self.step
        )

        selection = Selection.of(table, usable, result.rounds + (result.scores + 2) / 5, "dropped")
        selection.keep(usable[result.best_first()[:count]])
        drop_if_noise(selection, table, target, alpha)
        selection.scores = {"last_score": np.zeros(table.n_columns)}
        selection.scores["last_score"][usable] = result.scores
        return selection
