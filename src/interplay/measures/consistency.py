"""How far equal rows agree on their class."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..execution import map_tiles, spans, using_threads
from ..kernels.codes import Codes
from ..kernels.partitions import count_conflicts, refine
from ..table import read_data

_CELLS_PER_TILE = 1 << 20


@dataclass(frozen=True)
class Partition:
    """The groups of rows that are equal in some columns. Groups of one class are settled, and left out."""

    codes: Codes
    classes: np.ndarray
    rows: np.ndarray
    groups: np.ndarray
    n_inconsistent: int  # rows outside the majority class of their group

    @classmethod
    def whole(cls, codes: Codes, classes: np.ndarray) -> "Partition":
        """By no column: one group."""
        rows = np.argsort(classes, kind="stable").astype(np.int32)
        return cls(codes, classes, rows, np.zeros_like(rows), len(rows) - int(np.bincount(classes).max()))

    def split(self, columns: np.ndarray | list[int]) -> "Partition":
        if not len(columns):
            return self
        rows, groups = self.rows.copy(), self.groups.copy()
        size, n_inconsistent = refine(self.codes, np.array(columns, np.intp), self.classes, rows, groups)
        return Partition(self.codes, self.classes, rows[:size], groups[:size], n_inconsistent)

    def try_each(self, columns: np.ndarray) -> np.ndarray:
        """What a split by each column would leave: a row of inconsistent rows, and one of conflicting pairs."""

        def count(span: tuple[int, int]) -> np.ndarray:
            out = np.empty((2, span[1] - span[0]), np.int64)
            count_conflicts(self.codes, columns[slice(*span)], self.classes, self.rows, self.groups, out)
            return out

        tiles = spans(len(columns), _CELLS_PER_TILE // len(self.classes))
        return np.hstack([np.empty((2, 0), np.int64), *map_tiles(count, tiles, "Trying columns")])


def eliminate(whole: Partition, columns: np.ndarray, may_drop: Callable[[int, int], bool]) -> list[int]:
    """Visit columns from last to first, and drop each if `may_drop(inconsistent rows with it, and without)`.

    Return the others. Where a run of columns may go at once, so may each in turn: the list is halved, and most runs
    are never entered.
    """
    current = whole.split(columns).n_inconsistent

    def visit(by_others: Partition, run: np.ndarray) -> list[int]:
        nonlocal current
        if by_others.n_inconsistent == current or may_drop(current, by_others.n_inconsistent):
            current = by_others.n_inconsistent
            return []
        if len(run) == 1:
            return run.tolist()
        earlier, later = run[: len(run) // 2], run[len(run) // 2 :]
        needed = visit(by_others.split(earlier), later)
        return visit(by_others.split(needed), earlier) + needed

    return visit(whole, columns)


def inconsistency_rate(
    X: Any,
    y: Any,
    *,
    bins: int | str = "auto",
    categorical_features: Any = "auto",
    task: str = "auto",
    n_jobs: int | None = -1,
) -> float:
    """The share of rows outside the majority class of their group of equal rows. A gap is a value of its own.

    The parameters are those of `relevance`.

    Examples
    --------
    >>> inconsistency_rate([[0], [0], [0], [1]], ["a", "a", "b", "b"])
    0.25
    """
    with using_threads(n_jobs):
        table, target = read_data(X, y, categorical_features, task)
        whole = Partition.whole(table.binned(bins, target), target.classes)
    return whole.split(np.arange(table.n_columns)).n_inconsistent / table.n_rows
