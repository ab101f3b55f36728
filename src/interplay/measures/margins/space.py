"""The rows of a table as points.

A column's difference d is |a - b| / range for a number, and 0 or 1 for a category. The distance of two rows is the mean
d over the columns where both are present, times the number of columns.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ...execution import run_tiles, spans
from ...kernels.codes import MISSING, MISSING_BYTE, Codes
from ...kernels.neighbours import Sets
from ...kernels.number_differences import ROW_TILE
from ...kernels.vectors import DOUBLES
from ...table import Table
from ...table.codes import dense_codes
from .parts import Categories, Entries, Numbers, Part, half_ranges, round_up, row_loads

MAX_HELD_ROWS = 6000  # Their distances take 288 MB. Past that, each tile computes the rows that it needs.
_STEPS_TO_HOLD = 16  # A cheaper distance is computed twice sooner than it is stored and fetched.
_STEPS_PER_TILE = 1e8
_DISTANCES_PER_TILE = 1 << 17


def listed_matrix(codes: Codes, columns: np.ndarray) -> sparse.csc_array:
    """Listed categorical columns, with the base level as zero and NaN for a gap."""
    sizes = codes.stop[columns] - codes.start[columns]
    starts = np.append(0, np.cumsum(sizes))
    entries = np.arange(starts[-1]) + np.repeat(codes.start[columns] - starts[:-1], sizes)
    levels = codes.entry_levels[entries]
    values = np.where(levels == MISSING, np.nan, levels - np.repeat(codes.base[columns], sizes))
    return sparse.csc_array((values, codes.entry_rows[entries], starts), (codes.dense.shape[1], len(columns)))


def scaled_matrix(matrix: sparse.csc_array) -> sparse.csc_array:
    sizes = np.diff(matrix.indptr)
    zero = np.where(sizes < matrix.shape[0], 0, np.nan)
    low, high = (extreme(extreme.reduceat(matrix.data, matrix.indptr[:-1]), zero) for extreme in (np.fmin, np.fmax))
    origin = np.where(np.isnan(zero), low, 0)  # A column with no zero has to be moved there.
    values = (matrix.data / 2 - np.repeat(origin / 2, sizes)) / np.repeat(half_ranges(low, high), sizes)
    return sparse.csc_array((values, matrix.indices, matrix.indptr), matrix.shape)


def _parts(table: Table, squared: bool) -> Iterator[Part]:
    numeric, categorical = (table.usable[table.is_numeric[table.usable] == kind] for kind in (True, False))
    is_listed = table.codes.slot[categorical] < 0
    if not is_listed.all():
        yield Categories(table.codes, categorical[~is_listed])
    if is_listed.any():
        yield Entries(listed_matrix(table.codes, categorical[is_listed]), categorical[is_listed], squared)
    if not table.cells.source.is_sparse:
        for has_gaps in (False, True):
            if len(columns := numeric[(table.codes.gaps[numeric] > 0) == has_gaps]):
                yield Numbers(table.cells, columns, has_gaps, squared)
    elif len(numeric):
        yield Entries(scaled_matrix(table.cells.matrix[:, numeric]), numeric, squared)


class _Gaps:
    """Where cells are missing, as a table of 0 and 1. Of two rows, (a + b + |a - b|) / 2 says if either has a gap."""

    def __init__(self, table: Table, columns: np.ndarray) -> None:
        self.columns, inner = columns, np.arange(len(columns))
        if table.cells.source.is_sparse:
            self._matrix = table.cells.matrix[:, columns]
            self._matrix.data = np.isnan(self._matrix.data).astype(float)
            self._matrix.eliminate_zeros()
            self.part: Part = Entries(self._matrix, inner, squared=False)
        else:
            codes, flags = table.codes, np.empty((len(columns), table.n_rows), bool)
            for span in table.cells.tiles(len(columns)):
                here = columns[slice(*span)]
                in_bytes = np.all((codes.slot[here] >= 0) & ~table.is_numeric[here])
                flags[slice(*span)] = (
                    codes.dense[codes.slot[here]] == MISSING_BYTE if in_bytes else np.isnan(table.cells.numbers(here))
                )
            places = np.flatnonzero(flags)
            starts = np.searchsorted(places, np.arange(len(columns) + 1) * table.n_rows)
            self._matrix = sparse.csc_array((np.ones(len(places)), places % table.n_rows, starts), flags.T.shape)
            self.part = Categories(dense_codes(flags.view(np.uint8), np.full(len(columns), 2), 0 * inner), inner)
        self._row_sums = self._matrix.sum(axis=1)

    def count_between(self, rows: np.ndarray, first: int, shape: tuple[int, ...]) -> np.ndarray:
        counts = np.zeros(shape)
        self.part.add_distances(rows, first, counts)
        counts = counts[: len(rows), first : len(self._row_sums)]
        counts += self._row_sums[rows, None]
        counts += self._row_sums[first:]
        counts *= 0.5
        return counts

    def weight_lost(self, sets: Sets) -> np.ndarray:
        return (row_loads(sets, len(self._row_sums)) @ self._matrix + self.part.weighted_differences(sets)) / 2


class Space:
    """Constants and identifiers take no part. With `squared`, every difference is squared."""

    def __init__(self, table: Table, squared: bool = False) -> None:
        self.n_rows, self.n_columns, self._n_used = table.n_rows, table.n_columns, len(table.usable)
        self.share_present = 1 - table.codes.gaps / table.n_rows
        self.tie = 1e-11 * self._n_used  # Distances this close differ only by rounding.
        self._parts = list(_parts(table, squared))
        gappy = table.usable[table.codes.gaps[table.usable] > 0]
        self._gaps = _Gaps(table, gappy) if len(gappy) else None
        self._steps = sum(part.steps for part in self._parts)
        self._held: np.ndarray | None = None

    def __getstate__(self) -> dict[str, object]:
        """Held distances are not sent to workers, which compute the same values as they need them."""
        return self.__dict__ | {"_held": None}

    def row_tiles(self, n_rows: int, passes: float = 1) -> list[tuple[int, int]]:
        """Spans of rows whose distances fit the cache, and take a short time for that many passes over the columns."""
        by_time = _STEPS_PER_TILE / (passes * (self._steps + 4) * self.n_rows)
        by_cache = _DISTANCES_PER_TILE / self.n_rows if self._steps < _STEPS_TO_HOLD else min(max(n_rows / 8, 16), 128)
        return spans(n_rows, max(min(by_time, by_cache, 16 * _DISTANCES_PER_TILE / self.n_rows), ROW_TILE))

    def hold_distances(self) -> None:
        """Compute half of all distances and mirror them, if that pays and fits."""
        if self.n_rows > MAX_HELD_ROWS or self._steps < _STEPS_TO_HOLD:
            return
        held = np.empty((self.n_rows, self.n_rows))

        def fill(span: tuple[int, int]) -> None:
            block = self._compute(np.arange(*span), span[0])
            held[slice(*span), span[0] :], held[span[0] :, slice(*span)] = block, block.T

        run_tiles(fill, self.row_tiles(self.n_rows), "Measuring distances")
        self._held = held

    def _compute(self, rows: np.ndarray, first: int) -> np.ndarray:
        padded = np.zeros((round_up(len(rows), ROW_TILE), round_up(self.n_rows, DOUBLES)))
        for part in self._parts:
            part.add_distances(rows, first, padded)
        distances = padded[: len(rows), first : self.n_rows]
        if self._gaps is not None:
            shared = self._n_used - self._gaps.count_between(rows, first, padded.shape)
            if not shared.all():  # Rows that share no column are as far apart as rows can be.
                distances[shared == 0] = shared[shared == 0] = 1
            distances /= shared
            distances *= self._n_used
        return distances

    def distances(self, rows: np.ndarray) -> np.ndarray:
        """A new array of the distances from some rows to all rows."""
        return np.ascontiguousarray(self._compute(rows, 0)) if self._held is None else self._held[rows]

    def weighted_differences(self, sets: Sets) -> np.ndarray:
        """Over the pairs in which each column is present, its weighted differences and its weight.

        The result is (2, channels, columns).
        """
        out = np.zeros((2, sets.weights.shape[1], self.n_columns))
        for part in self._parts:
            out[0][:, part.columns] = part.weighted_differences(sets)
        out[1] = (np.diff(sets.starts) @ sets.weights)[:, None]
        if self._gaps is not None:
            out[1][:, self._gaps.columns] -= self._gaps.weight_lost(sets)
        return out
