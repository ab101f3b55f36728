"""One column against many: the step that relevance, redundancy and every greedy filter repeat."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from ..execution import run_tiles, spans
from ..kernels.codes import Codes
from ..kernels.crosstabs import ANCHOR, CELLS, COLUMN, ROWS, cross_lists, cross_planes
from ..kernels.vectors import LANES
from ..table.codes import read_levels
from ..table.planes import pack_planes, panel_order

_ROWS_PER_TILE = 1 << 19  # times shelves
_DECIMALS = 13  # Values that are equal on paper should tie.


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)


@dataclass(frozen=True)
class Entropies:
    """Of an anchor and each column, in bits, on the rows where both are present."""

    sums: np.ndarray  # of n log2 n, as `Crosstabs.sum_terms` gives them
    of_rows: np.ndarray  # n log2 n of the rows
    unit: float  # of those terms

    @property
    def rows(self) -> np.ndarray:
        return self.sums[ROWS]

    def _per_row(self, terms: np.ndarray) -> np.ndarray:
        return terms * (self.unit / np.maximum(self.rows, 1))

    @cached_property
    def _shared(self) -> np.ndarray:
        return np.maximum((self.sums[CELLS] - self.sums[ANCHOR]) + (self.of_rows - self.sums[COLUMN]), 0)

    @property
    def column_entropy(self) -> np.ndarray:
        return self._per_row(self.of_rows - self.sums[COLUMN])

    @property
    def mutual_information(self) -> np.ndarray:
        return self._per_row(self._shared).round(_DECIMALS)

    @property
    def symmetric_uncertainty(self) -> np.ndarray:
        apart = (self.of_rows - self.sums[ANCHOR]) + (self.of_rows - self.sums[COLUMN])
        return _ratio(2.0 * self._shared, apart).round(_DECIMALS)

    @property
    def are_copies(self) -> np.ndarray:
        """Whether the two split those rows alike."""
        return (self.sums[CELLS] == self.sums[ANCHOR]) & (self.sums[CELLS] == self.sums[COLUMN])


class Crosstabs:
    """Coded columns, packed once, to be crossed with any number of anchors."""

    def __init__(self, codes: Codes) -> None:
        self.codes = codes
        self.n_columns, self.n_rows = len(codes.slot), codes.dense.shape[1]
        self._listed = np.flatnonzero(codes.slot < 0)
        self._packed = panel_order(codes, np.flatnonzero(codes.slot >= 0))
        self._planes = pack_planes(codes, self._packed)
        self.order = np.concatenate([self._packed, self._listed])
        self._place = np.argsort(self.order)
        # Fixed point, with the finest unit at which sums cannot overflow.
        counts = np.arange(self.n_rows + 1.0)
        terms = xlogy(counts, counts) / np.log(2)
        self._unit = 2.0 ** (np.ceil(np.log2(terms[-1] + 1)) - 60)
        self._xlog2x = np.round(terms / self._unit).astype(np.int64)

    def levels(self, column: int) -> np.ndarray:
        """A column's level in each row, to be used as an anchor."""
        return read_levels(self.codes, [column])[0]

    def sum_terms(self, anchors: np.ndarray, term: np.ndarray, first: int = 0) -> np.ndarray:
        """Sum term[count] over each table of an anchor by a column, as `kernels.crosstabs` describes.

        `anchors` is int32, (anchors, rows). The result is (4, anchors, columns), for the columns in order[first:].
        """
        planes, n_packed = self._planes, len(self._packed)
        sums = np.zeros((4, len(anchors), max(len(planes.columns), self.n_columns)), np.int64)
        if first < n_packed:
            skipped = int(np.searchsorted(planes.shelf_panels, first // LANES, "right")) - 1
            tiles = spans(len(planes.shelf_width) - skipped, _ROWS_PER_TILE // self.n_rows)
            run_tiles(
                lambda span: cross_planes(planes, anchors, term, skipped + span[0], skipped + span[1], sums),
                tiles,
                "Counting",
            )
        if len(self._listed):
            start = max(first, n_packed)
            cross_lists(self.codes, self.order[start:], anchors, term, start, sums)
        return sums[:, :, first : self.n_columns]

    def in_column_order(self, values: np.ndarray) -> np.ndarray:
        """Rearrange a last axis that follows `order`."""
        return values.take(self._place, axis=-1)

    def entropies(self, sums: np.ndarray) -> Entropies:
        return Entropies(sums, self._xlog2x[sums[ROWS]], self._unit)

    def against(self, anchor: np.ndarray) -> Entropies:
        """Cross one anchor, a level per row, with every column."""
        sums = self.sum_terms(np.array(anchor, np.int32, ndmin=2), self._xlog2x)
        return self.entropies(self.in_column_order(sums[:, 0]))

    def against_later(self, first: int, last: int) -> Entropies:
        """Cross each of the columns order[first:last] with the columns order[first:]."""
        return self.entropies(self.sum_terms(read_levels(self.codes, self.order[first:last]), self._xlog2x, first))
