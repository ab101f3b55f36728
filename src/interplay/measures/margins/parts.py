"""Columns of one kind, each in the layout that suits it. A pair of rows with a gap differs by 0 here."""

from typing import Protocol

import numpy as np
from scipy import sparse

from ...execution import run_tiles, spans
from ...kernels.bits import LINE_BYTES
from ...kernels.category_differences import add_category_differences, add_category_distances, pack_differences
from ...kernels.codes import Codes
from ...kernels.neighbours import Sets
from ...kernels.number_differences import (
    ABSOLUTE,
    COLUMN_TILE,
    LARGER,
    ROW_TILE,
    SQUARED,
    add_number_differences,
    add_number_terms,
)
from ...kernels.sparse_differences import Compressed, subtract_column_overlaps, subtract_row_overlaps
from ...kernels.vectors import BITS, DOUBLES, aligned_zeros
from ...table.cells import Cells
from ...table.planes import pack_planes, panel_order


class Part(Protocol):
    columns: np.ndarray
    steps: float  # processor cycles for one distance, roughly

    def add_distances(self, rows: np.ndarray, first: int, out: np.ndarray) -> None:
        """Add to out[i, j] the summed differences of rows[i] and row j, for j from `first` on at least."""

    def weighted_differences(self, sets: Sets) -> np.ndarray:
        """Sum the weighted differences of all pairs, as (channels, columns)."""


def round_up(count: int, multiple: int) -> int:
    return count + -count % multiple


def row_loads(sets: Sets, n_rows: int) -> np.ndarray:
    """The weight of the pairs that each row is in, as (channels, rows)."""
    sizes = np.diff(sets.starts)
    members = sparse.csr_array(
        (np.ones(sets.starts[-1]), sets.members[: sets.starts[-1]], sets.starts), (len(sizes), n_rows)
    )
    return sets.weights.T @ members + [np.bincount(sets.rows, weights * sizes, n_rows) for weights in sets.weights.T]


def half_ranges(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Halves, because a whole range can overflow."""
    return np.maximum(high / 2 - low / 2, np.finfo(float).smallest_subnormal)


class Categories:
    """Dense categorical columns, as bit planes both ways."""

    def __init__(self, codes: Codes, columns: np.ndarray) -> None:
        self.columns, self.steps = panel_order(codes, columns), 4 * len(columns) / BITS
        self._planes = pack_planes(codes, self.columns)
        first_lines = np.cumsum(np.append(1, codes.levels[self.columns]))
        dense, slots, n_strips = codes.dense, codes.slot[self.columns], -(-codes.dense.shape[1] // BITS)
        strips = aligned_zeros(n_strips * first_lines[-1] * DOUBLES, np.uint64).reshape(n_strips, -1)
        strip_bytes = strips.view(np.uint8).reshape(n_strips, -1, LINE_BYTES)
        run_tiles(
            lambda span: pack_differences(dense, slots[slice(*span)], first_lines[span[0] :], strip_bytes),
            spans(len(columns), 2048 // n_strips),
            "Packing rows",
        )
        if len(slots) < len(dense):  # The bytes of other columns may be unset.
            dense, slots = dense[slots], np.arange(len(slots))
        self._by_row = dense, slots, first_lines, strips

    def add_distances(self, rows: np.ndarray, first: int, out: np.ndarray) -> None:
        add_category_distances(*self._by_row, rows, first, out)

    def weighted_differences(self, sets: Sets) -> np.ndarray:
        out = np.zeros((sets.weights.shape[1], len(self._planes.columns)))
        add_category_differences(self._planes, sets, out)
        return out[:, : len(self.columns)]


class Numbers:
    """Dense numeric columns, scaled to [0, 1], with rows in the lanes for distances and columns for scores."""

    def __init__(self, cells: Cells, columns: np.ndarray, has_gaps: bool, squared: bool) -> None:
        self.columns, self.steps = columns, len(columns) / DOUBLES
        self._kind = SQUARED if squared else ABSOLUTE if has_gaps else LARGER
        n_rows, n_blocks = round_up(cells.n_rows, DOUBLES), -(-len(columns) // COLUMN_TILE)
        self._panels = aligned_zeros(n_rows * len(columns), np.float64).reshape(-1, len(columns), DOUBLES)
        self._blocks = aligned_zeros(n_blocks * n_rows * COLUMN_TILE, np.float64).reshape(n_blocks, n_rows, -1)

        def fill(span: tuple[int, int]) -> None:
            here = slice(span[0] * COLUMN_TILE, span[1] * COLUMN_TILE)
            values = cells.numbers(columns[here])
            low, high = np.fmin.reduce(values, axis=1)[:, None], np.fmax.reduce(values, axis=1)[:, None]
            scaled = np.zeros(((span[1] - span[0]) * COLUMN_TILE, n_rows))
            values *= 0.5
            values -= low / 2
            np.divide(values, half_ranges(low, high), out=scaled[: len(values), : cells.n_rows])
            self._panels[:, here] = scaled[: len(values)].reshape(len(values), -1, DOUBLES).swapaxes(0, 1)
            self._blocks[slice(*span)] = scaled.reshape(-1, COLUMN_TILE, n_rows).swapaxes(1, 2)

        run_tiles(fill, cells.tiles(n_blocks, 8 * COLUMN_TILE * 4), "Scaling columns")
        self._row_sums = np.einsum("pcr->pr", self._panels).ravel()

    def add_distances(self, rows: np.ndarray, first: int, out: np.ndarray) -> None:
        padded = np.resize(rows, (len(out) // ROW_TILE, ROW_TILE))
        own = np.ascontiguousarray(self._panels[padded // DOUBLES, :, padded % DOUBLES].swapaxes(1, 2))
        if self._kind == LARGER:
            out -= self._row_sums + self._row_sums[padded.reshape(-1, 1)]
            out *= 0.5
        add_number_terms(own, self._panels, self._kind, first, out)
        if self._kind == LARGER:
            out *= 2

    def weighted_differences(self, sets: Sets) -> np.ndarray:
        out = np.zeros((sets.weights.shape[1], len(self._blocks) * COLUMN_TILE))
        add_number_differences(self._blocks, sets, self._kind, out)
        return out[:, : len(self.columns)]


class Entries:
    """Sparse columns: numbers scaled to a range of 1, or whole numbers for categories."""

    def __init__(self, matrix: sparse.csc_array, columns: np.ndarray, squared: bool) -> None:
        self.columns, self._squared = columns, squared
        self.steps = 2 + 6 * float(np.sum((np.diff(matrix.indptr) / matrix.shape[0]) ** 2))
        self._forms = [
            Compressed(m.indptr.astype(np.intp), m.indices.astype(np.int32), m.data) for m in (matrix.tocsr(), matrix)
        ]
        self._from_zero = matrix.copy()
        self._from_zero.data = np.nan_to_num(np.minimum(abs(matrix.data), 1)) ** (2 if squared else 1)
        self._row_sums = self._from_zero.sum(axis=1)

    def add_distances(self, rows: np.ndarray, first: int, out: np.ndarray) -> None:
        out[: len(rows), : len(self._row_sums)] += self._row_sums[rows, None] + self._row_sums
        subtract_row_overlaps(self._forms[0], self._forms[1], self._squared, rows, out)

    def weighted_differences(self, sets: Sets) -> np.ndarray:
        out = np.ascontiguousarray(row_loads(sets, len(self._row_sums)) @ self._from_zero)
        subtract_column_overlaps(self._forms[0], self._forms[1], self._squared, sets, out)
        return out
