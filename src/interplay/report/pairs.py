"""Count tables for every pair of a few columns, and what they show."""

import math
from dataclasses import dataclass

import numpy as np

from ..information.entropies import entropy_of_counts, uncertainty_of_counts
from ..information.tails import chi2_log_p, g_test, thinness

MOST_ROWS = 20_000  # so that a count fits 16 bits
_FALSE_ALARMS = 0.01  # for all pairs together
_LEAST_SHARE = 0.01  # of the target's entropy


@dataclass(frozen=True)
class PairTables:
    """Each pair is counted on the rows where both its columns are present."""

    n_columns: int
    counts: np.ndarray  # (pairs, levels, levels, classes), for the pairs of `np.tril_indices`
    totals: np.ndarray | None  # of a numeric target, (pairs, levels, levels)

    @classmethod
    def count(cls, levels: np.ndarray, classes: np.ndarray, values: np.ndarray | None) -> PairTables:
        """`levels` is (columns, rows), with -1 for a gap. `values` is the target, if it is a number."""
        side, k = int(levels.max(initial=0)) + 2, int(classes.max()) + 1
        pairs = list(zip(*np.tril_indices(len(levels), -1), strict=True))
        counts, totals = np.empty((len(pairs), side * side * k), np.uint16), np.empty((len(pairs), side * side))
        across = levels + 1  # Gaps are counted as a first level, which is then cut off.
        down, across_with_class, down_with_class = across * side, across * k + classes, across * (side * k)
        for pair, (a, b) in enumerate(pairs):
            counts[pair] = np.bincount(down_with_class[a] + across_with_class[b], minlength=side * side * k)
            if values is not None:
                totals[pair] = np.bincount(down[a] + across[b], values, side * side)
        present_totals = None if values is None else totals.reshape(-1, side, side)[:, 1:, 1:]
        return cls(len(levels), counts.reshape(-1, side, side, k)[:, 1:, 1:], present_totals)

    @staticmethod
    def _of_pair(tables: np.ndarray, a: int, b: int) -> np.ndarray:
        table = tables[math.comb(max(a, b), 2) + min(a, b)].astype(float)
        return table if a > b else table.swapaxes(0, 1)

    def counts_of(self, a: int, b: int) -> np.ndarray:
        """(levels of a, levels of b, classes)."""
        return self._of_pair(self.counts, a, b)

    def totals_of(self, a: int, b: int) -> np.ndarray | None:
        return None if self.totals is None else self._of_pair(self.totals, a, b)

    def similarity(self, a: int) -> np.ndarray:
        """Each column's symmetric uncertainty with one of them."""
        others = range(self.n_columns)
        return np.array([1 if b == a else uncertainty_of_counts(self.counts_of(a, b).sum(2)) for b in others], float)

    def target_entropy(self, a: int, b: int) -> float:
        return entropy_of_counts(self.counts_of(a, b).sum((0, 1)))

    def clear_synergy(self, a: int, b: int) -> float:
        """I(A;B|Y) − I(A;B) in bits, less what chance adds to each term. It is 0 unless it stands out."""
        counts = self.counts_of(a, b)
        given = np.sum([g_test(table) for table in np.moveaxis(counts, 2, 0)], axis=0)
        deviance, freedom, excess = np.transpose([given, g_test(counts.sum(2))])
        bits = (deviance - freedom - excess) / (2 * math.log(2) * max(counts.sum(), 1))
        synergy = float(bits[0] - bits[1])
        log_p = chi2_log_p(deviance / thinness(freedom, excess), freedom)
        is_real = log_p[bits.argmax()] < math.log(_FALSE_ALARMS / len(self.counts))
        return synergy if is_real and abs(synergy) > _LEAST_SHARE * self.target_entropy(a, b) else 0.0
