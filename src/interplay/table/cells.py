"""The raw values of a table, fetched from its source a few columns at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ..execution import spans
from ..kernels.transpose import transpose_bytes
from .source import Source

_TILE_BYTES = 1 << 21
_ROWS_PER_COPY = 1024  # A transposing copy of this many rows stays in the cache.


@dataclass(frozen=True)
class Cells:
    """Some rows and columns of a source."""

    source: Source
    columns: np.ndarray
    rows: np.ndarray | None = None  # None: all

    @property
    def n_rows(self) -> int:
        return self.source.n_rows if self.rows is None else len(self.rows)

    def take_rows(self, rows: np.ndarray) -> "Cells":
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def tiles(self, n_columns: int, cell_bytes: int = 8) -> list[tuple[int, int]]:
        """Spans of columns that fit the cache, yet use all of each cache line that a C-ordered source gives them."""
        line = 64 // cell_bytes if self.n_rows < _TILE_BYTES // 8 else 1
        return spans(n_columns, max(_TILE_BYTES // (cell_bytes * self.n_rows), line))

    @cached_property
    def matrix(self) -> sparse.csc_array:
        """A sparse source as floats, with no stored zero, and each column sorted by value with its gaps last."""
        matrix = self.source.blocks[0][:, self.columns].astype(float)
        if self.rows is not None:
            matrix = matrix[self.rows]
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        order = np.lexsort((matrix.data, np.repeat(np.arange(matrix.shape[1]), np.diff(matrix.indptr))))
        return sparse.csc_array((matrix.data[order], matrix.indices[order], matrix.indptr), matrix.shape)

    def _by_block(self, columns: np.ndarray) -> Iterator[tuple[np.ndarray, slice | np.ndarray, slice | np.ndarray]]:
        """Each block that holds some of the columns, their places in it, and their places among `columns`."""
        block_of, place = self.source.block_of[self.columns[columns]], self.source.place[self.columns[columns]]
        for block in np.flatnonzero(np.bincount(block_of)):
            here = np.flatnonzero(block_of == block)
            yield self.source.blocks[block], _as_slice(place[here]), _as_slice(here)

    def numbers(self, columns: np.ndarray | list[int]) -> np.ndarray:
        """Floats, (columns, rows), with NaN for a gap."""
        columns = np.asarray(columns, np.intp)
        if self.source.is_sparse:
            return np.ascontiguousarray(self.matrix[:, columns].T.toarray())
        out = np.empty((len(columns), self.n_rows))
        for block, places, here in self._by_block(columns):
            for start, stop in spans(self.n_rows, self.n_rows if block.flags.f_contiguous else _ROWS_PER_COPY):
                if self.rows is None:
                    out[here, start:stop] = block[start:stop, places].T
                elif isinstance(places, slice):
                    out[here, start:stop] = block[self.rows[start:stop], places].T
                else:
                    out[here, start:stop] = block[np.ix_(self.rows[start:stop], places)].T
        return out

    def native(self, columns: np.ndarray) -> np.ndarray:
        """Values of columns from one dense block, (columns, rows), in its own dtype."""
        ((block, places, _),) = self._by_block(columns)
        if block.itemsize == 1 and block.flags.c_contiguous and isinstance(places, slice):
            out = np.empty((len(columns), len(block)), np.uint8)
            stored = block.view(np.uint8)
            stored.flags.writeable = False  # Or read-only input would compile the kernel again.
            transpose_bytes(stored, places.start, places.stop, out)
            values = out.view(block.dtype)
        else:
            values = np.array(block[:, places].T, order="C")
        return values if self.rows is None else values.take(self.rows, axis=1)


def _as_slice(indices: np.ndarray) -> slice | np.ndarray:
    """A slice gives a view where an index array would copy."""
    return slice(int(indices[0]), int(indices[-1]) + 1) if np.all(np.diff(indices) == 1) else indices
