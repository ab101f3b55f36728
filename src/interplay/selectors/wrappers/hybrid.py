"""A filter, then a wrapper."""

from typing import Any

import numpy as np

from ...information.dependence import Dependence, pad_to_count
from ...table import Table, Target
from ..base import seeded
from ..estimators import GroupedSelector
from ..filters.jmi import JMI
from ..selection import Selection
from ..stages import fit_stage
from .genetic import GeneticSelector


class HybridSelector(GroupedSelector):
    """A quick filter shortlists the columns, and a slow wrapper chooses among them.

    Either stage may be any selector, such as scikit-learn's `SequentialFeatureSelector` or `SelectFromModel`. The table
    is read once, by this selector's `categorical_features` and `task`.

    Parameters
    ----------
    filter : selector or None
        None is `JMI()`, which shortlists nothing from noise.
    wrapper : selector or None
        None is `GeneticSelector()`.
    n_features_to_select : int, float or None
        A count is asked of the wrapper. A shortlist below it is filled with the most relevant other columns.

    Attributes
    ----------
    filter_, wrapper_ : selector
        The fitted stages. The wrapper saw only the shortlist.
    shortlist_ : list
        The columns that the filter kept.
    feature_importances_ : ndarray
        1 for reaching the shortlist, 1 more for being chosen, and the symmetric uncertainty with the target.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 50))
    >>> HybridSelector().fit(X, X[:, 1] & X[:, 4]).get_support(indices=True)
    array([1, 4])
    """

    filter: Any
    wrapper: Any
    random_state: Any

    def __init__(
        self,
        filter: Any = None,
        wrapper: Any = None,
        n_features_to_select: float | None = None,
        *,
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self._set_parameters(locals())

    def _select(self, table: Table, target: Target) -> Selection:
        rng, count, dependence = seeded(self.random_state), self._count(table), Dependence.of(table, target, "auto")
        first = fit_stage(JMI() if self.filter is None else self.filter, table, target, rng)
        shortlist = chosen = np.flatnonzero(first.kept)
        self.filter_, self.wrapper_, self.shortlist_ = first.selector, None, table.names[shortlist].tolist()
        if len(shortlist) > (count or 0):
            wrapper = GeneticSelector(random_state=None) if self.wrapper is None else self.wrapper
            second = fit_stage(wrapper, table.take(shortlist), target, rng, count)
            self.wrapper_, chosen = second.selector, shortlist[second.kept]

        selection = Selection.of(table, dependence.columns, dependence.relevance, "not shortlisted")
        selection.verdicts[shortlist] = "shortlisted, but not chosen"
        selection.keep(chosen)
        selection.importances += selection.kept + first.kept.astype(float)
        selection.order = pad_to_count(dependence, chosen[np.argsort(first.ranking[chosen], kind="stable")], count)
        return selection
