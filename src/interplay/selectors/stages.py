"""Run one selector inside another, be it ours or scikit-learn's."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ..table import Table, Target
from .base import Selector
from .estimators import as_labels, as_numbers, seeded_clone, split_rows


class Stage(NamedTuple):
    selector: Any  # a fitted clone, unless there was nothing to choose
    kept: np.ndarray
    ranking: np.ndarray


def _fit_foreign(selector: Any, table: Table, target: Target, count: int | None) -> np.ndarray:
    """Return the columns that it keeps. Many refuse a lone column, or a count that leaves them no choice."""
    parameters, usable = selector.get_params(deep=False), table.usable
    for name in ("n_features_to_select", "max_features", "k"):
        if name in parameters and isinstance(wanted := count or parameters[name], Integral):
            if name == "n_features_to_select" and int(wanted) >= len(usable):
                return usable
            selector.set_params(**{name: min(int(wanted), len(usable))})
    if len(usable) < 2:
        return usable
    X, y = as_numbers(table.take(usable), selector), as_labels(target)
    if target.groups is None or "cv" not in parameters:
        return usable[selector.fit(X, y).get_support()]
    selector.set_params(cv=split_rows(parameters["cv"], table, target)).fit(X, y)
    return usable[selector.set_params(cv=parameters["cv"]).get_support()]  # The splits are as long as the table.


def fit_stage(selector: Any, table: Table, target: Target, rng: np.random.Generator, count: int | None = None) -> Stage:
    """Fit a clone, which is asked for `count` columns if that is given. Ours share the table as it was read."""
    if not hasattr(selector, "get_support"):
        raise ValueError(f"Expected a feature selector, such as CFS() or SelectFromModel(...); got {selector!r}.")
    selector = seeded_clone(selector, rng)
    if not isinstance(selector, Selector):
        kept = np.isin(np.arange(table.n_columns), _fit_foreign(selector, table, target, count))
        return Stage(selector, kept, np.where(kept, 1, table.n_columns))
    if count is not None:
        selector.n_features_to_select = count
    selector._record(table, target, selector._select(table, target))
    return Stage(selector, selector.support_ & np.isin(np.arange(table.n_columns), table.usable), selector.ranking_)
