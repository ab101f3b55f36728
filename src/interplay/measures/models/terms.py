"""The ways in which some columns can bear on the target."""

import math
from enum import Enum, auto
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ...kernels.codes import MISSING
from ...table import Table
from ...table.binning import bin_values
from ...table.codes import read_levels

_CACHED_CELLS = 1 << 23


class Form(Enum):
    CELLS = auto()  # any effect of each combination of levels; a number is cut into `size` bins
    TREND = auto()  # a steady rise or fall in each column
    CURVE = auto()  # straight pieces between `size` knots, on the raw values
    GAPS = auto()  # whether the cell is missing


class Term(NamedTuple):
    """A group's term holds the effects of its subsets too."""

    columns: tuple[int, ...]
    form: Form
    size: int = 0

    def without(self, column: int) -> "Term":
        return self._replace(columns=tuple(member for member in self.columns if member != column))


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The normal quantile of each value's rank. Ties share their mean, which keeps the tails no heavier than normal."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    quantiles = ndtri((np.arange(len(values)) + 0.5) / len(values))
    return (np.add.reduceat(quantiles, np.cumsum(counts) - counts) / counts)[inverse]


def _tents(values: np.ndarray, n_knots: int) -> np.ndarray:
    """A basis for piecewise straight lines. The knots crowd no more in the middle than normal scores do."""
    distinct = np.unique(values)
    reach = 2.0 if n_knots < 12 else 2.7
    places = ndtr(np.linspace(-reach, reach, n_knots)[1:-1]) * len(distinct)
    knots = distinct[np.unique([0, *places.astype(int), len(distinct) - 1])]
    piece = np.clip(np.searchsorted(knots, values, "right") - 1, 0, len(knots) - 2)
    along = (values / 2 - knots[piece] / 2) / np.maximum(np.diff(knots / 2)[piece], np.finfo(float).tiny)
    basis, rows = np.zeros((len(knots), len(values))), np.arange(len(values))
    basis[piece, rows], basis[piece + 1, rows] = 1 - along, along
    return basis


class Terms:
    """Turns terms into cells or basis functions over the rows of one table, or over a mask of them."""

    def __init__(self, table: Table, rows: np.ndarray | None = None) -> None:
        self.table, self._rows = table, slice(None) if rows is None else rows
        self.n_rows = table.n_rows if rows is None else int(rows.sum())
        remember = lru_cache(max(_CACHED_CELLS // table.n_rows, 8))
        self.values, self.levels = remember(self._values), remember(self._levels)
        self.scores, self.cells = remember(self._scores), remember(self._cells)

    def _values(self, column: int) -> np.ndarray:
        """A numeric column's values, or another's level numbers. NaN marks a gap."""
        if self.table.is_numeric[column]:
            return self.table.cells.numbers([column])[0][self._rows]
        levels = self.levels(column, 0)
        return np.where(levels == MISSING, np.nan, levels)

    def _levels(self, column: int, bins: int) -> np.ndarray:
        if self.table.is_numeric[column]:
            return bin_values(self.values(column), bins)
        return read_levels(self.table.codes, [column])[0][self._rows]

    def _scores(self, column: int) -> np.ndarray:
        """What a trend follows, with mean 0 and variance 1, and 0 for a gap."""
        values = self.values(column)
        present, scores = values == values, np.zeros(len(values))
        known = normal_scores(values[present]) if self.table.is_numeric[column] else values[present]
        scores[present] = (known - known.mean()) / (known.std() or 1)
        return scores

    def varies(self, term: Term) -> bool:
        """Whether each of its columns takes two values, or for a term of gaps, is both missing and present."""
        if term.form is Form.GAPS:
            return bool(np.ptp(self.cells(term)))
        return all(np.fmin.reduce(values) < np.fmax.reduce(values) for values in map(self.values, term.columns))

    def is_ordered(self, column: int) -> bool:
        return not self.table.is_text[column] or self.table.codes.levels[column] == 2

    def has_gaps(self, term: Term) -> bool:
        return any(self.table.codes.gaps[column] for column in term.columns) and not self.present(term).all()

    def present(self, term: Term) -> np.ndarray:
        """The rows where all of a term's columns are."""
        return self.cells(term) != MISSING

    def _cells(self, term: Term) -> np.ndarray:
        """The occupied cells, numbered from 0. A smooth term gets cells about as fine as it is."""
        if term.form is Form.GAPS:
            return np.isnan(self.values(term.columns[0])).astype(np.int32)
        bins = term.size if term.form is Form.CELLS else max(term.size - 1, 2)
        cells = np.zeros(self.n_rows, np.int64)
        for column in term.columns:
            levels = self.levels(column, bins if self.table.is_numeric[column] else 0)
            cells = np.where((cells | levels) < 0, MISSING, cells * (int(levels.max()) + 1) + levels)
            cells = _renumber(cells)
        return cells.astype(np.int32)

    def width(self, term: Term) -> int:
        """How many basis functions a term has, at most."""
        if term.form in (Form.CELLS, Form.GAPS):
            return int(self.cells(term).max()) + 1
        return math.prod(self._factor_width(column, term) for column in term.columns)

    def _factor_width(self, column: int, term: Term) -> int:
        if term.form is Form.TREND and self.is_ordered(column):
            return 2
        return term.size if self.table.is_numeric[column] else int(self.table.codes.levels[column])

    def _factor(self, column: int, term: Term) -> np.ndarray:
        if term.form is Form.TREND and self.is_ordered(column):
            return np.stack([np.ones(self.n_rows), self.scores(column)])
        if not self.table.is_numeric[column]:
            return _indicators(self.levels(column, 0))
        values = self.values(column)
        return _tents(np.nan_to_num(values, nan=np.nanmin(values)), term.size)

    def basis(self, term: Term) -> np.ndarray:
        """(functions, rows). Each has mean 0 where the term is present and is 0 elsewhere, so it ignores the gaps."""
        if term.form in (Form.CELLS, Form.GAPS):
            basis = _indicators(self.cells(term))
        else:
            factors = (self._factor(column, term) for column in term.columns)
            basis = reduce(lambda a, b: (a[:, None] * b).reshape(-1, self.n_rows), factors)
        if not self.has_gaps(term):
            return basis - basis.mean(axis=1, keepdims=True)
        present = self.present(term)
        return (basis - (basis @ present / max(present.sum(), 1))[:, None]) * present


def _renumber(cells: np.ndarray) -> np.ndarray:
    if cells.max() > 4 * len(cells):
        return np.unique(np.append(cells, MISSING), return_inverse=True)[1][:-1] - 1
    occupied = np.bincount(cells + 1) > 0
    occupied[0] = True
    return (np.cumsum(occupied) - 2)[cells + 1]


def _indicators(cells: np.ndarray) -> np.ndarray:
    return (cells == np.arange(cells.max() + 1)[:, None]).astype(float)
