"""One column against many: the step that relevance, redundancy and every greedy filter repeat."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from ..execution import map_tiles, run_tiles, spans
from ..kernels.codes import Codes
from ..kernels.counting.crosstabs import count_groups, cross_lists, cross_planes, group_anchors, sum_counts
from ..kernels.simd.vectors import BITS, LANES
from ..table.codes import read_levels, take_columns
from ..table.planes import pack_planes, panel_order
from .entropies import Entropies, Measure, entropy_terms
from .overlaps import Overlaps, find_runs

_ENTRIES_PER_TILE = 1 << 18
_PAIRS_PER_PASS = 1 << 15  # Their sums stay in the cache.
_LISTED_PAIRS_PER_PASS = 1 << 18
_CELLS_PER_PASS = 1 << 22  # of anchors
_ROWS_PER_TILE = 1 << 17  # times shelves
_FEW_SHELVES = 4
_FEW_LEVELS = 256


def _group(anchors: np.ndarray, n_levels: int) -> tuple[np.ndarray, np.ndarray]:
    """Each anchor's rows by level, gaps last, and where each level starts and the gaps end."""
    rows, starts = np.empty_like(anchors), np.empty((len(anchors), 4 * n_levels + 5), np.int32)
    group_anchors(anchors, n_levels, rows, starts)
    return rows, starts[:, : n_levels + 2].copy()


