"""The inconsistency rate, INTERACT and FOCUS on a matrix of levels. NaN is a value of its own."""

from collections import Counter, defaultdict
from itertools import combinations

from .information import complete, symmetric_uncertainty


def inconsistency_rate(X, y, columns):
    groups = defaultdict(Counter)
    for row, label in zip(X.tolist(), y, strict=True):
        groups[tuple(str(row[j]) for j in columns)][label] += 1
    return sum(classes.total() - max(classes.values()) for classes in groups.values()) / len(y)


def interact(X, y, delta):
    r = [round(symmetric_uncertainty(column, y) * len(complete(column)[0]) / len(y), 11) for column in X.T]
    kept = list(range(len(r)))
    for j in sorted(kept, key=lambda j: (r[j], -j)):
        others = [i for i in kept if i != j]
        if inconsistency_rate(X, y, others) - inconsistency_rate(X, y, kept) < delta:
            kept = others
    return kept


def smallest_consistent_size(X, y, tolerance):
    columns = range(X.shape[1])
    allowed = inconsistency_rate(X, y, columns) + tolerance + 1e-12
    subsets = (subset for size in range(len(columns) + 1) for subset in combinations(columns, size))
    return next(len(subset) for subset in subsets if inconsistency_rate(X, y, subset) <= allowed)
