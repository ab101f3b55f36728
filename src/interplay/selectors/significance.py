"""Significance tests for the methods that were published without any, and so would keep columns of pure noise."""

import math
from itertools import combinations
from numbers import Real

import numpy as np
from scipy.special import chdtri

from ..information.dependence import Dependence
from ..information.tree import leading
from ..scan.tables import MAX_ORDER, GroupTables, bins_for_groups, codes_for_groups
from ..table import Table, Target
from ..table.binning import bin_values
from .parameters import check_number
from .selection import NOT_SIGNIFICANT, Selection

_RARE = 0.29  # bits in a word that one row in twenty has, which is the usual line for a rare variant
_BEST_COLUMNS = {2: 32, 3: 13, 4: 10, 5: 9}  # by the size of a group: so many form a few hundred groups
_MOST_RETESTED = 100
_ROWS_PER_CELL = 2  # A thinner table is slow to fit, and shows little.
_BINS = 4  # of a numeric column or target; more would add degrees of freedom faster than evidence


def significance_level(alpha: float | None, count: float | None) -> float | None:
    """The level to test at. There is none without `alpha`, or where a count of columns was asked for."""
    if alpha is None or count is not None:
        return None
    return check_number(alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="right")


def may_be_relevant(columns: Dependence, table: Table, alpha: float | None, count: float | None) -> np.ndarray:
    """For a filter of redundancy, a mask: no column unless one is significant, and a rare one only if it is itself.

    Common columns of noise resemble each other as much as the target, so a rule of redundancy leaves few. Rare ones
    share no rows, and would all stay.
    """
    if (alpha := significance_level(alpha, count)) is None:
        return np.ones(len(columns), bool)
    is_significant = columns.discoveries(alpha)
    if not _holds_on_plain_bins(columns, is_significant, table, alpha):
        return np.zeros(len(columns), bool)
    return is_significant | (columns.entropy > _RARE)


def _holds_on_plain_bins(columns: Dependence, is_significant: np.ndarray, table: Table, alpha: float) -> bool:
    """Whether one of the best discoveries is one on bins of equal frequency too. MDL's cuts fit noise to the target."""
    found = columns.columns[is_significant]
    if not table.is_numeric[found].any():
        return bool(len(found))
    best = np.sort(found[leading(columns.relevance[is_significant], _MOST_RETESTED)])
    retested = Dependence(table.take(best).binned(_BINS), columns.classes, np.arange(len(best)))
    return bool(retested.discoveries(alpha * len(best) / len(columns)).any())


def any_significant(chosen: np.ndarray, table: Table, target: Target, alpha: float) -> bool:
    """Whether one of the `chosen` columns, which come best first, matters alone or interacts with others of them.

    Half of `alpha` is the false discovery rate of a G-test of each column. The sizes of group share the other half, for
    the log-linear test of the highest-order term. Bonferroni's factor counts every group in the table, so it does not
    matter that the columns were chosen on the same rows. Bins are of equal frequency, since cuts that were fitted to
    the target would make noise significant.
    """
    classes = bin_values(target.values, _BINS) if target.is_numeric else target.values
    dependence = Dependence(table.binned(_BINS), classes, table.usable)
    if 2 * table.n_rows * math.log(dependence.n_classes) < chdtri(1, alpha / (2 * len(dependence))):
        return True  # A handful of rows could pass no test, so they get none.
    if np.isin(chosen, dependence.columns[dependence.discoveries(alpha / 2)]).any():
        return True
    for order in range(2, min(MAX_ORDER, len(chosen)) + 1):
        best = chosen[: _BEST_COLUMNS[order]]
        codes = codes_for_groups(table.take(best).binned(bins_for_groups(table.n_rows, order)), order)
        groups = np.array(list(combinations(range(len(best)), order)))
        is_filled = codes.levels[groups].prod(axis=1) * dependence.n_classes * _ROWS_PER_CELL <= table.n_rows
        level = alpha / (2 * len(_BEST_COLUMNS) * math.comb(len(dependence), order))
        if (GroupTables.count(codes, groups[is_filled], classes).log_p <= math.log(level)).any():
            return True
    return False


def drop_if_noise(selection: Selection, table: Table, target: Target, alpha: float | None) -> None:
    """Keep nothing unless something that is kept is significant, if there is a level to test at."""
    if alpha is not None and selection.kept.any():
        kept = selection.best_first(table.usable)[: np.count_nonzero(selection.kept)]
        if not any_significant(kept, table, target, alpha):
            selection.drop(kept, NOT_SIGNIFICANT)
