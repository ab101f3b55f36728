"""Tail probabilities, as natural logarithms, because the interesting ones underflow."""

from typing import Any

import numpy as np
from scipy.special import chdtrc, gammaln

_TOLERATED_EXCESS = 0.5


def chi2_log_p(statistic: Any, freedom: Any) -> np.ndarray:
    statistic, freedom = np.maximum(statistic, 0.0), np.maximum(freedom, 1)
    p = chdtrc(freedom, statistic)
    if (p > 1e-300).all():
        return np.log(p)
    # Far out, the start of the gamma tail's continued fraction is exact to rounding.
    a, x = freedom / 2, np.maximum(statistic, freedom) / 2
    fraction = x + 1 - a - (1 - a) / (x + 3 - a - 2 * (2 - a) / (x + 5 - a))
    return np.where(p > 1e-300, np.log(np.maximum(p, 1e-300)), a * np.log(x) - x - gammaln(a) - np.log(fraction))


def thinness(freedom: Any, excess: Any) -> Any:
    """What to divide a G² by, when thin cells lift its mean under the null by `excess`.

    This is Bartlett's correction with the exact mean. A well-filled table keeps the plain chi-square tail.
    """
    return np.maximum((freedom + excess) / (freedom + _TOLERATED_EXCESS), 1)
