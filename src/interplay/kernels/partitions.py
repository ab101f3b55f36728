"""Split groups of equal rows by more columns, and count the conflicts of class that remain.

`rows` lists each group's rows together, sorted by class, and `groups` numbers them. A gap counts as one more level.
"""

import numpy as np

from .codes import Codes, group_rows, read_column
from .jit import helper, kernel


@helper
def _outside_majority(classes: np.ndarray, rows: np.ndarray) -> int:
    run = longest = 0
    for place in range(len(rows)):
        run = run + 1 if classes[rows[place]] == classes[rows[place - 1]] else 1
        longest = max(longest, run)
    return len(rows) - longest


@kernel
def refine(
    codes: Codes, columns: np.ndarray, classes: np.ndarray, rows: np.ndarray, groups: np.ndarray
) -> tuple[int, int]:
    """Split in place, and drop the groups of one class. Return the rows left, and how many are outside a majority."""
    size, outside = len(rows), 0
    levels, cells, order = np.empty(len(classes), np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    moved_rows, keys = np.empty(size, np.int32), np.empty(size, np.int64)
    for column in columns:
        if size == 0:
            break
        read_column(codes, column, levels)
        for place in range(size):
            cells[place] = levels[rows[place]] + 1
        n_cells = codes.levels[column] + 1
        group_rows(cells[:size], n_cells, np.empty(4 * n_cells + 1, np.int32), order)
        for place in range(size):
            moved_rows[place], keys[place] = rows[order[place]], groups[order[place]] * n_cells + cells[order[place]]
        start = kept = outside = 0
        for stop in range(1, size + 1):
            if stop < size and keys[stop] == keys[start]:
                continue
            if classes[moved_rows[start]] != classes[moved_rows[stop - 1]]:
                outside += _outside_majority(classes, moved_rows[start:stop])
                for place in range(start, stop):
                    rows[kept], groups[kept] = moved_rows[place], start
                    kept += 1
            start = stop
        size = kept
    return size, outside


@kernel
def count_conflicts(
    codes: Codes, columns: np.ndarray, classes: np.ndarray, rows: np.ndarray, groups: np.ndarray, out: np.ndarray
) -> None:
    """After a split by each column alone: the rows outside a majority, and the pairs of equal rows of unlike class."""
    levels = np.empty(len(classes), np.int32)
    for index in range(len(columns)):
        read_column(codes, columns[index], levels)
        # For each level: the group and class last seen, and the rows in that group, that class and the largest class.
        seen = np.zeros((codes.levels[columns[index]] + 1, 5), np.int64)
        outside = pairs = 0
        for place in range(len(rows)):
            level, group, label = np.uint32(levels[rows[place]] + 1), groups[place], classes[rows[place]]
            same_group = seen[level, 0] == group
            size, longest = seen[level, 2] * same_group, seen[level, 4] * same_group
            run = seen[level, 3] * (same_group & (seen[level, 1] == label))
            pairs += size - run
            outside += run < longest
            seen[level, 0], seen[level, 1], seen[level, 2] = group, label, size + 1
            seen[level, 3], seen[level, 4] = run + 1, max(longest, run + 1)
        out[0, index], out[1, index] = outside, pairs
