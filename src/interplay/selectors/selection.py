"""What a selector's rule decides about each column."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..information.tree import Tree
from ..report.study import StudyFindings
from ..table import Table, Target

# A verdict may name `{representative}` and `{partners}`.
KEPT = "kept"
COPY = "a copy of {representative}"
REDUNDANT = "redundant with {representative}"
NOT_SIGNIFICANT = "not significant"
CONSTANT = "constant"
IDENTIFIER = "an identifier"
KEPT_FOR_COUNT = "kept to reach the count"
PAST_COUNT = "past the count asked for"


def constraints(kept: pd.Index, sets: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """Each set's positions among the kept columns, and then each other kept column alone."""
    places = (sorted(kept.get_loc(name) for name in members if name in kept) for members in sets)
    together = dict.fromkeys(tuple(members) for members in places if len(members) > 1)
    return [*map(list, together), *([place] for place in sorted(set(range(len(kept))).difference(*together)))]


@dataclass(frozen=True)
class Reading:
    """How the data was read."""

    names: pd.Index
    types: pd.Categorical
    missing: np.ndarray
    n_rows: int
    n_left_out: int
    target: str
    target_name: str | None
    task: str | None
    event_name: str | None
    notes: tuple[str, ...] = ()  # sentences on rows that were left out, or that depend on each other

    @classmethod
    def of(cls, table: Table, target: Target | None) -> Reading:
        columns = table.names, table.describe_types(), table.codes.gaps, table.n_rows
        if target is None:
            return cls(*columns, 0, "no target", None, None, None)
        return cls(
            *columns,
            target.n_left_out,
            f"{target.name}: {target.describe()}",
            target.name,
            target.task,
            target.event_name,
        )

    def after(self, n_rows: int, target: str, notes: Sequence[str]) -> Reading:
        """For a method that used only `n_rows`, and read the target in its own way."""
        n_left_out = self.n_left_out + self.n_rows - n_rows
        return replace(self, n_rows=n_rows, n_left_out=n_left_out, target=target, notes=tuple(notes))

    def renamed(self, names: Sequence[Hashable] | None) -> Reading:
        if names is not None and len(names) != len(self.names):
            raise ValueError(f"Expected a name for each of {len(self.names):,} columns; got {len(names):,}.")
        return self if names is None else replace(self, names=pd.Index(names))


@dataclass
class Selection:
    """Arrays have an entry for every column of the table, and columns are known by their position in it."""

    importances: np.ndarray
    kept: np.ndarray
    verdicts: np.ndarray
    representatives: np.ndarray  # the column that stands for each, or -1
    order: np.ndarray | None = None  # The best columns, best first. The rest follow: kept ones, then by importance.
    scores: dict[str, np.ndarray] = field(default_factory=dict)  # more columns for the summary
    groups: list[tuple[int, ...]] = field(default_factory=list)  # columns that are kept together
    covariates: list[int] = field(default_factory=list)
    leaks: list[int] = field(default_factory=list)  # columns that give the target away
    tree: Tree | None = None
    interactions: pd.DataFrame | None = None  # confirmed ones, as `find_interactions` lays them out
    search: pd.DataFrame | None = None  # how far the search went, per order
    reading: Reading | None = None  # if the method has its own
    study: StudyFindings | None = None  # for genotypes, which have a page of their own

    @classmethod
    def of(cls, table: Table, columns: np.ndarray, importances: np.ndarray, verdict: str) -> Selection:
        """Nothing is kept yet: every column has `verdict`, and all but `columns` have an importance of 0."""
        n = table.n_columns
        selection = cls(np.zeros(n), np.zeros(n, bool), np.empty(n, object), np.full(n, -1))
        selection.importances[columns] = importances
        selection.verdicts[:] = verdict
        selection.verdicts[table.is_identifier] = IDENTIFIER
        selection.verdicts[table.is_constant] = CONSTANT
        return selection

    def keep(self, columns: np.ndarray | list[int], verdict: str = KEPT) -> None:
        self.kept[columns], self.verdicts[columns] = True, verdict

    def drop(self, columns: np.ndarray, verdict: str) -> None:
        self.kept[columns], self.verdicts[columns] = False, verdict

    def keep_in_order(self, columns: np.ndarray, **scores: np.ndarray) -> None:
        """Keep the columns, best first, with scores that only they have."""
        self.keep(columns)
        self.order = columns
        for name, values in scores.items():
            self.scores[name] = np.full(len(self.kept), np.nan)
            self.scores[name][columns] = values

    def fold(self, columns: np.ndarray, representatives: np.ndarray, verdict: str = COPY) -> None:
        """Keep the columns that stand for themselves, and drop the others in their favour."""
        self.representatives[columns], self.verdicts[columns] = representatives, verdict
        self.keep(columns[representatives == columns])

    def best_first(self, usable: np.ndarray) -> np.ndarray:
        place, is_unusable = np.full(len(self.kept), len(self.kept)), np.ones(len(self.kept), bool)
        is_unusable[usable] = False
        if self.order is not None:
            place[self.order] = np.arange(len(self.order))
        # Rounding lets scores that differ only by the order of a sum tie.
        return np.lexsort((-self.importances.round(12), is_unusable, ~self.kept, place))

    def keep_exactly(self, columns: np.ndarray) -> None:
        """Overrule the method's own rule."""
        wanted = np.zeros(len(self.kept), bool)
        wanted[columns] = True
        self.verdicts[wanted & ~self.kept], self.verdicts[self.kept & ~wanted] = KEPT_FOR_COUNT, PAST_COUNT
        self.kept = wanted

    def clusters(self, names: pd.Index) -> list[list]:
        """Each representative's name, then those of the columns it stands for. The most important come first."""
        members = np.flatnonzero(self.representatives >= 0)
        leaders = self.representatives[members]
        order = np.lexsort((-self.importances[members], members != leaders, leaders, -self.importances[leaders]))
        ends = np.flatnonzero(np.diff(leaders[order], append=-1)) + 1
        ordered = names[members[order]].tolist()
        return [ordered[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def stability(selections: np.ndarray) -> float:
    """Nogueira, Sechidis and Brown's index for masks, (selections, columns): 1 if all agree, about 0 if random."""
    if len(selections) < 2:
        return np.nan
    if (selections == selections[0]).all():
        return 1.0
    return float(1 - selections.var(axis=0, ddof=1).mean() / selections.var())
