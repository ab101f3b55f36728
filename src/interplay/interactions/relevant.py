"""Once something is confirmed, keep the other relevant columns too, unless the rows show that they add nothing."""

import numpy as np

from ..information.dependence import Dependence
from ..information.tree import fold_into_stronger
from ..regression.testing import forms_to_test, least_log_p, with_joint_cells
from .choose import Choice
from .copies import ALIKE, Copies

_ENOUGH_ROWS_PER_CLASS, _ENOUGH_ROWS_PER_PARAMETER = 100, 20
_MOST_TESTED = 500
# In FCBF the faintest resemblance covers a weak column, and a near tie decides. Both drop columns that help.
_LEAST_RESEMBLANCE, _CLEAR_MARGIN = 0.1, 0.015


def _discoveries(log_p: np.ndarray, rate: float, n_tests: int) -> np.ndarray:
    """The places that Benjamini and Hochberg's rule passes, clearest first, if the tests not given have failed."""
    possible = np.flatnonzero(log_p <= np.log(rate))
    order = possible[np.argsort(log_p[possible].round(9), kind="stable")]
    passes = log_p[order] <= np.log(rate * np.arange(1, len(order) + 1) / max(n_tests, 1))
    return order[: np.flatnonzero(passes).max(initial=-1) + 1]


def _rows_suffice(choice: Choice) -> bool:
    """Whether a column that adds nothing visible can be said to add nothing."""
    model, target = choice.model, choice.search.target
    outside_largest = model.n_rows if target.is_numeric else model.n_rows - np.bincount(target.values).max()
    per_class = min(model.n_rows / (model.n_outcomes + 1), outside_largest)
    return bool(per_class >= _ENOUGH_ROWS_PER_CLASS) and model.n_rows >= _ENOUGH_ROWS_PER_PARAMETER * model.n_parameters


def _uncovered(choice: Choice, candidates: np.ndarray, least_resemblance: float) -> np.ndarray:
    """The candidates that no stronger one, chosen or not, resembles more than they resemble the target."""
    if not len(candidates):
        return candidates
    columns = np.union1d(candidates, choice.chosen)
    dependence = Dependence.of(choice.search.table.take(columns), choice.search.target, "mdl")
    r, columns = dependence.relevance, columns[dependence.columns]
    needed = np.maximum(r + _CLEAR_MARGIN, least_resemblance)
    representatives = fold_into_stronger(r, covers=lambda p: dependence.similarity(p) >= needed)
    return np.intersect1d(columns[(representatives == np.arange(len(r))) & (r > 0)], candidates)


def further_relevant(choice: Choice, copies: Copies, log_p: np.ndarray) -> np.ndarray:
    """`log_p` is that of each column alone."""
    if not choice.confirmed:
        return np.empty(0, np.intp)
    # The chosen columns and their copies are sure discoveries, which would lower the bar for noise.
    columns, alpha = choice.search.columns, choice.alpha.alpha
    others = columns[copies.representatives(choice.chosen)[columns] < 0]
    if not _rows_suffice(choice):
        return _uncovered(choice, others[_discoveries(log_p[others], alpha, len(columns))], _LEAST_RESEMBLANCE)
    relevant = others[_discoveries(log_p[others], alpha / 2, len(columns))]
    if not len(relevant):
        return relevant
    model = with_joint_cells(choice.model, choice.chosen.tolist())
    adds = [least_log_p(model, forms_to_test(model, (column,))) for column in relevant[:_MOST_TESTED].tolist()]
    return _uncovered(choice, relevant[_discoveries(np.array(adds), alpha / 2, len(adds))], ALIKE)
