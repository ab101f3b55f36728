"""What columns still tell once one of them is known."""

from functools import cached_property
from itertools import chain

import numpy as np

from ..kernels.codes import MISSING
from .dependence import Dependence
from .tree import falling


class Given:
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
        return self.conditional > self.dependence.by_chance(self._counts, p)

    def resembles(self, p: float) -> np.ndarray:
        """The mask of columns whose I(X;S) is significant at `p`."""
        return self.redundancy > self.dependence.by_chance(self._counts.sum(axis=1)[None], p)


def fill_up(dependence: Dependence, chosen: np.ndarray, count: int | None) -> np.ndarray:
    """The first `count` of some columns of the table and then of the most relevant others, passing over copies."""
    if count is None:
        return chosen
    is_open, copies = dependence.varies, dependence.covering(dependence.as_a_copy)
    found: list[int] = []
    for index in chain(np.searchsorted(dependence.columns, chosen), falling(dependence.relevance)):
        if len(found) == count:
            break
        if is_open[index]:
            found.append(index)
            is_open[copies(index)] = False
    return dependence.columns[found]
