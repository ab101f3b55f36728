"""Relevance and redundancy, as the information filters see them."""

from collections.abc import Callable
from functools import cached_property
from operator import attrgetter

import numpy as np

from ..kernels.codes import Codes
from ..table import Table, Target
from ..table.codes import take_columns
from .crosstabs import Crosstabs
from .entropies import Entropies
from .overlaps import Compared
from .tails import chance_information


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
    def as_a_copy(self) -> np.ndarray:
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

    def by_chance(self, counts: np.ndarray, p: float) -> np.ndarray:
        """The information that each column would exceed with probability `p`, as `chance_information` defines it."""
        return chance_information(self.crosstabs.codes.levels, counts, len(self.classes), p)

    def is_significant(self, alpha: float) -> np.ndarray:
        """The mask of columns that tell about the target, at a family-wise level."""
        return self.information > self.by_chance(np.bincount(self.classes)[None], alpha / max(len(self), 1))

    def discoveries(self, rate: float) -> np.ndarray:
        """The mask of columns that tell about the target, at this false discovery rate.

        Benjamini and Hochberg's rule: the largest k such that k of the m columns are significant at `rate` k / m.
        """
        counts, passes, n_passing = np.bincount(self.classes)[None], np.ones(len(self), bool), len(self) + 1
        while 0 < np.count_nonzero(passes) < n_passing:
            n_passing = int(np.count_nonzero(passes))
            passes &= self.information > self.by_chance(counts, rate * n_passing / len(self))
        return passes
