"""Which pairs of rows count, and how much. This is all that differs between the one-pass methods.

Channels come in pairs, misses then hits. A column scores its mean difference among the misses less that among the hits,
for the first pair; a second pair, of far rows, is subtracted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from ...execution import reduce_tiles
from ...kernels.neighbours import Sets, nearest_by_class, within_bounds
from .space import Space

# From some rows, their distances with NaN to themselves, and every row's target, to their sets of neighbours.
PickSets = Callable[[np.ndarray, np.ndarray, np.ndarray], Sets]


class Rule(Protocol):
    @property
    def squared(self) -> bool: ...

    def picker(self, space: Space, scored: np.ndarray, is_numeric: bool) -> PickSets:
        """Prepare to pick neighbours for the `scored` rows."""


def _sets(rows: np.ndarray, sizes: np.ndarray, members: np.ndarray, weights: np.ndarray) -> Sets:
    """`sizes` has an axis for the rows first, and `weights` the same axes and then one for the channels."""
    starts = np.append(0, np.cumsum(sizes))
    return Sets(np.repeat(rows, sizes[0].size), starts, members, weights.reshape(sizes.size, -1))


@dataclass(frozen=True)
class Nearest:
    """The k nearest rows of each class. Rows that tie for the last places share them."""

    k: int
    balanced: bool
    squared: bool = False

    def _find(
        self, distances: np.ndarray, classes: np.ndarray, tie: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sets' sizes and members, and each member's share of its class's neighbourhood."""
        sizes, members = np.zeros((len(distances), classes.max() + 1, 2), np.intp), np.empty(distances.size, np.int32)
        nearest_by_class(distances, classes, min(self.k, len(classes)), tie, sizes, members)
        found = np.clip(sizes.sum(axis=2), 1, self.k)
        tied_share = (1 - sizes[..., 0] / found) / np.maximum(sizes[..., 1], 1)
        return sizes, members, np.stack([1 / found, tied_share], axis=2)

    def pairs(self, distances: np.ndarray, classes: np.ndarray, tie: float) -> tuple[np.ndarray, ...]:
        """For each pair of a row and a neighbour: the row's place in `distances`, the neighbour, and its share."""
        sizes, members, shares = self._find(distances, classes, tie)
        places = np.repeat(np.arange(len(distances)), sizes.sum(axis=(1, 2)))
        return places, members[: len(places)], np.repeat(shares.ravel(), sizes.ravel())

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
        self, tie: float, scored: np.ndarray, rows: np.ndarray, distances: np.ndarray, classes: np.ndarray
    ) -> Sets:
        sizes, members, shares = self._find(distances, classes, tie)
        row_weights, class_weights = self.class_weights(classes, scored)
        hits = classes[rows, None] == np.arange(len(class_weights))
        misses = class_weights * ~hits
        by_channel = np.stack([misses / misses.sum(axis=1, keepdims=True), hits], axis=2)
        by_channel *= row_weights[classes[rows], None, None]
        return _sets(rows, sizes, members, shares[..., None] * by_channel[:, :, None])

    def _by_difference(self, tie: float, rows: np.ndarray, distances: np.ndarray, values: np.ndarray) -> Sets:
        """RReliefF: a neighbour is a miss to the degree that its target differs."""
        places, members, shares = self.pairs(distances, np.zeros(len(values), np.int32), tie)
        missed = abs(values[rows[places]] - values[members])
        weights = shares[:, None] * np.column_stack([missed, 1 - missed])
        return Sets(rows[places], np.arange(len(places) + 1), members, weights)

    def picker(self, space: Space, scored: np.ndarray, is_numeric: bool) -> PickSets:
        return partial(self._by_difference, space.tie) if is_numeric else partial(self._by_class, space.tie, scored)


def _sum_distances(space: Space, scored: np.ndarray, span: tuple[int, int]) -> np.ndarray:
    return np.array([space.distances(scored[slice(*span)]).sum()])


@dataclass(frozen=True)
class Near:
    """All rows nearer than a threshold: the mean distance of all pairs, or, `per_row`, μ - σ/2 of the row's own."""

    per_row: bool
    star: bool  # Far rows count too, with the opposite sign.
    squared = False

    def _bounds(self, tie: float, overall_mean: float, rows: np.ndarray, distances: np.ndarray) -> np.ndarray:
        if self.per_row:
            itself, n_others = (np.arange(len(rows)), rows), distances.shape[1] - 1
            distances[itself] = 0
            mean = distances.sum(axis=1) / n_others
            variance = np.einsum("ij,ij->i", distances, distances) / n_others - mean**2
            distances[itself] = np.nan
            margin = np.sqrt(np.maximum(variance, 0)) / 2 + tie
        else:
            mean, margin = np.full(len(rows), overall_mean), tie
        far_off = np.full(len(rows), np.inf)
        edges = [-far_off, mean - margin, mean + margin, far_off][: 4 if self.star else 2]
        return np.column_stack(edges).reshape(len(rows), -1, 2)

    def _pick(
        self, tie: float, mean: float, is_numeric: bool, rows: np.ndarray, distances: np.ndarray, targets: np.ndarray
    ) -> Sets:
        targets, limits = targets.astype(float), self._bounds(tie, mean, rows, distances)
        radius = targets.std(ddof=1) if is_numeric else 0.5
        sizes, members = np.empty(limits.shape, np.intp), np.empty(distances.size + 1, np.int32)
        within_bounds(distances, limits, targets[rows], targets, radius, sizes, members)
        # A row with only hits or only misses has nothing to compare, and would pull every score one way.
        weights = sizes.all(axis=2, keepdims=True) / np.maximum(sizes, 1)
        return _sets(rows, sizes, members, weights.reshape(len(rows), -1, 1) * np.eye(sizes[0].size))

    def picker(self, space: Space, scored: np.ndarray, is_numeric: bool) -> PickSets:
        mean = np.nan
        if not self.per_row:
            tiles = space.row_tiles(len(scored))
            (total,) = reduce_tiles(partial(_sum_distances, space, scored), tiles, np.add, "Averaging distances")
            mean = total / (len(scored) * (space.n_rows - 1))
        return partial(self._pick, space.tie, mean, is_numeric)
