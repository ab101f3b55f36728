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

    def _around(self, *members: int) -> tuple[np.ndarray, np.ndarray]:
        """The variants in reach of any member, which all share a chromosome, and the r² of each with each member."""
        places, own = self.places, list(map(self._counts, members))
        ranks = np.unique(np.add.outer(places.ranks[list(members)], np.arange(-REACH, REACH + 1)))
        near = places.in_order[ranks[(ranks >= 0) & (ranks < len(places.ranks))]]
        near = near[places.chromosomes[near] == places.chromosomes[members[0]]]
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
        chromosomes = self.places.chromosomes
        pairs = ((a, b) for a, b in combinations(columns, 2) if chromosomes[a] == chromosomes[b] >= 0)
        return any(self._around(*pair)[1].min(axis=1).max() >= least for pair in pairs)

    def closest(self, columns: Columns) -> float:
        """The highest r² between two variants of a set."""
        variants = [column for column in columns if self.places.is_variant[column]]
        return max((self.r2(a, b) for a, b in combinations(variants, 2)), default=np.nan)


class Clumps:
    """Sets arrive best first. Each leads a finding of its own, or stands in for one that came before."""

    def __init__(self, linkage: Linkage) -> None:
        self.linkage, self._sizes = linkage, Counter[Columns]()  # by leader
        self._leaders: dict[tuple[int, ...], np.ndarray] = {}  # by chromosomes

    def place(self, columns: Columns) -> int:
        """How many sets of its clump came before this one."""
        places = self.linkage.places
        members = sorted(columns, key=places.ranks.__getitem__)
        chromosomes = tuple(places.chromosomes[members].tolist())
        leaders = self._leaders.get(chromosomes, np.empty((0, len(members)), np.intp))
        reach = REACH * places.is_variant[members]
        near = leaders[(abs(places.ranks[leaders] - places.ranks[members]) <= reach).all(axis=1)].tolist()
        leader = next(
            (own for own in near if math.prod(map(self.linkage.r2, members, own, strict=True)) >= SAME_FINDING), members
        )
        if not (place := self._sizes[tuple(leader)]):
            self._leaders[chromosomes] = np.vstack([leaders, leader])
        self._sizes[tuple(leader)] += 1
        return place
