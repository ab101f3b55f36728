"""What INTERACT and FOCUS share: both look for few columns in which equal rows agree on the class."""

from abc import abstractmethod

import numpy as np

from ...information.conditioning import fill_up
from ...information.consistency import Partition
from ...information.dependence import Dependence
from ...information.tree import falling
from ...table import Table, Target
from ..base import Selector
from ..selection import Selection


class ConsistencySelector(Selector):
    """A search over the inconsistency rate, in which a gap is a value of its own.

    Attributes
    ----------
    inconsistency_rate_ : float
        That of the subset which the search found.
    feature_importances_ : ndarray
        How far that rate would rise without each of its columns; 0 for the others.
    """

    bins: int | str

    @abstractmethod
    def _search(self, whole: Partition, columns: np.ndarray) -> list[int]:
        """Choose among the columns, which come by falling relevance."""

    def _select(self, table: Table, target: Target) -> Selection:
        codes = table.binned(self.bins, target)
        dependence, whole = Dependence(codes, target.classes, table.usable), Partition.whole(codes, target.classes)
        order = falling(dependence.relevance)
        columns = dependence.columns[order[dependence.varies[order]]]
        chosen = columns[np.isin(columns, self._search(whole, columns))]

        self.inconsistency_rate_ = whole.split(chosen).n_inconsistent / table.n_rows
        rises = np.array(whole.without_each(chosen)) / table.n_rows - self.inconsistency_rate_
        selection = Selection.of(table, chosen, rises, "not needed for consistency")
        selection.keep(chosen)
        selection.order = fill_up(dependence, chosen[falling(rises)], self._count(table))
        return selection
