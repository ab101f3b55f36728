"""Score columns by a rule of neighbours, for the target and for shuffles of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..execution import reduce_tiles, spans
from ..information.tree import falling
from ..table import Table, Target
from .parts import half_ranges
from .rules import Near, Nearest, PickSets, Rule
from .space import Space, Sums

_TARGETS_PER_TILE = 16
_SCORES_PER_TILE = 1 << 20
_ROUNDING = 1e-12
_STAND_IN = Nearest(10, balanced=True)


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
            self._rule = _STAND_IN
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


@dataclass(frozen=True)
class Elimination:
    rounds: np.ndarray  # how many each column survived
    scores: np.ndarray  # in the last round that it took part in

    def best_first(self) -> np.ndarray:
        return np.lexsort((-self.scores.round(12), -self.rounds))


def eliminate(score: Callable[[np.ndarray], np.ndarray], n_columns: int, count: int, step: float) -> Elimination:
    """TuRF: score the columns that are left and drop the worst share, until `count` remain."""
    result, left = Elimination(np.zeros(n_columns, int), np.zeros(n_columns)), np.arange(n_columns)
    while len(left):
        result.scores[left] = score(left)
        if len(left) <= count:
            break
        left = np.sort(
            left[falling(result.scores[left].round(12))[: max(len(left) - max(int(len(left) * step), 1), count)]]
        )
        result.rounds[left] += 1
    return result
