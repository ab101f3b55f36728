"""Rough score tests of many binned columns against a model's residuals."""

import numpy as np

from .codes import MISSING, MISSING_BYTE, Codes
from .jit import helper, kernel

LEVELS, TREND, GAPS = range(3)
_TINY = 1e-9  # a variance


@helper
def _sum_column(
    codes: Codes, column: int, cells: np.ndarray, values: np.ndarray, totals: np.ndarray, sums: np.ndarray
) -> None:
    """Fill sums[level, cell] from values[row], with gaps as one level past the last."""
    n_levels, width = codes.levels[column], values.shape[1]
    for level in range(n_levels + 1):
        for cell in range(len(totals)):
            for place in range(width):
                sums[level, cell, place] = 0.0
    if codes.slot[column] >= 0:
        stored = codes.dense[codes.slot[column]]
        for row in range(len(cells)):
            byte, own = np.uint32(n_levels if stored[row] == MISSING_BYTE else stored[row]), np.uint32(cells[row])
            sums[byte, own, 0] += values[row, 0]
            sums[byte, own, 1] += values[row, 1]
            if width > 2:
                for place in range(2, width):
                    sums[byte, own, place] += values[row, place]
        return
    base = codes.base[column]
    for entry in range(codes.start[column], codes.stop[column]):
        row, level = codes.entry_rows[entry], codes.entry_levels[entry]
        for place in range(width):
            sums[n_levels if level == MISSING else level, cells[row], place] += values[row, place]
            sums[base, cells[row], place] -= values[row, place]
    for cell in range(len(totals)):
        for place in range(width):
            sums[base, cell, place] += totals[cell, place]


@kernel
def score_columns(
    codes: Codes,
    columns: np.ndarray,
    cells: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
    most_levels: int,
    statistics: np.ndarray,
    freedom: np.ndarray,
) -> None:
    """Add what each column's levels, trend and gaps explain within the given cells, as (columns, 3).

    `values` holds each row's residual and its variance, for one outcome after another, and `totals` their sums per
    cell. The freedom is that of one outcome.
    """
    sums = np.empty((most_levels + 1, len(totals), values.shape[1]))
    for index in range(len(columns)):
        _sum_column(codes, columns[index], cells, values, totals, sums)
        n_levels = codes.levels[columns[index]]
        for cell in range(len(totals)):
            for at in range(0, values.shape[1], 2):
                gap_residual, gap_variance = sums[n_levels, cell, at], sums[n_levels, cell, at + 1]
                variance = totals[cell, at + 1] - gap_variance
                if variance < _TINY:
                    continue
                rate, middle = (totals[cell, at] - gap_residual) / variance, 0.0
                for level in range(n_levels):
                    middle += level * sums[level, cell, at + 1] / variance
                slope = spread = 0.0
                occupied = 0
                for level in range(n_levels):
                    weight = sums[level, cell, at + 1]
                    residual = sums[level, cell, at] - rate * weight
                    statistics[index, LEVELS] += residual**2 / (weight + _TINY)
                    slope += (level - middle) * residual
                    spread += (level - middle) ** 2 * weight
                    occupied += weight > _TINY
                statistics[index, TREND] += slope**2 / (spread + _TINY)
                statistics[index, GAPS] += gap_residual**2 / (gap_variance * variance / totals[cell, at + 1] + _TINY)
                if at == 0:
                    freedom[index, LEVELS] += occupied - 1
                    freedom[index, TREND] += occupied > 1
                    freedom[index, GAPS] += gap_variance > _TINY
