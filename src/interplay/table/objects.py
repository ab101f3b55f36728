"""Make sense of columns whose cells are Python objects or text."""

import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd

from .numerals import read_numerals


def as_text(values: pd.Series) -> pd.Series:
    """Lists, records and mixtures as their text, which can be sorted and numbered."""
    return pd.Series([str(value) for value in values.tolist()], dtype=object).where(values.notna().to_numpy())


def seconds_of_day(values: pd.Series) -> np.ndarray:
    times = values.dropna().tolist()
    seconds = np.full(len(values), np.nan)
    seconds[values.notna().to_numpy()] = [3600 * t.hour + 60 * t.minute + t.second + t.microsecond / 1e6 for t in times]
    return seconds


def spelled_numbers(values: pd.Series, codes: np.ndarray, name: Hashable) -> np.ndarray | None:
    """The numbers that a column of text or of mixed objects spells, if it does. `codes` number its distinct cells."""
    distinct, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    labels = values.iloc[firsts[distinct >= 0]].tolist()
    found = read_numerals(labels, counts[distinct >= 0])
    if found.is_fault:
        outcome = "the column is read as text" if found.numbers is None else "such cells count as missing"
        warnings.warn(f"{labels[found.doubtful]!r:.60} in column {name!r} {found.doubt}, so {outcome}.", stacklevel=2)
    return None if found.numbers is None else np.append(found.numbers, np.nan)[codes]
