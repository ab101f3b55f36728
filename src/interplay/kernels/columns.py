"""Rough score tests of many binned columns against a model's residuals."""

from typing import NamedTuple

import numpy as np

from .codes import MISSING, Codes
from .jit import helper, kernel

LEVELS, TREND, GAPS = range(3)
_TINY = 1e-9  # a variance
_ROWS_AT_ONCE = 2048
_ROWS_PER_KEY, _MOST_KEYS = 16, 1024  # A larger joint table costs more to take apart, or to reach, than it saves.


class Joint(NamedTuple):
    """Scratch for a table of the cells by several columns. The last column runs fastest, and gaps are a last level."""

    keys: np.ndarray
    sums: np.ndarray


@helper
def _clear(array: np.ndarray, size: int) -> None:
    for place in range(size):
        array[place] = 0.0


@helper
def _radix(codes: Codes, column: int) -> int:
    return max(codes.levels[column] + (codes.gaps[column] > 0), 1)


@helper
def _sum_jointly(codes: Codes, columns: np.ndarray, cells: np.ndarray, values: np.ndarray, joint: Joint) -> None:
    """Add values[row] to the joint table of some dense columns and the cells. One scatter thus serves them all."""
    keys, width = joint.keys, values.shape[1]
    for first in range(0, len(cells), len(keys)):
        n_rows, part = np.uint64(min(len(keys), len(cells) - first)), values[first:]
        for row in range(n_rows):
            keys[row] = cells[first:][row]
        for column in columns:
            stored, radix = codes.dense[codes.slot[column]][first:], np.uint32(_radix(codes, column))
            for row in range(n_rows):
                keys[row] = keys[row] * radix + min(np.uint32(stored[row]), radix - np.uint32(1))
        for row in range(n_rows):
            joint.sums[keys[row], 0] += part[row, 0]
            joint.sums[keys[row], 1] += part[row, 1]
            if width > 2:
                for place in range(2, width):
                    joint.sums[keys[row], place] += part[row, place]


@helper
def _peel(joint: np.ndarray, size: int, radix: int, sums: np.ndarray) -> None:
    """Add the margin of a joint table's last column to sums[level, cell], and leave the table of the others."""
    per_cell = size // (radix * sums.shape[1])
    for rest in range(size // radix):
        cell = rest // per_cell
        for place in range(joint.shape[1]):
            total = 0.0
            for level in range(radix):
                total += joint[rest * radix + level, place]
                sums[level, cell, place] += joint[rest * radix + level, place]
            joint[rest, place] = total


@helper
def _sum_listed(
    codes: Codes, column: int, cells: np.ndarray, values: np.ndarray, totals: np.ndarray, sums: np.ndarray
) -> None:
    n_levels, width = codes.levels[column], values.shape[1]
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
    most_keys = min(len(cells) // _ROWS_PER_KEY, _MOST_KEYS)
    joint = Joint(np.empty(_ROWS_AT_ONCE, np.uint32), np.empty((most_keys + sums[..., 0].size, values.shape[1])))
    first, size = len(columns), 0
    for index in range(len(columns) - 1, -1, -1):
        column, n_levels = columns[index], codes.levels[columns[index]]
        _clear(sums.reshape(-1), (n_levels + 1) * totals.size)
        if codes.slot[column] < 0:
            _sum_listed(codes, column, cells, values, totals, sums)
        else:
            if index < first:
                first, size = index, len(totals) * _radix(codes, column)
                while first and codes.slot[columns[first - 1]] >= 0:
                    if size * _radix(codes, columns[first - 1]) > most_keys:
                        break
                    first, size = first - 1, size * _radix(codes, columns[first - 1])
                _clear(joint.sums.reshape(-1), size * values.shape[1])
                _sum_jointly(codes, columns[first : index + 1], cells, values, joint)
            _peel(joint.sums, size, _radix(codes, column), sums)
            size //= _radix(codes, column)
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
