"""Recognise columns that name rows instead of measuring them. They fit any target, and predict nothing."""

import re

import numpy as np

from .cells import Cells

IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|iid|identifier)|id[\W_].*|#|unnamed: 0(\.\d+)?|\.\.\.1|level_0|__index_level_0__"
    r"|(row|sample|subject|patient|participant|record|case|serial)[\W_]?(id|no\.?|nr\.?|num|number|names?)"
    r"|row|sample|subject|patient|participant|record|index|idx|no\.?|nr\.?)"
    r"|.*[a-z](Id|ID)"
)
_FEWEST_VALUES, _DISTINCT_SHARE = 20, 0.9


def names_the_rows(n_values: np.ndarray | int, n_present: np.ndarray | int) -> np.ndarray:
    """Whether there is a value for nearly every row."""
    return np.greater(n_values, _FEWEST_VALUES) & (n_values >= _DISTINCT_SHARE * n_present)


def numbered_identifiers(cells: Cells, columns: np.ndarray) -> list[int]:
    """Of numeric columns, those such as `customer_id`. In a table sorted by class, one would seem the best of all."""
    names = cells.source.names
    if names.dtype.kind != "O":
        return []

    def is_identifier(column: int) -> bool:
        values = cells.numbers([column])[0]
        values = values[values == values]
        return bool((values % 1 == 0).all() and names_the_rows(len(np.unique(values)), len(values)))

    named = zip(columns.tolist(), names[columns].tolist(), strict=True)
    suspects = (column for column, name in named if isinstance(name, str) and IDENTIFIER_NAME.fullmatch(name))
    return [column for column in suspects if column not in cells.source.dates and is_identifier(column)]
