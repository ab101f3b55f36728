"""Sparse columns against sparse columns. Most pairs share no listed row, and their level counts then say all."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..kernels.codes import MISSING, Codes
from ..kernels.counting.overlaps import TALLY_SIZE, Runs, Scratch, cross_apart, cross_overlaps
from .entropies import Entropies, Measure, entropy_terms


def entry_places(codes: Codes) -> np.ndarray:
    """Where the entries of all columns are, end to end."""
    sizes = codes.stop - codes.start
    return np.repeat(codes.stop - np.cumsum(sizes), sizes) + np.arange(sizes.sum())


def find_runs(codes: Codes) -> Runs:
    """Of columns that are all lists."""
    n_columns, term = len(codes.slot), entropy_terms(codes.dense.shape[1]).values
    entries, columns = entry_places(codes), np.repeat(np.arange(n_columns), codes.stop - codes.start)
    is_listed = codes.entry_levels[entries] != codes.base[columns]
    entries, columns = entries[is_listed], columns[is_listed]
    levels = codes.entry_levels[entries]
    starts = np.flatnonzero(np.diff(columns, prepend=-1) | np.diff(levels, prepend=MISSING))
    column, is_gap, sizes = columns[starts], levels[starts] == MISSING, np.diff(starts, append=len(entries))
    outlines = np.zeros((3, n_columns), np.int64)
    for total, values in zip(outlines, (term[sizes] * ~is_gap, sizes * ~is_gap, sizes * is_gap), strict=True):
        np.add.at(total, column, values)
    column_runs = np.searchsorted(column, np.arange(n_columns + 1))
    rows = codes.entry_rows[entries]
    return Runs(rows, np.append(starts, len(entries)), column, is_gap, column_runs, outlines.T.copy())


class Compared(NamedTuple):
    """A measure between some anchors and every column."""

    apart: np.ndarray  # (anchors, kinds), for the pairs that share no listed row
    pairs: np.ndarray  # the others, each as anchor × columns + column
    values: np.ndarray  # of those

    def spread(self, kinds: np.ndarray) -> np.ndarray:
        """As a matrix, (anchors, columns)."""
        matrix = self.apart.take(kinds, axis=1)
        matrix.reshape(-1)[self.pairs] = self.values
        return matrix


class Overlaps:
    """Listed columns, indexed by row. Those of one *kind* have the same level counts."""

    def __init__(self, codes: Codes) -> None:
        self.runs = runs = find_runs(codes)
        n_rows = codes.dense.shape[1]
        self._terms = entropy_terms(n_rows)
        marks = np.ones(len(runs.rows), bool), runs.rows, runs.starts
        by_row = sparse.csc_array(marks, (n_rows, len(runs.column))).tocsr()
        self._by_row = by_row.indptr.astype(np.intp), by_row.indices.astype(np.int32)
        order = np.lexsort(runs.outlines.T)
        is_new = np.diff(runs.outlines[order], axis=0, prepend=-1).any(axis=1)
        self.kinds, self._outlines = np.empty_like(order), runs.outlines[order[is_new]]
        self.kinds[order], self.n_kinds = np.cumsum(is_new) - 1, len(self._outlines)

    def scratch(self) -> Scratch:
        """Each thread needs its own."""
        in_run, moved, met = np.zeros((3, len(self.runs.column) + 1), np.int32)
        return Scratch(np.zeros((len(self.kinds), TALLY_SIZE), np.int64), in_run, moved, met)

    def compare(self, anchors: Runs, first: int, last: int, measure: Measure, scratch: Scratch) -> Compared:
        """Of the anchors first:last."""
        term, apart = self._terms.values, np.empty((4, last - first, self.n_kinds), np.int64)
        cross_apart(anchors.outlines[first:last], self._outlines, term, apart)
        rows = anchors.rows[slice(*anchors.starts[anchors.column_runs[[first, last]]])]
        most = min((self._by_row[0][rows + 1] - self._by_row[0][rows]).sum(), (last - first) * len(self.kinds))
        pairs, sums = np.empty(most, np.intp), np.empty((4, most), np.int64)
        count = cross_overlaps(anchors, first, last, self.runs, self._by_row, term, scratch, pairs, sums)
        values = measure(Entropies(sums[:, :count], self._terms))
        return Compared(measure(Entropies(apart, self._terms)), pairs[:count], values)
