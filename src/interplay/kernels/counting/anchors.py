"""Count the tables of an *anchor*, all members of a group but one, with a whole shelf of such other members.

An anchor is a *prefix*, which many anchors share, and one last column. One sum of bit lines per set of rows counts
the whole shelf. Only the last column's rarer levels are counted: its commonest is what the prefix has left over.
"""

from typing import Any, NamedTuple

import numpy as np

from ..codes import MISSING, MISSING_BYTE, Codes, cross, group_rows, read_column
from ..jit import helper, inline
from ..simd.bits import sum_lines
from ..simd.integers import count_bits, equal, lowest_bit
from ..simd.vectors import BITS, LANES, load, splat, store
from .planes import spread_entries


class Workspace(NamedTuple):
    """Scratch arrays for one tile. A *set* is one class of one cell; `counts` has `width` places per set.

    The first cell is spare. Those of the prefix follow, and then the occupied ones of the anchor.
    """

    counts: np.ndarray
    sizes: np.ndarray  # rows per set
    cells: np.ndarray  # where each cell of the anchor lies in its full table, the first member running fastest
    width: int
    n_classes: int


SPARE, PREFIX = range(2)
WORD = 64  # rows, whose levels fill a vector of bytes


class Splits(NamedTuple):
    """Scratch arrays that sort the rows into sets. Set s of a list is rows[starts[s]:starts[s + 1]]."""

    levels: np.ndarray  # of the column last read
    cells: np.ndarray  # of the prefix
    prefix_starts: np.ndarray
    prefix_rows: np.ndarray
    spread: np.ndarray  # the bytes of a last column that is a list
    ordered: np.ndarray  # a last column's bytes, in the order of `prefix_rows` and padded to whole words
    words: np.ndarray  # for each word of them: a bit for each that is a given level, and how many came before
    starts: np.ndarray  # a list per anchor of a batch: the prefix's sets within each level of the last column
    rows: np.ndarray


@inline
def present(work: Workspace, subset: int, at: int, n_planes: int, has_gaps: int) -> Any:
    """The rows of a set that have a value, in each lane of the panel at `at`."""
    rows = splat(work.sizes[np.uint64(subset)])
    return rows - load(work.counts, subset * work.width + at + n_planes * LANES) if has_gaps else rows


@helper
def split_prefix(codes: Codes, members: np.ndarray, classes: np.ndarray, k: int, splits: Splits) -> tuple[int, int]:
    """Group the rows by the members' cell, gaps last, and then by class. Return the cells and their freedom."""
    cells = splits.cells
    for row in range(len(cells)):
        cells[row] = 0
    n_cells = freedom = 1
    for member in members:
        read_column(codes, member, splits.levels)
        cross(cells, splits.levels, n_cells)
        n_cells *= codes.levels[member]
        freedom *= codes.levels[member] - 1
    for row in range(len(cells)):
        cells[row] = (n_cells if cells[row] == MISSING else cells[row]) * k + classes[row]
    group_rows(cells, (n_cells + 1) * k, splits.prefix_starts, splits.prefix_rows)
    return n_cells, freedom


