"""Split the rows for cross-validation, so that a model is not scored on rows that are nearly those it has seen."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, TimeSeriesSplit

from .interactions.rows import likeliest_grouping, named_identifiers
from .interactions.scans import Scope
from .interactions.search import Search
from .interactions.study import Study
from .regression.serial import is_autocorrelated
from .scan.plan import EFFORTS, Plan
from .selectors.estimators import Splits, split_rows
from .table import Table, Target

_ALPHA = 0.05


class Folds(NamedTuple):
    splits: Splits
    notes: tuple[str, ...] = ()  # Sentences on why they are not simply random.


def _with_events_as_classes(target: Target, count: int) -> Target:
    """So that each fold gets its share of the events."""
    if target.survival is None:
        return target
    if (events := target.survival.events).sum() < count:
        raise ValueError(f"{count} folds need at least {count} events.")
    if np.count_nonzero(~events) < count:
        return target
    return replace(target, values=events.astype(np.int32), labels=np.arange(2), survival=None)


def _refuse_too_few_rows(target: Target, count: int) -> None:
    """R² needs two rows in a fold, and a selector two classes."""
    rows = len(target.values) // 2 if target.is_numeric else np.sort(np.bincount(target.values))[-2]
    if rows < count:
        needed = f"{2 * count} rows" if target.is_numeric else f"two classes of {count} rows each"
        raise ValueError(f"{count} folds need at least {needed}.")
    if target.groups is not None and target.groups.max() + 1 < count:
        raise ValueError(f"{count} folds need at least {count} groups.")


def _is_time_series(study: Study) -> bool:
    """By the default selector's rule: neighbouring rows stay alike once the columns have explained what they can."""
    ranks = pd.Series(study.target.values).rank().to_numpy()
    if not len(study.columns) or study.is_sorted_by_target or not is_autocorrelated((ranks - ranks.mean())[:, None]):
        return False
    plan = Plan(_ALPHA, len(study.columns), min(len(study.columns), 2), EFFORTS["quick"])
    return Search(study, plan, Scope(study.columns), np.random.default_rng(0)).stepwise.base.sampling.is_serial


def _in_order_of_time(table: Table, target: Target, count: int) -> Folds:
    """Forward chaining. Where that would leave a class unseen or a score undefined, a run of each class is held out."""
    reason, values = "Neighbouring rows are alike, as in a time series, so each fold", target.values
    if table.n_rows >= 2 * (count + 1):
        splits = split_rows(TimeSeriesSplit(count), table, target)
        if target.is_numeric or all(
            np.ptp(values[test]) and np.isin(values, values[train]).all() for train, test in splits
        ):
            return Folds(splits, (f"{reason} is predicted from the rows before it.",))
    splitter = KFold(count) if target.is_numeric else StratifiedKFold(count)
    return Folds(split_rows(splitter, table, target), (f"{reason} is made of unbroken runs of rows.",))


def make_folds(count: int, table: Table, target: Target, categorical_features: Any, seed: int) -> Folds:
    """Shuffled and stratified, unless the rows come in groups or as a time series."""
    strata, notes = _with_events_as_classes(target, count), tuple[str, ...]()
    _refuse_too_few_rows(strata, count)
    if target.groups is None:
        study = Study.of(table, target, np.empty(0, np.intp), categorical_features)
        identifiers = {} if study.grouping is None else named_identifiers(table, np.array([study.grouping]))
        if (found := likeliest_grouping(identifiers, target)) and found[1].max() + 1 >= count:
            strata = replace(strata, groups=found[1])
            notes = (f"Rows with the same {table.names[found[0]]} stay in one fold.",)
        elif _is_time_series(study):
            return _in_order_of_time(table, strata, count)
    splitters = (KFold, StratifiedKFold) if strata.groups is None else (GroupKFold, StratifiedGroupKFold)
    splitter = splitters[not strata.is_numeric](count, shuffle=True, random_state=seed)
    return Folds(split_rows(splitter, table, strata), notes)
