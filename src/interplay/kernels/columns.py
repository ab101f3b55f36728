"""Rough score tests of many binned columns against a model's residuals."""

from typing import NamedTuple

import numpy as np

from .codes import MISSING, Codes
from .jit import helper, kernel

LEVELS, TREND, GAPS = range(3)
_TINY = 1e-9  # a variance
_ROWS_AT_ONCE = 2048
_ROWS_PER_KEY, _MOST_KEYS = 16, 1024  # A larger joint table costs more to take apart, or to reach, than it saves.


class Scratch(NamedTuple):
    sums: np.ndarray  # of one column, as (levels, cells, values)
    joint: np.ndarray  # of the cells by several columns, as (keys, values). The last column runs fastest.
    keys: np.ndarray  # of some rows
    most_keys: int

    @staticmethod
    def make(n_rows: int, most_levels: int, n_cells: int, width: int) -> Scratch:
        most_keys, sums = min(n_rows // _ROWS_PER_KEY, _MOST_KEYS), np.empty((most_levels + 1, n_cells, width))
        joint = np.empty((most_keys + len(sums) * n_cells, width))
        return Scratch(sums, joint, np.empty(_ROWS_AT_ONCE, np.uint32), most_keys)


@helper
def _clear(table: np.ndarray, n_lines: int) -> None:
    for line in range(n_lines):
        for place in range(table.shape[1]):
            table[line, place] = 0.0


@helper
def _radix(codes: Codes, column: int) -> int:
    return max(codes.levels[column] + (codes.gaps[column] > 0), 1)


@helper
def _sum_jointly(codes: Codes, columns: np.ndarray, cells: np.ndarray, values: np.ndarray, scratch: Scratch) -> None:
    """Add values[row] to the joint table of some dense columns and the cells. One scatter thus serves them all."""
    keys, joint, width = scratch.keys, scratch.joint, values.shape[1]
    for first in range(0, len(cells), len(keys)):
        n_rows, part = np.uint64(min(len(keys), len(cells) - first)), values[first:]
        for row in range(n_rows):
            keys[row] = cells[first:][row]
        for column in columns:
            stored, radix = codes.dense[codes.slot[column]][first:], np.uint32(_radix(codes, column))
            for row in range(n_rows):
                keys[row] = keys[row] * radix + min(np.uint32(stored[row]), radix - np.uint32(1))
        for row in range(n_rows):
            joint[keys[row], 0] += part[row, 0]
            joint[keys[row], 1] += part[row, 1]
            if width > 2:
                for place in range(2, width):
                    joint[keys[row], place] += part[row, place]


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


@helper
def _score(sums: np.ndarray, n_levels: int, totals: np.ndarray, statistics: np.ndarray, freedom: np.ndarray) -> None:
    """Add what a column's levels, trend and gaps explain within each cell. Gaps are one level past the last."""
    for cell in range(len(totals)):
        for at in range(0, totals.shape[1], 2):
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
                statistics[LEVELS] += residual * residual / (weight + _TINY)
                slope += (level - middle) * residual
                spread += (level - middle) * (level - middle) * weight
                occupied += weight > _TINY
            statistics[TREND] += slope * slope / (spread + _TINY)
            statistics[GAPS] += gap_residual * gap_residual / (gap_variance * variance / totals[cell, at + 1] + _TINY)
            if at == 0:
                freedom[LEVELS] += occupied - 1
                freedom[TREND] += occupied > 1
                freedom[GAPS] += gap_variance > _TINY


@kernel
def score_columns(
    codes: Codes,
    columns: np.ndarray,
    cells: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
    scratch: Scratch,
    statistics: np.ndarray,
    freedom: np.ndarray,
) -> None:
    """Add each column's three statistics within the given cells, and their freedom for one outcome, as (columns, 3).

    `values` holds each row's residual and its variance, outcome after outcome, and `totals` their sums by cell.
    """
    first, size = len(columns), 0
    for index in range(len(columns) - 1, -1, -1):
        column = columns[index]
        for level in range(codes.levels[column] + 1):
            _clear(scratch.sums[level], len(totals))
        if codes.slot[column] < 0:
            _sum_listed(codes, column, cells, values, totals, scratch.sums)
        else:
            if index < first:
                first, size = index, len(totals) * _radix(codes, column)
                while first and codes.slot[columns[first - 1]] >= 0:
                    if size * _radix(codes, columns[first - 1]) > scratch.most_keys:
                        break
                    first, size = first - 1, size * _radix(codes, columns[first - 1])
                _clear(scratch.joint, size)
                _sum_jointly(codes, columns[first : index + 1], cells, values, scratch)
            _peel(scratch.joint, size, _radix(codes, column), scratch.sums)
            size //= _radix(codes, column)
        _score(scratch.sums, codes.levels[column], totals, statistics[index], freedom[index])
