"""Sum a model's residuals over cells of rows."""

import math

import numpy as np

from .codes import MISSING, MISSING_BYTE, Codes
from .jit import helper, kernel

CELLS, CELLS_FREEDOM, TREND, TREND_FREEDOM, GAPS, UNDAMPED = range(6)
N_SCORES = 6

_RIDGE = 0.01
_SETTLED = 1e-3
_LEAST_LOGIT = -30.0
_STREAMS = 8  # arrays read side by side


@kernel
def sum_by_cell(cells: np.ndarray, functions: np.ndarray, sums: np.ndarray) -> None:
    """Add `functions`, (functions, rows), to `sums`, (1 + cells, functions), where the gaps come first."""
    for first in range(0, len(functions), _STREAMS):
        for row in range(len(cells)):
            own = np.uint32(cells[row] - MISSING)
            for index in range(first, min(first + _STREAMS, len(functions))):
                sums[own, np.uint32(index)] += functions[np.uint32(index), row]


@kernel
def soften(shifts: np.ndarray, offset: np.ndarray, classes: np.ndarray, probabilities: np.ndarray) -> float:
    """Fill `probabilities` from the logits `offset + shifts`, and return the deviance.

    All are (classes, rows), but `shifts` may leave out the last class.
    """
    log_likelihood, likelihood = 0.0, 1.0
    for row in range(len(classes)):
        most, total = -math.inf, 0.0
        for label in range(len(offset)):
            probabilities[label, row] = offset[label, row] + (shifts[label, row] if label < len(shifts) else 0.0)
            most = max(most, probabilities[label, row])
        for label in range(len(offset)):
            probabilities[label, row] = math.exp(max(probabilities[label, row] - most, _LEAST_LOGIT))
            total += probabilities[label, row]
        for label in range(len(offset)):
            probabilities[label, row] /= total
        likelihood *= probabilities[np.uint32(classes[row]), row]
        if likelihood < 1e-250:  # One logarithm serves many rows.
            log_likelihood, likelihood = log_likelihood + math.log(likelihood), 1.0
    return -2 * (log_likelihood + math.log(likelihood))


@kernel
def fit_cell_effects(
    cells: np.ndarray, probabilities: np.ndarray, classes: np.ndarray, effects: np.ndarray, expected: np.ndarray
) -> float:
    """Give each cell a shift of each class's logit, and return G² against no shift.

    `probabilities` is (classes, rows). `effects`, and `expected` for the counts before any shift, are (cells, classes)
    and must start as zeros.
    """
    n_cells, k = effects.shape
    factors, sums = np.empty((n_cells, k)), np.empty((n_cells, k, 2))
    settled = False
    for attempt in range(25):
        for cell in range(n_cells):
            for label in range(k):
                factors[cell, label] = math.exp(effects[cell, label])
                sums[cell, label, 0], sums[cell, label, 1] = -_RIDGE * effects[cell, label], _RIDGE
        deviance = 0.0
        for row in range(len(cells)):
            if cells[row] == MISSING:
                continue
            own, total = np.uint32(cells[row]), 0.0
            for label in range(k):
                total += probabilities[label, row] * factors[own, label]
            if settled:
                deviance += 2 * (effects[own, classes[row]] - math.log(total))
                continue
            sums[own, np.uint32(classes[row]), 0] += 1
            for label in range(k):
                share = probabilities[label, row] * factors[own, label] / total
                sums[own, label, 0] -= share
                sums[own, label, 1] += share * (1 - share)
                if attempt == 0:
                    expected[own, label] += share
        if settled:
            break
        promised = 0.0
        for cell in range(n_cells):
            for label in range(k):  # Half a Newton step for each class is a whole one for the odds of any two.
                step = min(max(0.5 * sums[cell, label, 0] / sums[cell, label, 1], -1.0), 1.0)
                effects[cell, label] += step
                promised += step * sums[cell, label, 0]
        settled = promised < _SETTLED * n_cells or attempt == 23
    return deviance


@helper
def _damped(residual: float, variance: float, skew: float) -> float:
    """Pearson's term, damped on the side of the long tail, so that a few lucky rows of a rare class are no evidence.

    `skew` is the residual's third cumulant over its variance.
    """
    return residual * residual / (variance + max(residual * skew, 0.0) / 3 + 1e-9)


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
    skews: np.ndarray,
    most_levels: int,
    out: np.ndarray,
) -> None:
    """Rough score tests of what each column adds within the given cells: by its levels, its trend and its gaps.

    `values` holds each row's residual and its variance, for one outcome after another, and `totals` their sums per
    cell. `skews` has one value per outcome, and the freedoms are per outcome too.
    """
    sums = np.empty((most_levels + 1, len(totals), values.shape[1]))
    for index in range(len(columns)):
        _sum_column(codes, columns[index], cells, values, totals, sums)
        n_levels, scores = codes.levels[columns[index]], out[index]
        for cell in range(len(totals)):
            for at in range(0, values.shape[1], 2):
                gap_residual, gap_variance = sums[n_levels, cell, at], sums[n_levels, cell, at + 1]
                variance = totals[cell, at + 1] - gap_variance
                if variance < 1e-9:
                    continue
                rate, middle, skew = (totals[cell, at] - gap_residual) / variance, 0.0, skews[at // 2]
                for level in range(n_levels):
                    middle += level * sums[level, cell, at + 1] / variance
                slope = spread = lopsided = 0.0
                occupied = 0
                for level in range(n_levels):
                    weight = sums[level, cell, at + 1]
                    residual = sums[level, cell, at] - rate * weight
                    scores[CELLS] += _damped(residual, weight, skew)
                    scores[UNDAMPED] += _damped(residual, weight, 0.0)
                    slope += (level - middle) * residual
                    spread += (level - middle) ** 2 * weight
                    lopsided += (level - middle) ** 3 * weight
                    occupied += weight > 1e-9
                scores[TREND] += _damped(slope, spread, skew * lopsided / (spread + 1e-9))
                scores[GAPS] += _damped(gap_residual, gap_variance * variance / totals[cell, at + 1], skew)
                if at == 0 and occupied > 1:
                    scores[CELLS_FREEDOM] += occupied - 1
                    scores[TREND_FREEDOM] += 1
