"""How one family-wise error rate is shared out."""

import math
from dataclasses import dataclass

_SHARE_OF_ORDER = {1: 0.4, 2: 0.3, 3: 0.08, 4: 0.04, 5: 0.03}
_SHARE_OF_EXTENSIONS = 0.15


@dataclass(frozen=True)
class Alpha:
    """Each method returns the logarithm of Bonferroni's factor for one kind of test.

    The factors count every group that could have been chosen, however few a screen let through.
    """

    alpha: float
    n_columns: int
    max_order: int
    is_sampled: bool = False  # Then columns and pairs get two looks, which halve their shares.

    @property
    def log(self) -> float:
        return math.log(self.alpha)

    def _log_factor(self, n_tests: int, share: float) -> float:
        total = sum(_SHARE_OF_ORDER[order] for order in range(1, self.max_order + 1))
        return math.log(max(n_tests, 1) * (total + _SHARE_OF_EXTENSIONS * (self.max_order > 1)) / share)

    def for_order(self, order: int) -> float:
        n_looks = 2 if self.is_sampled and order <= 2 else 1
        return self._log_factor(n_looks * math.comb(self.n_columns, order), _SHARE_OF_ORDER[order])

    def for_extensions(self, n_anchors: int) -> float:
        """Of confirmed columns and groups by any one column."""
        return self._log_factor(n_anchors * self.n_columns, _SHARE_OF_EXTENSIONS)

    def for_member(self) -> float:
        """Any column could have ridden into a group on the strength of the others."""
        return math.log(self.n_columns)
