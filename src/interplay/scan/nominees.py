"""The best groups that a screen has met."""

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
