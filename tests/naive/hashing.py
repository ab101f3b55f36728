"""What a round of hashing must meet, by trying every set."""

from itertools import combinations

import numpy as np


def parity(bits, members):
    return bits[list(members)].sum(axis=0) % 2


def sets_met(bits, signs, order, pivot, slice_rows, slice_values, key_rows, check_rows, most_wrong):
    """Each set that the round meets, with how many more rows agree with the signs than not, or the reverse."""
    bits, signs = bits ^ bits[:, [pivot]], signs ^ signs[pivot]
    met = {}
    for members in combinations(range(len(bits)), order):
        wrong = parity(bits, members) != signs
        if wrong[slice_rows].any() or wrong[key_rows].any() or wrong[check_rows].sum() > most_wrong:
            continue
        if any((parity(bits, half)[slice_rows] == slice_values).all() for half in combinations(members, order // 2)):
            met[members] = abs(len(wrong) - 2 * wrong.sum())
    return met


def product_statistic(sides, residuals, variances):
    """The score test of the product of some centred splits, (members, rows)."""
    product = np.prod([side - side.mean() for side in sides], axis=0)
    return (residuals @ product) ** 2 / (variances @ product**2)
