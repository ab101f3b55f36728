"""Missing cells: how many columns two rows share, and which pairs a column lacks."""

import numpy as np
from scipy import sparse

from ..execution import map_tiles
from ..kernels.codes import MISSING_BYTE
from ..kernels.distances.gaps import rescale_distances
from ..kernels.distances.neighbours import Sets
from ..table import Table
from ..table.codes import dense_codes
from .parts import Categories, Entries, Part, new_distances

_LISTED_SHARE = 0.03  # Up to this share of gaps, lists of them are quicker than bit planes.


def _gap_matrix(table: Table, columns: np.ndarray) -> sparse.csc_array:
    """A 1 for each gap."""
    cells, codes = table.cells, table.codes

    def rows_of_gaps(span: tuple[int, int]) -> np.ndarray:
        here = columns[slice(*span)]
        in_bytes = np.all((codes.slot[here] >= 0) & ~table.is_numeric[here])
        is_gap = codes.dense[codes.slot[here]] == MISSING_BYTE if in_bytes else np.isnan(cells.numbers(here))
        return (np.flatnonzero(is_gap) % table.n_rows).astype(np.int32)

    if cells.source.is_sparse:
        matrix = cells.matrix[:, columns]
        rows = matrix.indices[np.isnan(matrix.data)]
    else:
        rows = np.concatenate(list(map_tiles(rows_of_gaps, cells.tiles(len(columns)), "Finding gaps")))
    starts = np.append(0, np.cumsum(codes.gaps[columns])).astype(sparse.get_index_dtype(maxval=len(rows)))
    return sparse.csc_array((np.ones(len(rows)), rows, starts), (table.n_rows, len(columns)))


class Gaps:
    """Where cells are missing, as a table of 0 and 1. Of two rows, (a + b + |a - b|) / 2 says if either has a gap."""

    def __init__(self, table: Table, columns: np.ndarray) -> None:
        self.columns, inner = columns, np.arange(len(columns))
        self._matrix = _gap_matrix(table, columns)
        self._counts, self._n_used = self._matrix.sum(axis=1), len(table.usable)
        if self._matrix.nnz <= _LISTED_SHARE * table.n_rows * len(columns):
            self._part: Part = Entries(self._matrix, inner, squared=False)
        else:
            flags = self._matrix.T.astype(np.uint8).toarray(order="C")
            self._part = Categories(dense_codes(flags, np.full(len(columns), 2), 0 * inner), inner)
        self.steps, self.n_sums = self._part.steps, self._part.n_sums

    def rescale(self, rows: np.ndarray, first: int, distances: np.ndarray) -> None:
        gappy = rows[self._counts[rows] > 0]
        unmatched = new_distances(len(gappy), len(self._counts))
        self._part.add_distances(gappy, first, unmatched)
        rescale_distances(self._counts, self._n_used, rows, unmatched, first, distances)

    def add_pairs(self, sets: Sets, sums: np.ndarray) -> None:
        self._part.add_pairs(sets, sums)

    def weight_lost(self, sums: np.ndarray, loads: np.ndarray) -> np.ndarray:
        """Of the pairs in which each column has a gap, as (channels, columns)."""
        return (loads @ self._matrix + self._part.differences(sums, loads)) / 2
