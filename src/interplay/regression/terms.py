"""The ways in which some columns can bear on the target."""

import math
from collections import OrderedDict
from collections.abc import Callable
from enum import IntEnum, auto
from functools import lru_cache, reduce, wraps
from typing import Any, NamedTuple, cast

import numpy as np
from scipy.special import ndtr, ndtri

from ..information.measures import joint_levels
from ..kernels.codes import MISSING
from ..table import Table
from ..table.binning import bin_values
from ..table.codes import codes_from_levels, pool_rare_levels, read_levels

_REMEMBERED_BYTES = 1 << 26
_BYTES_PER_ENTRY = 500  # for its key and its place


class Form(IntEnum):
    CELLS = auto()  # any effect of each combination of levels; a number is cut into `size` bins
    TREND = auto()  # a steady rise or fall in each column
    CURVE = auto()  # straight pieces between `size` knots, on the raw values
    GAPS = auto()  # whether the cell is missing
    JUMP = auto()  # whether a number's rank among its distinct values is at least `size`


class Term(NamedTuple):
    """A group's term holds the effects of its subsets too."""

    columns: tuple[int, ...]
    form: Form
    size: int = 0

    def without(self, column: int) -> Term:
        return self._replace(columns=tuple(member for member in self.columns if member != column))


@lru_cache(maxsize=2)
def _normal_quantiles(count: int) -> np.ndarray:
    return ndtri((np.arange(count) + 0.5) / count)


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The normal quantile of each value's rank. Ties share their mean, which keeps the tails no heavier than normal."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.add.reduceat(_normal_quantiles(len(values)), counts.cumsum() - counts) / counts)[inverse]


@lru_cache
def _knot_shares(n_knots: int) -> np.ndarray:
    """The share of the distinct values below each knot. They crowd no more in the middle than normal scores do."""
    reach = 2.0 if n_knots < 12 else 2.7
    return np.array([0, *ndtr(np.linspace(-reach, reach, n_knots)[1:-1]), 1])


def _tents(values: np.ndarray, distinct: np.ndarray, n_knots: int) -> np.ndarray:
    """A basis for piecewise straight lines."""
    places = np.minimum(_knot_shares(n_knots) * len(distinct), len(distinct) - 1).astype(int)
    knots = distinct[sorted(set(places.tolist()))]
    piece, halves = knots[1:-1].searchsorted(values, "right"), knots / 2  # Halves cannot overflow.
    along = (values / 2 - halves[piece]) / np.maximum(halves[1:] - halves[:-1], np.finfo(float).tiny)[piece]
    basis, rows = np.zeros((len(knots), len(values))), np.arange(len(values))
    basis[piece, rows], basis[piece + 1, rows] = 1 - along, along
    return basis


def indicators(cells: np.ndarray) -> np.ndarray:
    return (cells == np.arange(cells.max() + 1)[:, None]).astype(float)


def pool_rarest(levels: np.ndarray, most: int) -> np.ndarray:
    """One column's level numbers, with the rarest merged if there are over `most`."""
    if levels.max() < most:
        return levels
    return read_levels(pool_rare_levels(codes_from_levels(levels[None]), most), [0])[0]


def _bytes(result: Any) -> int:
    return getattr(result, "nbytes", 0) + _BYTES_PER_ENTRY


def _remembered[Method: Callable[..., Any]](method: Method) -> Method:
    """Keep a method's results, which are then read-only, in a memory of bounded size that goes with its object."""

    @wraps(method)
    def recall(self: Terms, *arguments: Any) -> Any:
        if (result := self._memory.get(key := (method, *arguments))) is None:
            result = method(self, *arguments)
            if _bytes(result) < _REMEMBERED_BYTES / 32:  # A large basis would push out all that it is made from.
                self._memory[key] = result
                self._bytes_held += _bytes(result)
            while self._bytes_held > _REMEMBERED_BYTES:
                self._bytes_held -= _bytes(self._memory.popitem(last=False)[1])
        return result

    return cast(Method, recall)


