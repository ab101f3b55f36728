"""Make sense of columns whose cells are Python objects or text."""

import numpy as np
import pandas as pd

_MOST_MARKS = 3  # distinct stand-ins for a gap, such as "?" or a blank
_FEWEST_VALUES = 20


def as_text(values: pd.Series) -> pd.Series:
    """Lists, records and mixtures as their text, which can be sorted and numbered."""
    return pd.Series([str(value) for value in values.tolist()], dtype=object).where(values.notna().to_numpy())


def seconds_of_day(values: pd.Series) -> np.ndarray:
    times = values.dropna().tolist()
    seconds = np.full(len(values), np.nan)
    seconds[values.notna().to_numpy()] = [3600 * t.hour + 60 * t.minute + t.second + t.microsecond / 1e6 for t in times]
    return seconds


def measurements(labels: np.ndarray, n_present: int, is_text: bool) -> np.ndarray | None:
    """The number that each label spells, NaN for a mark, if the column is one of numbers that a few marks spoiled.

    Numbers that are all text may be codes, such as postcodes. They count only if they have fractions, and repeat too
    little to serve as categories.
    """
    if len(labels) <= _FEWEST_VALUES or (is_text and 2 * len(labels) <= n_present):
        return None
    for some in (labels[: 2 * _MOST_MARKS], labels):  # A few tell most text apart.
        numbers = np.asarray(pd.to_numeric(some, errors="coerce"), float)
        if np.count_nonzero(is_mark := ~np.isfinite(numbers)) > _MOST_MARKS:
            return None
    return np.where(is_mark, np.nan, numbers) if not is_text or (numbers[~is_mark] % 1).any() else None
