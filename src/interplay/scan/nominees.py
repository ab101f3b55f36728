"""The best groups that a scan has met: by the log-linear screen, or by a statistic of a model's residuals."""

from typing import NamedTuple

import numpy as np


def best_first(groups: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """Positions of the best, by falling score. Ties go to the lowest columns."""
    floor = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    above = np.flatnonzero(scores >= floor)
    return above[np.lexsort((*groups[above].T[::-1], -scores[above]))[:count]]


class Nominees(NamedTuple):
    groups: np.ndarray  # (groups, order), each in rising order
    scores: np.ndarray  # the screen's: larger is better
    may_be_significant: np.ndarray

    def take(self, which: np.ndarray) -> Nominees:
        return Nominees(*(field[which] for field in self))

    def best(self, count: int) -> np.ndarray:
        return best_first(self.groups, self.scores, count)

    def merge(self, other: Nominees, count: int) -> Nominees:
        both = Nominees(*map(np.concatenate, zip(self, other, strict=True)))
        return both.take(both.best(count)) if len(both.scores) > 4 * count else both

    @staticmethod
    def none(order: int) -> Nominees:
        return Nominees(np.empty((0, order), np.intp), np.empty(0, np.float32), np.empty(0, bool))


class Nominated(NamedTuple):
    groups: np.ndarray  # (sets, order), each in rising order
    statistics: np.ndarray  # about chi-square where there is no interaction
    freedom: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        """How far each statistic lies above its freedom, on Fisher's square-root scale."""
        return np.sqrt(self.statistics) - np.sqrt(self.freedom)

    def best(self, count: int) -> Nominated:
        which = best_first(self.groups, self.scores, count)
        return Nominated(*(field[which] for field in self))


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
