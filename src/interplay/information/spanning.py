"""The tree of strongest similarities among any number of columns, from the forests of blocks of their pairs."""

import math
from functools import partial
from itertools import combinations_with_replacement
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..execution import reduce_tiles, refuse_endless
from ..kernels.codes import Codes
from ..kernels.forest import span_block, span_lists
from ..kernels.simd.vectors import BITS
from ..table.codes import take_columns
from .crosstabs import Crosstabs, crossing_order, weighted_spans
from .overlaps import entry_places
from .tree import Tree

_MOST_PER_SIDE = 1024  # columns, so that a block takes 8 MB
_WORK_PER_TILE = 3e7  # about nanoseconds

Span = tuple[int, int]


class Forest(NamedTuple):
    """Edges by falling similarity, and then by their lower and their higher end."""

    ends: np.ndarray  # (edges, 2), the lower first
    similarities: np.ndarray


def _span_block(codes: Codes, order: np.ndarray, tile: tuple[Span, Span]) -> Forest:
    down, across = (order[slice(*span)] for span in tile)
    crosstabs = Crosstabs(take_columns(codes, across))
    block = crosstabs.compare(take_columns(codes, down), attrgetter("similarity"))
    columns, vertices = np.unique(np.append(down, across[crosstabs.order]), return_inverse=True)
    ends, similarities = np.empty((len(columns) - 1, 2), np.intp), np.empty(len(columns) - 1)
    span_block(block, vertices[: len(down)], vertices[len(down) :], ends, similarities)
    best_first = np.lexsort((ends[:, 1], ends[:, 0], -similarities))
    return Forest(columns[ends[best_first]], similarities[best_first])


def _merge(n_columns: int, a: Forest, b: Forest) -> Forest:
    """An edge that the forest of some pairs leaves out is the weakest on a cycle, so the tree of all lacks it too."""
    most = len(a.ends) + len(b.ends)
    ends, similarities = np.empty((most, 2), np.intp), np.empty(most)
    count = span_lists(tuple(a), tuple(b), np.arange(n_columns), ends, similarities)
    return Forest(ends[:count], similarities[:count])


def _own_cells(codes: Codes) -> Codes:
    """A copy that holds the cells of these columns and no others, to be sent to workers."""
    is_packed, entries, sizes = codes.slot >= 0, entry_places(codes), codes.stop - codes.start
    return codes._replace(
        dense=codes.dense[codes.slot[is_packed]],
        slot=np.where(is_packed, np.cumsum(is_packed) - 1, -1),
        entry_rows=codes.entry_rows[entries],
        entry_levels=codes.entry_levels[entries],
        start=np.cumsum(sizes) - sizes,
        stop=np.cumsum(sizes),
    )


def _tiles(codes: Codes, order: np.ndarray) -> list[tuple[Span, Span]]:
    """Two columns cost about the geometric mean of what each costs with its like."""
    n_rows, levels, entries = codes.dense.shape[1], codes.levels, codes.stop - codes.start
    work = np.where(codes.slot >= 0, levels * (levels + n_rows / 256), 10.0 * entries * entries / n_rows)
    shares = np.sqrt(work / _WORK_PER_TILE)  # of a side
    shares = np.where(codes.slot >= 0, np.minimum(shares, levels / BITS), shares)  # Less than a strip saves no time.
    sides = weighted_spans(np.maximum(shares[order], 1 / _MOST_PER_SIDE), 1)
    return list(combinations_with_replacement(sides, 2))


def span_columns(codes: Codes) -> Tree:
    """The maximum spanning tree of the similarities that `Dependence` defines. Ties go to the lowest positions."""
    n_columns, order = len(codes.slot), crossing_order(codes)
    if not n_columns:
        return Tree.rooted(np.empty((0, 2), np.intp), np.empty(0))
    refuse_endless(math.comb(n_columns, 2), 2, "Span fewer columns, with a higher threshold.")
    span = partial(_span_block, _own_cells(codes), order)
    return Tree.rooted(*reduce_tiles(span, _tiles(codes, order), partial(_merge, n_columns), "Growing the tree"))
