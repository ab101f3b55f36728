"""The default selector on unordered categories, up to pairs: try everything, add the best, drop the needless."""

from itertools import combinations
from math import comb, log

import numpy as np

from .regression import indicators, score_test


def select(X, y, is_binary, alpha=0.05):
    """The confirmed columns and pairs."""
    n_columns, chosen = X.shape[1], []
    level = log(alpha if is_binary else 0.8 * alpha)

    def log_p(columns, others):
        design = np.hstack([np.ones((len(y), 1)), *(indicators(*X[:, own].T) for own in others)])
        lower = np.hstack([indicators(X[:, column]) for column in columns]) if len(columns) > 1 else None
        cells = indicators(*X[:, columns].T)
        return score_test(design, lower, cells, y, is_binary, cells)

    def log_factor(columns):
        if len(columns) == 1:
            return log(n_columns / 0.4)
        anchors = {*chosen, *((column,) for own in chosen for column in own)}
        as_extension = len(anchors) * n_columns / 0.15 if anchors & {(column,) for column in columns} else np.inf
        return log(min(comb(n_columns, 2) / 0.3, as_extension))

    def add_best(order):
        sets = (own for own in combinations(range(n_columns), order) if own not in chosen)
        adjusted, best = min((log_p(own, chosen) + log_factor(own), own) for own in sets)
        if adjusted <= level:
            chosen.append(best)
        return adjusted <= level

    while add_best(1) or add_best(2):
        for own in chosen[:-1]:
            others = [other for other in chosen if other != own]
            if not any(set(own) < set(other) for other in others) and log_p(own, others) > log(0.002):
                chosen.remove(own)
    return chosen