class Packed:
    """Columns in bit planes. Threads share out the shelves of a wide table, and the rows of a tall one."""

    def __init__(self, codes: Codes, columns: np.ndarray) -> None:
        self._planes = planes = pack_planes(codes, columns)
        self._n_columns, self._n_rows, self._n_shelves = len(columns), codes.dense.shape[1], len(planes.shelf_width)
        self._totals = np.empty(len(planes.bits) * BITS, np.int32)
        rows, starts = np.arange(self._n_rows, dtype=np.int32), np.array([0, self._n_rows], np.int32)
        run_tiles(
            lambda span: count_groups(planes, rows, starts, *span, self._totals[None]), self._tiles(0), "Counting"
        )

    def _tiles(self, first: int) -> list[tuple[int, int]]:
        tiles = spans(self._n_shelves - first, _ROWS_PER_TILE // self._n_rows)
        return [(first + start, first + stop) for start, stop in tiles]

    def sum_terms(self, anchors: np.ndarray, term: np.ndarray, first: int) -> tuple[np.ndarray, slice]:
        """The sums, (4, anchors, lanes), for whole shelves; and which lanes are the columns from `first` on."""
        planes, n_levels = self._planes, max(int(anchors.max()), 0) + 1
        if self._n_rows > _ROWS_PER_TILE and self._n_shelves <= _FEW_SHELVES and n_levels <= _FEW_LEVELS:
            sums = np.stack([self._sum_by_rows(anchor, n_levels, term) for anchor in anchors], axis=1)
            return sums, slice(first, self._n_columns)
        shelf = int(planes.shelf_panels.searchsorted(first // LANES, "right")) - 1
        skipped, grouped = int(planes.shelf_panels[shelf]) * LANES, _group(anchors, n_levels)
        sums = np.empty((4, len(anchors), len(planes.columns) - skipped), np.int64)
        tiles = self._tiles(shelf)
        run_tiles(lambda span: cross_planes(planes, self._totals, *grouped, term, *span, sums), tiles, "Counting")
        return sums, slice(first - skipped, self._n_columns - skipped)

    def _sum_by_rows(self, anchor: np.ndarray, n_levels: int, term: np.ndarray) -> np.ndarray:
        def count(span: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
            (rows,), (starts,) = _group(anchor[None, slice(*span)], n_levels)
            counts = np.zeros((n_levels, len(self._totals)), np.int32)
            count_groups(self._planes, rows + np.int32(span[0]), starts, 0, self._n_shelves, counts)
            return counts, np.diff(starts[:-1])

        tiles = spans(self._n_rows, _ROWS_PER_TILE // 2)
        counts, sizes = (
            np.sum(parts, axis=0, dtype=np.int32) for parts in zip(*map_tiles(count, tiles, "Counting"), strict=True)
        )
        sums = np.zeros((4, len(self._planes.columns)), np.int64)
        sum_counts(self._planes, np.vstack([counts, counts.sum(0)]), np.append(sizes, sizes.sum()), term, sums)
        return sums


def weighted_spans(weights: np.ndarray, limit: float) -> list[tuple[int, int]]:
    """Cut positions into (start, stop) pieces of nearly equal weight, each within one position of `limit`."""
    totals = np.cumsum(weights)
    marks = np.linspace(0, weights.sum(), int(np.ceil(weights.sum() / limit)) + 1)[1:-1]
    return list(pairwise(sorted({0, *np.searchsorted(totals, marks, "right").tolist(), len(weights)})))


def crossing_order(codes: Codes) -> np.ndarray:
    """Columns of bytes, like beside like, and then lists."""
    return np.concatenate([panel_order(codes, np.flatnonzero(codes.slot >= 0)), np.flatnonzero(codes.slot < 0)])


class Crosstabs:
    """Coded columns, packed once, to be crossed with any number of anchors."""

    def __init__(self, codes: Codes) -> None:
        self.codes, self.order = codes, crossing_order(codes)
        self.n_columns, self.n_rows = len(codes.slot), codes.dense.shape[1]
        self.n_packed = int(np.count_nonzero(codes.slot >= 0))
        self._terms = entropy_terms(self.n_rows)
        self._place = np.argsort(self.order) if np.any(self.order[1:] < self.order[:-1]) else None
        self._packed = Packed(codes, self.order[: self.n_packed])

    def levels(self, column: int) -> np.ndarray:
        """A column's level in each row, to be used as an anchor."""
        return read_levels(self.codes, [column])[0]

    @cached_property
    def overlaps(self) -> Overlaps:
        """Of the listed columns."""
        return Overlaps(take_columns(self.codes, self.order[self.n_packed :]))

    def _sum_listed(self, anchors: np.ndarray, term: np.ndarray, first: int) -> np.ndarray:
        codes, columns = self.codes, self.order[max(first, self.n_packed) :]
        sums = np.empty((4, len(anchors), len(columns)), np.int64)
        limit = max(_ENTRIES_PER_TILE // len(anchors), self.n_rows)  # Each tile reads the anchors again.
        tiles = weighted_spans((codes.stop - codes.start)[columns] + 1, limit)
        run_tiles(
            lambda span: cross_lists(codes, columns[slice(*span)], anchors, term, span[0], sums), tiles, "Counting"
        )
        return sums

    def sum_terms(self, anchors: np.ndarray, term: np.ndarray, first: int = 0) -> np.ndarray:
        """Sum term[count] over each table of an anchor by a column, as `kernels.crosstabs` describes.

        `anchors` is int32, (anchors, rows). The result is (4, anchors, columns), for the columns in order[first:].
        """
        if first >= self.n_packed:
            return self._sum_listed(anchors, term, first)
        sums, lanes = self._packed.sum_terms(anchors, term, first)
        if self.n_packed == self.n_columns:
            return sums[..., lanes]
        return np.concatenate([sums[..., lanes], self._sum_listed(anchors, term, first)], axis=-1)

    def in_column_order(self, values: np.ndarray) -> np.ndarray:
        """Rearrange a last axis that follows `order`."""
        return values if self._place is None else values.take(self._place, axis=-1)

    def against(self, anchor: np.ndarray) -> Entropies:
        """Cross one anchor, a level per row, with every column."""
        sums = self.sum_terms(np.require(anchor, np.int32, ["C", "W"])[None], self._terms.values)
        return Entropies(self.in_column_order(sums[:, 0]), self._terms)

    def compare(self, anchors: Codes, measure: Measure, first: int = 0) -> np.ndarray:
        """A measure between each of some other columns and each of order[first:]."""
        out, n_packed = np.empty((len(anchors.slot), self.n_columns - first)), max(self.n_packed - first, 0)
        if self.n_packed < self.n_columns and np.all(anchors.slot < 0):
            self._compare_lists(anchors, measure, out[:, n_packed:])
            self._compare_levels(anchors, measure, first, out[:, :n_packed])
        else:
            self._compare_levels(anchors, measure, first, out)
        return out

    def _compare_levels(self, anchors: Codes, measure: Measure, first: int, out: np.ndarray) -> None:
        """With as many of order[first:] as `out` has room for: the packed ones, or all."""
        if not out.size:
            return
        term, n_packed = self._terms.values, max(self.n_packed - first, 0)
        for start, stop in spans(len(out), min(_PAIRS_PER_PASS // out.shape[1], _CELLS_PER_PASS // self.n_rows)):
            levels = read_levels(anchors, np.arange(start, stop))
            if n_packed:
                sums, lanes = self._packed.sum_terms(levels, term, first)
                out[start:stop, :n_packed] = measure(Entropies(sums, self._terms))[:, lanes]
            if n_packed < out.shape[1]:
                out[start:stop, n_packed:] = measure(Entropies(self._sum_listed(levels, term, first), self._terms))

    def _compare_lists(self, anchors: Codes, measure: Measure, out: np.ndarray) -> None:
        """With the last columns of `order`."""
        runs, overlaps, scratch = find_runs(anchors), self.overlaps, self.overlaps.scratch()
        for start, stop in spans(len(out), _LISTED_PAIRS_PER_PASS // len(overlaps.kinds)):
            block = overlaps.compare(runs, start, stop, measure, scratch).spread(overlaps.kinds)
            out[start:stop] = block[:, -out.shape[1] :]
