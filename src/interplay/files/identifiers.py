"""Recognise columns that name rows instead of measuring them."""

import numpy as np
import pandas as pd

from ..table.identifiers import IDENTIFIER_NAME
from .contents import Contents

# Names may repeat a little, as when a sample is measured twice.
_DISTINCT_TEXT_SHARE = 0.95
_DISTINCT_NAMED_SHARE = 0.5


def find_identifiers(contents: Contents) -> list[str]:
    """Return the columns that the format calls identifiers, and those that look it, in the file's order."""
    # Measurements that a fault has left as text are distinct too.
    names_in_text = set(_distinct_text(contents)).difference(contents.faults)
    found = {*contents.identifiers, *_named_as_identifiers(contents), *names_in_text, *_row_numbers(contents)}
    return [name for name in contents.head.columns.tolist() if name in found]


def is_zero_padded(spelling: pd.Series) -> bool:
    return bool(spelling.astype("string").str.fullmatch(r"0\d+").any())


def _named_as_identifiers(contents: Contents) -> list[str]:
    named = (contents.column(name) for name in contents.head.columns.tolist() if IDENTIFIER_NAME.fullmatch(name))
    return [
        column.name
        for column in named
        if column.nunique() > _DISTINCT_NAMED_SHARE * len(column) and not _has_fractions(column)
    ]


def _has_fractions(column: pd.Series) -> bool:
    return pd.api.types.is_float_dtype(column) and bool((column % 1 > 0).any())


def _distinct_text(contents: Contents) -> list[str]:
    return [text.name for text in contents.text_columns() if len(text.unique()) >= _DISTINCT_TEXT_SHARE * len(text)]


def _row_numbers(contents: Contents) -> list[str]:
    """Find counters from 0 or 1 anywhere, and any consecutive or zero-padded numbers in the first column."""
    numbers = contents.head.select_dtypes(include=["integer", "floating"])
    if numbers.empty:
        return []
    top = numbers.to_numpy(dtype=float, na_value=np.nan)
    counting = numbers.columns[np.isin(top[0], [0, 1]) & (top[1:] == top[:-1] + 1).all(axis=0)]
    found = [name for name in counting if _is_unbroken_run(contents.column(name))]

    first = contents.head.columns[0]
    if first not in numbers or _has_fractions(numbers[first]) or not numbers[first].is_unique:
        return found
    column = contents.column(first)
    is_candidate = column.is_unique and not _has_fractions(column)
    if is_candidate and (_is_unbroken_run(column) or _is_padded(contents, first)):
        found.append(first)
    return found


def _is_padded(contents: Contents, name: str) -> bool:
    return contents.spelling is not None and is_zero_padded(contents.as_written([name])[name])


def _is_unbroken_run(column: pd.Series) -> bool:
    ordered = np.sort(column.to_numpy(dtype=float, na_value=np.nan))
    return bool((ordered[1:] == ordered[:-1] + 1).all())
