"""Least squares and logistic regression on dense matrices, and the score test as the manual defines it."""

import numpy as np
from scipy.linalg import orth
from scipy.special import expit
from scipy.stats import chi2


def indicators(*columns):
    cells = np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()
    return np.eye(cells.max() + 1)[cells]


def fit(design, y, is_binary):
    """The residuals, the working weights and the residuals' variances."""
    if not is_binary:
        residuals = y - design @ np.linalg.lstsq(design, y)[0]
        return residuals, np.ones(len(y)), np.full(len(y), np.mean(residuals**2))
    slopes = np.zeros(design.shape[1])
    for _ in range(30):
        p = expit(design @ slopes)
        slopes += (step := np.linalg.lstsq(design.T * (p * (1 - p)) @ design, design.T @ (y - p))[0])
        if abs(step).max() < 1e-7:
            break
    return y - p, p * (1 - p), p * (1 - p)


def score_test(design, lower, extra, y, is_binary, cells=None):
    """The log p-value of `extra`, given the fitted `design` and the unfitted `lower`. `lower` is None for one column.

    `cells` are indicators, by which rows that vary more than expected count for less.
    """
    residuals, weights, variances = fit(design, y, is_binary)
    root = np.sqrt(weights)[:, None]
    known = orth(root * (design if lower is None else np.hstack([design, lower])), 1e-7)
    rest = root * extra - known @ (known.T @ (root * extra))
    if np.linalg.norm(rest) < 1e-6:
        return 0.0
    new = orth(rest, 1e-6) / root
    curvature = np.eye(new.shape[1])
    if cells is not None:
        means = (cells.T * weights) @ new / (cells.T @ weights)[:, None]
        excess = np.maximum(cells.T @ (residuals**2 - variances), 0) * weights.sum() / variances.sum()
        curvature += means.T * excess @ means
    direction = new @ np.linalg.solve(curvature, new.T @ residuals)

    parts, n_rows, freedom = direction * residuals, len(y), new.shape[1]
    fitted = parts.sum() * weights * direction**2 / np.sum(weights * direction**2)
    sandwich = np.sum((parts - fitted) ** 2 + fitted**2 / 3) if lower is None else np.sum(parts**2)
    share = parts.sum() ** 2 / max(np.sum(variances * direction**2), sandwich) / n_rows
    n_left = n_rows - np.linalg.matrix_rank(design)
    return chi2.logsf(n_left * share if is_binary else -(n_left - freedom / 2 - 1) * np.log(1 - share), freedom)
