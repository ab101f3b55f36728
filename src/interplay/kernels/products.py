"""Sums over rows of the products of two columns and a residual: roughly for all pairs, and exactly for a few.

A *line* is one column's values on a run of rows, as int16, padded with zeros to whole vectors.
"""

from typing import Any, NamedTuple

import numpy as np

from .codes import MISSING, Codes, read_column
from .internals import has_avx512
from .jit import helper, inline, kernel
from .simd.integers import load_shorts, multiply_pairs, total
from .simd.vectors import LANES, lane, load, splat

SHORTS = 2 * LANES  # lanes of int16
SIDE = 4  # lines that are taken together
_HELD = SIDE if has_avx512() else 2  # The side of a square of sums that stays in registers.
LARGEST = 32767
_CACHED_ROWS, _CACHED_LINES = 2048, 128  # Four such lines fit the first cache, and all of them the second.
_MOST_DEVIATIONS, _CLIPPINGS = 3.0, 4


class Values(NamedTuple):
    """Level l of column c stands for by_level[starts[c] + 1 + l]. Before a column's levels comes 0, for its gaps."""

    codes: Codes
    starts: np.ndarray
    by_level: np.ndarray  # int16
    deviation: float  # of each column, in those whole numbers


@kernel
def standardise_levels(values: Values, first: int, numbers: np.ndarray, is_numeric: np.ndarray) -> None:
    """Give each level of the columns from `first` on its mean number, centred and scaled.

    Numeric columns are winsorised, so that a few outliers do not stand for the whole.
    """
    n_rows = numbers.shape[1]
    levels = np.empty(n_rows, np.int32)
    for index in range(len(numbers)):
        column = first + index
        start, stop = values.starts[column], values.starts[column + 1]
        counts, means = np.zeros(stop - start, np.intp), np.zeros(stop - start)
        read_column(values.codes, column, levels)
        for row in range(n_rows):
            cell = np.uint64(levels[row] - MISSING)
            counts[cell] += 1
        _level_means(levels, numbers[index], counts, is_numeric[index], means)
        largest = 1e-300
        for place in range(1, len(means)):
            largest = max(largest, abs(means[place]))
        for place in range(1, len(means)):
            means[place] /= largest
        for _ in range(_CLIPPINGS * is_numeric[index]):
            _standardise(means, counts, _MOST_DEVIATIONS)
        _standardise(means, counts, np.inf)
        for place in range(1, len(means)):
            values.by_level[start + place] = min(max(np.rint(means[place] * values.deviation), -LARGEST), LARGEST)


@helper
def _level_means(levels: np.ndarray, numbers: np.ndarray, counts: np.ndarray, are_bins: bool, out: np.ndarray) -> None:
    if are_bins:
        for row in range(len(levels)):
            cell = np.uint64(levels[row] - MISSING)
            out[cell] += numbers[row] / counts[cell]
        return
    for place in range(1, len(out)):  # Any one row of a level has its number.
        if counts[place]:
            row = 0
            while levels[row] - MISSING != place:
                row += 1
            out[place] = numbers[row]


@helper
def _standardise(means: np.ndarray, counts: np.ndarray, limit: float) -> None:
    n_present, mean, squares = 0.0, 0.0, 0.0
    for place in range(1, len(means)):
        n_present += counts[place]
        mean += counts[place] * means[place]
    mean /= max(n_present, 1)
    for place in range(1, len(means)):
        squares += counts[place] * (means[place] - mean) ** 2
    scale = np.sqrt((n_present + counts[0]) / squares) if squares > 0 else 0.0
    for place in range(1, len(means)):
        means[place] = min(max((means[place] - mean) * scale, -limit), limit)


@kernel
def read_lines(
    values: Values, columns: tuple[int, int], rows: np.ndarray, places: np.ndarray, top: int, out: np.ndarray
) -> None:
    """Write some rows of a range of columns, and zeros in the rest of `out`. Row r is rows[places[r] - top]."""
    codes = values.codes
    for index in range(len(out)):
        column, line = columns[0] + index, out[index]
        for place in range(len(rows) if column < columns[1] else 0, len(line)):
            line[place] = 0
        if column >= columns[1]:
            continue
        by_level = values.by_level[values.starts[column] :]
        if codes.slot[column] >= 0:
            levels = codes.dense[codes.slot[column]]
            for place in range(len(rows)):
                line[place] = by_level[np.uint8(levels[rows[place]] + 1)]  # The byte of a gap wraps around to 0.
            continue
        for place in range(len(rows)):
            line[place] = by_level[codes.base[column] + 1]
        for entry in range(codes.start[column], codes.stop[column]):
            place = places[codes.entry_rows[entry]] - top
            if 0 <= place < len(rows):
                line[place] = by_level[codes.entry_levels[entry] + 1]


@inline
def _sum(vector: Any) -> float:
    out = 0.0
    for index in range(LANES):
        out += lane(vector, index)
    return out


