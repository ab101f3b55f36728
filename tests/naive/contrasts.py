"""The score test of a set's highest-order term in given residuals, by least squares on the rows. NaN is a gap."""

from itertools import combinations

import numpy as np


def indicators(columns):
    cells = np.unique(columns, axis=0, return_inverse=True)[1].ravel()
    return np.eye(cells.max() + 1)[cells]


def explained(design, residuals, variances):
    weighted = design * np.sqrt(variances)[:, None]
    coefficients, _, rank, _ = np.linalg.lstsq(weighted, residuals / np.sqrt(variances), rcond=1e-9)
    return np.array([np.sum((weighted @ coefficients) ** 2), rank])


def score_test(columns, residuals, variances):
    """The statistic and its freedom. `columns` is (rows, members), and the others (outcomes, rows)."""
    rows = ~np.isnan(columns).any(axis=1)
    columns, order = columns[rows], columns.shape[1]
    lower = np.hstack([indicators(columns[:, part]) for part in combinations(range(order), order - 1)])
    total = sum(
        explained(indicators(columns), r[rows], v[rows]) - explained(lower, r[rows], v[rows])
        for r, v in zip(residuals, variances, strict=True)
    )
    return total * max(len(residuals) - 1, 1) / len(residuals)
