"""Exact information and log-linear tests for given groups."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..execution import run_tiles, spans
from ..information.tails import chi2_log_p, thinness
from ..kernels.codes import Codes
from ..kernels.counting import loglinear
from ..table.binning import MAX_BINS
from ..table.codes import pool_rare_levels

INTERACTION_COLUMNS = ["features", "information", "synergy", "p_value", "log10_p", "p_adjusted"]
MAX_ORDER = 5
_CELLS_PER_TILE = 1 << 20


def bins_for_groups(n_rows: int, order: int) -> int:
    """As many equal-frequency bins, from 2 to 4, as leave about 50 rows in each cell."""
    return int(np.clip((n_rows / 50) ** (1 / order), 2, 4))


def codes_for_groups(codes: Codes, order: int) -> Codes:
    """Pool rare levels where a table would have far more cells than rows."""
    return pool_rare_levels(codes, int(np.clip((4 * codes.dense.shape[1]) ** (1 / order), 10, MAX_BINS)))


@dataclass(frozen=True)
class GroupTables:
    """What each group's table against the class shows, on the rows where all its members are present."""

    groups: np.ndarray
    statistics: np.ndarray

    @classmethod
    def count(cls, codes: Codes, groups: np.ndarray, classes: np.ndarray) -> GroupTables:
        groups, statistics = np.ascontiguousarray(groups), np.empty((len(groups), loglinear.N_STATISTICS))
        k = int(classes.max()) + 1
        size = len(classes) + 30 * k * codes.levels[groups].prod(axis=1).max(initial=1)
        run_tiles(
            lambda span: loglinear.describe_groups(codes, groups[slice(*span)], classes, k, statistics[slice(*span)]),
            spans(len(groups), _CELLS_PER_TILE // size),
            "Testing groups",
        )
        return cls(groups, statistics)

    def take(self, which: np.ndarray) -> GroupTables:
        return GroupTables(self.groups[which], self.statistics[which])

    def join(self, other: GroupTables) -> GroupTables:
        return GroupTables(np.vstack([self.groups, other.groups]), np.vstack([self.statistics, other.statistics]))

    def best(self, count: int, by_synergy: bool = False) -> GroupTables:
        """The first `count` distinct groups by rising p or falling synergy. Ties go to the lowest columns."""
        if not len(self.groups):
            return self
        distinct = self.take(np.unique(self.groups, axis=0, return_index=True)[1])
        key = -distinct.synergy if by_synergy else distinct.log_p
        return distinct.take(np.argsort(key.round(10), kind="stable")[:count])

    @property
    def information(self) -> np.ndarray:
        """I(group; class) in bits."""
        return self.statistics[:, loglinear.INFORMATION] / math.log(2)

    @property
    def synergy(self) -> np.ndarray:
        """The interaction information of the group and the class, in bits."""
        return self.statistics[:, loglinear.SYNERGY] / math.log(2)

    @property
    def freedom(self) -> np.ndarray:
        return self.statistics[:, loglinear.FREEDOM]

    @property
    def statistic(self) -> np.ndarray:
        """G² for the highest-order term of the log-linear model."""
        return self.statistics[:, loglinear.DEVIANCE] / thinness(self.freedom, self.statistics[:, loglinear.EXCESS])

    @property
    def log_p(self) -> np.ndarray:
        return chi2_log_p(self.statistic, self.freedom)


def interaction_frame(
    features: list[tuple],
    information: np.ndarray,
    synergy: np.ndarray,
    log_p: np.ndarray,
    log_tests: np.ndarray | float,
) -> pd.DataFrame:
    """`log_tests` is the logarithm of Bonferroni's factor."""
    adjusted = np.exp(np.minimum(log_p + log_tests, 0))
    columns = pd.Series(features, dtype=object), information, synergy, np.exp(log_p), log_p / math.log(10), adjusted
    return pd.DataFrame(dict(zip(INTERACTION_COLUMNS, columns, strict=True)))
