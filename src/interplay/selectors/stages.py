"""Run one selector inside another, be it ours or scikit-learn's."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from ..table import Table, Target
from .base import Selector
from .estimators import as_labels, as_numbers, seeded_clone, split_rows


class Stage(NamedTuple):
    selector: Any  # a fitted clone, unless it came fitted or there was nothing to choose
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


def _as_fitted(selector: Any) -> Any | None:
    """The selector, if it is frozen or prefitted, or built on a model that is."""
    if isinstance(selector, FrozenEstimator) or getattr(selector, "prefit", False):
        return selector
    if hasattr(selector, "prefit") and isinstance(selector.estimator, FrozenEstimator):
        return clone(selector).set_params(prefit=True)
    return None


def _earlier_choice(selector: Any, table: Table) -> np.ndarray:
    """Which of the table's columns a fitted selector keeps. It knows the user's whole table, of which this is part."""
    support, names = selector.get_support(), table.cells.source.names
    model = selector.estimator if hasattr(selector, "prefit") else selector
    fitted_names = getattr(model, "feature_names_in_", None)
    if fitted_names is not None and names.inferred_type == "string":
        if not (unknown := table.names.difference(fitted_names)).empty:
            raise ValueError(f"{selector!r} was fitted without the column {unknown[0]!r}.")
        return table.names.isin(fitted_names[support])
    if len(support) != len(names):
        raise ValueError(f"{selector!r} was fitted to {len(support):,} columns, and the table has {len(names):,}.")
    return support[table.cells.columns]


def fit_stage(selector: Any, table: Table, target: Target, rng: np.random.Generator, count: int | None = None) -> Stage:
    """Fit a clone, which is asked for `count` columns if that is given. Ours share the table as it was read.

    A frozen or prefitted selector is not fitted again.
    """
    if not hasattr(selector, "get_support"):
        raise ValueError(f"Expected a feature selector, such as CFS() or SelectFromModel(...); got {selector!r}.")
    is_usable = np.isin(np.arange(table.n_columns), table.usable)
    if (fitted := _as_fitted(selector)) is not None:
        kept = _earlier_choice(fitted, table) & is_usable
        return Stage(fitted, kept, np.where(kept, 1, table.n_columns))
    selector = seeded_clone(selector, rng)
    if not isinstance(selector, Selector):
        kept = np.isin(np.arange(table.n_columns), _fit_foreign(selector, table, target, count))
        return Stage(selector, kept, np.where(kept, 1, table.n_columns))
    if count is not None:
        selector.n_features_to_select = count
    selector._record(table, target, selector._select(table, target))
    return Stage(selector, selector.support_ & is_usable, selector.ranking_)
