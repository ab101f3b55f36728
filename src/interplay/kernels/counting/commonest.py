"""Find the level that most rows of a column have."""

import numpy as np

from ..codes import MISSING, Codes
from ..jit import helper, kernel


@kernel
def find_commonest(codes: Codes, columns: np.ndarray, commonest: np.ndarray, n_others: np.ndarray) -> None:
    """Each column's commonest level, and how many rows have another. A list costs in proportion to its entries."""
    n_rows = codes.dense.shape[1]
    for index in range(len(columns)):
        column = columns[index]
        present = n_rows - codes.gaps[column]
        if codes.slot[column] >= 0:
            level, most = _commonest_byte(codes.dense[codes.slot[column]], codes.levels[column], present)
        else:
            level, most = _longest_run(
                codes.entry_levels[codes.start[column] : codes.stop[column]], codes.base[column], present
            )
        commonest[index], n_others[index] = level, present - most


@helper
def _commonest_byte(stored: np.ndarray, n_levels: int, left: int) -> tuple[int, int]:
    commonest = most = 0
    for level in range(n_levels):
        if left <= most:
            break
        count = np.int32(0)
        for row in range(len(stored)):
            count = np.int32(count + (stored[row] == np.uint8(level)))
        left -= int(count)
        if count > most:
            commonest, most = level, int(count)
    return commonest, most


@helper
def _longest_run(levels: np.ndarray, base: int, in_base: int) -> tuple[int, int]:
    commonest = most = run = 0
    for entry in range(len(levels)):
        if levels[entry] != MISSING and levels[entry] != base:
            run = run + 1 if levels[entry] == levels[entry - 1] else 1
            in_base -= 1
            if run > most:
                commonest, most = levels[entry], run
    return (base, in_base) if in_base >= most else (commonest, most)
