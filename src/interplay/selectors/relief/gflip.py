"""Greedy feature flip."""

import warnings
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ...execution import in_turn
from ...neighbours.points import Points
from ...neighbours.space import MAX_HELD_ROWS
from ...neighbours.subsets import Subset
from ...table import Table, Target
from ..parameters import check_number, refuse_long_search
from .reweighting import ReweightingSelector

_TIE = 1e-9


class Optimum(NamedTuple):
    margin: float
    members: np.ndarray
    gains: np.ndarray  # the margin with each column, less the margin without it


class GFlip(ReweightingSelector):
    """Flip columns in and out, in random order, while the margin rises. A column that changes nothing stays out.

    Gilad-Bachrach, Navot and Tishby, "Margin based feature selection: theory and algorithms", 2004. From no columns
    the search cannot find XOR, and from all it stalls on noise. So it starts from both, and from the strongest columns
    that the second leaves, and keeps the widest margin. A column's importance is the margin with it less the margin
    without it. A numeric target is cut into bins.

    It holds the distances between all rows, so it samples at most 6,000 of them (288 MB), whatever `n_samples` says.
    A pass takes rows² × columns distances, and over 10¹¹ are refused, which by default is 25,000 columns.

    Parameters
    ----------
    max_passes : int
        Over all columns, from each start.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 8))
    >>> GFlip().fit(X, X[:, 2] ^ X[:, 5]).get_support(indices=True)
    array([2, 5])
    """

    max_passes: int

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        max_passes: int = 50,
        n_samples: float | None = 2000,
        alpha: float | None = 0.05,
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self._set_parameters(locals())

    def _n_rows(self, table: Table) -> int:
        return min(super()._n_rows(table), MAX_HELD_ROWS)

    def _climb(self, subset: Subset, rng: np.random.Generator) -> Optimum:
        gains = np.zeros(len(subset.members))
        for _ in range(self.max_passes):
            before = subset.members.copy()
            for column in in_turn(rng.permutation(len(gains)).tolist(), "Flipping columns"):
                flipped = subset.margin_if_flipped(column)
                gains[column] = subset.margin - flipped if subset.members[column] else flipped - subset.margin
                if subset.members[column] != (gains[column] > _TIE):
                    subset.flip(column, flipped)
            if np.array_equal(subset.members, before):
                break
        else:
            warnings.warn("GFlip was still improving: raise max_passes.", ConvergenceWarning, stacklevel=2)
        return Optimum(subset.margin, subset.members, gains)

    def _weigh_columns(self, points: Points, target: Target, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        check_number(self.max_passes, "max_passes", Integral, min_val=1)
        refuse_long_search(
            f"In each pass of GFlip, {points.n_rows:,} rows of {len(points.columns):,} columns",
            points.n_rows**2 * len(points.columns),
            "distances",
            "Lower n_samples, shortlist with HybridSelector(JMI(200), GFlip()), or use RGS.",
        )

        def climb_from(start: np.ndarray) -> Optimum:
            return self._climb(Subset(points, target.classes, start), rng)

        from_none, from_all = (climb_from(np.full(len(points.columns), is_in)) for is_in in (False, True))
        from_strongest = climb_from(from_all.gains > from_all.gains.max() / 2)
        best = max(from_none, from_strongest, from_all, key=lambda optimum: round(optimum.margin / _TIE))
        return best.gains, best.members
