"""Nominate strong sets of columns from a space too large to scan, by hashing.

Each column enters as a few binary splits. A set's *correlation* is Σ r·s / Σ |r|, for the residuals r and the parity s
of its splits as ±1. With two equal classes and a share f of labels flipped, that is 1 − 2f. Rows are drawn in
proportion to |r|, so s agrees with the sign of r on each with chance (1 + correlation) / 2.

Thanei, Meinshausen and Shah (2018) find pairs in this way. `kernels/hashing.py` has the search for larger sets, and
`rounds.py` its chance of success.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pandas.util import hash_array

from ..execution import reduce_tiles, run_tiles, spans
from ..information.tails import chi2_log_p
from ..kernels.codes import MISSING
from ..kernels.hashing import CHECK_PARTS, Best, Pool, Shape, search_rounds
from ..kernels.simd.vectors import aligned
from ..kernels.splits import N_KINDS, POOL, RAREST_SHARE, WORDS, Sides, choose_splits, pack_splits
from ..table.codes import read_levels
from ..table.encode import take_rows
from ..table.table import Table
from .nominees import Nominated, merge_distinct, no_sets, nominate
from .rounds import Rounds, plan_rounds

_TOP = 16
_MOST_ROWS = 4 * POOL
_SAMPLED_COLUMNS, _MOST_HASHED_CELLS = 64, 1 << 22
_CYCLES_PER_TILE, _CELLS_PER_TILE = 3e7, 1 << 21
_FIRST_STAGE = 8  # tiles. Each later stage is as long as all before it, and a clear find ends the search between two.
_CLEAR_LEVEL = 1e-4  # after Bonferroni's correction


class Hashed(NamedTuple):
    """The fields of `Nominated`, and an account of the search."""

    groups: np.ndarray
    statistics: np.ndarray
    freedom: np.ndarray
    weakest: float  # the weakest correlation that it would have found with a 90% chance; NaN if there is none
    cycles: float  # as predicted, for the work that was done
    is_clear: bool  # whether the best set is beyond doubt, which ends the search

    @property
    def nominated(self) -> Nominated:
        return Nominated(self.groups, self.statistics, self.freedom)


def _setting_up(n_columns: int, n_splits: int, n_rows: int, n_outcomes: int) -> float:
    per_column = 8 * min(n_rows, _MOST_ROWS) + n_outcomes * 2 * POOL
    return 1e7 + 200 * n_rows + n_columns * per_column + n_splits * n_outcomes * POOL


def hashed_sets(
    table: Table,
    columns: np.ndarray,
    residuals: np.ndarray,
    variances: np.ndarray,
    order: int,
    budget: float,
    rng: np.random.Generator,
    aim: float = 0.0,
) -> Hashed:
    """The best sets of `order` of the columns that a search of at most `budget` processor cycles meets.

    A statistic is the score test of the product of the set's centred splits. Nothing is searched if the budget would
    not find even a set that decides every sign. No more is spent than finds a correlation of `aim`.
    """
    seed, n_outcomes = int(rng.integers(2**63)), len(residuals)
    nothing = Hashed(*no_sets(order), math.nan, 0.0, False)
    columns = _without_rare(table, columns)
    if len(columns) < order or not residuals.any() or budget < _setting_up(0, 0, table.n_rows, n_outcomes):
        return nothing
    spread = columns[np.linspace(0, len(columns) - 1, min(len(columns), _SAMPLED_COLUMNS)).astype(int)]
    sample = _Sample.draw(table, spread, residuals, variances, np.random.default_rng(seed))

    def plan(n_splits: int) -> dict[int, Rounds]:
        """By outcome, but for classes that are too rare to tell anything."""
        each = (budget - _setting_up(len(columns), n_splits, table.n_rows, n_outcomes)) / n_outcomes
        plans = (plan_rounds(n_splits, _effective_rows(pool), order, each, aim) for pool in sample.pools)
        return {outcome: rounds for outcome, rounds in enumerate(plans) if rounds}

    # A few columns tell whether it is worth reading the rest.
    if not plan(max(len(sample.splits(table, spread).columns) * len(columns) // len(spread), order)):
        return nothing
    splits = sample.splits(table, columns)
    plans, cycles = plan(len(splits.columns)), _setting_up(len(columns), len(splits.columns), table.n_rows, n_outcomes)

    found, n_done, is_clear = no_sets(order), dict.fromkeys(plans, 0), False
    for outcome, n_rounds, sets in _stages(splits, sample, plans, seed):
        n_done[outcome] = n_rounds
        scored = nominate(columns[splits.columns[sets]], splits.score(sets, sample), n_outcomes, _TOP)
        found = merge_distinct(found, scored, _TOP)
        log_p = chi2_log_p(found.statistics, found.freedom).min(initial=0)
        if is_clear := bool(log_p + math.log(plans[outcome].n_sets) < math.log(_CLEAR_LEVEL)):
            break
    weakest = [plans[outcome].weakest(n_rounds) for outcome, n_rounds in n_done.items()]
    cycles += sum(plans[outcome].cycles * n_rounds for outcome, n_rounds in n_done.items())
    return Hashed(*found, float(np.max(weakest or math.nan)), cycles, is_clear)


def _stages(
    splits: _Splits, sample: _Sample, plans: dict[int, Rounds], seed: int
) -> Iterator[tuple[int, int, np.ndarray]]:
    """Run the rounds. After each stage, yield its outcome, how many of those rounds are done, and its best splits."""
    for outcome, rounds in plans.items():
        search = _Search(splits.pool(sample, outcome), rounds.shape, (seed, outcome))
        tiles, start = spans(rounds.count, _CYCLES_PER_TILE / rounds.cycles), 0
        while stage := tiles[start : max(2 * start, _FIRST_STAGE)]:
            best = reduce_tiles(search.run_tile, stage, search.merge, f"Hashing groups of {rounds.shape.order}")
            yield outcome, stage[-1][1], best.groups
            start += len(stage)


def _without_rare(table: Table, columns: np.ndarray) -> np.ndarray:
    """Leave out constant columns, and sparse ones with too few entries for any split, without reading them."""
    columns = columns[~table.is_constant[columns]]
    if not table.cells.source.is_sparse:
        return columns
    return columns[table.codes.stop[columns] - table.codes.start[columns] >= RAREST_SHARE * table.n_rows]


def _draw(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic sampling: each row comes up its expected number of times, rounded up or down."""
    ends = np.cumsum(weights)
    return np.minimum(ends.searchsorted((np.arange(count) + rng.random()) * (ends[-1] / count)), len(ends) - 1)


