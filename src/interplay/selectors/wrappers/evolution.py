"""Breed subsets of columns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...information.tree import falling
from .fitness import Subset

Fitness = Callable[[list[Subset]], np.ndarray]
_LARGEST_INITIAL_SUBSET = 50


@dataclass
class Evolution:
    """A subset is a list of columns, not a mask, so that it stays small on a wide table."""

    columns: np.ndarray
    draw_weights: np.ndarray  # each column's relative chance of being drawn
    count: int | None  # the size of every subset, if it is fixed
    fitness: Fitness
    rng: np.random.Generator

    def _resized(self, members: np.ndarray, size: int) -> Subset:
        size = min(self.count or max(size, 1), len(self.columns))
        if len(members) >= size:
            return tuple(sorted(self.rng.choice(members, size, replace=False).tolist()))
        draw_weights = np.where(np.isin(self.columns, members), 0, self.draw_weights)
        new = self.rng.choice(self.columns, size - len(members), replace=False, p=draw_weights / draw_weights.sum())
        return tuple(sorted([*members.tolist(), *new.tolist()]))

    def _child(self, population: list[Subset]) -> Subset:
        """Two tournaments, uniform crossover, and the loss or gain of a column, or both."""
        mother, father = (population[place] for place in self.rng.integers(len(population), size=(2, 2)).min(axis=1))
        either = np.setxor1d(mother, father)
        members = np.union1d(np.intersect1d(mother, father), either[self.rng.random(len(either)) < 0.5])
        loses, gains = [(1, 0), (0, 1), (1, 1)][self.rng.integers(3)]
        members = self.rng.permutation(members)[loses:]
        return self._resized(members, len(members) + gains)

    def _fittest(self, subsets: Iterable[Subset], size: int) -> list[Subset]:
        distinct = sorted(set(subsets), key=lambda subset: (len(subset), subset))
        return [distinct[place] for place in falling(self.fitness(distinct).round(12))[:size]]

    def generations(self, size: int) -> Iterator[list[Subset]]:
        """Each population, fittest first. Parents compete with their children."""
        sizes = np.geomspace(1, np.clip(len(self.columns), 1, _LARGEST_INITIAL_SUBSET), size).round().astype(int)
        population = self._fittest((self._resized(np.empty(0, int), initial_size) for initial_size in sizes), size)
        while True:
            yield population
            population = self._fittest(population + [self._child(population) for _ in range(size)], size)

    def pruned(self, subset: Subset) -> Subset:
        """Drop each column that is not worth its place."""
        for column in subset if self.count is None else ():
            (subset,) = self._fittest([subset, tuple(j for j in subset if j != column) or subset], 1)
        return subset
