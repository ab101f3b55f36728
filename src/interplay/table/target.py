"""The column to be explained."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .binning import bin_values, default_bins
from .cells import Cells
from .source import as_series, read_source

MAX_WHOLE_CLASSES = 20
TASKS = ("auto", "classification", "regression")
_ONLY_COLUMN = np.zeros(1, np.intp)


@dataclass(frozen=True)
class Target:
    name: str
    values: np.ndarray  # class numbers (int32), or the numbers themselves (float64)
    labels: np.ndarray | None  # of the classes; None for a numeric target
    n_left_out: int  # rows that had no target
    groups: np.ndarray | None = None  # numbers the sets of rows that no split may part

    @property
    def is_numeric(self) -> bool:
        return self.labels is None

    @cached_property
    def classes(self) -> np.ndarray:
        """Class numbers for methods that count: a numeric target is cut into equal-frequency bins."""
        return bin_values(self.values, default_bins(len(self.values))) if self.is_numeric else self.values

    @cached_property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    def take(self, rows: np.ndarray) -> Target:
        """The target of some rows. Classes that none of them has are dropped."""
        groups = None if self.groups is None else self.groups[rows]
        if self.labels is None:
            return replace(self, values=self.values[rows], groups=groups)
        classes, present = pd.factorize(self.values[rows], sort=True)
        return replace(self, values=classes.astype(np.int32), labels=self.labels[present], groups=groups)

    def describe(self) -> str:
        kind = "a number" if self.labels is None else f"{len(self.labels)} classes"
        return kind + (f"; {self.n_left_out:,} rows without it were left out" if self.n_left_out else "")


def _looks_like_classes(distinct: np.ndarray) -> bool:
    return len(distinct) == 2 or (len(distinct) <= MAX_WHOLE_CLASSES and bool(np.all(distinct == np.round(distinct))))


def read_target(y: Any, n_rows: int, task: str = "auto") -> tuple[Target, np.ndarray]:
    """Return the target of the rows that have one, and a mask of those rows."""
    if task not in TASKS:
        raise ValueError(f"task must be one of {', '.join(TASKS)}; got {task!r}.")
    if y is None:
        raise ValueError("This method requires y to be passed, but the target y is None.")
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
    if task == "regression" or (task == "auto" and text is None and not _looks_like_classes(distinct.astype(float))):
        return Target(name, values.astype(float), None, n_left_out), present
    if task == "auto" and len(distinct) == len(values) > MAX_WHOLE_CLASSES:
        raise ValueError("The target is text with a different value in every row, so it has no classes to explain.")
    labels = distinct if text is None else text[distinct.astype(int)]
    return Target(name, classes.astype(np.int32), labels, n_left_out), present
