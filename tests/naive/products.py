"""The score test of each pair's centred product, one pair at a time."""

from itertools import combinations

import numpy as np


def centred(X):
    return np.nan_to_num(X - np.nanmean(X, axis=0))


def product_statistics(X, residuals, variances):
    X, k = centred(X), len(residuals)
    statistics = {}
    for a, b in combinations(range(X.shape[1]), 2):
        product = X[:, a] * X[:, b]
        each = [(r @ product) ** 2 / (v @ product**2) for r, v in zip(residuals, variances, strict=True)]
        statistics[a, b] = sum(each) * (1 if k == 1 else (k - 1) / k)
    return statistics


def weaker_trend_given_other(a, b, residuals, variance):
    """The lesser of the two columns' score tests, each after regression on the other."""
    a, b = a - a.mean(), b - b.mean()
    rests = a - b * (a @ b) / (b @ b), b - a * (a @ b) / (a @ a)
    return min((residuals @ rest) ** 2 / (variance * rest @ rest) for rest in rests)
