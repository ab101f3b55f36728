"""Equal-frequency and MDL bins. NaN is a gap."""

from collections import Counter
from itertools import pairwise
from math import log2

import numpy as np

from .information import complete, entropy


def apply_cuts(values, cuts):
    return np.array([sum(value > cut for cut in cuts) if value == value else np.nan for value in values])


def equal_frequency_cuts(values, n_bins):
    """Close a bin where it is nearest to an equal share of the rows left, or else before the last value."""
    counts = Counter(complete(values)[0])
    distinct, cuts, in_bin, left = sorted(counts), [], 0, counts.total()
    for low, high in pairwise(distinct):
        if len(cuts) == n_bins - 1:
            break
        in_bin += counts[low]
        bins_left = n_bins - len(cuts)
        if abs(in_bin * bins_left - left) < abs((in_bin + counts[high]) * bins_left - left) or high == distinct[-1]:
            cuts.append((low + high) / 2)
            left, in_bin = left - in_bin, 0
    return cuts


def mdl_cuts(values, classes, count_candidates=True):
    """Fayyad and Irani. The cost of a cut counts the candidate cuts, or else the rows less one, as in the paper."""
    values, classes = map(np.array, complete(values, classes))
    candidates = [(low + high) / 2 for low, high in pairwise(sorted(set(values)))]
    if not candidates:
        return []

    def split_entropy(cut):
        return sum(side.mean() * entropy(classes[side]) for side in (values <= cut, values > cut))

    cut = min(candidates, key=lambda cut: round(split_entropy(cut), 9))
    sides = values <= cut, values > cut
    k = len(set(classes))
    delta = k * entropy(classes) - sum(len(set(classes[side])) * entropy(classes[side]) for side in sides)
    cost = log2(len(candidates) if count_candidates else len(values) - 1) + log2(3**k - 2) - delta
    if entropy(classes) - split_entropy(cut) <= max(cost / len(values), 1e-9):
        return []
    low, high = (mdl_cuts(values[side], classes[side], count_candidates) for side in sides)
    return [*low, cut, *high]
