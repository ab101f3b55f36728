"""Round residuals to a few values, so that a scan can count rows instead of adding numbers."""

from typing import NamedTuple

import numpy as np

_ENOUGH = 0.95  # of the residuals' variance. The rest is lost to the screen, as if with that share of the rows.
_MOST_ROUNDS = 30


class Strata(NamedTuple):
    labels: np.ndarray  # int32, per row
    residuals: np.ndarray  # float32, (outcomes, strata)
    variances: np.ndarray


def _lloyd_max(values: np.ndarray, most: int, tolerance: float) -> np.ndarray:
    """Label values by interval, splitting the worst interval until the squared error is within `tolerance`."""
    ordered = np.sort(values)
    sums, squares = (np.append(0, np.cumsum((ordered - ordered[len(ordered) // 2]) ** power)) for power in (1, 2))
    ends = np.array([0, len(ordered)])

    def means() -> np.ndarray:
        return ordered[len(ordered) // 2] + np.diff(sums[ends]) / np.diff(ends)

    for _ in range(most - 1):
        errors = np.diff(squares[ends]) - np.diff(sums[ends]) ** 2 / np.diff(ends)
        if errors.sum() <= tolerance:
            break
        ends = np.union1d(ends, ordered.searchsorted(means()[errors.argmax()], "right"))
        for _ in range(_MOST_ROUNDS):
            before, centres = ends, means()
            ends = np.union1d(ends[[0, -1]], ordered.searchsorted((centres[1:] + centres[:-1]) / 2, "right"))
            if np.array_equal(ends, before):
                break
    return ordered[ends[1:-1]].searchsorted(values, "right")


def stratify(residuals: np.ndarray, variances: np.ndarray, most: int) -> Strata:
    """Up to `most` strata, and at least one per class. The arguments are (outcomes, rows)."""
    n_outcomes, n_rows = residuals.shape
    energy = np.einsum("kn,kn->k", residuals, residuals)
    classes, sizes = residuals.argmax(axis=0), residuals.max(axis=0)  # Only a row's own class has y - p > 0.
    labels, n_strata = np.empty(n_rows, np.int32), 0
    for label in np.flatnonzero(np.bincount(classes)):
        rows = np.flatnonzero(classes == label)
        within = _lloyd_max(sizes[rows], most // n_outcomes, (1 - _ENOUGH) * (sizes[rows] ** 2).sum())
        labels[rows] = n_strata + within
        n_strata += within.max() + 1
    counts = np.bincount(labels)
    rounded, weights = (
        np.array([np.bincount(labels, row) for row in rows]) / counts for rows in (residuals, variances)
    )
    # Rounding shrinks the residuals, so shrink their variances alike. Then give each outcome a mean variance of 1.
    weights *= np.divide(rounded**2 @ counts, energy, out=np.ones(n_outcomes), where=energy > 0)[:, None]
    unit = (weights @ counts / n_rows)[:, None]
    unit[unit == 0] = np.inf
    return Strata(labels, (rounded / np.sqrt(unit)).astype(np.float32), (weights / unit).astype(np.float32))
