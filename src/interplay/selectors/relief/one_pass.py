"""The one-pass Relief family: one engine, with a different rule of neighbours for each."""

from abc import abstractmethod
from numbers import Integral, Real
from typing import Any

from ...neighbours.margins import Margins, permutation_p_values
from ...neighbours.rules import Near, Nearest, Rule
from ...table import Table, Target
from ..base import Selector, resolve_count, seeded
from ..parameters import check_number
from ..selection import Selection


class MarginSelector(Selector):
    """Score each column by how much more it differs between near misses than between near hits.

    Parameters
    ----------
    threshold : float or None
        Keep the scores above this. None takes the size of the most negative score, since noise strays about as far
        above zero as below it.
    n_samples : int, float or None
        Score only a seeded sample of the rows, a count or a fraction. Their neighbours still come from all rows.
    n_permutations : int
        Shuffle the target this many times to get p-values, and keep by `alpha` instead of `threshold`.
    alpha : float
        With permutations: the chance of keeping anything from a table of noise.

    Attributes
    ----------
    p_values_, p_adjusted_ : ndarray
        With permutations: each column's own p-value, and that corrected for all columns.
    """

    threshold: float | None
    n_samples: float | None
    n_permutations: int
    alpha: float
    random_state: Any

    @abstractmethod
    def _rule(self) -> Rule: ...

    def _margins(self, table: Table, target: Target) -> Margins:
        scored = target.sample_rows(resolve_count(self.n_samples, table.n_rows, "n_samples"), seeded(self.random_state))
        return Margins(table, target, self._rule(), scored)

    def _select(self, table: Table, target: Target) -> Selection:
        check_number(self.n_permutations, "n_permutations", Integral, min_val=0)
        check_number(self.alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="neither")
        if self.threshold is not None:
            check_number(self.threshold, "threshold", Real)
        if 0 < self.n_permutations < 1 / self.alpha - 1 - 1e-9:
            raise ValueError(f"No p-value can reach alpha={self.alpha} with only {self.n_permutations} permutations.")
        margins = self._margins(table, target)
        scores = margins.scores()
        selection = Selection.of(table, table.usable, scores[table.usable], "no evidence")
        if self.n_permutations:
            shuffled = margins.shuffled_scores(self.n_permutations, seeded(self.random_state))
            self.p_values_, self.p_adjusted_ = permutation_p_values(scores, shuffled)
            selection.scores = {"p_value": self.p_values_, "p_adjusted": self.p_adjusted_}
            passed = self.p_adjusted_ <= self.alpha
        else:
            for stale in ("p_values_", "p_adjusted_"):
                self.__dict__.pop(stale, None)
            passed = scores > (max(-scores.min(), 0) + 1e-12 if self.threshold is None else self.threshold)
        selection.keep(table.usable[passed[table.usable]])
        return selection


class Relief(MarginSelector):
    """Compare each row with its nearest hit and nearest miss, by squared differences.

    Kira and Rendell, "A practical approach to feature selection", 1992. More than two classes, and numeric targets,
    are treated as in `ReliefF`, which also describes `balanced`.
    """

    balanced: bool

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        balanced: bool = True,
        threshold: float | None = None,
        n_samples: float | None = None,
        n_permutations: int = 0,
        alpha: float = 0.05,
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self._set_parameters(locals())

    def _rule(self) -> Rule:
        return Nearest(1, self.balanced, squared=True)


class ReliefF(MarginSelector):
    """Compare each row with its nearest hits and its nearest misses from each other class.

    Kononenko, "Estimating attributes: analysis and extensions of RELIEF", 1994. For a numeric target this is RReliefF:
    Robnik-Šikonja and Kononenko, "An adaptation of Relief for attribute estimation in regression", 1997.

    Parameters
    ----------
    n_neighbors : int
        From each class. Rows that tie for the last places share them, so row order does not matter.
    balanced : bool
        Give each class the same weight. The published rule, False, weighs classes by size, which lifts the scores of
        noise columns when the sizes differ.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 8))
    >>> ReliefF().fit(X, X[:, 2] ^ X[:, 5]).get_support(indices=True)
    array([2, 5])
    """

    n_neighbors: int
    balanced: bool

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        n_neighbors: int = 10,
        balanced: bool = True,
        threshold: float | None = None,
        n_samples: float | None = None,
        n_permutations: int = 0,
        alpha: float = 0.05,
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self._set_parameters(locals())

    def _rule(self) -> Rule:
        return Nearest(check_number(self.n_neighbors, "n_neighbors", Integral, min_val=1), self.balanced)


class _ThresholdSelector(MarginSelector):
    star: bool

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        star: bool = False,
        threshold: float | None = None,
        n_samples: float | None = None,
        n_permutations: int = 0,
        alpha: float = 0.05,
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self._set_parameters(locals())


class SURF(_ThresholdSelector):
    """Compare each row with all rows nearer than the mean distance.

    Greene, Penrod, Kiralis and Moore, "Spatially uniform ReliefF", 2009. With a numeric target, a hit is a row whose
    target is within one standard deviation.

    Parameters
    ----------
    star : bool
        Also count the other rows, with the opposite sign. That helps with pure pairs, and hides main effects.
    """

    def _rule(self) -> Rule:
        return Near(per_row=False, star=self.star)


class MultiSURF(_ThresholdSelector):
    """Compare each row with all rows nearer than μ - σ/2 of its own distances.

    Urbanowicz, Olson, Schmitt, Meeker and Moore, "Benchmarking Relief-based feature selection methods for
    bioinformatics data mining", 2018. With a numeric target, a hit is a row whose target is within one standard
    deviation.

    Parameters
    ----------
    star : bool
        Also count the rows past μ + σ/2, with the opposite sign. That helps with pure pairs, and hides main effects.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 8))
    >>> MultiSURF(2).fit(X, X[:, 2] ^ X[:, 5]).get_support(indices=True)
    array([2, 5])
    """

    def _rule(self) -> Rule:
        return Near(per_row=True, star=self.star)
