"""Differences between rows in sparse columns.

Two rows differ by the sum of how far each is from zero, less an *overlap* where both have an entry. Only the overlaps
need a kernel. Numbers are scaled to a range of 1 and categories are whole, so both differ by min(|a - b|, 1).
"""

from typing import NamedTuple

import numpy as np

from ..jit import helper, kernel
from .neighbours import Sets


class Compressed(NamedTuple):
    """A matrix in CSR or CSC form."""

    starts: np.ndarray
    indices: np.ndarray
    values: np.ndarray


@helper
def _difference(a: float, b: float, squared: bool) -> float:
    gap = abs(a - b)
    difference = min(gap, 1.0) if gap == gap else 0.0
    return difference * difference if squared else difference


@helper
def _overlap(a: float, b: float, squared: bool) -> float:
    return _difference(a, 0.0, squared) + _difference(b, 0.0, squared) - _difference(a, b, squared)


@kernel
def add_sparse_distances(
    by_row: Compressed, by_column: Compressed, squared: bool, from_zero: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    """`from_zero` is each row's distance from a row of zeros."""
    for index in range(len(rows)):
        distances, own = out[index], from_zero[rows[index]]
        for other in range(len(from_zero)):
            distances[other] += own + from_zero[other]
        for entry in range(by_row.starts[rows[index]], by_row.starts[rows[index] + 1]):
            column, value = by_row.indices[entry], by_row.values[entry]
            for other in range(np.uint64(by_column.starts[column]), np.uint64(by_column.starts[column + 1])):
                distances[np.uint32(by_column.indices[other])] -= _overlap(value, by_column.values[other], squared)


@kernel
def subtract_column_overlaps(
    by_row: Compressed, by_column: Compressed, squared: bool, sets: Sets, out: np.ndarray
) -> None:
    """Subtract each pair's weighted overlap from out[channel, column]."""
    set_of = np.zeros(len(by_row.starts), np.int64)  # One more than the last set that each row was a member of.
    first = 0
    while first < len(sets.rows):
        row, last = sets.rows[first], first
        while last < len(sets.rows) and sets.rows[last] == row:
            for member in sets.members[sets.starts[last] : sets.starts[last + 1]]:
                set_of[member] = last + 1
            last += 1
        for entry in range(by_row.starts[row], by_row.starts[row + 1]):
            column, value = by_row.indices[entry], by_row.values[entry]
            for other in range(np.uint64(by_column.starts[column]), np.uint64(by_column.starts[column + 1])):
                index = set_of[np.uint32(by_column.indices[other])] - 1
                if index >= first:
                    overlap = _overlap(value, by_column.values[other], squared)
                    for channel in range(len(out)):
                        out[channel, column] -= sets.weights[index, channel] * overlap
        first = last
