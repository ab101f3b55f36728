"""The one-pass Relief methods, pair by pair."""

import numpy as np


def differences(X, categorical, squared=False):
    """d[i, j, f] for the columns that vary, NaN where either cell is missing."""
    X = np.asarray(X, float)
    d = np.full((len(X), len(X), X.shape[1]), np.nan)
    for f, column in enumerate(X.T):
        if len(set(column[~np.isnan(column)])) > 1:
            apart = abs(column[:, None] - column)
            d[:, :, f] = np.sign(apart) if categorical[f] else apart / (np.nanmax(column) - np.nanmin(column))
    return d**2 if squared else d


def distances(d):
    n_used = (~np.isnan(d)).any(axis=(0, 1)).sum()
    shared = (~np.isnan(d)).sum(axis=2)
    return n_used * np.where(shared > 0, np.nansum(d, axis=2) / np.maximum(shared, 1), 1)


def contrast(X, d, misses, hits):
    scores = np.zeros(d.shape[2])
    for f in range(d.shape[2]):
        known = ~np.isnan(d[:, :, f])
        if misses[known].sum() > 0 and hits[known].sum() > 0:
            means = [np.average(d[:, :, f][known], weights=weights[known]) for weights in (misses, hits)]
            scores[f] = (means[0] - means[1]) * np.mean(~np.isnan(np.asarray(X, float)[:, f]))
    return scores


def nearest_shares(D, i, candidates, k):
    """Each row's share of the k places nearest to row i."""
    candidates = [j for j in candidates if j != i]
    shares, k = np.zeros(len(D)), min(k, len(candidates))
    if k:
        last = sorted(D[i, candidates])[k - 1]
        tied = [j for j in candidates if abs(D[i, j] - last) < 1e-9]
        nearer = [j for j in candidates if D[i, j] < last and j not in tied]
        shares[nearer], shares[tied] = 1 / k, (k - len(nearer)) / len(tied) / k
    return shares


def relieff(X, y, categorical, k=10, balanced=True, squared=False):
    d = differences(X, categorical, squared)
    D, misses, hits = distances(d), np.zeros(d.shape[:2]), np.zeros(d.shape[:2])
    rows = {label: np.flatnonzero(y == label) for label in set(y)}
    prior = {label: 1 if balanced else len(rows[label]) for label in rows}
    for i, own in enumerate(y):
        weight = prior[own] / len(rows[own])
        hits[i] = weight * nearest_shares(D, i, rows[own], k)
        for label in set(rows) - {own}:
            share = prior[label] / (sum(prior.values()) - prior[own])
            misses[i] += weight * share * nearest_shares(D, i, rows[label], k)
    return contrast(X, d, misses, hits)


def rrelieff(X, y, categorical, k=10, squared=False):
    d = differences(X, categorical, squared)
    D = distances(d)
    u = np.array([nearest_shares(D, i, range(len(y)), k) for i in range(len(y))])
    t = abs(y[:, None] - y) / np.ptp(y)
    return contrast(X, d, u * t, u * (1 - t))


def surf(X, y, categorical, multi, star, numeric_target=False):
    d = differences(X, categorical)
    D, others = distances(d), ~np.eye(len(y), dtype=bool)
    is_hit = abs(y[:, None] - y) < np.std(y, ddof=1) if numeric_target else y[:, None] == y
    weights = np.zeros((2, 2, *D.shape))
    for i in range(len(y)):
        mean, margin = (D[i, others[i]].mean(), D[i, others[i]].std() / 2) if multi else (D[others].mean(), 0)
        for band, inside in enumerate([D[i] < mean - margin - 1e-9, D[i] > mean + margin + 1e-9]):
            misses, hits = inside & others[i] & ~is_hit[i], inside & others[i] & is_hit[i]
            if misses.any() and hits.any():
                weights[band, :, i] = misses / misses.sum(), hits / hits.sum()
    scores = contrast(X, d, *weights[0]) - star * contrast(X, d, *weights[1])
    return scores if scores.any() else (rrelieff if numeric_target else relieff)(X, y, categorical)


def turf(score, n_columns, count, step):
    """The columns from best to worst."""
    left, dropped = list(range(n_columns)), []
    while True:
        scores = dict(zip(left, np.round(score(left), 12), strict=True))
        ranked = sorted(left, key=lambda column: -scores[column])
        if len(left) <= count:
            return ranked + dropped
        n_kept = max(len(left) - max(int(len(left) * step), 1), count)
        left, dropped = sorted(ranked[:n_kept]), ranked[n_kept:] + dropped
