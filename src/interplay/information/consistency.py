"""How far equal rows agree on their class, and the searches for few columns that keep them so."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..execution import map_tiles, spans, using_threads
from ..kernels.codes import Codes
from ..kernels.counting.partitions import Runs, count_conflicts, count_listed_conflicts, refine
from ..table import read_data
from ..table.codes import read_levels
from .ordering import as_classes_if_unordered

_CELLS_PER_TILE = 1 << 20
_CELLS_PER_STEP = 20_000  # What a step of the search costs before it reads any.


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

    def conflicts_by_column(self, columns: np.ndarray) -> np.ndarray:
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


def greedy_cover(whole: Partition, columns: np.ndarray, allowed: int) -> list[int]:
    """Add the column that leaves the fewest rows inconsistent, until enough; then drop needless ones.

    A tie goes to the one that separates the most conflicting pairs of rows, so that every step makes progress.
    """
    partition, chosen = whole, []
    while partition.n_inconsistent > allowed:
        inconsistent, pairs = partition.conflicts_by_column(columns)
        fewest = np.flatnonzero(inconsistent == inconsistent.min())
        chosen.append(columns[fewest[pairs[fewest].argmin()]])
        partition = partition.split(chosen[-1:])
    return eliminate(whole, np.array(chosen, np.intp), lambda _, without: without <= allowed)


class _Node(NamedTuple):
    partition: Partition
    chosen: list[int]
    is_open: np.ndarray  # the columns that it may still add


class ExactCover:
    """Try each size in turn, branching on the columns that separate a conflicting pair of rows.

    Work is counted in cells read, so that the result does not depend on the machine.
    """

    def __init__(self, whole: Partition, columns: np.ndarray, allowed: int, work_limit: float) -> None:
        self._whole, self._columns, self._allowed, self._work_left = whole, columns, allowed, work_limit

    @property
    def ran_out(self) -> bool:
        return self._work_left < 0

    def smaller_than(self, size: int) -> list[int] | None:
        """The smallest subset, if it is below `size` and the work allows."""
        if size <= 1:
            return None
        self._work_left -= 4 * len(self._columns) * len(self._whole.rows)
        if self.ran_out:
            return None
        self._read_rows()
        covers = (found for smaller in range(1, size) if (found := self._of_size(smaller)) is not None)
        return next(covers, None)

    def _read_rows(self) -> None:
        levels = read_levels(self._whole.codes, self._columns)
        self._cells = np.ascontiguousarray(levels.T)
        # In dictionary order neighbours differ in few columns, and the order of the user's rows plays no part.
        self._rank = np.argsort(np.lexsort(levels[::-1]))
        finest = self._whole.split(self._columns)
        self._is_separable = np.isin(np.arange(len(self._rank)), finest.rows, invert=True)
        self._spare = self._allowed - finest.n_inconsistent

    def _of_size(self, size: int) -> list[int] | None:
        stack = [iter([_Node(self._whole, [], np.ones(len(self._columns), bool))])]
        while stack and not self.ran_out:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
                continue
            branches = self._branches(node)
            if len(node.chosen) + 1 < size:
                stack.append(self._children(node, branches))
            elif len(branches):
                self._work_left -= len(branches) * len(node.partition.rows)
                inconsistent = node.partition.conflicts_by_column(self._columns[branches])[0]
                if inconsistent.min() <= self._allowed:
                    return self._columns[[*node.chosen, branches[inconsistent.argmin()]]].tolist()
        return None

    def _children(self, node: _Node, branches: np.ndarray) -> Iterator[_Node]:
        is_open = node.is_open
        for branch in branches.tolist():
            is_open = is_open.copy()
            is_open[branch] = False  # Later branches leave it out, since this one covers every subset that holds it.
            yield _Node(node.partition.split([self._columns[branch]]), [*node.chosen, branch], is_open)

    def _branches(self, node: _Node) -> np.ndarray:
        """Of one more conflicting pair than there are rows to spare, some column must separate at least one."""
        separable = self._is_separable[node.partition.rows]
        rows, groups = node.partition.rows[separable], node.partition.groups[separable]
        order = np.argsort(groups * np.int64(len(self._rank)) + self._rank[rows])
        rows, groups, classes = rows[order], groups[order], self._whole.classes[rows[order]]
        pairs = np.flatnonzero((groups[1:] == groups[:-1]) & (classes[1:] != classes[:-1]))
        if self._spare:
            pairs = pairs[::2]  # No two may share a row.
        self._work_left -= _CELLS_PER_STEP + 16 * len(rows) + len(pairs) * len(self._columns) / 4
        if len(pairs) <= self._spare:
            return np.flatnonzero(node.is_open)
        differs = (self._cells[rows[pairs]] != self._cells[rows[pairs + 1]]) & node.is_open
        nearest = np.argsort(np.count_nonzero(differs, axis=1), kind="stable")[: self._spare + 1]
        return np.flatnonzero(differs[nearest].any(axis=0))
