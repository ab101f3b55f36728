"""The plain data that a selection's page is made from. Columns are known by their position in the table."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ..information.tree import Tree


@dataclass(frozen=True)
class Link:
    """Columns that tell more about the target together than apart, or less."""

    columns: tuple[int, ...]
    synergy: float  # in bits; negative for redundancy
    # Only a confirmed interaction has these:
    information: float | None = None
    p_adjusted: float | None = None

    @property
    def is_synergy(self) -> bool:
        """Columns that overlap can still interact, so a confirmed interaction counts whatever its sign."""
        return self.synergy > 0 or self.p_adjusted is not None


@dataclass(frozen=True)
class HeatMap:
    """The target by the values of two columns: the first runs down, and the second across."""

    columns: tuple[int, int]
    labels: tuple[list[str], list[str]]
    rows: np.ndarray  # how many fall in each cell
    totals: np.ndarray  # how many of those have `shown_class`, or the sum of their target
    shown_class: str | None  # None for a numeric target


@dataclass(frozen=True)
class Findings:
    method: str  # as a call with its parameters
    target: str | None
    target_reading: str
    n_rows: int
    n_rows_drawn: int  # the sample that the charts rest on
    columns: pd.DataFrame  # indexed by name: kept, verdict, rank, importance, type, missing, and the `scores`
    scores: list[str]
    representatives: np.ndarray  # the column that stands for each, or -1
    interactions: list[Link] | None  # None if the method tests none
    links: list[Link]  # for the graph, the most important first
    heat_maps: list[HeatMap]
    tree: Tree
    search: pd.DataFrame | None  # a row per order: order, mode, groups, possible, note
    imposed: dict[str, int] = field(default_factory=dict)  # how many were kept on request, by verdict

    @cached_property
    def names(self) -> list[str]:
        return self.columns.index.tolist()

    @cached_property
    def best_first(self) -> np.ndarray:
        return np.argsort(self.columns["rank"].to_numpy())

    @cached_property
    def is_kept(self) -> np.ndarray:
        return self.columns["kept"].to_numpy()

    @cached_property
    def kept(self) -> list[int]:
        """Best first."""
        return self.best_first[self.is_kept[self.best_first]].tolist()

    @cached_property
    def is_folded(self) -> np.ndarray:
        """Dropped in favour of a kept column."""
        return ~self.is_kept & (self.representatives >= 0) & self.is_kept[self.representatives]

    @cached_property
    def n_folded_into(self) -> np.ndarray:
        return np.bincount(self.representatives[self.is_folded], minlength=len(self.columns))
