"""Information measures, straight from their definitions. A column is a sequence, and NaN or None is a gap."""

from collections import Counter
from itertools import combinations
from math import log2


def complete(*columns):
    """The columns, on the rows where all are present."""
    rows = [row for row in zip(*map(list, columns), strict=True) if all(v is not None and v == v for v in row)]
    return [[row[j] for row in rows] for j in range(len(columns))]


def entropy(*columns):
    counts = Counter(zip(*complete(*columns), strict=True)).values()
    total = sum(counts)
    return -sum(count / total * log2(count / total) for count in counts)


def conditional_mutual_information(a, b, *given):
    a, b, *given = complete(a, b, *given)
    return entropy(a, *given) + entropy(b, *given) - entropy(a, b, *given) - entropy(*given)


def mutual_information(a, b):
    return conditional_mutual_information(a, b)


def symmetric_uncertainty(a, b):
    a, b = complete(a, b)
    apart = entropy(a) + entropy(b)
    return 2 * mutual_information(a, b) / apart if apart else 0.0


def interaction_information(*columns):
    columns, k = complete(*columns), len(columns)
    return -sum((-1) ** (k - size) * entropy(*part) for size in range(k + 1) for part in combinations(columns, size))
