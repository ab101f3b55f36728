"""Turn columns of numbers into level numbers: by their distinct values, or by cuts."""

import numpy as np

from .codes import MISSING_BYTE
from .jit import helper, kernel

_HEAD = 64  # Rows enough to see that a column of measurements has many values.


@helper
def _find_distinct(values: np.ndarray, seen: np.ndarray, distinct: np.ndarray) -> int:
    """Put the values in `distinct`, in order, and return their count, or one more than fits."""
    for row in range(len(values)):
        seen[row] = values[row] != values[row]
    count = 0
    for first in range(len(values)):
        if seen[first]:
            continue
        if count == len(distinct):
            return count + 1
        value, place, unseen = values[first], count, np.uint8(0)
        while place > 0 and distinct[place - 1] > value:
            distinct[place] = distinct[place - 1]
            place -= 1
        distinct[place] = value
        count += 1
        for row in range(len(values)):  # A vector pass per value beats a search per row.
            seen[row] |= values[row] == value
            unseen |= seen[row] ^ np.uint8(1)
        if not unseen:
            break
    return count


@helper
def _apply_cuts(values: np.ndarray, cuts: np.ndarray, out: np.ndarray) -> None:
    """Set each byte to the number of cuts below the value."""
    for row in range(len(values)):
        out[row] = MISSING_BYTE if values[row] != values[row] else 0
    for cut in cuts:
        for row in range(len(values)):
            out[row] += np.uint8(values[row] > cut)


@kernel
def encode_few_valued(block: np.ndarray, limit: int, out: np.ndarray, levels: np.ndarray) -> None:
    """Code each row of `block` that has at most `limit` distinct values. The others get limit + 1 levels."""
    distinct = np.empty(limit, block.dtype)
    for column in range(len(block)):
        values = block[column]
        count = _find_distinct(values[:_HEAD], out[column], distinct)
        if count <= limit:
            count = _find_distinct(values, out[column], distinct)
        levels[column] = count
        if count <= limit:
            _apply_cuts(values, distinct[: max(count - 1, 0)], out[column])


@helper
def _holds(values: np.ndarray, wanted: np.uint8) -> bool:
    for start in range(0, len(values), _HEAD):
        found, part = False, values[start : start + _HEAD]
        for row in range(len(part)):
            found |= part[row] == wanted
        if found:
            return True
    return False


@kernel
def count_ready_levels(dense: np.ndarray, limit: int, levels: np.ndarray, gaps: np.ndarray) -> None:
    """Find the rows of bytes that are codes already, as genotypes are: each of 0, 1, ... and no other value but gaps.

    The others, and those with over `limit` levels, get -1 levels.
    """
    for column in range(len(dense)):
        values, count, highest = dense[column], np.uint8(0), np.uint8(0)
        for row in range(len(values)):
            count = max(count, np.uint8(values[row] + np.uint8(1)))  # A gap wraps round to 0.
            highest = max(highest, values[row])
        is_ready = bool(count <= limit)
        for level in range(np.intp(count) - 1):
            is_ready = is_ready and _holds(values, np.uint8(level))
        n_gaps = np.int32(0)
        for row in range(len(values) if highest == MISSING_BYTE else 0):
            n_gaps = np.int32(n_gaps + (values[row] == MISSING_BYTE))
        levels[column], gaps[column] = np.intp(count) if is_ready else -1, n_gaps


@kernel
def encode_by_cuts(
    values: np.ndarray, starts: np.ndarray, cuts: np.ndarray, n_cuts: np.ndarray, out: np.ndarray
) -> None:
    """Bin columns that lie end to end in `values`."""
    for column in range(len(n_cuts)):
        start, stop = starts[column], starts[column + 1]
        _apply_cuts(values[start:stop], cuts[column, : n_cuts[column]], out[start:stop])
