"""CMIM, JMI, mRMR and CFS on a matrix of levels. NaN is a gap."""

from functools import cache
from itertools import combinations
from math import sqrt

from .information import complete, conditional_mutual_information, symmetric_uncertainty


def _scaled(measure, *columns):
    """By the share of rows that it could be taken on."""
    return measure(*columns) * len(complete(*columns)[0]) / len(columns[0])


def _information(*columns):
    return _scaled(conditional_mutual_information, *columns)


def cmim(x, y, chosen):
    return min(_information(x, y), *(_information(x, y, s) for s in chosen))


def jmi(x, y, chosen):
    """By the chain rule, which also says what to do with gaps."""
    return sum(_information(s, y) + _information(x, y, s) for s in chosen)


def mrmr(x, y, chosen):
    return _information(x, y) - sum(_information(x, s) for s in chosen) / len(chosen)


def greedy(criterion, X, y, count):
    """The picks and their scores."""
    picks, scores = [], []
    for _ in range(count):
        chosen, others = [X[:, j] for j in picks], [j for j in range(X.shape[1]) if j not in picks]
        score = {j: criterion(X[:, j], y, chosen) if chosen else _information(X[:, j], y) for j in others}
        picks.append(max(others, key=lambda j: round(score[j], 10)))
        scores.append(score[picks[-1]])
    return picks, scores


def cfs(X, y, locally_predictive):
    """The kept columns, and the merit that the search reached."""
    r = [_scaled(symmetric_uncertainty, column, y) for column in X.T]
    s = cache(lambda i, j: _scaled(symmetric_uncertainty, X[:, i], X[:, j]))
    columns = [j for j in range(len(r)) if r[j] > 1e-12]

    def merit(subset):
        overlap = sum(s(i, j) for i, j in combinations(subset, 2))
        return round(sum(r[j] for j in subset) / sqrt(len(subset) + 2 * overlap), 11) if subset else 0

    best, waiting, stale = [], [[]], 0
    while waiting and stale < 5:
        parent = waiting.pop(0)
        waiting = sorted(waiting + [[*parent, j] for j in columns if j not in parent], key=merit, reverse=True)[:5]
        stale += 1
        if waiting and merit(waiting[0]) > merit(best) + 1e-5:
            best, stale = waiting[0], 0
    kept = list(best)
    for j in sorted(columns, key=lambda j: -r[j]) if locally_predictive else []:
        if j not in kept and all(s(i, j) <= r[j] for i in kept):
            kept.append(j)
    return sorted(kept), merit(best)
