"""Exact statistics of a group's table against the class."""

import math

import numpy as np

from ..codes import MISSING, Codes, cross, read_column
from ..jit import helper, kernel

INFORMATION, SYNERGY, DEVIANCE, FREEDOM, EXCESS = range(5)
N_STATISTICS = 5

_SETTLED = 1e-6  # rows by which a fitted margin may miss
_FIT_WORK = 20_000  # cells times rounds; only a fit that drives some cell to zero needs more


@helper
def _xlogx(count: float) -> float:
    return count * math.log(count) if count > 0 else 0.0


@helper
def _excess_of_cell(rows: int, share: float) -> float:
    """E[2 k ln(k / mean)] for a binomial count k, less the 1 - share that chi-square theory gives it."""
    mean = rows * share
    if share <= 0 or share >= 1:
        return 0.0
    if mean > 20:
        return (1 - share * share) / (6 * mean)
    probability, total = (1 - share) ** rows, 0.0
    for count in range(1, min(rows, int(3 * mean) + 12) + 1):
        probability *= (rows - count + 1) / count * share / (1 - share)
        total += 2 * probability * count * math.log(count / mean)
    return total - (1 - share)


@kernel
def excess_deviance(expected: np.ndarray) -> float:
    """How far thin cells lift the mean of G² above its degrees of freedom. `expected` is (cells, classes)."""
    total = 0.0
    for cell in range(len(expected)):
        rows = excess = 0.0
        for count in expected[cell]:
            rows += count
        if rows > 0.5:
            for count in expected[cell]:
                excess += _excess_of_cell(int(rows + 0.5), count / rows)
        total += max(excess, 0.0)
    return total


@helper
def _fit_margins(table: np.ndarray, shape: np.ndarray, fitted: np.ndarray) -> None:
    """Iterative proportional fitting of every margin that leaves out one axis."""
    for cell in range(len(table)):
        fitted[cell] = 1.0
    for _ in range(max(20, _FIT_WORK // len(table))):
        worst, stride = 0.0, 1
        for length in shape:
            for outer in range(0, len(table), stride * length):
                for first in range(outer, outer + stride):
                    observed = current = 0.0
                    for level in range(length):
                        observed += table[np.uint64(first + level * stride)]
                        current += fitted[np.uint64(first + level * stride)]
                    worst = max(worst, abs(observed - current))
                    ratio = observed / current if observed > 0 else 0.0
                    for level in range(length):
                        fitted[np.uint64(first + level * stride)] *= ratio
            stride *= length
        if worst < _SETTLED:
            return


@helper
def _margin_terms(table: np.ndarray, shape: np.ndarray, kept: int, margin: np.ndarray, digits: np.ndarray) -> tuple:
    """The sum of n ln n, and the number of occupied cells, in the margin that keeps the axes whose bit is set."""
    size = 1
    for axis in range(len(shape)):
        digits[0, axis], digits[1, axis] = 0, size if kept >> axis & 1 else 0
        size *= shape[axis] if kept >> axis & 1 else 1
    for place in range(size):
        margin[place] = 0.0
    place = 0
    for count in table:
        margin[place] += count
        for axis in range(len(shape)):  # Advance like an odometer.
            digits[0, axis] += 1
            place += digits[1, axis]
            if digits[0, axis] < shape[axis]:
                break
            digits[0, axis] = 0
            place -= digits[1, axis] * shape[axis]
    terms, occupied = 0.0, 0
    for place in range(size):
        terms += _xlogx(margin[place])
        occupied += margin[place] > 0
    return terms, occupied


@helper
def _describe_table(
    table: np.ndarray, shape: np.ndarray, scratch: np.ndarray, digits: np.ndarray, out: np.ndarray
) -> None:
    """Fill in what inclusion and exclusion over the margins give. The class is axis 0; information is in nats."""
    everything = (1 << len(shape)) - 1
    information = synergy = rows = 0.0
    freedom = occupied_cells = 0
    for count in table:
        rows += count
    for kept in range(everything + 1):
        terms, occupied = _margin_terms(table, shape, kept, scratch, digits)
        sign = 1
        for axis in range(len(shape)):
            sign *= 1 if kept >> axis & 1 else -1
        synergy += sign * terms
        freedom -= 0 if kept & 1 else sign * occupied
        information += terms if kept in (0, everything) else -terms if kept in (1, everything - 1) else 0.0
        occupied_cells = occupied if kept == everything - 1 else occupied_cells
    unreduced = 1
    for length in shape[1:]:
        unreduced *= length - 1
    empty_cells = len(table) // shape[0] - occupied_cells
    out[INFORMATION], out[SYNERGY] = max(information, 0.0) / max(rows, 1), synergy / max(rows, 1)
    out[FREEDOM] = max(freedom, unreduced - empty_cells, 1) * (shape[0] - 1)


@kernel
def describe_groups(codes: Codes, groups: np.ndarray, classes: np.ndarray, n_classes: int, out: np.ndarray) -> None:
    """Fill a row of statistics per group, on the rows where all its members are present."""
    cells, levels = np.empty(len(classes), np.int32), np.empty(len(classes), np.int32)
    shape, digits = np.empty(groups.shape[1] + 1, np.int64), np.empty((2, groups.shape[1] + 1), np.int64)
    for index in range(len(groups)):
        for row in range(len(classes)):
            cells[row] = classes[row]
        shape[0] = size = n_classes
        for member in range(groups.shape[1]):
            column = groups[index, member]
            read_column(codes, column, levels)
            cross(cells, levels, size)
            shape[member + 1] = max(codes.levels[column], 1)
            size *= shape[member + 1]
        table, by_class = np.zeros(size), np.empty((size // n_classes, n_classes))
        for place in cells:
            if place != MISSING:
                table[np.uint32(place)] += 1
        fitted = by_class.ravel()
        _describe_table(table, shape, fitted, digits, out[index])
        _fit_margins(table, shape, fitted)
        deviance = 0.0
        for cell in range(size):
            if table[cell] > 0:
                deviance += 2 * table[cell] * math.log(table[cell] / fitted[cell])
        out[index, DEVIANCE], out[index, EXCESS] = max(deviance, 0.0), excess_deviance(by_class)
