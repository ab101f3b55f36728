"""What the count tables of pairs of columns say, in bits."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ..kernels.counting.crosstabs import ANCHOR, CELLS, COLUMN, ROWS
from ..kernels.counting.entropies import measure_sums
from ..table.binning import xlog2x


def entropy_of_counts(counts: np.ndarray) -> float:
    return float(entr(counts / max(counts.sum(), 1)).sum() / np.log(2))


def information_of_counts(counts: np.ndarray) -> float:
    """The mutual information of a two-way table's rows and columns."""
    return max(_entropy_of_margins(counts) - entropy_of_counts(counts), 0.0)


def uncertainty_of_counts(counts: np.ndarray) -> float:
    """Their symmetric uncertainty."""
    return 2 * information_of_counts(counts) / (_entropy_of_margins(counts) or 1)


def _entropy_of_margins(counts: np.ndarray) -> float:
    return entropy_of_counts(counts.sum(axis=0)) + entropy_of_counts(counts.sum(axis=1))


class Terms(NamedTuple):
    values: np.ndarray  # n log2 n for each count n, as whole multiples of `unit`
    unit: float


@lru_cache(maxsize=2)
def entropy_terms(n_rows: int) -> Terms:
    """Fixed point, with the finest unit at which sums cannot overflow."""
    terms = xlog2x(n_rows)
    unit = 2.0 ** (np.ceil(np.log2(terms[-1] + 1)) - 60)
    return Terms(np.round(terms / unit).astype(np.int64), float(unit))


class Entropies(NamedTuple):
    """Of pairs of an anchor and a column, each on the rows where both are present."""

    sums: np.ndarray  # (4, ...), of `terms`, as `kernels.crosstabs` describes
    terms: Terms

    @property
    def rows(self) -> np.ndarray:
        return self.sums[ROWS]

    @property
    def column_varies(self) -> np.ndarray:
        return self.terms.values[self.rows] > self.sums[COLUMN]

    @property
    def column_bits(self) -> np.ndarray:
        """The column's entropy, times the number of rows that it was taken on."""
        return (self.terms.values[self.rows] - self.sums[COLUMN]) * self.terms.unit

    @property
    def are_copies(self) -> np.ndarray:
        """Whether the two split those rows alike."""
        return (self.sums[CELLS] == self.sums[ANCHOR]) & (self.sums[CELLS] == self.sums[COLUMN])

    def _measure(self, is_relative: bool, is_discounted: bool) -> np.ndarray:
        out = np.empty(self.sums.shape[1:])
        measure_sums(tuple(map(np.ravel, self.sums)), *self.terms, is_relative, is_discounted, out.ravel())
        return out

    @property
    def mutual_information(self) -> np.ndarray:
        return self._measure(is_relative=False, is_discounted=False)

    @property
    def symmetric_uncertainty(self) -> np.ndarray:
        return self._measure(is_relative=True, is_discounted=False)

    @property
    def information(self) -> np.ndarray:
        """Mutual information, scaled by the share of all rows that it was taken on."""
        return self._measure(is_relative=False, is_discounted=True)

    @property
    def similarity(self) -> np.ndarray:
        """Symmetric uncertainty, scaled likewise."""
        return self._measure(is_relative=True, is_discounted=True)


Measure = Callable[[Entropies], np.ndarray]