def _effective_rows(pool: np.ndarray) -> float:
    """Kish's effective sample size."""
    return len(pool) ** 2 / float(np.sum(np.bincount(pool) ** 2))


def _rows_by_content(table: Table, columns: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The rows in an order that does not depend on the table's, if some columns and the residuals tell them apart."""
    hashes = np.zeros(table.n_rows, np.uint64)
    for line in table.cells.numbers(columns[: max(_MOST_HASHED_CELLS // table.n_rows, 1)]):
        hashes = hash_array(hashes ^ line.view(np.uint64))
    # The last digits of a residual do depend on the order of the rows.
    return np.argsort(hash_array(hashes ^ np.sign(residuals[0]).view(np.uint64)))


@dataclass(frozen=True)
class _Sample:
    """The rows that a search reads: all, or those drawn from a tall table."""

    rows: np.ndarray | None
    residuals: np.ndarray
    variances: np.ndarray
    pools: np.ndarray  # (outcomes, POOL): places among the rows

    @staticmethod
    def draw(
        table: Table, columns: np.ndarray, residuals: np.ndarray, variances: np.ndarray, rng: np.random.Generator
    ) -> _Sample:
        rows, shuffled = None, _rows_by_content(table, columns, residuals)
        if table.n_rows > _MOST_ROWS:
            sizes = abs(residuals).sum(axis=0)
            rows, shuffled, counts = np.unique(shuffled[_draw(sizes[shuffled], _MOST_ROWS, rng)], True, False, True)
            # Each is weighed by the inverse of its chance, and the variance is then the sandwich's.
            residuals = residuals[:, rows] * (counts / sizes[rows])
            variances, shuffled = residuals**2, np.argsort(shuffled)
        pools = [rng.permutation(shuffled[_draw(abs(line[shuffled]), POOL, rng)]) for line in residuals]
        return _Sample(rows, residuals, variances, np.array(pools))

    def splits(self, table: Table, columns: np.ndarray) -> _Splits:
        table = table.take(columns)
        codes = (table if self.rows is None else take_rows(table, self.rows)).binned(2)
        starts = np.append(0, np.cumsum(np.maximum(codes.levels, 1) + 1))
        sides, is_kept = Sides(codes, starts, np.empty(starts[-1], np.uint8)), np.empty((len(columns), N_KINDS), bool)
        tiles = spans(len(columns), _CELLS_PER_TILE / self.residuals.shape[1])
        run_tiles(lambda span: choose_splits(sides, *span, is_kept), tiles, "Splitting columns")
        return _Splits(sides, *map(np.ascontiguousarray, np.nonzero(is_kept)))


@dataclass(frozen=True)
class _Splits:
    sides: Sides
    columns: np.ndarray
    kinds: np.ndarray

    def pool(self, sample: _Sample, outcome: int) -> Pool:
        rows = sample.pools[outcome]
        lines = aligned(np.empty, (len(self.columns) + 1) * WORDS, np.uint64).reshape(-1, WORDS)

        def pack(span: tuple[int, int]) -> None:
            part = slice(*span)
            pack_splits(self.sides, self.columns[part], self.kinds[part], rows, lines[part])

        run_tiles(pack, spans(len(self.columns), _CELLS_PER_TILE / POOL), "Packing splits")
        signs = (sample.residuals[outcome, rows] > 0).reshape(-1, WORDS)
        lines[-1] = np.sum(signs << np.arange(len(signs), dtype=np.uint64)[:, None], axis=0)
        return Pool(lines, np.ascontiguousarray(lines.T), self.columns)

    def score(self, sets: np.ndarray, sample: _Sample) -> np.ndarray:
        """The chi-square of each set's centred product, summed over the outcomes."""
        products = np.ones((len(sets), sample.residuals.shape[1]))
        for splits in sets.T:
            places = self.sides.starts[self.columns[splits], None] + read_levels(self.sides.codes, self.columns[splits])
            sides = self.sides.by_level[places - MISSING] >> self.kinds[splits, None] & 1
            products *= sides - sides.mean(axis=1, keepdims=True)
        variances = np.maximum(products**2 @ sample.variances.T, np.finfo(float).tiny)
        return np.sum((products @ sample.residuals.T) ** 2 / variances, axis=1)


@dataclass(frozen=True)
class _Search:
    """Its nominees are sets of splits, with the square of their margin on the pool."""

    pool: Pool
    shape: Shape
    seed: tuple[int, int]

    def run_tile(self, rounds: tuple[int, int]) -> Nominated:
        n_draws = 2 + CHECK_PARTS + self.shape.slice_bits + self.shape.key_bits
        draws = np.random.default_rng([*self.seed, rounds[0]]).integers(2**31, size=(rounds[1] - rounds[0], n_draws))
        best = Best(np.zeros((4 * _TOP, self.shape.order), np.intp), np.zeros(4 * _TOP, np.intp))
        search_rounds(self.pool, self.shape, draws, best)
        is_set = best.margins > 0
        found = nominate(best.splits[is_set], best.margins[is_set] ** 2 / POOL, 1, len(is_set))
        return self.merge(no_sets(self.shape.order), found)

    def merge(self, a: Nominated, b: Nominated) -> Nominated:
        return merge_distinct(a, b, _TOP)
