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
    """Return the mask that it keeps."""
    parameters, usable = selector.get_params(deep=False), table.usable
    for name in {"n_features_to_select", "max_features", "k"}.intersection(parameters):
        wanted = parameters[name] if count is None else count
        if isinstance(wanted, Integral) and int(wanted) >= len(usable):  # Most would refuse.
            return np.isin(np.arange(table.n_columns), usable)
        selector.set_params(**{name: wanted})
    if len(usable) > 1:
        if target.groups is not None and "cv" in parameters:
            selector.set_params(cv=split_rows(parameters["cv"], table, target))
        usable = usable[selector.fit(as_numbers(table.take(usable), selector), as_labels(target)).get_support()]
        selector.set_params(**parameters)  # The splits are as long as the table.
    return np.isin(np.arange(table.n_columns), usable)


def fit_stage(selector: Any, table: Table, target: Target, rng: np.random.Generator, count: int | None = None) -> Stage:
    """Fit a clone, which is asked for `count` columns if that is given. Ours share the table as it was read."""
    if not hasattr(selector, "get_support"):
        raise ValueError(f"Expected a feature selector, such as CFS() or SelectFromModel(...); got {selector!r}.")
    selector = seeded_clone(selector, rng)
    if not isinstance(selector, Selector):
        kept = _fit_foreign(selector, table, target, count)
        return Stage(selector, kept, np.where(kept, 1, table.n_columns))
    if count is not None:
        selector.n_features_to_select = count
    selector._record(table, target, selector._select(table, target))
    return Stage(selector, selector.support_ & np.isin(np.arange(table.n_columns), table.usable), selector.ranking_)
