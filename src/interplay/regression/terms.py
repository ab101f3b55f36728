"""The ways in which columns can enter a model, and the basis functions that each gives."""

from collections import OrderedDict
from collections.abc import Callable
from enum import IntEnum, auto
from functools import lru_cache, reduce, wraps
from itertools import combinations
from typing import Any, NamedTuple, cast
from weakref import WeakValueDictionary

import numpy as np
from scipy.special import ndtr

from ..kernels.codes import MISSING
from ..kernels.design import LEVELS, LINE, TENTS, VALUE
from ..scan.plan import MOST_CELLS, MOST_LEVELS
from ..table import Table
from ..table.binning import bin_values
from ..table.codes import codes_from_levels, pool_rare_levels, read_levels
from .basis import Basis, Factor, Product

_REMEMBERED_BYTES, _REMEMBERED_PER_ROW = 1 << 26, 48
_TUKEYS_FAR_FENCE = 3  # interquartile ranges
_KNOT_REACH = 2.5  # standard deviations


class Form(IntEnum):
    LINE = auto()  # a straight line, held level beyond Tukey's far fences
    CURVE = auto()  # a linear spline with `size` knots
    BINS = auto()  # a level for each of `size` bins of equal frequency
    LEVELS = auto()  # a level for each value; if `size` is given, the rarest are pooled to leave that many
    STEP = auto()  # whether the value's rank among the distinct ones is at least `size`
    GAPS = auto()  # whether the cell is missing


class Coding(NamedTuple):
    column: int
    form: Form
    size: int = 0


# The tensor product of its codings, which holds the effects of every subset of them too. It is 0 where any is missing.
type Term = tuple[Coding, ...]
type Columns = tuple[int, ...]


def columns_of(term: Term) -> Columns:
    return tuple(coding.column for coding in term)


def pool_rarest(levels: np.ndarray, most: int) -> np.ndarray:
    """One column's level numbers, with the rarest merged if there are over `most`."""
    if levels.max() < most:
        return levels
    return read_levels(pool_rare_levels(codes_from_levels(levels[None]), most), [0])[0]


