"""Cross sparse columns with sparse columns, at a cost in proportion to the rows that both list.

A pair's table starts as if the two shared no listed row, and each shared row then corrects it. The sums are those of
`crosstabs`.
"""

from typing import NamedTuple

import numpy as np

from ..jit import helper, inline, kernel
from .crosstabs import ANCHOR, CELLS, COLUMN

# A column's outline: the sum of terms over its listed levels, the rows that they hold, and its gaps.
TERMS, LISTED, GAPS = range(3)
# A column's tally against the anchor: changes to the first three sums, and then counts of the rows that both list.
_IN_RUN, _SHARED, _ANCHOR_GAPS, _COLUMN_GAPS, _BOTH_GAPS = range(3, 8)
TALLY_SIZE = 8


class Runs(NamedTuple):
    """A *run* is the rows in which a column has one level other than its base, or in which it has a gap."""

    rows: np.ndarray
    starts: np.ndarray  # where each run's rows start, and where the last ends
    column: np.ndarray  # of each run
    is_gap: np.ndarray
    column_runs: np.ndarray  # where each column's runs start, and where the last ends
    outlines: np.ndarray  # (columns, 3)


class Scratch(NamedTuple):
    """All zeros between calls, but for `met`."""

    tallies: np.ndarray  # (columns, TALLY_SIZE)
    in_run: np.ndarray  # for each run, the rows that it shares with one run of the anchor
    moved: np.ndarray  # and those that it shares with all so far
    met: np.ndarray  # room for a list of runs


@kernel
def cross_apart(anchors: np.ndarray, outlines: np.ndarray, term: np.ndarray, out: np.ndarray) -> None:
    """Fill out[:, anchor, column] from outlines alone, for pairs that share no listed row. Zeros where they must."""
    nothing = np.zeros(TALLY_SIZE, np.int64)
    for index in range(len(anchors)):
        for column in range(len(outlines)):
            sums = _finish(anchors[index], outlines[column], nothing, term)
            for kind in range(4):
                out[kind, index, column] = sums[kind]


@kernel
def cross_overlaps(
    anchors: Runs,
    first: int,
    last: int,
    runs: Runs,
    by_row: tuple[np.ndarray, np.ndarray],
    term: np.ndarray,
    scratch: Scratch,
    pairs: np.ndarray,
    out: np.ndarray,
) -> int:
    """List the pairs of anchors first:last and columns that share a listed row, with their sums. Return how many.

    `by_row` is where each row's runs start, and those runs. `pairs` gets (anchor − first) × columns + column.
    """
    n_pairs = 0
    for anchor in range(first, last):
        start = n_pairs
        for own in range(anchors.column_runs[anchor], anchors.column_runs[anchor + 1]):
            rows = anchors.rows[anchors.starts[own] : anchors.starts[own + 1]]
            met = scratch.met[: _count_shared(rows, by_row, scratch)]
            for run in met:
                if not scratch.tallies[runs.column[run], _SHARED]:
                    pairs[n_pairs] = runs.column[run]
                    n_pairs += 1
                _move_rows(len(rows), anchors.is_gap[own], runs, run, term, scratch)
            for run in met:
                scratch.in_run[run] = scratch.tallies[runs.column[run], _IN_RUN] = 0
        for pair in range(start, n_pairs):
            column = pairs[pair]
            sums = _finish(anchors.outlines[anchor], runs.outlines[column], scratch.tallies[column], term)
            for kind in range(4):
                out[kind, pair] = sums[kind]
            for place in range(TALLY_SIZE):
                scratch.tallies[column, place] = 0
            for run in range(runs.column_runs[column], runs.column_runs[column + 1]):
                scratch.moved[run] = 0
            pairs[pair] += (anchor - first) * len(runs.outlines)
    return n_pairs


@helper
def _count_shared(rows: np.ndarray, by_row: tuple[np.ndarray, np.ndarray], scratch: Scratch) -> int:
    """Fill `in_run` for the runs that hold some of the rows, list those in `met`, and return how many they are."""
    (starts, row_runs), n_met = by_row, 0
    for row in rows:
        for run in row_runs[starts[row] : starts[row + 1]]:
            scratch.met[np.uint64(n_met)] = run
            n_met += not scratch.in_run[np.uint64(run)]
            scratch.in_run[np.uint64(run)] += 1
    return n_met


@inline
def _change(term: np.ndarray, count: int, less: int) -> int:
    return term[np.uint64(count - less)] - term[np.uint64(count)]


@inline
def _move_rows(own_size: int, own_is_gap: bool, runs: Runs, run: int, term: np.ndarray, scratch: Scratch) -> None:
    """Take the rows that two runs share out of the cells where each meets the other column's base level."""
    count, size, tally = scratch.in_run[run], runs.starts[run + 1] - runs.starts[run], scratch.tallies[runs.column[run]]
    if not own_is_gap:
        tally[CELLS] += _change(term, own_size - tally[_IN_RUN], count)
    if not runs.is_gap[run]:
        tally[CELLS] += _change(term, size - scratch.moved[run], count)
    if own_is_gap and runs.is_gap[run]:
        tally[_BOTH_GAPS] += count
    elif own_is_gap:
        tally[COLUMN] += _change(term, size, count)
        tally[_ANCHOR_GAPS] += count
    elif runs.is_gap[run]:
        tally[ANCHOR] += _change(term, own_size, count)
        tally[_COLUMN_GAPS] += count
    else:
        tally[CELLS] += term[count]
    tally[_IN_RUN] += count
    tally[_SHARED] += count
    scratch.moved[run] += count


@inline
def _finish(anchor: np.ndarray, column: np.ndarray, tally: np.ndarray, term: np.ndarray) -> tuple[int, int, int, int]:
    """Add the base levels, which hold the rows that are left."""
    gapless = len(term) - 1 - anchor[GAPS] - column[GAPS]
    in_both_bases, rows = gapless - anchor[LISTED] - column[LISTED] + tally[_SHARED], gapless + tally[_BOTH_GAPS]
    if in_both_bases < 0:
        return 0, 0, 0, 0
    return (
        anchor[TERMS] + column[TERMS] + tally[CELLS] + term[in_both_bases],
        anchor[TERMS] + tally[ANCHOR] + term[rows - anchor[LISTED] + tally[_COLUMN_GAPS]],
        column[TERMS] + tally[COLUMN] + term[rows - column[LISTED] + tally[_ANCHOR_GAPS]],
        rows,
    )
