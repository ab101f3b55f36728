"""Relevance and redundancy as the information filters see them, and what columns tell once another is known."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain
from operator import attrgetter

import numpy as np

from ..kernels.codes import MISSING, Codes
from ..table import Table, Target
from ..table.codes import take_columns
from .crosstabs import Crosstabs
from .entropies import Entropies
from .overlaps import Compared
from .tails import chance_information
from .tree import falling


class Dependence:
    """Some binned columns and the classes of the target.

    A measure is taken on the rows where its columns are present, and then scaled by their share of all rows, as in
    C4.5. Otherwise a column with three known cells could look perfect.
    """

    def __init__(self, codes: Codes, classes: np.ndarray, columns: np.ndarray) -> None:
        self._codes, self.classes = codes, classes
        self.columns = columns  # their positions in the table; every result is in this order
        self.crosstabs = Crosstabs(take_columns(codes, columns))

    @classmethod
    def of(cls, table: Table, target: Target, bins: int | str) -> Dependence:
        """Of all columns but constants and identifiers."""
        return cls(table.binned(bins, target), target.classes, table.usable)

    def __len__(self) -> int:
        return len(self.columns)

    def take(self, which: np.ndarray) -> Dependence:
        columns = self.columns[which]
        return self if np.array_equal(columns, self.columns) else Dependence(self._codes, self.classes, columns)

    @cached_property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    @cached_property
    def _with_target(self) -> Entropies:
        return self.crosstabs.against(self.classes)

    @property
    def n_present(self) -> np.ndarray:
        return self._with_target.rows

    @property
    def varies(self) -> np.ndarray:
        """The mask of columns that binning left more than one level."""
        return self._with_target.column_varies

    @property
    def entropy(self) -> np.ndarray:
        return self._with_target.column_bits / len(self.classes)

    @cached_property
    def information(self) -> np.ndarray:
        """Each column's mutual information with the target."""
        return self._with_target.information

    @cached_property
    def relevance(self) -> np.ndarray:
        """r: each column's symmetric uncertainty with the target."""
        return self._with_target.similarity

    @cached_property
    def copy_similarity(self) -> np.ndarray:
        """The similarity that each column has with a copy that is known wherever it is, and with no other column."""
        return self.n_present / len(self.classes) - 2e-13  # Similarities are rounded.

    @cached_property
    def _compare_lists(self) -> Callable[[int], Compared]:
        overlaps = self.crosstabs.overlaps
        scratch = overlaps.scratch()
        return lambda index: overlaps.compare(overlaps.runs, index, index + 1, attrgetter("similarity"), scratch)

    def similarity(self, index: int) -> np.ndarray:
        """s: each column's symmetric uncertainty with one of them."""
        if self.crosstabs.n_packed:
            return self.crosstabs.against(self.crosstabs.levels(index)).similarity
        return self._compare_lists(index).spread(self.crosstabs.overlaps.kinds)[0]

    def covering(self, bars: np.ndarray) -> Callable[[int], np.ndarray]:
        """A function from a column to the positions of those whose similarity with it reaches their bar.

        It may leave out any that it has given before. On a sparse table it then seldom needs to look at all columns.
        """
        if self.crosstabs.n_packed:
            return lambda index: np.flatnonzero(self.similarity(index) >= bars)
        bars, kinds = bars.copy(), self.crosstabs.overlaps.kinds
        lowest = np.zeros(self.crosstabs.overlaps.n_kinds)  # No column of a kind has a lower bar.

        def covers(index: int) -> np.ndarray:
            compared = self._compare_lists(index)
            if np.all(compared.apart < lowest):
                covered = compared.pairs[compared.values >= bars[compared.pairs]]
                bars[covered] = np.inf
                return covered
            covered = np.flatnonzero(compared.spread(kinds)[0] >= bars)
            bars[covered] = lowest[:] = np.inf
            np.minimum.at(lowest, kinds, bars)
            return covered

        return covers

    def critical_information(self, counts: np.ndarray, p: float) -> np.ndarray:
        """The information that each column would exceed with probability `p`, as `chance_information` defines it."""
        return chance_information(self.crosstabs.codes.levels, counts, len(self.classes), p)

    def is_significant(self, alpha: float) -> np.ndarray:
        """The mask of columns that tell about the target, at a family-wise level."""
        return self.information > self.critical_information(np.bincount(self.classes)[None], alpha / max(len(self), 1))

    def discoveries(self, rate: float) -> np.ndarray:
        """The mask of columns that tell about the target, at this false discovery rate.

        Benjamini and Hochberg's rule: the largest k such that k of the m columns are significant at `rate` k / m.
        """
        counts, passes, n_passing = np.bincount(self.classes)[None], np.ones(len(self), bool), len(self) + 1
        while 0 < np.count_nonzero(passes) < n_passing:
            n_passing = int(np.count_nonzero(passes))
            passes &= self.information > self.critical_information(counts, rate * n_passing / len(self))
        return passes


class Conditional:
    """Measures of every column X, given the column S, about the target Y. Each is counted on first use."""

    def __init__(self, dependence: Dependence, index: int) -> None:
        self.dependence, self.index = dependence, index
        self._levels = dependence.crosstabs.levels(index)
        self._with_column = dependence.crosstabs.against(self._levels)

    @cached_property
    def _cells(self) -> np.ndarray:
        """Each row's pair of S and Y."""
        cells = self._levels * self.dependence.n_classes + self.dependence.classes
        return np.maximum(cells, MISSING, out=cells)

    @cached_property
    def redundancy(self) -> np.ndarray:
        """I(X;S)"""
        return self._with_column.information

    @cached_property
    def similarity(self) -> np.ndarray:
        """SU(X,S)"""
        return self._with_column.similarity

    @cached_property
    def conditional(self) -> np.ndarray:
        """I(X;Y|S)"""
        return self.dependence.crosstabs.against(self._cells).information - self.redundancy

    @property
    def joint(self) -> np.ndarray:
        """I(X,S;Y)"""
        return self.dependence.information[self.index] + self.conditional

    @cached_property
    def copies(self) -> np.ndarray:
        """The mask of columns that split the rows just as S does, and are known only where it is."""
        return self._with_column.are_copies & (self._with_column.rows == self.dependence.n_present)

    @cached_property
    def _counts(self) -> np.ndarray:
        shape = self.dependence.crosstabs.codes.levels[self.index], self.dependence.n_classes
        return np.bincount(self._cells + 1, minlength=shape[0] * shape[1] + 1)[1:].reshape(shape)

    def adds(self, p: float) -> np.ndarray:
        """The mask of columns whose I(X;Y|S) is significant at `p`."""
        return self.conditional > self.dependence.critical_information(self._counts, p)

    def resembles(self, p: float) -> np.ndarray:
        """The mask of columns whose I(X;S) is significant at `p`."""
        return self.redundancy > self.dependence.critical_information(self._counts.sum(axis=1)[None], p)


def pad_to_count(dependence: Dependence, chosen: np.ndarray, count: int | None) -> np.ndarray:
    """The first `count` of some columns of the table and then of the most relevant others, passing over copies."""
    if count is None:
        return chosen
    is_open, copies = dependence.varies, dependence.covering(dependence.copy_similarity)
    found: list[int] = []
    for index in chain(np.searchsorted(dependence.columns, chosen), falling(dependence.relevance)):
        if len(found) == count:
            break
        if is_open[index]:
            found.append(index)
            is_open[copies(index)] = False
    return dependence.columns[found]
