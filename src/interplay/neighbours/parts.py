"""Columns of one kind, each in the layout that suits it. A pair of rows with a gap differs by 0 here."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy import sparse

from ..execution import run_tiles, spans
from ..kernels.codes import Codes
from ..kernels.distances.categories import add_category_differences, add_category_distances, pack_differences
from ..kernels.distances.neighbours import Sets
from ..kernels.distances.numbers import (
    BLOCK,
    ROW_TILE,
    Scaled,
    add_number_differences,
    add_number_distances,
    pack_numbers,
)
from ..kernels.distances.rough import Panels, highest_value, round_panels, set_rough_distances
from ..kernels.distances.sparse import Compressed, add_sparse_distances, subtract_column_overlaps
from ..kernels.simd.bits import LINE_BYTES
from ..kernels.simd.vectors import BITS, DOUBLES, LANES, aligned, aligned_zeros
from ..table.cells import Cells
from ..table.planes import pack_planes, panel_order


class Part(Protocol):
    columns: np.ndarray
    steps: float  # processor cycles for one distance, roughly
    n_sums: int  # that it keeps for each channel

    def add_distances(self, rows: np.ndarray, first: int, out: np.ndarray) -> None:
        """Add to out[i, j] the summed differences of rows[i] and row j, for j from `first` on at least."""

    def add_pairs(self, sets: Sets, sums: np.ndarray) -> None:
        """Add to sums[channel]."""

    def differences(self, sums: np.ndarray, loads: np.ndarray) -> np.ndarray:
        """The weighted differences of all pairs added, as (channels, columns).

        `loads` is the weight of the pairs that each row is in, as (channels, rows).
        """
        return sums[:, : len(self.columns)]


def _round_up(count: int, multiple: int) -> int:
    return count + -count % multiple


def _padded(shape: tuple[int, int, int], dtype: type) -> np.ndarray:
    """Only its last slab is cleared, since the others will be filled."""
    out = aligned(np.empty, math.prod(shape), dtype).reshape(shape)
    out[-1:] = 0
    return out


def new_distances(n_own: int, n_rows: int, allocate: Callable = np.zeros) -> np.ndarray:
    """Padded both ways, as `add_distances` needs."""
    shape = _round_up(n_own, ROW_TILE), _round_up(n_rows, LANES)
    return aligned(allocate, shape[0] * shape[1], np.float64).reshape(shape)


def half_ranges(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Halves, because a whole range can overflow."""
    return np.maximum(high / 2 - low / 2, np.finfo(float).smallest_subnormal)


class Categories(Part):
    """Dense categorical columns, as bit planes both ways."""

    def __init__(self, codes: Codes, columns: np.ndarray) -> None:
        self.columns, self.steps = panel_order(codes, columns), 4 * len(columns) / BITS
        self._planes = pack_planes(codes, self.columns)
        self.n_sums = len(self._planes.columns)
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

    def add_pairs(self, sets: Sets, sums: np.ndarray) -> None:
        add_category_differences(self._planes, sets, sums)


class Numbers(Part):
    """Dense numeric columns, scaled to [0, 1]. If `rough`, they are also kept as integers, for quicker distances."""

    def __init__(self, cells: Cells, columns: np.ndarray, has_gaps: np.ndarray, squared: bool, rough: bool) -> None:
        self.columns, self.steps = columns[np.argsort(has_gaps, kind="stable")], len(columns) / (12 if rough else 4)
        self.n_sums = _round_up(len(columns), BLOCK)
        n_panels, n_whole = -(-cells.n_rows // LANES), len(columns) - int(has_gaps.sum())
        exact = _padded((n_panels, len(columns), LANES), np.float64)
        blocks = _padded((self.n_sums // BLOCK, cells.n_rows, BLOCK), np.float32)
        rounded = _padded((n_panels * rough, len(columns), LANES), np.int32)
        self._scaled = Scaled(exact, blocks, n_whole, squared)
        self._panels = Panels(rounded, n_whole, highest_value(len(columns)))
        self.rough_error = 1.001 / self._panels.top  # of one difference, with room for the rounding of floats

        def fill(span: tuple[int, int]) -> None:
            start, stop = span[0] * BLOCK, span[1] * BLOCK
            pack_numbers(cells.numbers(self.columns[start:stop]), start, self._scaled)
            if rough:
                round_panels(exact, (start, stop), self._panels)

        run_tiles(fill, cells.tiles(len(blocks), 8 * BLOCK), "Scaling columns")

    def add_distances(self, rows: np.ndarray, first: int, out: np.ndarray) -> None:
        add_number_distances(self._scaled, rows, first, out)

    def rough_distances(self, rows: np.ndarray, first: int) -> np.ndarray:
        """What `add_distances` would add, but for the error."""
        out = new_distances(len(rows), self._scaled.blocks.shape[1], np.empty)
        set_rough_distances(self._panels, rows, first, out)
        return out

    def add_pairs(self, sets: Sets, sums: np.ndarray) -> None:
        add_number_differences(self._scaled, sets, sums)


def _compressed(matrix: sparse.csr_array | sparse.csc_array) -> Compressed:
    return Compressed(matrix.indptr.astype(np.intp), matrix.indices.astype(np.int32, copy=False), matrix.data)


class Entries(Part):
    """Sparse columns: numbers scaled to a range of 1, or whole numbers for categories.

    Its sums are only the overlaps, so they leave out the columns of one entry, which in text are most.
    """

    def __init__(self, matrix: sparse.csc_array, columns: np.ndarray, squared: bool) -> None:
        sizes = np.diff(matrix.indptr)
        self.columns, self._shared = columns, np.flatnonzero(sizes > 1)
        self.steps, self.n_sums = 2 + 6 * float(np.sum((sizes / matrix.shape[0]) ** 2)), len(self._shared)
        shared = matrix if self.n_sums == len(sizes) else matrix[:, self._shared]
        self._forms = _compressed(shared.tocsr()), _compressed(shared), squared
        from_zero = np.nan_to_num(np.minimum(abs(matrix.data), 1), copy=False) ** (2 if squared else 1)
        self._from_zero = sparse.csc_array((from_zero, matrix.indices, matrix.indptr), matrix.shape)
        self._row_sums = self._from_zero.sum(axis=1)

    def add_distances(self, rows: np.ndarray, first: int, out: np.ndarray) -> None:
        add_sparse_distances(*self._forms, self._row_sums, rows, out)

    def add_pairs(self, sets: Sets, sums: np.ndarray) -> None:
        subtract_column_overlaps(*self._forms, sets, sums)

    def differences(self, sums: np.ndarray, loads: np.ndarray) -> np.ndarray:
        out = loads @ self._from_zero
        out[:, self._shared] += sums
        return out
