"""Hand a table to scikit-learn's estimators, which take only numbers."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import get_tags

from ..table import Table, Target
from .base import Selector

Splits = list[tuple[np.ndarray, np.ndarray]]


def as_numbers(table: Table, estimator: Any) -> Any:
    """Text becomes level numbers. Gaps and sparseness stay if the estimator takes them; else a gap is the median."""
    takes = get_tags(estimator).input_tags
    if table.cells.source.is_sparse and takes.sparse and not table.codes.gaps.any():
        matrix = table.cells.matrix
        parts = matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        return sparse.csc_array(parts, matrix.shape).tocsr()
    numbers = table.cells.numbers(np.arange(table.n_columns))
    if not takes.allow_nan:
        for column in np.flatnonzero(table.codes.gaps):
            np.nan_to_num(numbers[column], copy=False, nan=np.nanmedian(numbers[column]))
    return numbers.T


def as_ranks(table: Table) -> np.ndarray:
    """For trees: numbers by size and levels by first appearance, whatever their scale or names. A gap is -1."""
    columns = zip(table.cells.numbers(np.arange(table.n_columns)), table.is_numeric, strict=True)
    return np.array([pd.factorize(values, sort=is_numeric)[0] for values, is_numeric in columns], np.float32).T


def as_labels(target: Target) -> np.ndarray:
    """The user's own labels, which scorers and class weights may name, unless they would be taken for a quantity."""
    if target.labels is None:
        return target.values
    labels = np.array(target.labels.tolist())
    is_readable = labels.dtype.kind in "biuU" or (labels.dtype.kind == "f" and np.all(labels % 1 == 0))
    return labels[target.values] if is_readable else target.values


def seeded_clone(estimator: Any, rng: np.random.Generator) -> Any:
    """A clone in which every unset `random_state` is set."""
    unset = [name for name, value in estimator.get_params().items() if name.endswith("random_state") and value is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, int(rng.integers(2**31))))


def _folds(count: int, target: Target) -> Any:
    """At most so many, with two classes in each if that can be: a score such as the AUC needs them."""
    leading = [] if target.is_numeric else np.sort(np.bincount(target.values))[-2:].tolist()
    sizes = [size for size in leading if size > 1]
    count = min(count, len(target.values), *sizes)
    if target.groups is not None:
        return (StratifiedGroupKFold if sizes else GroupKFold)(min(count, len(np.unique(target.groups))))
    # In a table sorted by a numeric target, a run of rows lies wholly outside what the others teach.
    return StratifiedKFold(count) if sizes else KFold(count, shuffle=True, random_state=0)


def split_rows(cv: Any, table: Table, target: Target) -> Splits:
    """As in scikit-learn, but a count of folds respects groups, and suits the rows."""
    if cv is None or isinstance(cv, Integral):
        cv = _folds(5 if cv is None else int(cv), target)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # A rare class is simply not in every fold.
        splits = list(check_cv(cv).split(np.empty((table.n_rows, 0)), as_labels(target), target.groups))
    if hasattr(cv, "split") or (rows := table.cells.rows) is None:
        return splits
    # Listed splits number the user's rows, of which some were left out.
    return within(splits, rows)


def within(splits: Splits, rows: np.ndarray) -> Splits:
    """The same splits of just some rows, which are numbered anew."""
    return [(np.flatnonzero(np.isin(rows, train)), np.flatnonzero(np.isin(rows, test))) for train, test in splits]


class GroupedSelector(Selector):
    """A selector that splits the rows, and so must know which of them belong together."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose among the columns. Rows that share a value of `groups` stay on one side of every split."""
        return self._fit(X, y, check_order=True, groups=groups)
