"""The rows of a table as points.

A column's difference d is |a - b| / range for a number, and 0 or 1 for a category. The distance of two rows is the mean
d over the columns where both are present, times the number of columns.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ..execution import run_tiles, spans
from ..kernels.codes import MISSING, Codes
from ..kernels.distances.neighbours import Sets, add_loads
from ..kernels.distances.numbers import ROW_TILE
from ..kernels.simd.vectors import LANES
from ..table import Table
from .gaps import Gaps
from .parts import Categories, Entries, Numbers, Part, half_ranges, new_distances

MAX_HELD_ROWS = 6000  # Their distances take 288 MB. Past that, each tile computes the rows that it needs.
_STEPS_TO_HOLD = 16  # A cheaper distance is computed twice sooner than it is stored and fetched.
_STEPS_TO_PICK = 4  # what a distance costs besides its columns
_STEPS_PER_SUM = 100  # A tile does at least this much for each sum that it returns, or merging would dominate.
_STEPS_PER_TILE = 2e8
_DISTANCES_PER_BATCH = 1 << 20
_ROWS_PER_BATCH = 128  # enough to pay for a pass over the table

Sums = tuple[np.ndarray, ...]  # over pairs of rows, each (channels, some width). `Space.totals` reads them.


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


def _parts(table: Table, squared: bool, rough: bool) -> Iterator[Part]:
    numeric, categorical = (table.usable[table.is_numeric[table.usable] == kind] for kind in (True, False))
    is_listed = table.codes.slot[categorical] < 0
    if not is_listed.all():
        yield Categories(table.codes, categorical[~is_listed])
    if is_listed.any():
        yield Entries(listed_matrix(table.codes, categorical[is_listed]), categorical[is_listed], squared)
    if len(numeric) and table.cells.source.is_sparse:
        yield Entries(scaled_matrix(table.cells.matrix[:, numeric]), numeric, squared)
    elif len(numeric):
        yield Numbers(table.cells, numeric, table.codes.gaps[numeric] > 0, squared, rough)


def _runs(span: tuple[int, int], size: float, multiple: int) -> list[tuple[int, int]]:
    """Cut a span into nearly equal pieces of about `size`, all but the last a multiple of `multiple`."""
    first, last = span
    pieces = spans(-((first - last) // multiple), size / multiple)
    return [(first + start * multiple, min(first + stop * multiple, last)) for start, stop in pieces]


class Space:
    """Constants and identifiers take no part. With `squared`, every difference is squared.

    With `rough`, distances may be off by up to `error`, unless asked for as exact.
    """

    def __init__(self, table: Table, squared: bool = False, rough: bool = False) -> None:
        self.n_rows, self.n_columns = table.n_rows, table.n_columns
        self.share_present = 1 - table.codes.gaps / table.n_rows
        self.tie = 1e-11 * len(table.usable)  # Distances this close differ only by rounding.
        self._parts = list(_parts(table, squared, rough))
        self._rough = next((part for part in self._parts if rough and isinstance(part, Numbers)), None)
        self.error = self._rough.rough_error * len(table.usable) if self._rough else 0.0
        gappy = table.usable[table.codes.gaps[table.usable] > 0]
        self._gaps = Gaps(table, gappy) if len(gappy) else None
        self._summed: list[Part | Gaps] = [*self._parts, self._gaps] if self._gaps else [*self._parts]
        self._steps = sum(part.steps for part in self._summed)
        # Each batch reads the whole table, so on a tall and wide one that outweighs keeping its distances in the cache.
        fewest_rows = min(self._steps, _ROWS_PER_BATCH / 3)
        self._batch_rows = min(max(_DISTANCES_PER_BATCH / self.n_rows, fewest_rows), _ROWS_PER_BATCH)
        self._held: np.ndarray | None = None

    def __getstate__(self) -> dict[str, object]:
        """Held distances are not sent to workers, which compute the same values as they need them."""
        return self.__dict__ | {"_held": None}

    def _rows_in_time(self, passes: float) -> float:
        steps = max(_STEPS_PER_TILE, _STEPS_PER_SUM * sum(part.n_sums for part in self._summed))
        return steps / (passes * (self._steps + _STEPS_TO_PICK) * self.n_rows)

    def row_tiles(self, n_rows: int, passes: float = 1) -> list[tuple[int, int]]:
        """Spans of rows that take a short time for that many passes over the columns, and are enough to share out."""
        return _runs((0, n_rows), min(self._rows_in_time(passes), max(n_rows / 12, _ROWS_PER_BATCH)), ROW_TILE)

    def hold_distances(self) -> None:
        """Compute half of all distances and mirror them, if that pays and fits."""
        if self.n_rows > MAX_HELD_ROWS or self._steps < _STEPS_TO_HOLD:
            return
        held = new_distances(self.n_rows, self.n_rows, np.empty)

        def fill(span: tuple[int, int]) -> None:
            here, rest = slice(*span), slice(span[0], self.n_rows)
            block = self._compute(np.arange(*span), span[0], exact=False)[:, rest]
            held[here, rest], held[rest, here] = block, block.T

        size = min(self._rows_in_time(1), self._batch_rows, max(self.n_rows / 12, 2 * LANES))
        run_tiles(fill, _runs((0, self.n_rows), size, LANES), "Measuring distances")
        self._held = held

    def _compute(self, rows: np.ndarray, first: int, exact: bool) -> np.ndarray:
        rough = None if exact else self._rough
        out = rough.rough_distances(rows, first) if rough else new_distances(len(rows), self.n_rows)
        for part in self._parts:
            if part is not rough:
                part.add_distances(rows, first, out)
        if self._gaps:
            self._gaps.rescale(rows, first, out)
        return out[: len(rows)]

    def distances(self, rows: np.ndarray, exact: bool = False) -> np.ndarray:
        """A new array of the distances from some rows to all rows: NaN to themselves, and padded with NaN."""
        out = self._compute(rows, 0, exact) if exact or self._held is None else self._held[rows]
        out[np.arange(len(rows)), rows] = out[:, self.n_rows :] = np.nan
        return out

    def batches(self, rows: np.ndarray) -> Iterator[Distances]:
        """The distances from some rows, as many at a time as the cache holds."""
        for span in _runs((0, len(rows)), self._batch_rows, ROW_TILE):
            yield Distances(self, rows[slice(*span)])

    def zero_sums(self, n_channels: int) -> Sums:
        return tuple(np.zeros((n_channels, width)) for width in (self.n_rows, *(part.n_sums for part in self._summed)))

    def add_pairs(self, sets: Sets, sums: Sums) -> None:
        add_loads(sets, sums[0])
        for part, its_sums in zip(self._summed, sums[1:], strict=True):
            part.add_pairs(sets, its_sums)

    def totals(self, sums: Sums) -> tuple[np.ndarray, np.ndarray]:
        """Over the pairs in which each column is present, its weighted differences and its weight, per channel."""
        loads, *by_part = sums
        differences, weights = np.zeros((2, len(loads), self.n_columns))
        for part, its_sums in zip(self._parts, by_part, strict=False):
            differences[:, part.columns] = part.differences(its_sums, loads)
        weights[:] = loads.sum(axis=1, keepdims=True) / 2
        if self._gaps:
            weights[:, self._gaps.columns] -= self._gaps.weight_lost(by_part[-1], loads)
        return differences, weights


class Distances:
    """From a few rows to all. Each row's are within its error of the truth, until a close call has them refined."""

    def __init__(self, space: Space, rows: np.ndarray) -> None:
        self.space, self.rows = space, rows
        self.values, self.errors = space.distances(rows), np.full(len(rows), space.error)

    def refine(self, doubtful: np.ndarray) -> bool:
        """Make the rows in a mask exact, and say if any was not."""
        places = np.flatnonzero(doubtful & (self.errors > 0))
        if len(places):
            self.values[places], self.errors[places] = self.space.distances(self.rows[places], exact=True), 0
        return bool(len(places))
