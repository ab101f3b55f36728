"""Rank sets that were scored by one contrast of their members, with a score for each outcome."""

import numpy as np

from .residuals import Nominated


def nominate(groups: np.ndarray, chi_squares: np.ndarray, n_outcomes: int, top: int) -> Nominated:
    """The `top` best, from each set's sum over the outcomes. The residuals of all classes sum to 0, so one is spare."""
    freedom = max(n_outcomes - 1, 1)
    found = Nominated(
        np.sort(groups, axis=1), chi_squares * (freedom / n_outcomes), np.full(len(groups), freedom * 1.0)
    )
    return found.best(top)


def no_sets(order: int) -> Nominated:
    return Nominated(np.empty((0, order), np.intp), np.empty(0), np.empty(0))


def merge_distinct(a: Nominated, b: Nominated, top: int) -> Nominated:
    """The `top` best of both. A set that was scored more than once keeps its best score."""
    both = Nominated(*map(np.concatenate, zip(a, b, strict=True)))
    by_set = np.lexsort((-both.statistics, *both.groups.T))
    firsts = by_set[np.diff(both.groups[by_set], axis=0, prepend=-1).any(axis=1)]
    return Nominated(*(field[firsts] for field in both)).best(top)
