"""Test for faint effects in what a model leaves unexplained on very many rows.

A faint effect barely moves the fit, so it is enough to sum the residuals in fine cells. All else is done on those sums.
"""

import math
from collections.abc import Iterator
from functools import reduce
from typing import Self

import numpy as np
from scipy.special import ndtri

from ...execution import map_tiles, run_tiles, spans
from ...kernels.codes import MISSING
from ...table import Table, Target
from ...table.binning import bin_values
from ...table.codes import pool_rare_levels, read_levels
from ..tails import chi2_log_p
from .algebra import beyond, cell_sums
from .classes import Outcome
from .model import Leftover, Meter
from .terms import Form, Term, Terms, indicators

_FINE_BINS, _MOST_LEVELS = 32, 127  # The last fit a signed byte.
_MOST_CELLS = 1024  # of a group
_ROWS_PER_TILE = 1 << 16
_MOST_ROUNDS, _SETTLED = 10, 1.0  # in chi-square


class _Grid:
    """The combinations of some columns' levels. Where those are too many, neighbouring levels are merged."""

    def __init__(self, columns: list[np.ndarray]) -> None:
        self._columns, self._n_levels = columns, [max(int(levels.max()) + 1, 1) for levels in columns]
        most = max(round(_MOST_CELLS ** (1 / len(columns))), 2)
        self.shape = [min(count, most) for count in self._n_levels]
        self.size = math.prod(self.shape)

    def cells(self, span: tuple[int, int]) -> np.ndarray:
        """Of a range of rows."""
        cells = np.zeros(span[1] - span[0], np.int32)
        for column, n_levels, length in zip(self._columns, self._n_levels, self.shape, strict=True):
            levels = column[slice(*span)].astype(np.int32)
            cells = cells * length + (levels if length == n_levels else levels * length // n_levels)
            cells[levels == MISSING] = MISSING
        return np.maximum(cells, MISSING)


class Remainder(Leftover):
    """Unlike a model it changes, since a copy would be as large as a column for each class."""

    def __init__(self, table: Table, target: Target, moments: np.ndarray) -> None:
        """`moments` are the residuals and their variances, as (2, outcomes, rows)."""
        self.terms, self.meter, self.n_rows = Terms(table), Meter(), table.n_rows
        self.n_outcomes = max(moments.shape[1] - 1, 1)
        self._target, self._moments = target, moments
        self._levels: dict[tuple[int, bool], np.ndarray] = {}
        self._absorbed: list[Term] = []
        self.n_passes = 0  # over the rows of one outcome

    @property
    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        return self._moments[0], self._moments[1]

    @property
    def classes_to_scan(self) -> np.ndarray:
        if self._target.is_numeric:
            return bin_values(self._moments[0, 0], 3)
        return Outcome(self._target.values).classes

    @property
    def unexplained(self) -> float:
        return math.inf

    def by_outcome(self) -> Iterator[Self]:
        for outcome in range(self._moments.shape[1]):
            yield type(self)(self.terms.table, self._target, self._moments[:, outcome : outcome + 1])

    def _fine_levels(self, column: int, for_gaps: bool) -> np.ndarray:
        if (column, for_gaps) not in self._levels:
            codes = pool_rare_levels(self.terms.table.take(np.array([column])).binned(_FINE_BINS), _MOST_LEVELS)
            levels = read_levels(codes, [0])[0]
            self._levels[column, for_gaps] = (levels == MISSING if for_gaps else levels).astype(np.int8)
        return self._levels[column, for_gaps]

    def _grid(self, term: Term) -> _Grid:
        return _Grid([self._fine_levels(column, term.form is Form.GAPS) for column in term.columns])

    def _sum(self, grid: _Grid) -> np.ndarray:
        """The residuals, their variances and their squares in each cell, as (3, outcomes, cells)."""

        def sum_tile(span: tuple[int, int]) -> np.ndarray:
            residuals, variances = self._moments[:, :, slice(*span)]
            functions = np.concatenate([residuals, variances, residuals**2], dtype=float)
            return cell_sums(grid.cells(span), functions, grid.size)

        self.n_passes += self._moments.shape[1]
        sums = reduce(np.add, map_tiles(sum_tile, spans(self.n_rows, _ROWS_PER_TILE), "Summing"))
        return sums.T.reshape(3, -1, grid.size)

    def _subtract(self, term: Term) -> float:
        """Take the mean of each fine cell out of the residuals, and return the chi-square that this gains."""
        grid = self._grid(term)
        sums, variances, _ = self._sum(grid)
        rates = np.pad(sums / (variances + 1), [(0, 0), (0, 1)]).astype(np.float32)  # The last is for gaps.

        def subtract_tile(span: tuple[int, int]) -> None:
            residuals, variances = self._moments[:, :, slice(*span)]
            residuals -= variances * rates.take(grid.cells(span), axis=1)

        run_tiles(subtract_tile, spans(self.n_rows, _ROWS_PER_TILE), "Subtracting")
        return float(np.max(np.sum(sums * rates[:, :-1], axis=1)))

    def absorb(self, term: Term) -> None:
        """Leave nothing that a term's columns could explain together, however small."""
        whole = Term(term.columns, Form.GAPS if term.form is Form.GAPS else Form.CELLS)
        parts = [] if whole.form is Form.GAPS else [Term((column,), Form.CELLS) for column in term.columns]
        for part in (*parts, whole):
            if part not in self._absorbed:
                self._absorbed.append(part)
                self._subtract(part)

    def settle(self) -> None:
        """Backfit all that was absorbed: taking out one column puts back a little of those that resemble it."""
        for _ in range(_MOST_ROUNDS):
            if max(map(self._subtract, self._absorbed), default=0) < _SETTLED:
                return

    def _factor(self, column: int, term: Term, n_levels: int) -> np.ndarray:
        levels, is_numeric = np.arange(n_levels), self.terms.table.is_numeric[column]
        if term.form is Form.TREND and self.terms.is_ordered(column):
            return (ndtri((levels + 0.5) / n_levels) if is_numeric else levels)[None]
        return indicators(levels * term.size // n_levels if is_numeric and term.size else levels)

    def log_p(self, forms: list[Term]) -> np.ndarray:
        """For each form of one column, or of what one pair adds to its members, by its best outcome."""
        grid = self._grid(forms[0])
        sums, variances, squares = self._sum(grid)
        # Too few rows of a rare class are judged by the model's variance, and too many by their own.
        spreads = np.sqrt(np.maximum(variances, squares))
        places = np.indices(grid.shape).reshape(len(grid.shape), -1)
        margins = np.vstack([*map(indicators, places)]) if len(places) > 1 else np.ones((1, grid.size))
        bases = [
            reduce(np.kron, (self._factor(column, form, n) for column, n in zip(form.columns, grid.shape, strict=True)))
            for form in forms
        ]
        log_p = np.zeros(len(forms))
        for total, spread in zip(sums, spreads, strict=True):
            design, scores = beyond(margins[:0], margins * spread), total / np.maximum(spread, 1e-30)
            for index, basis in enumerate(bases):
                along = beyond(design, basis * spread) @ scores
                log_p[index] = min(log_p[index], chi2_log_p(along @ along / grid.size, len(along)))
        return log_p + math.log(len(sums))
