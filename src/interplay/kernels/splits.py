"""Stand in for each column by a few ways of splitting its rows in two."""

from typing import NamedTuple

import numpy as np

from .codes import MISSING, Codes, read_column
from .jit import helper, kernel

WORDS = 32
POOL = 64 * WORDS  # rows that a search draws from, with a bit for each

# Each kind of split has a bit of a level's byte. The first three are the Walsh functions of four groups of levels.
ODD, UPPER, EITHER, GAP = range(4)
N_KINDS = 4
# A parity with a rarer split is at least 80% correlated with that of its other members, which a lower order finds.
RAREST_SHARE = 0.1
_LEAST_DIFFERENCE = 0.04  # The share of rows on which two of a column's splits must differ, for both to count.


class Sides(NamedTuple):
    """Level l of column c lies on the sides by_level[starts[c] + 1 + l]. Before a column's levels come its gaps."""

    codes: Codes
    starts: np.ndarray
    by_level: np.ndarray  # uint8


@kernel
def choose_splits(sides: Sides, first: int, last: int, is_kept: np.ndarray) -> None:
    """Fill the sides of a range of columns, and mark in `is_kept`, (columns, kinds), the splits worth searching.

    The levels are split into odd and even, at the most even cut, and by exactly one of those. With up to three levels,
    these are all the splits that there are. The gaps are a split of their own, and on the even, lower side of the rest.
    """
    n_rows = sides.codes.dense.shape[1]
    levels, shares = np.empty(n_rows, np.int32), np.empty(N_KINDS)
    for column in range(first, last):
        by_level = sides.by_level[sides.starts[column] : sides.starts[column + 1]]
        counts = np.zeros(len(by_level), np.intp)
        read_column(sides.codes, column, levels)
        for row in range(n_rows):
            counts[np.uint64(levels[row] - MISSING)] += 1
        _fill_sides(counts, n_rows - counts[0], by_level)
        for kind in range(N_KINDS):
            n_set = 0
            for place in range(len(counts)):
                n_set += counts[place] * (by_level[place] >> kind & 1)
            shares[kind] = min(n_set, n_rows - n_set) / n_rows
            is_kept[column, kind] = shares[kind] >= RAREST_SHARE
        # Any two of the first three differ where the third is set.
        is_kept[column, UPPER] &= shares[EITHER] >= _LEAST_DIFFERENCE or not is_kept[column, ODD]
        is_kept[column, EITHER] &= min(shares[ODD], shares[UPPER]) >= _LEAST_DIFFERENCE


@helper
def _fill_sides(counts: np.ndarray, n_present: int, by_level: np.ndarray) -> None:
    by_level[0], n_below = 1 << GAP, 0
    for level in range(len(counts) - 1):
        odd, upper = level & 1, int(2 * n_below + counts[level + 1] > n_present)
        upper = upper if len(counts) > 3 else odd
        by_level[level + 1] = odd << ODD | upper << UPPER | (odd ^ upper) << EITHER
        n_below += counts[level + 1]


@kernel
def pack_splits(sides: Sides, columns: np.ndarray, kinds: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Set bit b of out[s, w] to the side of rows[b * WORDS + w] in split s. A column's splits are neighbours."""
    levels, drawn = np.empty(sides.codes.dense.shape[1], np.int32), np.empty(POOL, np.uint8)
    for split in range(len(columns)):
        if split == 0 or columns[split] != columns[split - 1]:
            read_column(sides.codes, columns[split], levels)
            by_level = sides.by_level[sides.starts[columns[split]] :]
            for place in range(POOL):
                drawn[place] = by_level[np.uint64(levels[np.uint64(rows[place])] - MISSING)]
        line, kind = out[split], np.uint64(kinds[split])
        for word in range(len(line)):
            line[word] = 0
        for bit in range(64):
            part = drawn[bit * WORDS :]
            for word in range(len(line)):
                line[word] |= (np.uint64(part[word]) >> kind & np.uint64(1)) << np.uint64(bit)