@inline
def _list_level(splits: Splits, level: int, n_rows: int, out: np.ndarray, end: int) -> None:
    """Append the prefix's rows that have a level, and fill `words`."""
    for word in range(n_rows // WORD + 1):
        first = word * WORD
        bits = equal(load(splits.ordered, first), splat(np.uint8(level)))
        if n_rows - first < WORD:
            bits &= (1 << n_rows - first) - 1
        splits.words[word, 0], splits.words[word, 1] = bits, end
        while bits:
            out[np.uint64(end)] = splits.prefix_rows[np.uint64(first + lowest_bit(bits))]
            end, bits = end + 1, bits & bits - 1


@helper
def split_last(codes: Codes, column: int, commonest: int, n_sets: int, splits: Splits, anchor: int) -> None:
    """Split the prefix's sets by a column's levels, and then its gaps. Those of the commonest level stay empty."""
    starts, n_levels, n_rows = splits.starts[anchor], codes.levels[column], splits.prefix_starts[n_sets]
    if codes.slot[column] >= 0:
        levels = codes.dense[codes.slot[column]]
    else:
        levels = splits.spread
        spread_entries(codes, column, 0, levels)
    for place in range(np.uint64(n_rows)):
        splits.ordered[place] = levels[np.uint32(splits.prefix_rows[place])]
    starts[0] = 0
    for index in range(n_levels + 1):
        first, ends = starts[index * n_sets], starts[index * n_sets + 1 :]
        if index == commonest or (index == n_levels and not codes.gaps[column]):
            for subset in range(n_sets):
                ends[subset] = first
            continue
        _list_level(splits, index if index < n_levels else MISSING_BYTE, n_rows, splits.rows[anchor], first)
        for subset in range(n_sets):
            stop = np.uint32(splits.prefix_starts[subset + 1])
            bits, before = splits.words[stop // WORD, 0], splits.words[stop // WORD, 1]
            ends[subset] = before + count_bits(bits & (1 << stop % WORD) - 1)


@inline
def _is_occupied(starts: np.ndarray, cell: int, k: int) -> bool:
    return starts[np.uint64(cell * k)] < starts[np.uint64(cell * k + k)]


@helper
def _count_cell(
    strips: np.ndarray, used: int, rows: np.ndarray, starts: np.ndarray, cell: int, work: Workspace, place: int
) -> None:
    """Count a shelf's first `used` positions in each class of a cell, into a place of the workspace."""
    for label in range(work.n_classes):
        run, subset = np.uint64(cell * work.n_classes + label), place * work.n_classes + label
        start, stop = starts[run], starts[run + np.uint64(1)]
        work.sizes[subset] = stop - start
        for strip in range((used + BITS - 1) // BITS):
            at = subset * work.width + strip * BITS
            sum_lines(strips[strip], rows, start, stop, work.counts, at, used - strip * BITS)


@helper
def count_prefix(strips: np.ndarray, used: int, splits: Splits, n_cells: int, work: Workspace) -> None:
    for cell in range(n_cells):
        if _is_occupied(splits.prefix_starts, cell, work.n_classes):
            _count_cell(strips, used, splits.prefix_rows, splits.prefix_starts, cell, work, PREFIX + cell)


@inline
def _derive(work: Workspace, whole: int, target: int, end: int, used: int) -> None:
    """Give a cell what is left of the cell `whole` by those after it, up to `end`."""
    k = work.n_classes
    for label in range(k):
        source, to = whole * k + label, target * k + label
        for part in range(to + k, end * k, k):
            work.sizes[to] = work.sizes[source] - work.sizes[part]
            for at in range(0, used, LANES):
                rest = load(work.counts, source * work.width + at) - load(work.counts, part * work.width + at)
                store(work.counts, to * work.width + at, rest)
            source = to
        if source != to:
            work.sizes[to] = work.sizes[source]
            for at in range(0, used, LANES):
                store(work.counts, to * work.width + at, load(work.counts, source * work.width + at))


@helper
def count_anchor(
    strips: np.ndarray, used: int, splits: Splits, anchor: int, n_cells: int, last: tuple[int, int], work: Workspace
) -> tuple[int, int]:
    """Count a shelf in an anchor's occupied cells, given its counts in the prefix's. Return the range of the cells.

    `last` is the last member's number of levels, and its commonest.
    """
    n_levels, commonest = last
    rows, starts, end = splits.rows[anchor], splits.starts[anchor], PREFIX + n_cells
    for cell in range(n_cells):
        if not _is_occupied(splits.prefix_starts, cell, work.n_classes):
            continue
        derived, counted = end, end + 1
        work.cells[derived] = commonest * n_cells + cell
        for level in range(n_levels + 1):
            end = counted  # The gaps, which are counted last, make no cell.
            if _is_occupied(starts, level * n_cells + cell, work.n_classes):
                _count_cell(strips, used, rows, starts, level * n_cells + cell, work, counted)
                work.cells[counted] = level * n_cells + cell
                counted += 1
        _derive(work, PREFIX + cell, derived, counted, used)
    return PREFIX + n_cells, end
