"""Choose the shape of a hashing round, from what it costs and the chance that it meets a set.

Say a set's parity has correlation ρ with the signs, so that it agrees on a row with chance q = (1 + ρ) / 2. A round
with s bits of slice and b more of key meets it if three independent things happen:

- one of the H = C(k, ⌊k/2⌋) ways to halve its k members lies in the slice: 1 − (1 − 2^−s)^H;
- it agrees on all the key's rows and the pivot: q^(s + b + 1);
- it is wrong on at most t of the check's rows: the binomial tail of 64 trials with chance 1 − q.

Rounds are independent, so n of them miss a set that one meets with chance c in (1 − c)^n of all searches.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, ndtr, ndtri_exp, pdtr

from ..kernels.hashing import CHECK_ROWS, Shape
from ..kernels.simd.vectors import DOUBLES

CHANCE = 0.9
_LOG_MISS = math.log1p(-CHANCE)
_ALPHA = 0.05
_CORRELATIONS = np.arange(1, 101) / 100
_MOST_SLICE_BITS = 20
_MOST_ROUND_CYCLES = 3e8  # Ctrl-C takes effect between rounds.
_MOST_TABLE = 1 << 22

# Processor cycles, as fitted to rounds of many shapes at 3 GHz. Tables and pools that outgrow the cache cost more.
_CACHED_HALVES, _CACHED_SPLITS, _SLOWING = 8192, 4096, 0.25
_PER_ROUND, _PER_SPLIT, _PER_SPLIT_BIT = 1000, 6, 2
_PER_SECOND_MEMBER, _PER_RUN = 1.5, 5
_PER_TABLED, _PER_PROBE, _PER_VECTOR, _PER_LONG_CELL = 6, 1.5, 5.5, 9
_PER_MATCH = 170


@dataclass(frozen=True)
class Rounds:
    shape: Shape
    count: int
    cycles: float  # of each
    n_sets: int  # in the whole space
    floor: float  # the weakest correlation that stands out from those of all other sets

    def weakest(self, count: int) -> float:
        """The weakest correlation that this many of the rounds find with a 90% chance, or NaN if there is none."""
        chances = _chance(self.shape.order, np.array(self.shape)[1:, None], _CORRELATIONS)[:, 0]
        is_found = (_needed(chances) <= count) & (self.floor <= _CORRELATIONS)
        return float(_CORRELATIONS[is_found][0]) if is_found.any() else math.nan


def plan_rounds(n_splits: int, n_rows: float, order: int, budget: float, aim: float) -> Rounds | None:
    """The cheapest rounds that find the weakest correlation within reach, or `aim` if that is stronger.

    `n_rows` is the pool's effective number.
    """
    if n_splits < order:
        return None
    n_sets = math.comb(n_splits, order)
    floor = -float(ndtri_exp(math.log(_ALPHA / 2) - math.log(n_sets))) / math.sqrt(n_rows)
    shapes, cycles = _shapes(n_splits, n_rows, order)
    counts = _needed(_chance(order, shapes, _CORRELATIONS[max(floor, aim) <= _CORRELATIONS]))
    within_reach = np.flatnonzero((counts * cycles <= budget).any(axis=1))
    if not len(within_reach):
        return None
    best = np.argmin(counts[within_reach[0]] * cycles)
    shape = Shape(order, *shapes[:, best].tolist())
    return Rounds(shape, int(counts[within_reach[0], best]), float(cycles[best]), n_sets, floor)


def _chance(order: int, shapes: np.ndarray, correlation: np.ndarray | float) -> np.ndarray:
    """For each correlation, and each shape's slice bits, key bits and most wrong rows."""
    slice_bits, key_bits, most_wrong = shapes
    agrees, in_slice = (
        (1 + np.reshape(correlation, (-1, 1))) / 2,
        1 - (1 - 0.5**slice_bits) ** math.comb(order, order // 2),
    )
    passes = bdtr(np.arange(CHECK_ROWS // 2), CHECK_ROWS, 1 - agrees)[:, most_wrong]
    return in_slice * agrees ** (slice_bits + key_bits + 1) * passes


def _needed(chance: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.maximum(np.ceil(_LOG_MISS / np.log1p(-chance)), 1)


def _shapes(n_splits: int, n_rows: float, order: int) -> tuple[np.ndarray, np.ndarray]:
    """The slice bits, key bits and most wrong rows of the shapes worth weighing, and the cycles of a round of each."""
    slice_bits, crowding, most_wrong = np.mgrid[: _MOST_SLICE_BITS + 1, 1:7, 12:23].reshape(3, -1)
    n_probing = order - order // 2
    n_tabled, n_probes = (float(math.comb(n_splits, size)) * 0.5**slice_bits for size in (order // 2, n_probing))
    key_bits = np.maximum(np.ceil(np.log2(np.maximum(n_tabled, 1))).astype(int) - crowding, 0)
    per_cell = n_tabled / 2**key_bits

    # The check's rows are drawn from few, on which a set may do better than it should by chance.
    passes = ndtr((most_wrong + 0.5 - CHECK_ROWS / 2) / math.sqrt(CHECK_ROWS / 4 * (1 + CHECK_ROWS / n_rows)))
    n_vectors, is_long = np.maximum(per_cell / DOUBLES + 0.5, 1), 1 - pdtr(DOUBLES, per_cell)
    per_probe = _PER_PROBE + _PER_VECTOR * n_vectors + _PER_LONG_CELL * is_long
    n_seconds = float(math.comb(n_splits, n_probing - 1) + 2 * math.comb(n_splits, order // 2 - 1))
    n_runs = np.minimum(n_seconds / 2, n_probes + 2 * n_tabled)

    listing = _PER_ROUND + 2.0**slice_bits + n_seconds * _PER_SECOND_MEMBER + n_runs * _PER_RUN
    in_table = n_tabled * _PER_TABLED + n_probes * per_probe
    in_pool = n_probes * DOUBLES * n_vectors * passes * _PER_MATCH
    in_pool += n_splits * (_PER_SPLIT + _PER_SPLIT_BIT * (slice_bits + key_bits))
    cycles = listing + in_table * np.maximum(n_tabled / _CACHED_HALVES, 1) ** _SLOWING
    cycles += in_pool * max(n_splits / _CACHED_SPLITS, 1) ** _SLOWING
    fits = (cycles <= _MOST_ROUND_CYCLES) & (n_tabled <= _MOST_TABLE)
    return np.array([slice_bits, key_bits, most_wrong])[:, fits], cycles[fits]
