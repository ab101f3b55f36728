"""How far equal rows agree on their class."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..execution import map_tiles, spans, using_threads
from ..kernels.codes import Codes
from ..kernels.counting.partitions import Runs, count_conflicts, count_listed_conflicts, refine
from ..table import read_data
from .ordering import as_classes_if_unordered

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
    def whole(cls, codes: Codes, classes: np.ndarray) -> Partition:
        """By no column: one group."""
        rows = np.argsort(classes, kind="stable").astype(np.int32)
        return cls(codes, classes, rows, np.zeros_like(rows), len(rows) - int(np.bincount(classes).max()))

    def split(self, columns: np.ndarray | list[int]) -> Partition:
        if not len(columns):
            return self
        rows, groups = self.rows.copy(), self.groups.copy()
        columns = np.array(columns, np.intp)
        size, n_inconsistent = refine(self.codes, columns, self.classes, rows, groups, self.n_inconsistent)
        return Partition(self.codes, self.classes, rows[:size], groups[:size], n_inconsistent)

    def try_each(self, columns: np.ndarray) -> np.ndarray:
        """What a split by each column would leave: a row of inconsistent rows, and one of conflicting pairs."""
        out, is_listed = np.empty((2, len(columns)), np.int64), self.codes.slot[columns] < 0
        out[:, ~is_listed] = self._try_dense(columns[~is_listed])
        if is_listed.any():
            out[:, is_listed] = self._try_listed(columns[is_listed])
        return out

    def _try_dense(self, columns: np.ndarray) -> np.ndarray:
        def count(span: tuple[int, int]) -> np.ndarray:
            out = np.empty((2, span[1] - span[0]), np.int64)
            count_conflicts(self.codes, columns[slice(*span)], self.classes, self.rows, self.groups, out)
            return out

        tiles = spans(len(columns), _CELLS_PER_TILE // len(self.classes))
        return np.hstack([np.empty((2, 0), np.int64), *map_tiles(count, tiles, "Trying columns")])

    def _try_listed(self, columns: np.ndarray) -> np.ndarray:
        opens_group = np.diff(self.groups, prepend=-1) != 0
        opens_run = opens_group | (np.diff(self.classes[self.rows], prepend=-1) != 0)
        of_row, is_first = np.full(len(self.classes), -1), opens_group[opens_run]
        of_row[self.rows] = in_order = np.cumsum(opens_run) - 1
        runs = Runs(of_row, np.bincount(in_order), np.cumsum(is_first) - 1, np.flatnonzero(np.append(is_first, True)))
        out = np.empty((len(columns), 2), np.int64)
        count_listed_conflicts(self.codes, columns, runs, out)
        return out.T

    def without_each(self, columns: np.ndarray) -> list[int]:
        """The inconsistent rows that a split by all the other columns would leave, for each column."""
        if len(columns) < 2:
            return [self.n_inconsistent] * len(columns)
        earlier, later = np.array_split(columns, 2)
        return self.split(later).without_each(earlier) + self.split(earlier).without_each(later)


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
        target = as_classes_if_unordered(table, target)
        whole = Partition.whole(table.binned(bins, target), target.classes)
    return whole.split(np.arange(table.n_columns)).n_inconsistent / table.n_rows
