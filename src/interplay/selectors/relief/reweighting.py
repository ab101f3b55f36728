"""What Simba, G-flip and RGS share: they find neighbours anew as their view of the columns changes."""

from abc import abstractmethod
from numbers import Integral, Real
from typing import Any

import numpy as np

from ...neighbours.ascent import Objective, WeightedSpace
from ...neighbours.points import Points
from ...table import Table, Target, take_rows
from ..base import Selector, resolve_count, seeded
from ..parameters import check_number
from ..selection import Selection
from ..significance import drop_if_noise, significance_level


class ReweightingSelector(Selector):
    """Each column is scaled to the same mean squared difference, and a gap takes the value of a random row.

    Parameters
    ----------
    n_samples : int, float or None
        Use only a seeded sample of the rows, a count or a fraction, in which each class has its share.
    alpha : float or None
        Keep nothing unless a chosen column is significant at this level, alone or in an interaction with others.
        None skips the test, as in the papers, and so does a count.
    """

    n_samples: float | None
    alpha: float | None
    random_state: Any

    @abstractmethod
    def _weigh_columns(self, points: Points, target: Target, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The importances of `points.columns`, and a mask of those to keep."""

    def _n_rows(self, table: Table) -> int:
        return resolve_count(self.n_samples, table.n_rows, "n_samples") or table.n_rows

    def _select(self, table: Table, target: Target) -> Selection:
        rng, alpha = seeded(self.random_state), significance_level(self.alpha, self.n_features_to_select)
        rows = target.sample_rows(self._n_rows(table), rng)
        sample, sampled_target = table if len(rows) == table.n_rows else take_rows(table, rows), target.take(rows)
        points = Points(sample, rng)
        selection = Selection.of(table, points.columns, np.zeros(len(points.columns)), "no evidence")
        if len(points.columns):
            selection.importances[points.columns], is_kept = self._weigh_columns(points, sampled_target, rng)
            selection.keep(points.columns[is_kept])
            drop_if_noise(selection, sample, sampled_target, alpha)
        return selection


class AscentSelector(ReweightingSelector):
    """Give each column a weight w in the distance, and climb an objective. The importance is w² / max w².

    Parameters
    ----------
    threshold : float
        Choose the columns whose importance is above this. The best column's is always 1.
    n_steps : int
        The number of steps to climb.
    batch_size : int
        Each step follows the gradient of so many random rows. Every class is drawn equally often.
    learning_rate : float
        The most that a weight, which starts at 1, can move in a step.
    """

    threshold: float
    n_steps: int
    batch_size: int
    learning_rate: float

    @abstractmethod
    def _objective(self, space: WeightedSpace, target: Target, rng: np.random.Generator) -> Objective: ...

    def _weigh_columns(self, points: Points, target: Target, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        check_number(self.threshold, "threshold", Real, min_val=0, max_val=1)
        check_number(self.n_steps, "n_steps", Integral, min_val=1)
        check_number(self.batch_size, "batch_size", Integral, min_val=1)
        check_number(self.learning_rate, "learning_rate", Real, min_val=0, include_boundaries="neither")
        space = WeightedSpace(points)
        objective = self._objective(space, target, rng)
        batches = rng.choice(points.n_rows, (self.n_steps, self.batch_size), p=objective.chances)
        importances = space.ascend(objective, batches, self.learning_rate)
        return importances, importances > self.threshold
