"""Split groups of equal rows by more columns, and count the conflicts of class that remain.

`rows` lists each group's rows together, sorted by class, and `groups` numbers them. A gap counts as one more level.
"""

from typing import NamedTuple

import numpy as np

from ..codes import Codes, group_rows, read_column
from ..jit import helper, kernel


@helper
def _outside_majority(classes: np.ndarray, rows: np.ndarray) -> int:
    run = longest = 0
    for place in range(len(rows)):
        run = run + 1 if classes[rows[place]] == classes[rows[place - 1]] else 1
        longest = max(longest, run)
    return len(rows) - longest


@helper
def _lists_any(codes: Codes, column: int, is_wanted: np.ndarray) -> bool:
    for entry in range(codes.start[column], codes.stop[column]):  # noqa: SIM110 - Numba has no generator expressions
        if is_wanted[codes.entry_rows[entry]]:
            return True
    return False


@kernel
def refine(
    codes: Codes, columns: np.ndarray, classes: np.ndarray, rows: np.ndarray, groups: np.ndarray, outside: int
) -> tuple[int, int]:
    """Split in place, and drop the groups of one class. Return the rows left, and how many are outside a majority."""
    size, is_left = len(rows), np.zeros(len(classes), np.bool_)
    for row in rows:
        is_left[row] = True
    levels, cells, order = np.empty(len(classes), np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    moved_rows, keys = np.empty(size, np.int32), np.empty(size, np.int64)
    for column in columns:
        if size == 0:
            break
        if codes.slot[column] < 0 and not _lists_any(codes, column, is_left):
            continue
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
            else:
                for place in range(start, stop):
                    is_left[moved_rows[place]] = False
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


class Runs(NamedTuple):
    """The rows of one class in one group make a run."""

    of_row: np.ndarray  # -1 for a row that is in no group
    sizes: np.ndarray
    groups: np.ndarray  # each run's, numbered from 0
    starts: np.ndarray  # each group's first run, and then the count of runs


@helper
def _tally(counts: np.ndarray, first: int, stop: int) -> tuple[int, int]:
    """Of a group with these counts of each class: the rows outside its majority, and its pairs of unlike class."""
    total = most = pairs = 0
    for run in range(first, stop):
        total, most, pairs = total + counts[run], max(most, counts[run]), pairs + total * counts[run]
    return total - most, pairs


@helper
def _move(runs: Runs, rows: np.ndarray, counts: np.ndarray, change: int, tally: np.ndarray) -> None:
    """Add rows to the counts, or take them away, and keep the tally up to date."""
    for row in rows:
        run = runs.of_row[row]
        if run >= 0:
            first, stop = runs.starts[runs.groups[run]], runs.starts[runs.groups[run] + 1]
            outside_before, pairs_before = _tally(counts, first, stop)
            counts[run] += change
            outside, pairs = _tally(counts, first, stop)
            tally[0] += outside - outside_before
            tally[1] += pairs - pairs_before


@kernel
def count_listed_conflicts(codes: Codes, columns: np.ndarray, runs: Runs, out: np.ndarray) -> None:
    """`count_conflicts` for columns that are lists, in time proportional to their entries. `out` is (columns, 2)."""
    unlisted, listed = runs.sizes.copy(), np.zeros_like(runs.sizes)
    before, unread = np.zeros(2, np.int64), np.zeros(2, np.int64)
    for group in range(len(runs.starts) - 1):
        outside, pairs = _tally(unlisted, runs.starts[group], runs.starts[group + 1])
        before[0] += outside
        before[1] += pairs
    for index in range(len(columns)):
        first, stop = codes.start[columns[index]], codes.stop[columns[index]]
        out[index, 0], out[index, 1] = before[0], before[1]
        _move(runs, codes.entry_rows[first:stop], unlisted, -1, out[index])
        _move(runs, codes.entry_rows[first:stop], unlisted, 1, unread)
        for end in range(first + 1, stop + 1):
            if end == stop or codes.entry_levels[end] != codes.entry_levels[first]:
                _move(runs, codes.entry_rows[first:end], listed, 1, out[index])
                _move(runs, codes.entry_rows[first:end], listed, -1, unread)
                first = end
