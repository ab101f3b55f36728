"""Which pairs of rows count, and how much. This is all that differs between the one-pass methods.

Channels come in pairs, misses then hits. A column scores its mean difference among the misses less that among the hits,
for the first pair; a second pair, of far rows, is subtracted.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, Self

import numpy as np

from ..execution import reduce_tiles
from ..kernels.distances.neighbours import Sets, beyond_edges, describe_rows, mark_close_calls, nearest_by_class
from ..kernels.simd.vectors import LANES
from .space import Distances, Space

PickSets = Callable[[Distances], Sets]


class Rule(Protocol):
    @property
    def squared(self) -> bool: ...

    @property
    def rough(self) -> bool:
        """Whether it can start from rough distances."""

    @property
    def n_channels(self) -> int: ...

    def measured(self, space: Space, scored: np.ndarray) -> Self:
        """The rule, with whatever it must know of all the distances from the `scored` rows."""
        return self

    def picker(self, targets: np.ndarray, scored: np.ndarray, is_numeric: bool) -> PickSets:
        """Prepare to pick neighbours for the `scored` rows, given every row's target."""


def _sets(rows: np.ndarray, sizes: np.ndarray, members: np.ndarray, weights: np.ndarray) -> Sets:
    """`sizes` has an axis for the rows first, and `weights` the same axes and then one for the channels."""
    starts = np.append(0, np.cumsum(sizes))
    return Sets(np.repeat(rows, sizes[0].size), starts, members, weights.reshape(sizes.size, -1))


