"""The raw values of a table, fetched from its source a few columns at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ..execution import spans
from .blocks import Source
from .lines import as_lines, as_slice
from .stored import Sample, StoredBlock

_TILE_BYTES = 1 << 21
_SMALL_SAMPLE_CELLS = 1 << 25


@dataclass(frozen=True)
class Cells:
    """Some rows and columns of a source."""

    source: Source
    columns: np.ndarray
    rows: np.ndarray | None = None  # None: all
    samples: Mapping[int, Sample] = field(default_factory=dict)  # these rows of some stored blocks

    @property
    def n_rows(self) -> int:
        return self.source.n_rows if self.rows is None else len(self.rows)

    def take_rows(self, rows: np.ndarray) -> Cells:
        samples = {index: sample.take_rows(rows) for index, sample in self.samples.items()}
        return replace(self, rows=rows if self.rows is None else self.rows[rows], samples=samples)

    def keep_at_hand(self, is_numeric: np.ndarray) -> Cells:
        """Copy these rows out of stored blocks, so that fetching them again is cheap.

        Of a large sample, only blocks with numeric columns are copied, since others are read from their codes.
        """
        is_small = self.n_rows * len(self.columns) <= _SMALL_SAMPLE_CELLS
        if self.rows is None or self.source.is_sparse or not (is_small or 2 * self.n_rows <= self.source.n_rows):
            return self
        samples, block_of = dict(self.samples), self.source.block_of[self.columns]
        for index in np.unique(block_of[is_numeric | is_small]).tolist():
            if isinstance(block := self.source.blocks[index], StoredBlock) and index not in samples:
                samples[index] = block.sample(np.unique(self.source.place[self.columns[block_of == index]]), self.rows)
        return replace(self, samples=samples)

    def tiles(self, n_columns: int, cell_bytes: int = 8) -> list[tuple[int, int]]:
        """Spans of columns that fit the cache, yet use all of each cache line that a C-ordered source gives them."""
        line = 64 // cell_bytes if self.n_rows < _TILE_BYTES // 8 else 1
        return spans(n_columns, max(_TILE_BYTES // (cell_bytes * self.n_rows), line))

    @cached_property
    def matrix(self) -> sparse.csc_array:
        """A sparse source as floats, with no stored zero, and each column sorted by value with its gaps last."""
        matrix = self.source.blocks[0]
        if not np.array_equal(self.columns, np.arange(matrix.shape[1])):
            matrix = matrix[:, self.columns]
        matrix = (matrix if self.rows is None else matrix[self.rows]).astype(float)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        sizes = np.diff(matrix.indptr)
        order = np.lexsort((matrix.data, np.repeat(np.flatnonzero(sizes), sizes[sizes > 0])))
        return sparse.csc_array((matrix.data[order], matrix.indices[order], matrix.indptr), matrix.shape)

    def numbers(self, columns: np.ndarray | list[int]) -> np.ndarray:
        """Floats, (columns, rows), with NaN for a gap."""
        columns = np.asarray(columns, np.intp)
        if self.source.is_sparse:
            return np.ascontiguousarray(self.matrix[:, columns].T.toarray())
        parts = list(self._by_block(columns))
        if len(parts) == 1:
            return as_lines(self.native(columns), float)
        out = np.empty((len(columns), self.n_rows))
        for here in parts:
            out[here] = as_lines(self.native(columns[here]), float)
        return out

    def _by_block(self, columns: np.ndarray) -> Iterator[np.ndarray]:
        """For each block that holds some of the columns, their places among `columns`."""
        block_of = self.source.block_of[self.columns[columns]]
        return (np.flatnonzero(block_of == block) for block in np.flatnonzero(np.bincount(block_of)))

    def native(self, columns: np.ndarray) -> np.ndarray:
        """Columns of one dense block, (columns, rows), in its own dtype and layout. This may be a view of it."""
        origins = self.columns[columns]
        index, places = int(self.source.block_of[origins[0]]), self.source.place[origins]
        block, rows = self.source.blocks[index], self.rows
        if index in self.samples:
            return self.samples[index].read(places)
        if isinstance(block, StoredBlock):
            return block.take(places, rows)
        if rows is None:
            return block[:, as_slice(places)].T
        if block.flags.f_contiguous and 8 * len(rows) > len(block):
            return block.T[as_slice(places)].take(rows, axis=1)
        run = as_slice(places)
        return (block[rows, run] if isinstance(run, slice) else block[np.ix_(rows, run)]).T
