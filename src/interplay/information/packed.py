"""Cross anchors with columns in bit planes. Threads share out the shelves of a wide table, and a tall one's rows."""

import numpy as np

from ..execution import map_tiles, run_tiles, spans
from ..kernels.codes import Codes
from ..kernels.counting.crosstabs import count_groups, cross_planes, group_anchors, sum_counts
from ..kernels.simd.vectors import BITS, LANES
from ..table.planes import pack_planes

_ROWS_PER_TILE = 1 << 17  # times shelves
_FEW_SHELVES = 4
_FEW_LEVELS = 256


def _group(anchors: np.ndarray, n_levels: int) -> tuple[np.ndarray, np.ndarray]:
    """Each anchor's rows by level, gaps last, and where each level starts and the gaps end."""
    rows, starts = np.empty_like(anchors), np.empty((len(anchors), 4 * n_levels + 5), np.int32)
    group_anchors(anchors, n_levels, rows, starts)
    return rows, starts[:, : n_levels + 2].copy()


class Packed:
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
