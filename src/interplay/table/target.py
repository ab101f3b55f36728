"""The column to be explained."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .binning import bin_values, default_bins
from .cells import Cells
from .source import as_series, read_source
from .survival import Survival, is_survival, read_survival

MAX_WHOLE_CLASSES = 20
TASKS = ("auto", "classification", "regression")
_ONLY_COLUMN = np.zeros(1, np.intp)


def sample_rows(
    n_rows: int, count: int | None, rng: np.random.Generator, classes: np.ndarray | None = None, least: int = 2
) -> np.ndarray:
    """`count` rows in rising order, or all for None. Each of any `classes` gets `least` rows, and then its share."""
    if count is None or count >= n_rows:
        return np.arange(n_rows)
    if classes is None:
        return np.sort(rng.choice(n_rows, count, replace=False))
    shuffled, sizes = np.lexsort((rng.random(n_rows), classes)), np.bincount(classes)
    place_in_class = np.arange(n_rows) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    turn = np.where(place_in_class < least, place_in_class - least, place_in_class / np.repeat(sizes, sizes))
    return np.sort(shuffled[np.argsort(turn, kind="stable")[:count]])


@dataclass(frozen=True)
class Target:
    name: str
    values: np.ndarray  # class numbers (int32), or the numbers themselves (float64)
    labels: np.ndarray | None  # of the classes; None for a numeric target
    n_left_out: int  # rows that had no target
    groups: np.ndarray | None = None  # numbers the sets of rows that belong together
    weights: np.ndarray | None = None  # sampling weights
    is_guessed: bool = False  # It is over two whole numbers, which could be labels, ranks or amounts.
    survival: Survival | None = None  # Then `values` are its log-rank scores, for methods that know only numbers.
    event_name: str | None = None

    @property
    def is_numeric(self) -> bool:
        return self.labels is None

    @property
    def task(self) -> str:
        return "survival" if self.survival is not None else "regression" if self.is_numeric else "classification"

    @cached_property
    def classes(self) -> np.ndarray:
        """Class numbers for methods that count: a numeric target is cut into equal-frequency bins."""
        return bin_values(self.values, default_bins(len(self.values))) if self.is_numeric else self.values

    @cached_property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    def take(self, rows: np.ndarray) -> Target:
        """The target of some rows. Classes that none of them has are dropped."""
        groups, weights = (None if extra is None else extra[rows] for extra in (self.groups, self.weights))
        taken = replace(self, values=self.values[rows], groups=groups, weights=weights)
        if self.survival is not None:
            return replace(taken, survival=(own := self.survival.take(rows)), values=own.log_rank_scores())
        if self.labels is None:
            return taken
        classes, present = pd.factorize(taken.values, sort=True)
        return replace(taken, values=classes.astype(np.int32), labels=self.labels[present])

    def sample_rows(self, count: int | None, rng: np.random.Generator, least: int = 2) -> np.ndarray:
        """A sample that is stratified by `classes`."""
        return sample_rows(len(self.values), count, rng, self.classes, least)

    def describe(self, kind: str | None = None) -> str:
        if self.survival is not None:
            kind = f"the time until {self.event_name}, which happened in {self.survival.events.sum():,} rows"
        kind = kind or ("a number" if self.labels is None else f"{len(self.labels)} classes")
        return kind + (f"; {self.n_left_out:,} rows without it were left out" if self.n_left_out else "")


def _per_row(values: Any, name: str, n_rows: int) -> pd.Series:
    if len(series := as_series(values)) != n_rows:
        raise ValueError(f"Unequal lengths: the table has {n_rows:,} rows, but {name} has {len(series):,}.")
    return series


def read_groups(groups: Any, present: np.ndarray) -> np.ndarray | None:
    """Number the groups of the rows that have a target."""
    if groups is None:
        return None
    numbers = pd.factorize(_per_row(groups, "groups", len(present))[present], sort=True)[0]
    if (numbers < 0).any():
        raise ValueError("groups has missing values. Give a row that belongs to no group a value of its own.")
    return numbers


def read_weights(weights: Any, present: np.ndarray) -> np.ndarray | None:
    """The sampling weights of the rows that have a target."""
    if weights is None:
        return None
    series = _per_row(weights, "sample_weight", len(present))[present]
    values = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError("sample_weight must be a number for every row, and none may be negative or infinite.")
    if not values.any():
        raise ValueError("Every sample_weight is zero.")
    return values


def refuse_other_order(X: Any, values: Any, name: str) -> None:
    """Rows are matched by position. Where pandas would match them otherwise, one of the two was surely reordered."""
    if not isinstance(X, pd.DataFrame) or not isinstance(values, pd.Series | pd.DataFrame):
        return
    ours, theirs = X.index, values.index
    if len(ours) != len(theirs) or ours.equals(theirs) or ours.equals(pd.RangeIndex(len(ours))):
        return
    if theirs.isin(ours).all() and ours.isin(theirs).all():
        raise ValueError(
            f"{name} has the index labels of X in another order, and rows are matched by position. "
            f"Pass {name}.loc[X.index] to match them by label, or {name}.to_numpy() if the positions are right."
        )


def _survival_target(y: np.ndarray, n_rows: int, task: str) -> tuple[Target, np.ndarray]:
    if task != "auto":
        raise ValueError(f"task={task!r} does not apply to a survival target.")
    if len(y) != n_rows:
        raise ValueError(f"Unequal lengths: the table has {n_rows:,} rows, but the target has {len(y):,}.")
    survival, (event, time), present = read_survival(y)
    if not (scores := survival.log_rank_scores()).any():
        raise ValueError("No row outlasts an event, so no column can explain the time to it.")
    return Target(time, scores, None, n_rows - len(scores), survival=survival, event_name=event), present


def read_target(y: Any, n_rows: int, task: str = "auto") -> tuple[Target, np.ndarray]:
    """Return the target of the rows that have one, and a mask of those rows."""
    if task not in TASKS:
        raise ValueError(f"task must be one of {', '.join(TASKS)}; got {task!r}.")
    if y is None:
        raise ValueError("This method requires y to be passed, but the target y is None.")
    if is_survival(y):
        return _survival_target(y, n_rows, task)
    try:
        series = as_series(y)
    except ValueError as error:
        raise ValueError(f"The target must be one column, with a value for each row. {error}") from None
    if len(series) != n_rows:
        raise ValueError(f"Unequal lengths: the table has {n_rows:,} rows, but the target has {len(series):,}.")
    is_plain = isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf"
    source = read_source(series.to_numpy()[:, None] if is_plain else series.to_frame())
    values, text = Cells(source, _ONLY_COLUMN).native(_ONLY_COLUMN)[0], source.labels.get(0)
    present = values == values
    values = values[present]
    if np.isinf(values).any():
        raise ValueError("The target holds infinity.")
    distinct, classes = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        found = "no values" if not len(distinct) else "only one value (one class)"
        raise ValueError(f"The target has {found}, so no column can explain it.")
    if task == "regression" and text is not None and pd.api.types.infer_dtype(text) != "boolean":
        raise ValueError("task='regression' needs a numeric target, but this one holds categories.")
    name, n_left_out = "target" if series.name is None else str(series.name), n_rows - len(values)
    is_open = task == "auto" and text is None and len(distinct) > 2
    is_guessed = is_open and not (distinct % 1).any()
    if task == "regression" or (is_open and not (is_guessed and len(distinct) <= MAX_WHOLE_CLASSES)):
        return Target(name, values.astype(float), None, n_left_out, is_guessed=is_guessed), present
    if task == "auto" and len(distinct) == len(values) > MAX_WHOLE_CLASSES:
        raise ValueError("The target is text with a different value in every row, so it has no classes to explain.")
    labels = distinct if text is None else text[distinct.astype(int)]
    return Target(name, classes.astype(np.int32), labels, n_left_out, is_guessed=is_guessed), present
