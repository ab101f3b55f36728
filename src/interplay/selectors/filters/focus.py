"""The smallest consistent subset."""

from numbers import Real
from typing import Any

import numpy as np

from ...information.consistency import ExactCover, Partition, greedy_cover
from ..parameters import check_number
from .consistent import ConsistencySelector


class FOCUS(ConsistencySelector):
    """Find the fewest columns that are as consistent as all of them.

    Almuallim and Dietterich, "Learning with many irrelevant features", 1991.

    Parameters
    ----------
    tolerance : float
        How far the inconsistency rate may exceed that of all columns.
    greedy : bool
        Only add, again and again, the column that leaves the fewest rows inconsistent.
    work_limit : float
        The exact search takes exponential time. After reading about this many cells it stops, and the greedy subset
        stands. The default is of the order of a second.
    bins : "mdl", "auto" or int
        As for `INTERACT`.

    Attributes
    ----------
    is_smallest_ : bool
        Whether the search proved that no smaller subset will do. The others are those of `ConsistencySelector`.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (100, 20))
    >>> FOCUS().fit(X, X[:, 3] ^ X[:, 8] ^ X[:, 9]).get_support(indices=True)
    array([3, 8, 9])
    """

    tolerance: float
    greedy: bool
    work_limit: float

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        tolerance: float = 0.0,
        greedy: bool = False,
        work_limit: float = 2e8,
        alpha: float | None = 0.05,
        bins: int | str = "mdl",
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self._set_parameters(locals())

    def _search(self, whole: Partition, columns: np.ndarray) -> list[int]:
        check_number(self.tolerance, "tolerance", Real, min_val=0, max_val=1)
        check_number(self.work_limit, "work_limit", Real, min_val=0)
        allowed = whole.split(columns).n_inconsistent + int(self.tolerance * len(whole.classes) + 1e-9)
        greedy = greedy_cover(whole, columns, allowed)
        exact = ExactCover(whole, columns, allowed, 0 if self.greedy else self.work_limit)
        smaller = exact.smaller_than(len(greedy))
        self.is_smallest_ = smaller is not None or not exact.ran_out
        return smaller or greedy
