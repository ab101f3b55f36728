"""Simba, G-flip, RGS and the hypothesis margin, row by row, on a table without gaps."""

import numpy as np


def squared_differences(X, categorical):
    """(rows, rows, columns)"""
    apart = X[:, None] - X
    return np.where(categorical, apart != 0, (apart / np.ptp(X, axis=0)) ** 2)


def standard_differences(X, categorical):
    squares = squared_differences(X, categorical)
    return squares / np.maximum(squares.mean(axis=(0, 1)), 1 / 32)


def _nearest(distances, row, wanted):
    return min(distances[other] for other in np.flatnonzero(wanted) if other != row) ** 0.5


def hypothesis_margins(X, y, categorical):
    D = squared_differences(X, categorical).sum(axis=2)
    return [(_nearest(D[i], i, y != y[i]) - _nearest(D[i], i, y == y[i])) / 2 for i in range(len(y))]


def margin(squares, y, weights, row):
    distances = squares[row] @ weights**2
    miss = np.mean([_nearest(distances, row, y == label) for label in set(y) - {y[row]}])
    return (miss - _nearest(distances, row, y == y[row])) / 2


def class_chances(y):
    return np.array([1 / np.sum(y == label) / len(set(y)) for label in y])


def mean_margin(squares, y, weights):
    return class_chances(y) @ [margin(squares, y, weights, row) for row in range(len(y))]


def neighbours(squares, weights, row, k):
    """Those up to the k-th least distance above 0, and their distances."""
    distances, others = squares[row] @ weights**2, np.arange(len(squares)) != row
    near = np.flatnonzero(others & (distances.round(9) <= sorted(set(distances.round(9)))[: k + 1][-1]))
    return near, distances[near]


def prediction_score(squares, targets, weights, row, k, beta):
    """Minus half the squared error. `targets` is (rows, outputs)."""
    near, distances = neighbours(squares, weights, row, k)
    predicted = np.average(targets[near], axis=0, weights=np.exp((distances.min() - distances) / beta))
    return -((targets[row] - predicted) ** 2).sum() / 2


def finite_differences(objective, weights, rows, step=1e-6):
    """The gradient of objective(weights, row), summed over some rows."""
    moves = step * np.eye(len(weights))
    return (
        np.array([sum(objective(weights + m, i) - objective(weights - m, i) for i in rows) for m in moves]) / 2 / step
    )


def ascend(objective, n_columns, batches, rate):
    weights, sizes = np.ones(n_columns), [1e-4]
    for rows in batches:
        gradient = finite_differences(objective, weights, rows)
        sizes.append(abs(gradient).max())
        weights = np.maximum(weights + rate * gradient / np.linalg.norm(sizes), weights / 2)
    return weights**2 / max(weights**2)


def climb(squares, y, start, rng):
    """G-flip from one start: the margin at its end, the subset, and each column's worth."""
    subset, worth = np.array(start, float), np.zeros(len(start))
    while True:
        before = subset.copy()
        for column in rng.permutation(len(subset)):
            inside, outside = subset.copy(), subset.copy()
            inside[column], outside[column] = 1, 0
            worth[column] = mean_margin(squares, y, inside) - mean_margin(squares, y, outside)
            subset = inside if worth[column] > 1e-9 else outside
        if np.array_equal(subset, before):
            return mean_margin(squares, y, subset), subset > 0, worth