def _line(values: np.ndarray, distinct: np.ndarray) -> Factor:
    """The functions 1 and x."""
    lower, upper = distinct[[len(distinct) // 4, -1 - len(distinct) // 4]]
    reach = _TUKEYS_FAR_FENCE * (upper - lower) or np.inf
    low, high = max(lower - reach, distinct[0]), min(upper + reach, distinct[-1])
    return Factor(((values.clip(low, high) - (lower + upper) / 2) / (high - low)).astype(np.float32), LINE, 2)


def _tents(values: np.ndarray, distinct: np.ndarray, n_knots: int) -> Factor:
    """B-splines of degree 1. The knots stand where those of a normal column would be evenly spaced."""
    shares = np.array([0, *ndtr(np.linspace(-_KNOT_REACH, _KNOT_REACH, n_knots)[1:-1]), 1])
    knots = distinct[np.unique(np.minimum(shares * len(distinct), len(distinct) - 1).astype(int))]
    positions = np.interp(values, knots, np.arange(len(knots))).clip(0, len(knots) - 1)  # A slope may overflow.
    return Factor(positions.astype(np.float32), TENTS, len(knots))


@lru_cache(maxsize=256)
def _contrasts(shape: tuple[tuple[int, bool], ...]) -> tuple[np.ndarray, int]:
    factors: list[Any] = [np.eye(width) for width, _ in shape]
    for factor, (_, sums_to_one) in zip(factors, shape, strict=True):
        factor[0] += sums_to_one * (factor[0] == 0)
    is_top = np.indices([width for width, _ in shape]).all(axis=0).ravel()
    return reduce(np.kron, factors)[np.argsort(is_top, kind="stable")], int(np.count_nonzero(~is_top))


def _remembered[Method: Callable[..., Any]](method: Method) -> Method:
    """Keep a method's results, which are then read-only, in a memory of bounded size that goes with its object."""

    @wraps(method)
    def recall(self: Coder, argument: Any) -> Any:
        if (result := self._memory.get(key := (method, argument))) is None:
            result = self._memory[key] = method(self, argument)
            self._bytes_held += result.nbytes
            self.forget(_REMEMBERED_PER_ROW * self.table.n_rows)
        else:
            self._memory.move_to_end(key)
        return result

    return cast(Method, recall)


class Coder:
    """Turns terms into bases over the rows of one table, and counts the work that is done with them."""

    def __init__(self, table: Table, is_nominal: np.ndarray | None = None) -> None:
        self.table, self.is_nominal = table, table.is_text if is_nominal is None else is_nominal
        self.cycles = 0.0  # Budgets count these and not seconds, so that no result depends on the machine.
        self._memory: OrderedDict[tuple, Any] = OrderedDict()
        self._in_use = WeakValueDictionary[Coding, Factor]()
        self._bytes_held, self._n_levels = 0, table.codes.levels.copy()
        self._intercept = Basis.of(Factor(np.broadcast_to(np.float32(0), table.n_rows), LEVELS, 1))

    def forget(self, keep_bytes: int = 0) -> None:
        """Drop what was used longest ago, down to these bytes or to the few that are always kept."""
        while self._bytes_held > max(_REMEMBERED_BYTES, keep_bytes):
            self._bytes_held -= self._memory.popitem(last=False)[1].nbytes

    def charge(self, cycles_per_row: float, cycles: float = 0) -> None:
        self.cycles += 3e5 + self.table.n_rows * (50 + cycles_per_row) + cycles

    @_remembered
    def values(self, column: int) -> np.ndarray:
        """A numeric column's values, scaled so that no difference overflows, or another's levels. NaN is a gap."""
        if self.table.is_numeric[column]:
            values = self.table.cells.numbers([column])[0]
            return np.ldexp(values, -np.frexp(np.fmax.reduce(abs(values), initial=0))[1])
        levels = self.levels(column)
        return np.where(levels == MISSING, np.nan, levels)

    @_remembered
    def ordered(self, column: int) -> np.ndarray:
        return np.sort(self.values(column))

    def distinct(self, column: int) -> np.ndarray:
        if not self.table.is_numeric[column]:
            return np.arange(self.table.codes.levels[column], dtype=float)
        ordered = self.ordered(column)
        return ordered[np.append(ordered[:1] == ordered[:1], ordered[1:] > ordered[:-1])]

    @_remembered
    def levels(self, column: int) -> np.ndarray:
        """Each row's rank among the column's distinct values."""
        if not self.table.is_numeric[column]:
            return read_levels(self.table.codes, [column])[0]
        values = self.values(column)
        return np.where(values == values, np.unique(values, return_inverse=True)[1], MISSING).astype(np.int32)

    def n_levels(self, column: int) -> int:
        if not self._n_levels[column] and self.table.is_numeric[column]:
            self._n_levels[column] = len(self.distinct(column))
        return int(self._n_levels[column])

    def code(self, coding: Coding) -> Factor:
        """Models share a factor for as long as any holds it."""
        factor = self._in_use[coding] = self._in_use.get(coding) or self._factor(coding)
        return factor

    @_remembered
    def _factor(self, coding: Coding) -> Factor:
        column, form, size = coding
        match form:
            case Form.LINE:
                return _line(self.values(column), self.distinct(column))
            case Form.CURVE:
                return _tents(self.values(column), self.distinct(column), size)
            case Form.BINS:
                return Factor.of_levels(bin_values(self.values(column), size, self.ordered(column)))
            case Form.LEVELS:
                return Factor.of_levels(pool_rarest(self.levels(column), size) if size else self.levels(column))
            case Form.STEP:
                values = self.values(column)
                return Factor.of_levels(np.where(values == values, values >= self.distinct(column)[size], MISSING))
            case Form.GAPS:
                return Factor.of_levels(np.isnan(self.values(column)))

    def basis(self, term: Term) -> Basis:
        return Basis.of(*map(self.code, term))

    def is_wide(self, term: Term) -> bool:
        """Whether it is a factor with all of its very many levels."""
        return len(term) == 1 and term[0][1:] == (Form.LEVELS, 0) and self.n_levels(term[0].column) > MOST_LEVELS

    def strata(self, factor: Term | None = None) -> Basis:
        """Indicators that sum to 1 in every row: of a factor's levels and its gaps, or else just the intercept."""
        return Basis.of_levels((levels := self.levels(factor[0].column)) - levels.min()) if factor else self._intercept

    def beside_intercept(self, term: Term) -> list[Product]:
        """A term's functions. Those of a product of lines without gaps include 1, which a model has already."""
        if self.is_wide(term):  # A model absorbs only one such factor.
            return [(self.code(term[0]._replace(size=MOST_CELLS)),)]
        if any(coding.form is not Form.LINE or self.table.codes.gaps[coding.column] for coding in term):
            return [tuple(map(self.code, term))]
        slopes = [Factor(self.code(coding).positions, VALUE, 1) for coding in term]
        return [product for size in range(len(term)) for product in combinations(slopes, size + 1)]

    def contrasts(self, term: Term) -> tuple[np.ndarray, int]:
        """A row per combination of a term's functions, and how many of the first leave out some member.

        The rest are the term's highest order: a column's own effect, or a set's interaction.
        """
        return _contrasts(tuple((self.code(coding).width, coding.form is not Form.LINE) for coding in term))
