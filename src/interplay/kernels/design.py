"""Sums and products of bases that have few functions in use in any one row.

A basis is a pair of arrays, (rows, slots): which function each slot of a row holds, and its value there. Weights,
residuals and coefficients have a last axis for the outcomes.
"""

import math

import numpy as np

from .jit import kernel
from .simd.vectors import DOUBLES, load, splat, store

# What a factor makes of a row's position p: the indicator of level p; the two B-splines around p; 1 and p; or just p.
LEVELS, TENTS, LINE, VALUE = range(4)
_ROWS_AT_ONCE = 128
_UNIT_VECTORS = np.eye(DOUBLES)


@kernel
def multiply_factors(positions: np.ndarray, steps: np.ndarray, functions: np.ndarray, values: np.ndarray) -> None:
    """Fill a basis with tensor products. `positions` is (factors, rows), and where one is NaN its product is 0.

    Each factor's step holds its kind and its width, its product's first slot, how many slots the earlier factors of
    that product have filled, and what to add to the numbers of the functions.
    """
    shape = values.shape[1], _ROWS_AT_ONCE  # By slot, a factor's work is in vectors.
    slot_functions, slot_values = np.empty(shape, np.int32), np.empty(shape, np.float32)
    for top in range(0, len(values), _ROWS_AT_ONCE):
        n_rows = np.uint64(min(_ROWS_AT_ONCE, len(values) - top))
        for factor in range(len(steps)):
            kind, width, first, n_filled, offset = steps[factor]
            n_slots, own = max(n_filled, 1), positions[factor, top:]
            last_level = np.float32(width - 2 if kind == TENTS else width - 1)
            for slot in range(first, first + n_slots):
                numbers, amounts = slot_functions[slot], slot_values[slot]
                for row in range(n_rows):
                    position = own[row] if own[row] == own[row] else np.float32(0)
                    level = np.int32(min(position, last_level) if kind <= TENTS else np.float32(0))
                    high = position - np.float32(level)
                    low = np.float32(own[row] == own[row]) - (high if kind == TENTS else np.float32(0))
                    amount = amounts[row] if n_filled else np.float32(1)
                    numbers[row] = (numbers[row] * width if n_filled else 0) + level + offset
                    amounts[row] = amount * (high if kind == VALUE else low)
                    if TENTS <= kind <= LINE:
                        slot_functions[slot + n_slots, row] = numbers[row] + 1
                        slot_values[slot + n_slots, row] = amount * high
        tile_functions, tile_values = functions[top:], values[top:]
        for slot in range(values.shape[1]):
            for row in range(n_rows):
                tile_functions[row, slot], tile_values[row, slot] = slot_functions[slot, row], slot_values[slot, row]


@kernel
def add_narrow_products(
    left: np.ndarray,
    left_values: np.ndarray,
    right: np.ndarray,
    right_values: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """As `add_cross_products`, for one outcome, where a vector holds all the right functions."""
    for row in range(len(weights)):
        weighted = splat(0.0)
        for b in range(right.shape[1]):
            weighted += load(_UNIT_VECTORS, right[row, b] * DOUBLES) * splat(weights[row, 0] * right_values[row, b])
        for a in range(left.shape[1]):
            at = np.intp(left[row, a]) * DOUBLES
            store(out, at, load(out, at) + weighted * splat(np.float64(left_values[row, a])))


@kernel
def add_cross_products(
    left: np.ndarray,
    left_values: np.ndarray,
    right: np.ndarray,
    right_values: np.ndarray,
    weights: np.ndarray,
    is_gram: bool,
    out: np.ndarray,
) -> None:
    """out[a, b] += Σ weight · left_a · right_b. With `is_gram`, each slot meets only itself and the later ones."""
    n_outcomes, n_slots, flat = weights.shape[1], np.uint64(right.shape[1]), out.reshape(len(out), -1)
    for row in range(len(weights)):
        for a in range(left.shape[1]):
            first, own, value = np.uint64(a if is_gram else 0), np.uint32(left[row, a]), left_values[row, a]
            if value == 0:
                continue
            if n_outcomes == 1:
                weighted = weights[row, 0] * value
                for b in range(first, n_slots):
                    flat[own, np.uint32(right[row, b])] += weighted * right_values[row, b]
                continue
            for b in range(first, n_slots):
                other, product = np.uint32(right[row, b]), np.float64(value) * right_values[row, b]
                for outcome in range(n_outcomes):
                    out[own, other, outcome] += product * weights[row, outcome]


@kernel
def add_sums(functions: np.ndarray, values: np.ndarray, amounts: np.ndarray, squared: bool, out: np.ndarray) -> None:
    """out[a] += Σ amount · basis_a, or its square."""
    for row in range(len(amounts)):
        for slot in range(functions.shape[1]):
            own, value = np.uint32(functions[row, slot]), np.float64(values[row, slot])
            value *= value if squared else 1.0
            if amounts.shape[1] == 1:
                out[own, 0] += value * amounts[row, 0]
            else:
                for outcome in range(amounts.shape[1]):
                    out[own, outcome] += value * amounts[row, outcome]


@kernel
def add_combination(functions: np.ndarray, values: np.ndarray, coefficients: np.ndarray, out: np.ndarray) -> None:
    """out[row] += Σ coefficient_a · basis_a."""
    for row in range(len(out)):
        if out.shape[1] == 1:
            total = 0.0
            for slot in range(functions.shape[1]):
                total += values[row, slot] * coefficients[np.uint32(functions[row, slot]), 0]
            out[row, 0] += total
            continue
        for slot in range(functions.shape[1]):
            own, value = np.uint32(functions[row, slot]), values[row, slot]
            for outcome in range(out.shape[1]):
                out[row, outcome] += value * coefficients[own, outcome]


@kernel
def orthonormalise(grams: np.ndarray, least: np.ndarray, out: np.ndarray) -> None:
    """Gram and Schmidt's process, for each outcome's Gram matrix: row a of `out` combines functions 0 to a.

    `out` starts as zeros, and stays so for a function that adds no more than `least` to those before it.
    """
    for outcome in range(len(grams)):
        gram, rows = grams[outcome], out[outcome]
        for a in range(len(gram)):
            rows[a, a], rest = 1.0, gram[a, a]
            for b in range(a):
                overlap = 0.0
                for c in range(b + 1):
                    overlap += rows[b, c] * gram[a, c]
                rest -= overlap * overlap
                for c in range(b + 1):
                    rows[a, c] -= overlap * rows[b, c]
            scale = 1 / math.sqrt(rest) if rest > least[outcome, a] else 0.0
            for c in range(a + 1):
                rows[a, c] *= scale