@helper
def _weigh(line: np.ndarray, weights: np.ndarray, norm: float, out: np.ndarray) -> float:
    """Round a line times the weights to multiples of the unit that gives it a norm. Return that unit."""
    squares = splat(np.float32(0))
    for row in range(0, len(weights), LANES):
        weighted = load_shorts(line, row) * load(weights, row)
        squares += weighted * weighted
    unit = max(np.sqrt(_sum(squares)) / norm, 1e-20)
    scale = np.float32(1 / unit)
    for row in range(len(weights)):
        out[row] = np.int16(np.rint(np.float32(line[row]) * weights[row] * scale))
    return unit


@inline
def _add_products(sums: tuple, left: Any, right: tuple) -> tuple:
    return (
        sums[0] + multiply_pairs(left, right[0]),
        sums[1] + multiply_pairs(left, right[1]),
        sums[2] + multiply_pairs(left, right[2]),
        sums[3] + multiply_pairs(left, right[3]),
    )


@inline
def _load_held(lines: np.ndarray, at: int, width: int) -> tuple:
    """Of `_HELD` lines. They repeat to make four, and the compiler drops the sums that are not stored."""
    second, third, fourth = at + width, at + 2 % _HELD * width, at + 3 % _HELD * width
    return load(lines, at), load(lines, second), load(lines, third), load(lines, fourth)


@inline
def _add_square(
    left: np.ndarray, right: np.ndarray, rows: tuple[int, int], units: np.ndarray, out: np.ndarray, i: int, j: int
) -> None:
    """Add the products of `_HELD` lines from i and from j on. Those on the left hold only the span of rows."""
    zero = splat(np.int32(0))
    a = b = c = d = zero, zero, zero, zero
    for row in range(0, rows[1] - rows[0], SHORTS):
        ours = _load_held(left, i * left.shape[1] + row, left.shape[1])
        theirs = _load_held(right, j * right.shape[1] + rows[0] + row, right.shape[1])
        a, b = _add_products(a, ours[0], theirs), _add_products(b, ours[1], theirs)
        c, d = _add_products(c, ours[2], theirs), _add_products(d, ours[3], theirs)
    _store_held(a, units[i], out[i], j)
    _store_held(b, units[i + 1], out[i + 1], j)
    if _HELD == SIDE:
        _store_held(c, units[i + 2], out[i + 2], j)
        _store_held(d, units[i + 3], out[i + 3], j)


@inline
def _store_held(sums: tuple, unit: float, out: np.ndarray, j: int) -> None:
    totals = total(sums[0]), total(sums[1]), total(sums[2 % _HELD]), total(sums[3 % _HELD])
    for step in range(_HELD):
        out[np.uint64(j + step)] += np.float32(totals[step]) * unit


@kernel
def add_rough_sums(
    left: np.ndarray, right: np.ndarray, weights: np.ndarray, norm: float, is_diagonal: bool, out: np.ndarray
) -> None:
    """Add (left * weights) @ right.T to `out`, for as many rows as there are weights.

    Each weighted line is rounded to about `norm`. By the Cauchy-Schwarz inequality, no sum overflows if that times
    the norm of a line on the right fits 31 bits. On the diagonal, only the upper triangle is sure to be right.
    """
    width = min(len(weights), _CACHED_ROWS)
    buffer, units = np.empty(len(left) * width + SHORTS, np.int16), np.empty(len(left), np.float32)
    start = -np.int64(buffer.ctypes.data) // 2 % SHORTS  # of a cache line
    weighted = buffer[start : start + len(left) * width].reshape(len(left), width)
    for top in range(0, len(weights), _CACHED_ROWS):
        part = weights[top : top + _CACHED_ROWS]
        for i in range(len(left)):
            units[i] = _weigh(left[i, top:], part, norm, weighted[i])
        for first in range(0, len(right), _CACHED_LINES):
            last = min(first + _CACHED_LINES, len(right))
            for i in range(0, last if is_diagonal else len(left), SIDE):
                for j in range(max(first, i) if is_diagonal else first, last, _HELD):
                    for line in range(i, i + SIDE, _HELD):
                        _add_square(weighted, right, (top, top + len(part)), units, out, line, j)


@kernel
def add_exact_sums(
    left: np.ndarray,
    right: np.ndarray,
    pairs: np.ndarray,
    residuals: np.ndarray,
    variances: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each pair's score and its variance to `out`, which is (2, pairs)."""
    for index in range(len(pairs)):
        ours, theirs = left[pairs[index, 0]], right[pairs[index, 1]]
        score = variance = splat(np.float32(0))
        for row in range(0, len(ours), LANES):
            product = load_shorts(ours, row) * load_shorts(theirs, row)
            score += product * load(residuals, row)
            variance += product * product * load(variances, row)
        out[0, index] += _sum(score)
        out[1, index] += _sum(variance)
