"""What INTERACT and FOCUS share: both look for few columns in which equal rows agree on the class."""

import math
from abc import abstractmethod

import numpy as np
from scipy.special import gammaln
from scipy.stats.contingency import crosstab

from ...information.consistency import Partition
from ...information.dependence import Dependence, pad_to_count
from ...information.measures import joint_levels
from ...information.tree import falling
from ...kernels.codes import MISSING
from ...table import Table, Target
from ...table.codes import read_levels
from ..base import Selector
from ..selection import NOT_SIGNIFICANT, Selection
from ..significance import are_significant, significance_level


def _log_chance_of_consistency(whole: Partition, given: np.ndarray, chosen: np.ndarray) -> float:
    """An upper bound on that of each cell of the `chosen` columns holding one class, if only the `given` ones matter.

    Within each level of those, it is the ways to give each cell a class, over the ways to give each row one.
    """
    strata, cells = (joint_levels(read_levels(whole.codes, columns) - MISSING) for columns in (given, chosen))
    counts = crosstab(strata, whole.classes).count
    n_cells = np.bincount(strata[np.unique(cells, return_index=True)[1]])
    ways_for_rows = gammaln(counts.sum(axis=1) + 1).sum() - gammaln(counts + 1).sum()
    return float(n_cells @ np.log(np.count_nonzero(counts, axis=1)) - ways_for_rows)


class ConsistencySelector(Selector):
    """A search over the inconsistency rate, in which a gap is a value of its own.

    Enough columns of any kind tell all rows apart, so a consistent subset may hold noise. By default a member is kept
    only if it is significant, alone or in an interaction with other members. A subset that determines the class is kept
    whole if chance is unlikely to give one so small, or if other columns can replace none of its members.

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

    def _is_noise_free(
        self, table: Table, whole: Partition, chosen: np.ndarray, passes: np.ndarray, alpha: float
    ) -> bool:
        """Whether to trust a subset that determines the class, although not each member `passes` a test of its own.

        Either no member can be replaced, as in a truth table, or Occam's razor holds: no choice of so few further
        columns, and of their cuts, should have made the rows consistent by chance.
        """
        doubtful = chosen[~passes]
        n_cuts = (whole.codes.levels[doubtful] - 1) @ table.is_numeric[doubtful] if self.bins == "mdl" else 0
        if not n_cuts and all(whole.split(np.setdiff1d(table.usable, chosen)).without_each(chosen)):
            return True
        log_choices = math.log(math.comb(len(table.usable), len(doubtful))) + n_cuts * math.log(table.n_rows)
        return _log_chance_of_consistency(whole, chosen[passes], chosen) + log_choices <= math.log(alpha)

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
        if alpha is not None and len(chosen):
            passes = are_significant(chosen, table, target, alpha)
            may_be_whole = not self.inconsistency_rate_ and not passes.all()
            if not (may_be_whole and self._is_noise_free(table, whole, chosen, passes, alpha)):
                selection.drop(chosen[~passes], NOT_SIGNIFICANT)
        selection.order = pad_to_count(dependence, chosen[selection.kept[chosen]], self._count(table))
        return selection
