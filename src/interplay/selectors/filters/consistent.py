"""What INTERACT and FOCUS share: both look for few columns in which equal rows agree on the class."""

import math
from abc import abstractmethod

import numpy as np
from scipy.special import gammaln

from ...information.consistency import Partition
from ...information.dependence import Dependence, pad_to_count
from ...information.measures import joint_levels
from ...information.tree import falling
from ...kernels.codes import MISSING
from ...table import Table, Target
from ...table.codes import read_levels
from ..base import Selector
from ..selection import Selection
from ..significance import drop_if_noise, significance_level


def _log_chance_of_consistency(whole: Partition, chosen: np.ndarray) -> float:
    """A bound on that of each cell holding one class: the ways to give each cell a class, over those for each row."""
    n_cells, sizes = joint_levels(read_levels(whole.codes, chosen) - MISSING).max() + 1, np.bincount(whole.classes)
    return float(n_cells * math.log(len(sizes)) - gammaln(sizes.sum() + 1) + gammaln(sizes + 1).sum())


class ConsistencySelector(Selector):
    """A search over the inconsistency rate, in which a gap is a value of its own.

    Enough columns of any kind tell all rows apart, so even noise has a consistent subset. By default a subset is kept
    only if a member is significant, alone or in an interaction, or if it determines the class beyond chance.

    Parameters
    ----------
    alpha : float or None
        The level of those tests. None skips them, as in the papers, and so does a count.

    Attributes
    ----------
    inconsistency_rate_ : float
        That of the subset which the search found, before any test.
    feature_importances_ : ndarray
        How far that rate would rise without each of its columns; 0 for the others.
    """

    alpha: float | None
    bins: int | str

    @abstractmethod
    def _search(self, whole: Partition, columns: np.ndarray) -> list[int]:
        """Choose among the columns, which come by falling relevance."""

    def _is_beyond_chance(self, table: Table, whole: Partition, chosen: np.ndarray, alpha: float) -> bool:
        """Whether to trust a subset that determines the class.

        Either no member can be replaced, as in a truth table, or Occam's razor
        holds: no choice of so few columns, and of their cuts, should have made the rows consistent by chance.
        """
        n_cuts = (whole.codes.levels[chosen] - 1) @ table.is_numeric[chosen] if self.bins == "mdl" else 0
        if not n_cuts and all(whole.split(np.setdiff1d(table.usable, chosen)).without_each(chosen)):
            return True
        log_choices = math.log(math.comb(len(table.usable), len(chosen))) + n_cuts * math.log(table.n_rows)
        return _log_chance_of_consistency(whole, chosen) + log_choices <= math.log(alpha)

    def _select(self, table: Table, target: Target) -> Selection:
        alpha = significance_level(self.alpha, self.n_features_to_select)
        codes = table.binned(self.bins, target)
        dependence, whole = Dependence(codes, target.classes, table.usable), Partition.whole(codes, target.classes)
        order = falling(dependence.relevance)
        columns = dependence.columns[order[dependence.varies[order]]]
        chosen = columns[np.isin(columns, self._search(whole, columns))]

        self.inconsistency_rate_ = whole.split(chosen).n_inconsistent / table.n_rows
        rises = np.array(whole.without_each(chosen)) / table.n_rows - self.inconsistency_rate_
        selection = Selection.of(table, chosen, rises, "not needed for consistency")
        selection.keep(chosen := chosen[falling(rises)])
        if alpha is not None and (self.inconsistency_rate_ or not self._is_beyond_chance(table, whole, chosen, alpha)):
            drop_if_noise(selection, table, target, alpha)
        selection.order = pad_to_count(dependence, chosen[selection.kept[chosen]], self._count(table))
        return selection
