"""Choose where to cut numeric columns.

Columns lie end to end in `values`, each sorted with its gaps last. An entry stands for `weights` rows, so that all the
zeros of a sparse column are one entry, or for one row if there are no weights. Each kernel fills a row of `cuts` per
column, in rising order, and `n_cuts`.
"""

import math

import numpy as np

from .jit import helper, inline, kernel

_TIE = 1e-9


@inline
def _weight(weights: np.ndarray, entry: int) -> int:
    return weights[entry] if len(weights) else 1


@helper
def _midpoint(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


@helper
def _end_of_present(values: np.ndarray, start: int, stop: int) -> int:
    while stop > start and values[stop - 1] != values[stop - 1]:
        stop -= 1
    return stop


@kernel
def equal_frequency_cuts(
    values: np.ndarray, weights: np.ndarray, starts: np.ndarray, cuts: np.ndarray, n_cuts: np.ndarray
) -> None:
    """Each bin takes an equal share of the rows that are left, so that one common value does not swallow the cuts."""
    for column in range(len(n_cuts)):
        start = starts[column]
        stop = _end_of_present(values, start, starts[column + 1])
        left = 0
        for entry in range(start, stop):
            left += _weight(weights, entry)
        count = in_bin = 0
        while start < stop and count < cuts.shape[1]:
            end, run = start, 0
            while end < stop and values[end] == values[start]:
                run += _weight(weights, end)
                end += 1
            overshoots = (2 * in_bin + run) * (cuts.shape[1] + 1 - count) > 2 * left
            if in_bin and (overshoots or end == stop):
                cuts[column, count] = _midpoint(values[start - 1], values[start])
                count += 1
                left -= in_bin
                in_bin = 0
            in_bin += run
            start = end
        n_cuts[column] = count


@helper
def _entropy(counts: np.ndarray, xlogx: np.ndarray) -> tuple[float, int, int]:
    """Bits per row, classes present, and rows."""
    total, present, rows = 0.0, 0, 0
    for count in counts:
        total += xlogx[count]
        present += count > 0
        rows += count
    return (xlogx[rows] - total) / rows, present, rows


@helper
def _mdl_split(
    values: np.ndarray, weights: np.ndarray, classes: np.ndarray, xlogx: np.ndarray, low: np.ndarray, high: np.ndarray
) -> int:
    """The entry before which Fayyad and Irani cut these values, or 0 if the cut does not pay for itself."""
    for label in range(len(low)):
        low[label] = high[label] = 0
    for entry in range(len(values)):
        high[classes[entry]] += _weight(weights, entry)
    entropy, k, rows = _entropy(high, xlogx)
    terms, least, best, below, candidates = xlogx[rows] - entropy * rows, np.inf, 0, 0, 0
    for entry in range(len(values) - 1):
        label, weight = classes[entry], _weight(weights, entry)
        terms += xlogx[low[label] + weight] - xlogx[low[label]] + xlogx[high[label] - weight] - xlogx[high[label]]
        low[label] += weight
        high[label] -= weight
        below += weight
        if values[entry] < values[entry + 1]:
            candidates += 1
            split_entropy = (xlogx[below] + xlogx[rows - below] - terms) / rows
            if split_entropy < least - _TIE:
                least, best = split_entropy, entry + 1
    if best == 0 or entropy - least < _TIE:
        return 0
    for entry in range(best, len(values) - 1):
        low[classes[entry]] -= _weight(weights, entry)
        high[classes[entry]] += _weight(weights, entry)
    low_entropy, low_k, _ = _entropy(low, xlogx)
    high_entropy, high_k, _ = _entropy(high, xlogx)
    partitions = k * math.log2(3) + math.log2(1 - 2 * 3.0**-k)  # log2(3^k - 2) without overflow
    cost = math.log2(candidates) + partitions - (k * entropy - low_k * low_entropy - high_k * high_entropy)
    return best if entropy - least > cost / rows else 0


@kernel
def mdl_cuts(
    values: np.ndarray,
    weights: np.ndarray,
    classes: np.ndarray,
    starts: np.ndarray,
    n_classes: int,
    xlogx: np.ndarray,
    cuts: np.ndarray,
    n_cuts: np.ndarray,
) -> None:
    """Split the leftmost open range until none pays, which yields the cuts in order. `xlogx` is in bits."""
    low, high = np.empty(n_classes, np.int64), np.empty(n_classes, np.int64)
    ends = np.empty(cuts.shape[1] + 1, np.int64)
    for column in range(len(n_cuts)):
        start, count, depth = starts[column], 0, 0
        ends[0] = _end_of_present(values, start, starts[column + 1])
        while start < ends[0]:
            stop = ends[depth]
            split = _mdl_split(values[start:stop], weights[start:stop], classes[start:stop], xlogx, low, high)
            if split and count + depth < cuts.shape[1]:
                depth += 1
                ends[depth] = start + split
                continue
            if depth:
                cuts[column, count] = _midpoint(values[stop - 1], values[stop])
                count += 1
                depth -= 1
            start = stop
        n_cuts[column] = count
