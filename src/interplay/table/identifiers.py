"""The one rule for columns that name rows instead of measuring them. They fit any target, and predict nothing."""

import re
from collections.abc import Hashable

import numpy as np

from .blocks import Source
from .cells import Cells

IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|iid|identifier)|id[\W_].*|#|unnamed: 0(\.\d+)?|\.\.\.1|level_0|__index_level_0__"
    r"|(row|sample|subject|patient|participant|record|case|serial)[\W_]?(id|no\.?|nr\.?|num|number|names?)"
    r"|row|sample|subject|patient|participant|record|index|idx|no\.?|nr\.?)"
    r"|.*[a-z](Id|ID)"
)
_FEWEST_VALUES, _DISTINCT_SHARE = 20, 0.9
_HEAD_ROWS = 8


def names_the_rows(n_values: np.ndarray | int, n_present: np.ndarray | int) -> np.ndarray:
    """Whether there are many values, and one for nearly every row. Categories of which this holds are identifiers."""
    return np.greater(n_values, _FEWEST_VALUES) & (n_values >= _DISTINCT_SHARE * n_present)


def has_identifier_name(name: Hashable) -> bool:
    return isinstance(name, str) and IDENTIFIER_NAME.fullmatch(name) is not None


def rise_by_one(lines: np.ndarray) -> np.ndarray:
    return (np.diff(lines) == 1).all(axis=-1)


def is_identifier(source: Source, column: int) -> bool:
    """Text shows it by its many values. Whole numbers need such a name, or must count the rows from 0 or 1."""
    cells, is_named = Cells(source, np.arange(len(source.names))), has_identifier_name(source.names[column])
    # As floats, neighbouring numbers of 19 digits would be equal.
    values = (cells.numbers if source.is_sparse else cells.native)(np.array([column]))[0]
    present = values[np.isfinite(values)]
    if column in source.dates or (present % 1).any():
        return False
    if not names_the_rows(n_values := len(np.unique(present)), len(present)):
        return is_named and n_values >= max(_DISTINCT_SHARE * len(values), 2)
    return is_named or column in source.labels or bool(values[0] in (0, 1) and rise_by_one(values))


def find_identifiers(source: Source, is_numeric: np.ndarray, distinct_shares: np.ndarray) -> list[int]:
    """Those that their levels alone do not give away. In a table sorted by class, one would seem the best of all."""
    if source.names.dtype.kind != "O":
        return []
    is_suspect = is_numeric | (distinct_shares >= _DISTINCT_SHARE)
    is_suspect[is_suspect] = list(map(has_identifier_name, source.names[is_suspect].tolist()))
    if is_numeric.any():
        head = Cells(source, np.flatnonzero(is_numeric), np.arange(min(source.n_rows, _HEAD_ROWS)))
        is_suspect[is_numeric] |= rise_by_one(head.numbers(np.arange(len(head.columns))))
    return [column for column in np.flatnonzero(is_suspect).tolist() if is_identifier(source, column)]
