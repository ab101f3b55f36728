"""Search for the fewest columns that leave few enough rows inconsistent."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..table.codes import read_levels
from .consistency import Partition, eliminate

_CELLS_PER_STEP = 20_000  # What a step of the search costs before it reads any.


def greedy_cover(whole: Partition, columns: np.ndarray, allowed: int) -> list[int]:
    """Add the column that leaves the fewest rows inconsistent, until enough; then drop needless ones.

    A tie goes to the one that separates the most conflicting pairs of rows, so that every step makes progress.
    """
    partition, chosen = whole, []
    while partition.n_inconsistent > allowed:
        inconsistent, pairs = partition.try_each(columns)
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
                inconsistent = node.partition.try_each(self._columns[branches])[0]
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
