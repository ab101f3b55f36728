"""The plain data that a selection's page is made from. Columns are known by their position in the table."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ..information.tree import Tree
from .effects import Contrast, Profile
from .heat import HeatMap


@dataclass(frozen=True)
class Link:
    """Columns that tell more about the target together than apart, or less."""

    columns: tuple[int, ...]
    strength: float  # a share of the target's variation or entropy; negative for redundancy
    p_adjusted: float | None = None  # of a confirmed interaction

    @property
    def is_synergy(self) -> bool:
        return self.strength >= 0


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
    n_kept_for_count: int = 0  # kept on request, not on evidence
    event: str | None = None  # The target is the time until this.
    row_notes: tuple[str, ...] = ()
    covariates: list[int] = field(default_factory=list)
    leaks: list[int] = field(default_factory=list)
    leaders: list[int] = field(default_factory=list)  # kept on evidence, the most important first
    profiles: list[Profile] = field(default_factory=list)
    contrasts: dict[tuple[int, ...], Contrast | None] = field(default_factory=dict)  # by pair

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
        """Best first, without the covariates."""
        ranked = self.best_first[self.is_kept[self.best_first]]
        return ranked[~np.isin(ranked, self.covariates)].tolist()

    @cached_property
    def is_confirmed(self) -> np.ndarray:
        return np.asarray(self.columns.get("confirmed", np.zeros(len(self.columns), bool)))

    @cached_property
    def is_folded(self) -> np.ndarray:
        """Dropped in favour of a kept column."""
        return ~self.is_kept & (self.representatives >= 0) & self.is_kept[self.representatives]

    @cached_property
    def n_folded_into(self) -> np.ndarray:
        return np.bincount(self.representatives[self.is_folded], minlength=len(self.columns))
