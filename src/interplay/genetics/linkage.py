"""Linkage disequilibrium: which variants and sets stand in for each other, and which sets may only tag one cause."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from ..execution import spans
from ..kernels.codes import MISSING
from ..regression.terms import Columns
from ..scan.plan import CLEAR
from ..table import Table
from ..table.codes import read_levels
from .genome import Places
from .plan import LINKED, REACH, ROWS_FOR_LINKAGE, SAME_FINDING, STAND_IN

_CELLS_PER_TILE = 1 << 20


def unit_counts(table: Table, columns: np.ndarray, step: int = 1) -> np.ndarray:
    """Allele counts of every `step`-th row, as (columns, rows), centred and of length 1. A gap is the mean."""
    levels, is_dosage = read_levels(table.codes, columns)[:, ::step], table.is_numeric[columns]
    counts, is_called = levels.astype(np.float32), levels != MISSING
    if is_dosage.any():
        dosages = table.cells.numbers(columns[is_dosage])[:, ::step]
        counts[is_dosage], is_called[is_dosage] = np.nan_to_num(dosages), dosages == dosages
    counts *= is_called
    counts -= counts.sum(axis=1, keepdims=True) / np.maximum(is_called.sum(axis=1, keepdims=True, dtype=np.float32), 1)
    counts *= is_called
    return counts / np.maximum(np.linalg.norm(counts, axis=1, keepdims=True), 1e-3)


def in_tiles(table: Table, columns: np.ndarray) -> Iterator[np.ndarray]:
    return (columns[slice(*span)] for span in spans(len(columns), _CELLS_PER_TILE // table.n_rows))


class Linkage:
    def __init__(self, places: Places) -> None:
        self.places, table = places, places.table
        self._step = -(-table.n_rows // ROWS_FOR_LINKAGE)
        self._counts = lru_cache(REACH)(lambda column: unit_counts(table, np.array([column]), self._step)[0])

    def r2(self, a: int, b: int) -> float:
        return float(self._counts(a) @ self._counts(b)) ** 2

    def are_in_reach(self, a: int, b: int) -> bool:
        chromosomes, ranks = self.places.chromosomes, self.places.ranks
        return bool(chromosomes[a] == chromosomes[b] >= 0 and abs(ranks[a] - ranks[b]) <= REACH)

    def _around(self, *members: int) -> tuple[np.ndarray, np.ndarray]:
        """The variants in reach of all members, which share a chromosome, and the r² of each with each member."""
        places, ranks = self.places, self.places.ranks[list(members)]
        near = places.in_order[max(ranks.max() - REACH, 0) : ranks.min() + REACH + 1]
        near, own = near[places.chromosomes[near] == places.chromosomes[members[0]]], list(map(self._counts, members))
        tiles = (unit_counts(places.table, tile, self._step) for tile in in_tiles(places.table, near))
        return near, np.concatenate([tile @ np.transpose(own) for tile in tiles]) ** 2

    def stand_ins(self, column: int) -> list[int]:
        """The closest first."""
        if not self.places.is_variant[column]:
            return []
        near, r2 = self._around(column)
        best = np.argsort(-r2[:, 0].round(5), kind="stable")[: np.count_nonzero(r2 >= STAND_IN)]
        return [other for other in near[best].tolist() if other != column]

    def may_tag_one_cause(self, columns: Columns) -> bool:
        """Whether two members are both linked to some variant, which may be one of them.

        Their product then marks a haplotype. An untyped cause on it makes them seem to interact, though it only adds
        (Wood and others, 2014).
        """
        n_rows = self.places.table.n_rows / self._step
        least = max(LINKED, chdtri(1, CLEAR) / n_rows)
        pairs = (pair for pair in combinations(columns, 2) if self.are_in_reach(*pair))
        return any(self._around(*pair)[1].min(axis=1).max() >= least for pair in pairs)

    def closest(self, columns: Columns) -> float:
        """The highest r² between two variants of a set."""
        variants = [column for column in columns if self.places.is_variant[column]]
        return max((self.r2(a, b) for a, b in combinations(variants, 2)), default=np.nan)


class Clumps:
    """Sets arrive best first. Each leads a finding of its own, or stands in for one that came before."""

    def __init__(self, linkage: Linkage) -> None:
        self.linkage, self._sizes = linkage, dict[tuple[int, ...], Counter[Columns]]()  # by chromosomes and leader

    def place(self, columns: Columns) -> int:
        """How many sets of its clump came before this one."""
        places = self.linkage.places
        members = tuple(sorted(columns, key=places.ranks.__getitem__))
        sizes = self._sizes.setdefault(tuple(places.chromosomes[list(members)].tolist()), Counter())
        leader = next((leader for leader in sizes if self._overlap(members, leader) >= SAME_FINDING), members)
        sizes[leader] += 1
        return sizes[leader] - 1

    def _overlap(self, members: Columns, others: Columns) -> float:
        differing = [pair for pair in zip(members, others, strict=True) if pair[0] != pair[1]]
        is_near = all(self.linkage.are_in_reach(*pair) for pair in differing)
        return math.prod(self.linkage.r2(*pair) for pair in differing) if is_near else 0.0