class Terms:
    """Turns terms into cells or basis functions over the rows of one table, or over a mask of them."""

    def __init__(self, table: Table, rows: np.ndarray | None = None) -> None:
        self.table, self._rows = table, slice(None) if rows is None else rows
        self.n_rows = table.n_rows if rows is None else int(rows.sum())
        self._memory: OrderedDict[tuple, Any] = OrderedDict()
        self._bytes_held = 0

    @_remembered
    def values(self, column: int) -> np.ndarray:
        """A numeric column's values, or another's level numbers. NaN marks a gap."""
        if self.table.is_numeric[column]:
            return self.table.cells.numbers([column])[0][self._rows]
        levels = self.levels(column, 0)
        return np.where(levels == MISSING, np.nan, levels)

    @_remembered
    def _distinct(self, column: int) -> np.ndarray:
        values = self.values(column)
        return np.unique(values[values == values])

    @_remembered
    def ranks(self, column: int) -> np.ndarray:
        """Each row's place among the column's distinct values."""
        values = self.values(column)
        return np.where(values == values, self._distinct(column).searchsorted(values), MISSING).astype(np.int32)

    @_remembered
    def levels(self, column: int, bins: int) -> np.ndarray:
        if self.table.is_numeric[column]:
            return bin_values(self.values(column), bins)
        return read_levels(self.table.codes, [column])[0][self._rows]

    @_remembered
    def scores(self, column: int) -> np.ndarray:
        """What a trend follows, with mean 0 and variance 1, and 0 for a gap."""
        values = self.values(column)
        present, scores = values == values, np.zeros(len(values))
        known = normal_scores(values[present]) if self.table.is_numeric[column] else values[present]
        scores[present] = (known - known.mean()) / (known.std() or 1)
        return scores

    def varies(self, term: Term) -> bool:
        """Whether each of its columns takes two values, or for a term of gaps, is both missing and present."""
        if term.form is Form.GAPS:
            return self.n_cells(term) > 1
        return all(len(self._distinct(column)) > 1 for column in term.columns)

    def any_numeric(self, columns: tuple[int, ...]) -> bool:
        return any(self.table.is_numeric[column] for column in columns)

    def is_ordered(self, column: int) -> bool:
        return not self.table.is_text[column] or self.table.codes.levels[column] == 2

    def has_gaps(self, term: Term) -> bool:
        return any(self.table.codes.gaps[column] for column in term.columns) and not self.present(term).all()

    def present(self, term: Term) -> np.ndarray:
        """The rows where all of a term's columns are."""
        return self.cells(term) != MISSING

    @_remembered
    def cells(self, term: Term) -> np.ndarray:
        """The occupied cells, numbered from 0. A smooth term gets cells about as fine as it is."""
        if term.form is Form.GAPS:
            return joint_levels(np.isnan(self.values(term.columns[0]))[None])
        bins = {Form.CELLS: term.size, Form.CURVE: max(term.size - 1, 2)}.get(term.form, 2)
        levels = [self.levels(column, bins if self.table.is_numeric[column] else 0) for column in term.columns]
        return joint_levels(np.array(levels, np.int32).reshape(-1, self.n_rows))

    @_remembered
    def n_cells(self, term: Term) -> int:
        return int(self.cells(term).max()) + 1

    def width(self, term: Term) -> int:
        """How many basis functions a term has, at most."""
        if term.form in (Form.CELLS, Form.GAPS):
            return self.n_cells(term)
        return math.prod(self._factor_width(column, term) for column in term.columns)

    def _factor_width(self, column: int, term: Term) -> int:
        if term.form is Form.JUMP or (term.form is Form.TREND and self.is_ordered(column)):
            return 2
        return term.size if self.table.is_numeric[column] else int(self.table.codes.levels[column])

    def _factor(self, column: int, term: Term) -> np.ndarray:
        if term.form is Form.TREND and self.is_ordered(column):
            return np.array([np.ones(self.n_rows), self.scores(column)])
        if term.form is Form.JUMP:
            return (self.ranks(column) >= term.size)[None].astype(float)
        if not self.table.is_numeric[column]:
            return indicators(self.levels(column, 0))
        distinct = self._distinct(column)
        return _tents(np.fmax(self.values(column), distinct[0]), distinct, term.size)

    @_remembered
    def basis(self, term: Term) -> np.ndarray:
        """(functions, rows). Each has mean 0 where the term is present and is 0 elsewhere, so it ignores the gaps."""
        if term.form in (Form.CELLS, Form.GAPS):
            basis = indicators(self.cells(term))
        else:
            factors = (self._factor(column, term) for column in term.columns)
            basis = reduce(lambda a, b: (a[:, None] * b).reshape(-1, self.n_rows), factors)
        if not self.has_gaps(term):
            basis -= basis.sum(axis=1, keepdims=True) / self.n_rows
            return basis
        present = self.present(term)
        basis -= (basis @ present / max(np.count_nonzero(present), 1))[:, None]
        basis[:, ~present] = 0
        return basis
