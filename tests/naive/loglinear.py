"""The log-linear test of a group's highest-order term, by brute force. NaN is a gap."""

from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.integrate import quad
from scipy.special import entr
from scipy.stats import chi2


class Test(NamedTuple):
    information: float
    synergy: float
    deviance: float
    freedom: int  # of a table without empty margins
    least_expected: float

    @property
    def log10_p(self):
        """The density is integrated relative to its height at the statistic, since far tails underflow."""
        if (p := chi2.sf(self.deviance, self.freedom)) > 1e-200:
            return np.log10(p)
        area = quad(lambda t: (1 + t / self.deviance) ** (self.freedom / 2 - 1) * np.exp(-t / 2), 0, np.inf)[0]
        return (chi2.logpdf(self.deviance, self.freedom) + np.log(area)) / np.log(10)


def count_table(columns):
    """An axis per column, on the rows where all are present."""
    columns = np.array(columns, float)
    levels = [np.unique(column, return_inverse=True)[1] for column in columns[:, ~np.isnan(columns).any(axis=0)]]
    table = np.zeros([column.max() + 1 for column in levels])
    np.add.at(table, tuple(levels), 1)
    return table


def fit_without_top_term(table):
    """Iterative proportional fitting."""
    fitted = np.ones_like(table)
    for _ in range(2000):
        before = fitted
        for axis in range(table.ndim):
            fitted = fitted * table.sum(axis, keepdims=True) / np.maximum(fitted.sum(axis, keepdims=True), 1e-300)
        if np.abs(fitted - before).max() < 1e-8:
            break
    return fitted


def describe(columns, y):
    table = count_table([y, *columns])
    fitted, axes = fit_without_top_term(table), range(table.ndim)

    def entropy_without(*dropped):
        return entr(table.sum(dropped) / table.sum()).sum() / np.log(2)

    return Test(
        information=entropy_without(0) + entropy_without(*axes[1:]) - entropy_without(),
        synergy=-sum((-1) ** size * entropy_without(*part) for size in axes for part in combinations(axes, size)),
        deviance=2 * (table[table > 0] * np.log(table[table > 0] / fitted[table > 0])).sum(),
        freedom=prod(length - 1 for length in table.shape),
        least_expected=fitted.min(),
    )


def all_groups(X, y, order):
    return {group: describe(X[:, group].T, y) for group in combinations(range(X.shape[1]), order)}