@dataclass(frozen=True)
class Nearest(Rule):
    """The k nearest rows of each class. Rows that tie for the last places share them."""

    k: int
    balanced: bool
    squared: bool = False
    n_channels = 2

    @property
    def rough(self) -> bool:
        return not self.squared

    def _find(self, distances: np.ndarray, classes: np.ndarray, ties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sets' sizes and members."""
        sizes, members = np.zeros((len(distances), classes.max() + 1, 2), np.intp), np.empty(distances.size, np.int32)
        nearest_by_class(distances, classes, min(self.k, len(classes)), ties, sizes, members)
        return sizes, members

    def _find_surely(self, distances: Distances, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rough distances will do for a row if, within their errors, no more than k can be its k nearest."""
        while True:
            sizes, members = self._find(distances.values, classes, distances.space.tie + 2 * distances.errors)
            if not distances.refine(sizes[..., 1].max(axis=1) > 0):
                return sizes, members

    def _shares(self, sizes: np.ndarray) -> np.ndarray:
        """A member's share of its class's neighbourhood, for each set."""
        found = np.maximum(np.minimum(sizes.sum(axis=2), self.k), 1)
        return np.stack([1 / found, (1 - sizes[..., 0] / found) / np.maximum(sizes[..., 1], 1)], axis=2)

    def _listed(self, sizes: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, ...]:
        places = np.repeat(np.arange(len(sizes)), sizes.sum(axis=(1, 2)))
        return places, members[: len(places)], np.repeat(self._shares(sizes).ravel(), sizes.ravel())

    def pairs(self, distances: np.ndarray, classes: np.ndarray, tie: float) -> tuple[np.ndarray, ...]:
        """For each pair of a row and a neighbour: the row's place in `distances`, the neighbour, and its share."""
        return self._listed(*self._find(distances, classes, np.full(len(distances), tie)))

    def class_weights(self, classes: np.ndarray, scored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight of a scored row of each class, and the weight of each class among the misses."""
        sizes = np.bincount(classes)
        if not self.balanced:
            return (sizes > 1).astype(float), sizes.astype(float)
        # A rare class has far neighbours. That cancels only if each class weighs the same as hit and as miss.
        n_scored = np.bincount(classes[scored], minlength=len(sizes))
        has_hits = (sizes > 1) & (n_scored > 0)
        if has_hits.sum() < 2:  # Then nothing cancels, and no row may count.
            return np.zeros(len(sizes)), (sizes > 0).astype(float)
        return has_hits / np.maximum(n_scored, 1), has_hits.astype(float)

    def _by_class(
        self, classes: np.ndarray, row_weights: np.ndarray, class_weights: np.ndarray, distances: Distances
    ) -> Sets:
        sizes, members = self._find_surely(distances, classes)
        own = classes[distances.rows]
        hits = own[:, None] == np.arange(len(class_weights))
        misses = class_weights * ~hits
        by_channel = np.stack([misses / misses.sum(axis=1, keepdims=True), hits], axis=2) * row_weights[own, None, None]
        return _sets(distances.rows, sizes, members, self._shares(sizes)[..., None] * by_channel[:, :, None])

    def _by_difference(self, values: np.ndarray, distances: Distances) -> Sets:
        """RReliefF: a neighbour is a miss to the degree that its target differs."""
        places, members, shares = self._listed(*self._find_surely(distances, np.zeros(len(values), np.int32)))
        rows = distances.rows[places]
        missed = abs(values[rows] - values[members])
        return Sets(rows, np.arange(len(rows) + 1), members, shares[:, None] * np.column_stack([missed, 1 - missed]))

    def picker(self, targets: np.ndarray, scored: np.ndarray, is_numeric: bool) -> PickSets:
        if is_numeric:
            return partial(self._by_difference, targets)
        return partial(self._by_class, targets, *self.class_weights(targets, scored))


def _moments(distances: np.ndarray, n_rows: int) -> np.ndarray:
    """The mean and the standard deviation of each row."""
    out = np.empty((2, len(distances)))
    describe_rows(distances, n_rows - 1, *out)
    return out


def _sum_of_means(space: Space, scored: np.ndarray, span: tuple[int, int]) -> np.ndarray:
    batches = space.batches(scored[slice(*span)])
    return np.array([sum(_moments(distances.values, space.n_rows)[0].sum() for distances in batches)])


@dataclass(frozen=True)
class Near(Rule):
    """All rows nearer than a threshold: the mean distance of all pairs, or, `per_row`, μ - σ/2 of the row's own."""

    per_row: bool
    star: bool  # Far rows count too, with the opposite sign.
    overall_mean: float = np.nan
    squared = False

    @property
    def rough(self) -> bool:
        """Some pair or other always lies too near a rough overall mean, and refining that takes every distance."""
        return self.per_row

    @property
    def n_channels(self) -> int:
        return 4 if self.star else 2

    def measured(self, space: Space, scored: np.ndarray) -> Self:
        if self.per_row:
            return self
        tiles = space.row_tiles(len(scored))
        (total,) = reduce_tiles(partial(_sum_of_means, space, scored), tiles, operator.add, "Averaging distances")
        return replace(self, overall_mean=float(total) / len(scored))

    def _edges(self, distances: np.ndarray, space: Space) -> np.ndarray:
        """For each row, where the near rows end and, with `star`, where the far ones begin."""
        sides = np.array([-1, 1] if self.star else [-1])
        if not self.per_row:
            return np.tile(self.overall_mean + sides * space.tie, (len(distances), 1))
        mean, spread = _moments(distances, space.n_rows)[..., None]
        return mean + sides * (spread / 2 + space.tie)

    def _sure_edges(self, distances: Distances) -> np.ndarray:
        """Rough distances will do for a row if their errors can carry none across an edge."""
        edges, doubtful = self._edges(distances.values, distances.space), np.zeros(len(distances.rows), bool)
        if distances.errors.any():  # The error counts in the distance, in μ, and half in σ / 2.
            mark_close_calls(distances.values, edges, 2.5 * distances.errors, doubtful)
        if distances.refine(doubtful):
            edges[doubtful] = self._edges(distances.values[doubtful], distances.space)
        return edges

    def _pick(self, targets: np.ndarray, radius: float, distances: Distances) -> Sets:
        rows, edges = distances.rows, self._sure_edges(distances)
        sizes, members = np.empty((*edges.shape, 2), np.intp), np.empty(distances.values.size + LANES, np.int32)
        beyond_edges(distances.values, edges, targets[rows], targets, radius, sizes, members)
        # A row with only hits or only misses has nothing to compare, and would pull every score one way.
        weights = sizes.all(axis=2, keepdims=True) / np.maximum(sizes, 1)
        return _sets(rows, sizes, members, weights.reshape(len(rows), -1, 1) * np.eye(self.n_channels))

    def picker(self, targets: np.ndarray, scored: np.ndarray, is_numeric: bool) -> PickSets:
        padded = np.append(targets, np.zeros(-len(targets) % LANES))
        return partial(self._pick, padded, float(targets.std(ddof=1)) if is_numeric else 0.5)
