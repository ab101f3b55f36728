"""Sums over rows of the products of two columns and a residual: roughly for all pairs, and exactly for a few.

A *line* is one column's values on a run of rows, padded with zeros to whole vectors.
"""

from typing import Any, NamedTuple

import numpy as np

from .codes import MISSING, Codes, read_column
from .jit import helper, inline, kernel
from .simd.integers import multiply_pairs, total
from .simd.vectors import LANES, lane, load, splat

SHORTS = 2 * LANES  # lanes of int16
SIDE = 4  # Of a square of sums that stays in registers.
_NORM = 32767  # Of a rounded line. By the Cauchy-Schwarz inequality, no sum of products then overflows.
_CACHED_ROWS, _CACHED_LINES = 2048, 128  # Four such lines fit the first cache, and all of them the second.
_MOST_DEVIATIONS, _CLIPPINGS = 3.0, 4


class Values(NamedTuple):
    """Level l of column c stands for by_level[starts[c] + 1 + l]. Before a column's levels comes 0, for its gaps."""

    codes: Codes
    starts: np.ndarray
    by_level: np.ndarray  # float32


@kernel
def standardise_levels(values: Values, first: int, numbers: np.ndarray, is_numeric: np.ndarray) -> None:
    """Give each level of the columns from `first` on its mean number, in standard deviations from the column's mean.

    Numeric columns are winsorised, so that a few outliers do not stand for the whole.
    """
    n_rows = numbers.shape[1]
    levels = np.empty(n_rows, np.int32)
    for index in range(len(numbers)):
        column = first + index
        start, stop = values.starts[column], values.starts[column + 1]
        counts, means = np.zeros(stop - start), np.zeros(stop - start)
        read_column(values.codes, column, levels)
        for row in range(n_rows):
            cell = np.uint64(levels[row] - MISSING)
            counts[cell] += 1
            means[cell] += numbers[index, row] * (1 / n_rows)
        largest = 1e-300
        for place in range(1, len(means)):
            means[place] *= n_rows / max(counts[place], 1)
            largest = max(largest, abs(means[place]))
        for place in range(1, len(means)):
            means[place] /= largest
        for _ in range(_CLIPPINGS * is_numeric[index]):
            _standardise(means, counts, _MOST_DEVIATIONS)
        _standardise(means, counts, np.inf)
        for place in range(1, len(means)):
            values.by_level[start + place] = means[place]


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
def read_lines(values: Values, first: int, last: int, top: int, bottom: int, out: np.ndarray) -> None:
    """Write rows `top` to `bottom` of the columns from `first` to `last`, and zeros in the rest of `out`."""
    codes, n_rows = values.codes, bottom - top
    for index in range(len(out)):
        column, line = first + index, out[index]
        for row in range(n_rows if column < last else 0, len(line)):
            line[row] = 0
        if column >= last:
            continue
        by_level = values.by_level[values.starts[column] :]
        if codes.slot[column] >= 0:
            levels = codes.dense[codes.slot[column], top:bottom]
            for row in range(n_rows):
                line[row] = by_level[np.uint8(levels[row] + 1)]  # The byte of a gap wraps around to 0.
            continue
        for row in range(n_rows):
            line[row] = by_level[codes.base[column] + 1]
        for entry in range(codes.start[column], codes.stop[column]):
            if top <= codes.entry_rows[entry] < bottom:
                line[codes.entry_rows[entry] - top] = by_level[codes.entry_levels[entry] + 1]


@inline
def _sum(vector: Any) -> float:
    out = 0.0
    for index in range(LANES):
        out += lane(vector, index)
    return out


@kernel
def round_lines(lines: np.ndarray, weights: np.ndarray, out: np.ndarray, units: np.ndarray) -> None:
    """Round each line times `weights` to int16 multiples of a unit of its own."""
    width = lines.shape[1]
    for index in range(len(lines)):
        line, rounded, squares = lines[index], out[index], splat(np.float32(0))
        for row in range(0, width, LANES):
            weighted = load(line, row) * load(weights, row)
            squares += weighted * weighted
        units[index] = max(np.sqrt(_sum(squares)) / (_NORM - 1), 1e-20)
        scale = np.float32(1) / units[index]
        for row in range(width):
            rounded[row] = np.int16(np.rint(line[row] * weights[row] * scale))


@inline
def _add_products(sums: tuple, left: Any, right: tuple) -> tuple:
    return (
        sums[0] + multiply_pairs(left, right[0]),
        sums[1] + multiply_pairs(left, right[1]),
        sums[2] + multiply_pairs(left, right[2]),
        sums[3] + multiply_pairs(left, right[3]),
    )


@inline
def _load_four(lines: np.ndarray, at: int) -> tuple:
    width = lines.shape[1]
    return load(lines, at), load(lines, at + width), load(lines, at + 2 * width), load(lines, at + 3 * width)


@inline
def _store_four(sums: tuple, out: np.ndarray, i: int, j: int, left_units: np.ndarray, right_units: np.ndarray) -> None:
    totals = total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3])
    for step in range(SIDE):
        at = np.uint64(j + step)
        out[np.uint64(i), at] += np.float32(totals[step]) * left_units[np.uint64(i)] * right_units[at]


@kernel
def add_rough_sums(
    left: np.ndarray,
    left_units: np.ndarray,
    right: np.ndarray,
    right_units: np.ndarray,
    is_diagonal: bool,
    out: np.ndarray,
) -> None:
    """Add left @ right.T, of rounded lines, to `out`. On the diagonal, only the upper triangle is sure to be right."""
    width, zero = left.shape[1], splat(np.int32(0))
    for top in range(0, width, _CACHED_ROWS):
        for first in range(0, len(right), _CACHED_LINES):
            last = min(first + _CACHED_LINES, len(right))
            for i in range(0, last if is_diagonal else len(left), SIDE):
                for j in range(max(first, i) if is_diagonal else first, last, SIDE):
                    a = b = c = d = zero, zero, zero, zero
                    for row in range(top, min(top + _CACHED_ROWS, width), SHORTS):
                        ours, theirs = _load_four(left, i * width + row), _load_four(right, j * width + row)
                        a, b = _add_products(a, ours[0], theirs), _add_products(b, ours[1], theirs)
                        c, d = _add_products(c, ours[2], theirs), _add_products(d, ours[3], theirs)
                    _store_four(a, out, i, j, left_units, right_units)
                    _store_four(b, out, i + 1, j, left_units, right_units)
                    _store_four(c, out, i + 2, j, left_units, right_units)
                    _store_four(d, out, i + 3, j, left_units, right_units)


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
            product = load(ours, row) * load(theirs, row)
            score += product * load(residuals, row)
            variance += product * product * load(variances, row)
        out[0, index] += _sum(score)
        out[1, index] += _sum(variance)
