"""The guard against chance, for the filters that were published without a test."""

from numbers import Real

import numpy as np

from ...information.dependence import Dependence
from ..parameters import check_number

_RARE = 0.29  # bits in a word that one row in twenty has, which is the usual line for a rare variant


def beyond_chance(columns: Dependence, alpha: float | None, count: float | None) -> np.ndarray:
    """The mask of columns that may be relevant: none unless one is significant, and a rare one only if it is itself.

    Common columns of noise resemble each other as much as the target, so a rule of redundancy leaves few. Rare ones
    share no rows, and would all stay. Without `alpha`, or with a count, nothing is tested.
    """
    if alpha is None or count is not None:
        return np.ones(len(columns), bool)
    check_number(alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="right")
    is_significant = columns.discoveries(alpha)
    return is_significant | (is_significant.any() & (columns.entropy > _RARE))
