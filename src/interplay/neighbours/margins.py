"""Score columns by a rule of neighbours, for the target and for shuffles of it, and give each row its margin."""

from functools import partial
from typing import Any

import numpy as np

from ..execution import reduce_tiles, spans, using_threads
from ..information.ordering import as_classes_if_unordered
from ..table import Table, Target, read_data
from .parts import half_ranges
from .rules import Near, Nearest, PickSets, Rule
from .space import Space, Sums

_TARGETS_PER_TILE = 16
_SCORES_PER_TILE = 1 << 20
_ROUNDING = 1e-12
_FALLBACK = Nearest(10, balanced=True)


def _contrast(differences: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From (channels, columns): the mean difference of misses less that of hits, near rows less far ones."""
    has_pairs = weights > 1e-9 * weights.max(axis=1, keepdims=True)
    means = np.divide(differences, weights, out=np.zeros(weights.shape), where=has_pairs)
    contrasts = (means[0::2] - means[1::2]) * (has_pairs[0::2] & has_pairs[1::2])
    return contrasts[0] - contrasts[1:].sum(axis=0)


def _merge(first: tuple[Sums, ...], second: tuple[Sums, ...]) -> tuple[Sums, ...]:
    return tuple(tuple(map(np.add, *pair, strict=True)) for pair in zip(first, second, strict=True))


class Margins:
    """One table's distances, ready to score its columns against any order of the target."""

    def __init__(self, table: Table, target: Target, rule: Rule, scored: np.ndarray | None = None) -> None:
        self._space = Space(table, rule.squared, rule.rough)
        self._scored = np.arange(table.n_rows) if scored is None else scored
        if 2 * len(self._scored) > table.n_rows:
            self._space.hold_distances()
        self._rule, self._is_numeric = rule.measured(self._space, self._scored), target.is_numeric
        self._values = values = target.values
        if target.is_numeric:
            self._values = (values / 2 - values.min() / 2) / half_ranges(values.min(), values.max())

    def _sum_tile(self, pickers: list[PickSets], span: tuple[int, int]) -> tuple[Sums, ...]:
        totals = tuple(self._space.zero_sums(self._rule.n_channels) for _ in pickers)
        for distances in self._space.batches(self._scored[slice(*span)]):
            for pick, sums in zip(pickers, totals, strict=True):
                self._space.add_pairs(pick(distances), sums)
        return totals

    def _score(self, targets: list[np.ndarray]) -> np.ndarray:
        pickers = [self._rule.picker(values, self._scored, self._is_numeric) for values in targets]
        tiles = self._space.row_tiles(len(self._scored), passes=1 + len(targets))
        totals = reduce_tiles(partial(self._sum_tile, pickers), tiles, _merge, "Scoring columns")
        # A column that is often missing has few pairs and so a noisy score. Its share of the rows evens that out.
        return np.array([_contrast(*self._space.totals(sums)) for sums in totals]) * self._space.share_present

    def scores(self) -> np.ndarray:
        """Where a threshold leaves nothing to compare, as between classes far apart, the nearest rows stand in."""
        (scores,) = self._score([self._values])
        if isinstance(self._rule, Near) and abs(scores).max() < _ROUNDING:
            self._rule = _FALLBACK
            return self.scores()
        return scores

    def shuffled_scores(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(shuffles, columns)"""
        batches = spans(count, min(_TARGETS_PER_TILE, _SCORES_PER_TILE // self._space.n_columns))
        return np.vstack([self._score([rng.permutation(self._values) for _ in range(*span)]) for span in batches])


def permutation_p_values(scores: np.ndarray, shuffled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's own p-value, and Westfall and Young's, which holds for all columns at once."""
    both = np.vstack([scores, shuffled])
    standard = (both - both.mean(axis=0)) / np.maximum(both.std(axis=0), 1e-12)
    beaten = len(both) - np.searchsorted(np.sort(standard.max(axis=1)), standard[0] - 1e-9)
    return np.mean(both >= scores - 1e-12, axis=0), beaten / len(both)


def _row_margins(space: Space, classes: np.ndarray, span: tuple[int, int]) -> np.ndarray:
    found = []
    for distances in space.batches(np.arange(*span)):
        values, is_hit = distances.values[:, : len(classes)], classes[distances.rows, None] == classes
        found.append([np.fmin.reduce(np.where(mask, values, np.nan), axis=1) for mask in (~is_hit, is_hit)])
    nearest = np.hstack(found)
    miss, hit = np.sqrt(np.where(nearest < space.tie / 1000, 0, nearest))  # A root would magnify rounding.
    return (miss - hit) / 2


def hypothesis_margin(
    X: Any, y: Any, *, categorical_features: Any = "auto", task: str = "auto", n_jobs: int | None = -1
) -> np.ndarray:
    """½ (‖x - nearest miss‖ - ‖x - nearest hit‖): how far the rows can move before x gets another class.

    Crammer, Gilad-Bachrach, Navot and Tishby, "Margin analysis of the LVQ algorithm", 2002. Distances are those of
    `Relief`: Euclidean, with numbers scaled to a range of 1 and categories 1 apart. A numeric target is cut into bins.
    A row with no target, or alone in its class, gets NaN.

    Examples
    --------
    >>> hypothesis_margin([[0, 0], [0, 0], [0, 1], [1, 1]], ["a", "a", "b", "b"])
    array([0.5       , 0.5       , 0.        , 0.20710678])
    """
    with using_threads(n_jobs):
        table, target = read_data(X, y, categorical_features, task)
        space, classes = Space(table, squared=True), as_classes_if_unordered(table, target).classes
        space.hold_distances()
        tiles = space.row_tiles(table.n_rows)
        found = reduce_tiles(partial(_row_margins, space, classes), tiles, np.append, "Measuring margins")
    out = np.full(table.cells.source.n_rows, np.nan)
    out[slice(None) if table.cells.rows is None else table.cells.rows] = found
    return out
