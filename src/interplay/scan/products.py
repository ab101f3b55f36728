"""Nominate the pairs of ordered columns whose product follows a model's residuals.

A pair's score is Σ r·a·b over the rows, for centred columns a and b, and its variance is Σ v·a²·b². All scores are one
matrix product, taken in 16-bit integers. Only the pairs with the largest get their variance, and an exact score.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..execution import reduce_tiles, run_tiles, spans
from ..kernels.products import (
    SHORTS,
    SIDE,
    Values,
    add_exact_sums,
    add_rough_sums,
    read_lines,
    round_lines,
    standardise_levels,
)
from ..kernels.simd.vectors import aligned
from ..table.binning import MAX_BINS
from ..table.table import Table
from .ranking import merge_distinct, no_sets, nominate
from .residuals import Nominated

type _Span = tuple[int, int]

_PRODUCTS_PER_TILE = 1 << 32
_FEWEST_COLUMNS, _MOST_COLUMNS = 32, 1024  # on each side of a tile
_CELLS_AT_ONCE = 1 << 21  # on each side
# A rough score ignores how the variance differs between pairs, so many more than `top` get an exact one.
_SURVIVORS_PER_NOMINEE, _SURVIVING_SHARE = 4, 1 / 256
_NEAR_COPY = 0.5  # Below this correlation, each column alone shows a third or more of what their difference does.


def product_cost(
    n_columns: int, n_rows: int, n_outcomes: int, n_required: int | None = None, differences: bool = False
) -> float:
    """The processor cycles that `best_products` is expected to take."""
    n_pairs = math.comb(n_columns, 2) - math.comb(0 if n_required is None else n_columns - n_required, 2)
    n_sums = n_outcomes + differences
    per_pair = n_sums * (n_rows / 56 + 8) + n_rows * (3 + n_sums) / _tile_side(n_rows, n_outcomes)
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
    scaled = (residuals / np.sqrt(totals)).astype(np.float32), (variances / totals).astype(np.float32)
    scan = _ProductScan(_standard_values(table.take(columns)), columns, *scaled, top, differences)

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
    values = Values(codes, starts, np.zeros(starts[-1], np.float32))

    def standardise(span: _Span) -> None:
        standardise_levels(values, span[0], table.cells.numbers(np.arange(*span)), table.is_numeric[slice(*span)])

    run_tiles(standardise, table.cells.tiles(table.n_columns), "Scaling columns")
    return values


def _round_up(count: int, multiple: int) -> int:
    return count + -count % multiple


def _rounded(lines: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    out, units = aligned(np.empty, lines.size, np.int16).reshape(lines.shape), np.empty(len(lines), np.float32)
    round_lines(lines, weights, out, units)
    return out, units


@dataclass(frozen=True)
class _ProductScan:
    values: Values
    columns: np.ndarray
    residuals: np.ndarray  # scaled, so that each outcome's variances sum to 1
    variances: np.ndarray
    top: int
    differences: bool

    def merge(self, a: Nominated, b: Nominated) -> Nominated:
        return merge_distinct(a, b, self.top)

    def run_tile(self, tile: tuple[_Span, _Span]) -> Nominated:
        (n_outcomes, n_rows), shape = self.residuals.shape, [stop - start for start, stop in tile]
        sums = np.zeros((n_outcomes + self.differences, *(_round_up(size, SIDE) for size in shape)), np.float32)
        trends = [np.zeros((size, n_outcomes)) for size in sums.shape[1:]]
        row_spans = spans(n_rows, _CELLS_AT_ONCE // max(shape))
        for run in self._runs(tile, row_spans):
            left, right, residuals, _ = run
            ones = np.ones(left.shape[1], np.float32)
            theirs = _rounded(right, ones)
            for weights, out in zip([*residuals, ones / n_rows], sums, strict=False):
                add_rough_sums(*_rounded(left, weights), *theirs, tile[0] == tile[1], out)
            if self.differences:
                trends = [trends[0] + left @ residuals.T, trends[1] + right @ residuals.T]

        pairs = self._survivors(np.einsum("kij,kij->ij", sums[:n_outcomes], sums[:n_outcomes]), tile)
        exact = np.zeros((n_outcomes, 2, len(pairs)))
        # The last run of rows is still at hand, and is often the only one.
        for left, right, residuals, variances in chain([run], self._runs(tile, row_spans[:-1])):
            for outcome in range(n_outcomes):
                add_exact_sums(left, right, pairs, residuals[outcome], variances[outcome], exact[outcome])
        statistics = np.sum(exact[:, 0] ** 2 / np.maximum(exact[:, 1], 1e-30), axis=0)
        found = self._nominated(tile, pairs, statistics)
        return self.merge(found, self._near_copies(tile, sums[-1], *trends)) if self.differences else found

    def _runs(self, tile: tuple[_Span, _Span], row_spans: list[_Span]) -> Iterator[tuple[np.ndarray, ...]]:
        """For each run of rows, the lines of both sides, of the residuals and of the variances."""
        for top, bottom in row_spans:
            padding, lines = -(bottom - top) % SHORTS, {}
            for first, last in set(tile):
                shape = _round_up(last - first, SIDE), bottom - top + padding
                lines[first] = aligned(np.empty, math.prod(shape), np.float32).reshape(shape)
                read_lines(self.values, first, last, top, bottom, lines[first])
            moments = (np.pad(part[:, top:bottom], ((0, 0), (0, padding))) for part in (self.residuals, self.variances))
            yield lines[tile[0][0]], lines[tile[1][0]], *map(np.ascontiguousarray, moments)

    def _survivors(self, rough: np.ndarray, tile: tuple[_Span, _Span]) -> np.ndarray:
        count = min(_SURVIVORS_PER_NOMINEE * self.top + int(_SURVIVING_SHARE * rough.size), rough.size)
        if tile[0] == tile[1]:
            rough = np.triu(rough, 1)
        floor = max(np.partition(rough, -count, axis=None)[-count], np.finfo(np.float32).tiny)
        return np.column_stack(np.divmod(np.flatnonzero(rough >= floor), rough.shape[1]))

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
