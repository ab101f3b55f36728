"""What chance alone would show. Tail probabilities are natural logarithms, because the interesting ones underflow."""

import math
from typing import Any

import numpy as np
from scipy.special import chdtrc, chdtri, gammaln

from ..kernels.counting.loglinear import excess_deviance
from .entropies import information_of_counts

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


def degrees_of_freedom(*margins: np.ndarray) -> int:
    """Of a test of independence, from the table's margins: Π (levels that occur − 1). Leading axes are strata."""
    return int(np.sum(math.prod(np.maximum(np.count_nonzero(margin, axis=-1) - 1, 0) for margin in margins)))


def g_test(counts: np.ndarray) -> tuple[float, int, float]:
    """A two-way table's G², its degrees of freedom, and how far thin cells lift its mean above those."""
    margins, n_rows = (counts.sum(axis=1), counts.sum(axis=0)), max(counts.sum(), 1)
    deviance = 2 * math.log(2) * n_rows * information_of_counts(counts)
    return deviance, degrees_of_freedom(*margins), excess_deviance(np.outer(*margins) / n_rows)


def thinness(freedom: Any, excess: Any) -> Any:
    """What to divide a G² by, when thin cells lift its mean under the null by `excess`.

    This is Bartlett's correction with the exact mean. A well-filled table keeps the plain chi-square tail.
    """
    return np.maximum((freedom + excess) / (freedom + _TOLERATED_EXCESS), 1)


def chance_information(levels: np.ndarray, counts: np.ndarray, n_rows: int, p: float) -> np.ndarray:
    """The bits that unrelated columns with so many `levels` exceed with probability `p`, by the G-test.

    `counts` is (strata, classes): the test is of information about the class, given the stratum. Thin cells lift G
    above chi-square, so the bar rises with its mean for a column whose levels are equally common.
    """
    freedom_per_level = degrees_of_freedom(counts)
    bars = np.zeros(levels.max(initial=0) + 1)
    for n_levels in np.flatnonzero(np.bincount(levels)).tolist():
        freedom = max((n_levels - 1) * freedom_per_level, 1)
        excess = n_levels * excess_deviance(counts / max(n_levels, 1))
        bars[n_levels] = chdtri(freedom, p) * (1 + excess / freedom)
    return bars[levels] / (2 * math.log(2) * n_rows)
