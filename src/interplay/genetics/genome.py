"""What a genotype file says about its columns. It travels with the table that `load_dataset` returns."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..table import LazyTable, Table
from ..table.source import GenotypeFrame

if TYPE_CHECKING:
    from ..interactions.replication import Replication
    from .search import GeneticSearch


@dataclass(frozen=True, eq=False)
class Genome:
    variants: pd.DataFrame  # as in a `Dataset`
    names: np.ndarray  # theirs, as the objects that the table has too. A genome's worth of copies would take 50 MB.
    covariates: list[str]
    min_distance: int
    notes: list[str]  # on reading the files

    def carried_by(self, features: Any) -> pd.DataFrame | LazyTable:
        if isinstance(features, LazyTable):
            return replace(features, genome=self)
        frame = GenotypeFrame(features)
        frame.genome = self
        return frame

    def search(self, *arguments: Any) -> GeneticSearch:
        from .search import GeneticSearch  # Reading a file needs none of the engine.

        return GeneticSearch(*arguments)

    def replication(self, table: Table, earlier: pd.DataFrame) -> Replication:
        from .replication import align

        return align(self.places(table), earlier)

    def places(self, table: Table) -> Places:
        return Places(table, self)


class Places:
    """Where each column of one table lies. Variants on no known chromosome count as one more, in the file's order."""

    def __init__(self, table: Table, genome: Genome) -> None:
        self.table, self.min_distance = table, genome.min_distance
        self._variants = variants = genome.variants
        self._rows = pd.Index(genome.names, dtype=object).get_indexer(table.names).astype(np.int32)
        self.is_variant = self._rows >= 0
        numbers, self.chromosome_names = pd.factorize(variants["chromosome"].fillna("unplaced"))
        self.chromosomes = np.where(self.is_variant, numbers[self._rows], -1).astype(np.int32)
        self.is_placed = self.is_variant & variants["chromosome"].notna().to_numpy()[self._rows]
        self.positions = np.where(self.is_variant, variants["position"].to_numpy(np.int64)[self._rows], -1)
        self.in_order = np.lexsort((self.positions * self.is_placed, self.chromosomes))
        self.ranks = np.argsort(self.in_order)

    def describe(self, columns: np.ndarray) -> pd.DataFrame:
        """What the file says of some columns, by name. It says nothing of a covariate."""
        described = self._variants.reindex(self._rows[columns]).astype({"position": "Int64"})
        return described.set_axis(self.table.names[columns])

    def among(self, columns: np.ndarray) -> np.ndarray:
        """The variants among some columns, along the genome."""
        return self.in_order[np.sort(self.ranks[columns[self.is_variant[columns]]])]

    def distance(self, columns: tuple[int, ...]) -> float:
        """Between the nearest two that share a known chromosome, or NaN."""
        pairs = combinations((column for column in columns if self.is_placed[column]), 2)
        gaps = [
            abs(self.positions[a] - self.positions[b]) for a, b in pairs if self.chromosomes[a] == self.chromosomes[b]
        ]
        return float(min(gaps, default=np.nan))

    def are_apart(self, columns: tuple[int, ...]) -> bool:
        return not (self.min_distance and self.distance(columns) < self.min_distance)

    def locate(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Add each member's place, alleles and frequency after the `features` of some sets. A covariate has none."""
        names = list(dict.fromkeys(name for members in frame["features"] for name in members))
        known = self.describe(columns := self.table.names.get_indexer(pd.Index(names, dtype=object)))
        known["frequency"] = [
            np.nanmean(self.table.cells.numbers([column])) / 2 if self.is_variant[column] else np.nan
            for column in columns
        ]
        located = frame.copy(deep=False)
        for place, field in enumerate(["chromosome", "position", "counted_allele", "other_allele", "frequency"], 1):
            values = known[field].dropna().to_dict()
            cells = [tuple(map(values.get, members)) for members in frame["features"]]
            located.insert(place, field, pd.Series(cells, frame.index, object))
        return located
