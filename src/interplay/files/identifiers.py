"""Recognise columns that name rows instead of measuring them."""

import re

import numpy as np
import pandas as pd

from .contents import Contents

_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|iid|identifier)|id[\W_].*|#|unnamed: 0(\.\d+)?|\.\.\.1|level_0|__index_level_0__"
    r"|(row|sample|subject|patient|participant|record|case|serial)[\W_]?(id|no\.?|nr\.?|num|number|names?)"
    r"|row|sample|subject|patient|participant|record|index|idx|no\.?|nr\.?)"
    r"|.*[a-z](Id|ID)"
)
# Names may repeat a little, as when a sample is measured twice.
_DISTINCT_TEXT_SHARE = 0.95
_DISTINCT_NAMED_SHARE = 0.5
_FIRST_ROWS = 20


def find_identifiers(contents: Contents) -> list[str]:
    """Return the columns that the format calls identifiers, and those that look it, in the file's order."""
    frame = contents.frame
    # Measurements that a fault has left as text are distinct too.
    names_in_text = set(_distinct_text(frame)).difference(contents.faults)
    found = {*contents.identifiers, *_named_as_identifiers(frame), *names_in_text, *_row_numbers(contents)}
    return [name for name in frame.columns.tolist() if name in found]


def is_zero_padded(spelling: pd.Series) -> bool:
    return bool(spelling.astype("string").str.fullmatch(r"0\d+").any())


def _named_as_identifiers(frame: pd.DataFrame) -> list[str]:
    named = [name for name in frame.columns.tolist() if _IDENTIFIER_NAME.fullmatch(name)]
    return [
        name
        for name in named
        if frame[name].nunique() > _DISTINCT_NAMED_SHARE * len(frame) and not _has_fractions(frame[name])
    ]


def _has_fractions(column: pd.Series) -> bool:
    return pd.api.types.is_float_dtype(column) and bool((column % 1 > 0).any())


def _distinct_text(frame: pd.DataFrame) -> list[str]:
    text = frame.select_dtypes(include=["object", "string", "category"])
    return [name for name, column in text.items() if len(column.unique()) >= _DISTINCT_TEXT_SHARE * len(frame)]


def _row_numbers(contents: Contents) -> list[str]:
    """Find counters from 0 or 1 anywhere, and any consecutive or zero-padded numbers in the first column."""
    numbers = contents.frame.select_dtypes(include=["integer", "floating"])
    if numbers.empty:
        return []
    top = numbers.head(_FIRST_ROWS).to_numpy(dtype=float, na_value=np.nan)
    counting = numbers.columns[np.isin(top[0], [0, 1]) & (top[1:] == top[:-1] + 1).all(axis=0)]
    found = [name for name in counting if _is_unbroken_run(numbers[name])]

    first = contents.frame.columns[0]
    is_candidate = first in numbers and numbers[first].is_unique and not _has_fractions(numbers[first])
    if is_candidate and (_is_unbroken_run(numbers[first]) or is_zero_padded(contents.as_written([first])[first])):
        found.append(first)
    return found


def _is_unbroken_run(column: pd.Series) -> bool:
    ordered = np.sort(column.to_numpy(dtype=float, na_value=np.nan))
    return bool((ordered[1:] == ordered[:-1] + 1).all())
