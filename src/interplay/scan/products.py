"""Nominate the pairs of ordered columns whose product follows a model's residuals.

A pair's score is Σ r·a·b over the rows, for centred columns a and b, and its variance is Σ v·a²·b². All scores are one
matrix product, taken in 16-bit integers, and without the rows whose residuals are too small to matter much. Only the
pairs with the largest get their variance, and a score on all rows.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..execution import reduce_tiles, run_tiles, spans
from ..kernels.products import (
    LARGEST,
    SHORTS,
    SIDE,
    Values,
    add_exact_sums,
    add_rough_sums,
    read_lines,
    standardise_levels,
)
from ..kernels.simd.vectors import aligned
from ..table.binning import MAX_BINS
from ..table.table import Table
from .nominees import Nominated, merge_distinct, no_sets, nominate

type _Span = tuple[int, int]

_PRODUCTS_PER_TILE = 1 << 32
_FEWEST_COLUMNS, _MOST_COLUMNS = 32, 1448  # on each side of a tile
_CELLS_AT_ONCE = 1 << 22  # on each side
_TINY = float(np.finfo(np.float32).tiny)
_LEAST_DEVIATION = 128  # of a column, in whole numbers
_SKIPPED_SQUARES = 0.07  # The rough scores lose this share of their variance, and half of all normal residuals.
# They also ignore how the variance differs between pairs, so many more than `top` get an exact score.
_SURVIVORS_PER_NOMINEE, _SURVIVING_SHARE = 4, 1 / 256
_NEAR_COPY = 0.5  # Below this correlation, each column alone shows a third or more of what their difference does.


def product_cost(
    n_columns: int, n_rows: int, n_outcomes: int, n_required: int | None = None, differences: bool = False
) -> float:
    """The processor cycles that `best_products` is expected to take."""
    n_pairs = math.comb(n_columns, 2) - math.comb(0 if n_required is None else n_columns - n_required, 2)
    n_sums = n_outcomes + differences
    per_pair = n_sums * (n_rows / 36 + 12) + n_rows * (3 + n_sums) / _tile_side(n_rows, n_outcomes)
    return n_pairs * per_pair + 20 * n_columns * n_rows + 1e6


def best_products(
    table: Table,
    columns: np.ndarray,
    residuals: np.ndarray,
    variances: np.ndarray,
    top: int,
    required: np.ndarray | None = None,
    differences: bool = False,
) -> Nominated:
    """The `top` pairs of `columns` by the score test of their centred product, or of those with one of `required`.

    A gap counts as the column's mean. Numeric columns are read as the means of 255 bins, and winsorised at three
    standard deviations. With `differences`, two near-copies also score by the weaker of their trends given each other,
    which finds a signal that lies in their difference.
    """
    is_required = np.isin(columns, columns if required is None else required)
    if len(columns) < 2 or not is_required.any() or not top:
        return no_sets(2)
    columns = np.concatenate([columns[is_required], columns[~is_required]])
    totals = np.maximum(variances.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    residuals, variances = (residuals / np.sqrt(totals)).astype(np.float32), (variances / totals).astype(np.float32)
    rows = _Rows.heavy_first(residuals)
    scan = _ProductScan(_standard_values(table.take(columns)), columns, rows, residuals, variances, top, differences)

    side, n_required = _tile_side(table.n_rows, len(residuals)), int(is_required.sum())
    leading = spans(n_required, side)
    blocks = leading + [(n_required + a, n_required + b) for a, b in spans(len(columns) - n_required, side)]
    tiles = [(left, right) for index, left in enumerate(leading) for right in blocks[index:]]
    return reduce_tiles(scan.run_tile, tiles, scan.merge, "Scanning products")


def _tile_side(n_rows: int, n_outcomes: int) -> int:
    fitting = min(_PRODUCTS_PER_TILE // n_rows, _MOST_COLUMNS**2) // n_outcomes
    return max(math.isqrt(fitting), _FEWEST_COLUMNS)


def _standard_values(table: Table) -> Values:
    codes = table.binned(MAX_BINS)
    starts = np.append(0, np.cumsum(np.maximum(codes.levels, 1) + 1))
    deviation = max(LARGEST / math.sqrt(table.n_rows), float(_LEAST_DEVIATION))
    values = Values(codes, starts, np.zeros(starts[-1], np.int16), deviation)

    def standardise(span: _Span) -> None:
        standardise_levels(values, span[0], table.cells.numbers(np.arange(*span)), table.is_numeric[slice(*span)])

    run_tiles(standardise, table.cells.tiles(table.n_columns), "Scaling columns")
    return values


def _round_up(count: int, multiple: int) -> int:
    return count + -count % multiple


def _floor(scores: np.ndarray, count: int) -> float:
    """The least of the `count` largest scores, but above 0."""
    return max(float(np.partition(scores, -count)[-count]) if count < len(scores) else 0, _TINY)


class _Rows(NamedTuple):
    """An order of the rows, in which those that the rough scores read come first."""

    order: np.ndarray
    places: np.ndarray  # its inverse
    n_heavy: int

    @staticmethod
    def heavy_first(residuals: np.ndarray) -> _Rows:
        squares = np.sum(residuals**2, axis=0, dtype=float)
        rising = np.sort(squares)
        is_light = squares < rising[np.cumsum(rising).searchsorted(_SKIPPED_SQUARES * rising.sum())]
        order, places = np.argsort(is_light, kind="stable").astype(np.uint32), np.empty(len(squares), np.int32)
        places[order] = np.arange(len(order))
        return _Rows(order, places, len(order) - int(is_light.sum()))


class _Run(NamedTuple):
    """Some rows of both sides of a tile, padded with zeros."""

    left: np.ndarray
    right: np.ndarray
    residuals: np.ndarray
    variances: np.ndarray
    n_heavy: int


@dataclass(frozen=True)
class _ProductScan:
    values: Values
    columns: np.ndarray
    rows: _Rows
    residuals: np.ndarray  # scaled, so that each outcome's variances sum to 1
    variances: np.ndarray
    top: int
    differences: bool

    def merge(self, a: Nominated, b: Nominated) -> Nominated:
        return merge_distinct(a, b, self.top)

    def run_tile(self, tile: tuple[_Span, _Span]) -> Nominated:
        (n_outcomes, n_rows), shape = self.residuals.shape, [_round_up(stop - start, SIDE) for start, stop in tile]
        row_spans = spans(n_rows, _CELLS_AT_ONCE // max(shape))
        # One block, which the allocator hands to the next tile. Several would go back to the system, and fault anew.
        n_cells = sum(shape) * _round_up(-(-n_rows // len(row_spans)), SHORTS)
        block = aligned(np.empty, n_cells + 2 * (n_outcomes + self.differences) * math.prod(shape), np.int16)
        lines, sums = block[:n_cells], block[n_cells:].view(np.float32).reshape(-1, *shape)
        sums[:], trends = 0, [np.zeros((size, n_outcomes)) for size in shape]
        deviation = self.values.deviation
        norm = min(2**30 / (deviation * math.sqrt(n_rows)), LARGEST - 1.0)
        for run in self._runs(tile, row_spans, lines):
            heavy = np.zeros((n_outcomes, _round_up(run.n_heavy, SHORTS)), np.float32)
            heavy[:, : run.n_heavy] = run.residuals[:, : run.n_heavy]
            even = np.full(run.left.shape[1], 1 / (n_rows * deviation**2), np.float32)  # These give correlations.
            for weights, out in zip([*heavy, even], sums, strict=False):
                add_rough_sums(run.left, run.right, weights, norm, tile[0] == tile[1], out)
            if self.differences:
                for trend, side in zip(trends, (run.left, run.right), strict=True):
                    trend += side @ run.residuals.T / deviation

        pairs = self._survivors(sums[:n_outcomes], tile)
        exact = np.zeros((n_outcomes, 2, len(pairs)))
        # The last run of rows is still at hand, and is often the only one.
        for left, right, residuals, variances, _ in chain([run], self._runs(tile, row_spans[:-1], lines)):
            for outcome in range(n_outcomes):
                add_exact_sums(left, right, pairs, residuals[outcome], variances[outcome], exact[outcome])
        statistics = np.sum(exact[:, 0] ** 2 / np.maximum(exact[:, 1], _TINY), axis=0)
        found = self._nominated(tile, pairs, statistics)
        return self.merge(found, self._near_copies(tile, sums[-1], *trends)) if self.differences else found

    def _runs(self, tile: tuple[_Span, _Span], row_spans: list[_Span], room: np.ndarray) -> Iterator[_Run]:
        """Each overwrites the one before."""
        for top, bottom in row_spans:
            rows, lines, used = self.rows.order[top:bottom], {}, 0
            moments = np.zeros((2, len(self.residuals), _round_up(len(rows), SHORTS)), np.float32)
            moments[:, :, : len(rows)] = self.residuals[:, rows], self.variances[:, rows]
            for side in set(tile):
                shape = _round_up(side[1] - side[0], SIDE), moments.shape[2]
                lines[side] = room[used : used + math.prod(shape)].reshape(shape)
                used += math.prod(shape)
                read_lines(self.values, side, rows, self.rows.places, top, lines[side])
            n_heavy = min(max(self.rows.n_heavy - top, 0), len(rows))
            yield _Run(lines[tile[0]], lines[tile[1]], moments[0], moments[1], n_heavy)

    def _survivors(self, sums: np.ndarray, tile: tuple[_Span, _Span]) -> np.ndarray:
        """The places in a tile of the pairs with the largest rough scores. This overwrites their sums."""
        rough = np.square(sums, out=sums)[0]
        for squares in sums[1:]:
            rough += squares
        if tile[0] == tile[1]:
            np.copyto(rough, 0, where=np.tri(len(rough), dtype=bool))
        count = max(_SURVIVORS_PER_NOMINEE * self.top, int(_SURVIVING_SHARE * rough.size))
        # The maxima of small groups bound the floor from below, and are quicker to rank than all the scores.
        places = np.flatnonzero(rough >= _floor(rough.reshape(SIDE**2, -1).max(axis=0), count))
        scores = rough.take(places)
        return np.column_stack(np.divmod(places[scores >= _floor(scores, count)], rough.shape[1]))

    def _near_copies(
        self, tile: tuple[_Span, _Span], correlations: np.ndarray, left: np.ndarray, right: np.ndarray
    ) -> Nominated:
        """`left` and `right` are the scores of each column's trend."""
        first, second = np.divmod(np.flatnonzero(abs(correlations) >= _NEAR_COPY), len(right))
        pairs = np.column_stack([first, second])[(first < second) | (tile[0] != tile[1])]
        correlation, a, b = correlations[*pairs.T, None], left[pairs[:, 0]], right[pairs[:, 1]]
        weaker = np.minimum(np.sum((a - correlation * b) ** 2, axis=1), np.sum((b - correlation * a) ** 2, axis=1))
        return self._nominated(tile, pairs, weaker / np.maximum(1 - correlation[:, 0] ** 2, 1e-4))

    def _nominated(self, tile: tuple[_Span, _Span], pairs: np.ndarray, statistics: np.ndarray) -> Nominated:
        return nominate(self.columns[pairs + np.array(tile)[:, 0]], statistics, len(self.residuals), self.top)
