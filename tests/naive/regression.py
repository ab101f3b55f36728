"""Nested regressions, fitted in full by a general optimiser."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from scipy.stats import norm, rankdata


def indicators(*columns):
    cells = np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()
    return np.eye(cells.max() + 1)[cells]


def deviance(design, y):
    observed = indicators(y)

    def loss(flat):
        log_p = log_softmax(design @ flat.reshape(design.shape[1], -1), axis=1)
        return -2 * np.sum(observed * log_p), 2 * (design.T @ (np.exp(log_p) - observed)).ravel()

    return minimize(loss, np.zeros(design.shape[1] * observed.shape[1]), jac=True, method="BFGS").fun


def likelihood_ratio(null, extra, y):
    """G² of multinomial logistic models, and its degrees of freedom."""
    full = np.hstack([null, extra])
    added = np.linalg.matrix_rank(full) - np.linalg.matrix_rank(null)
    return deviance(null, y) - deviance(full, y), added * (len(set(y)) - 1)


def rank_scores(values):
    return norm.ppf((rankdata(values) - 0.5) / len(values))


def rank_likelihood_ratio(extra, y):
    """-n log(1 - R²) of the normal scores of y."""
    scores, design = rank_scores(y), np.column_stack([np.ones(len(y)), extra])
    residuals = scores - design @ np.linalg.lstsq(design, scores)[0]
    return -len(y) * np.log(np.sum(residuals**2) / np.sum(scores**2))


def score_statistic(null, extra, residuals, variances):
    """Rao's test of `extra` beside `null`, from each row's residual and its variance, and its degrees of freedom."""

    def explained(design):
        sums = design.T @ residuals
        return sums @ np.linalg.pinv(design.T * variances @ design, 1e-10, hermitian=True) @ sums

    full = np.hstack([null, extra])
    return explained(full) - explained(null), np.linalg.matrix_rank(full) - np.linalg.matrix_rank(null)
