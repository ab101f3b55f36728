"""Make distances comparable when cells are missing."""

import numpy as np

from ..jit import inline, kernel


@inline
def _rescaled(distance: float, shared: float, n_columns: int) -> float:
    """Rows that share no column are as far apart as rows can be."""
    return distance * (n_columns / shared) if shared else n_columns


@kernel
def rescale_distances(
    gaps: np.ndarray, n_columns: int, rows: np.ndarray, unmatched: np.ndarray, first: int, out: np.ndarray
) -> None:
    """Turn sums over the columns that two rows share into means times `n_columns`, for the rows from `first` on.

    `gaps` counts each row's. Each of `rows` that has any has a line in `unmatched`: the columns where one of the two
    rows has a gap and the other has none.
    """
    gappy, line = np.flatnonzero(gaps[first:]), 0
    for index in range(len(rows)):
        distances, own, theirs = out[index, first:], gaps[rows[index]], gaps[first:]
        if own:
            either, line = unmatched[line, first:], line + 1
            for other in range(len(theirs)):
                shared = n_columns - (own + theirs[other] + either[other]) / 2
                distances[other] = _rescaled(distances[other], shared, n_columns)
        else:
            for row in gappy:
                distances[row] = _rescaled(distances[row], n_columns - theirs[row], n_columns)
