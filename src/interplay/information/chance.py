"""How much information a column shows by chance."""

import math

import numpy as np
from scipy.special import chdtri

from ..kernels.counting.loglinear import excess_deviance


def chance_information(levels: np.ndarray, counts: np.ndarray, n_rows: int, p: float) -> np.ndarray:
    """The bits that unrelated columns with so many `levels` exceed with probability `p`, by the G-test.

    `counts` is (strata, classes): the test is of information about the class, given the stratum. Thin cells lift G
    above chi-square, so the bar rises with its mean for a column whose levels are equally common.
    """
    freedom_per_level = np.maximum(np.count_nonzero(counts, axis=1) - 1, 0).sum()
    bars = np.zeros(levels.max(initial=0) + 1)
    for n_levels in np.flatnonzero(np.bincount(levels)).tolist():
        freedom = max((n_levels - 1) * freedom_per_level, 1)
        excess = n_levels * excess_deviance(counts / max(n_levels, 1))
        bars[n_levels] = chdtri(freedom, p) * (1 + excess / freedom)
    return bars[levels] / (2 * math.log(2) * n_rows)
