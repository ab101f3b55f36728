"""Test for faint effects in what a model leaves unexplained on very many rows.

A faint effect barely moves the fit, so it is enough to sum the residuals in fine cells. All else is done on those sums.
"""

import math
from collections.abc import Iterator
from functools import reduce
from typing import Self

import numpy as np
from scipy.special import ndtri

from ..execution import map_tiles, run_tiles, spans
from ..information.tails import chi2_log_p
from ..kernels.codes import MISSING
from ..table import Table, Target
from ..table.binning import MAX_BINS, bin_values
from ..table.codes import read_levels
from .algebra import beyond, cell_sums
from .classes import Outcome
from .model import Leftover, Meter
from .terms import Form, Term, Terms, indicators, pool_rarest

_FINE_BINS = 32
_MOST_CELLS = 1024  # of a column or group
_LARGEST_STEP = 2.0  # in logits; Newton's would overshoot for a rare class
_MISFIT, _CLEAR_MISFIT = 0.25, 3.5  # in logits or standard deviations, and in standard errors
_OWN_EFFECT = 2 / 3  # The third that stays in the variance allows for skew, as in Bernstein's inequality.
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


def _finest(term: Term) -> Term:
    return Term(term.columns, Form.GAPS if term.form is Form.GAPS else Form.CELLS)


def _shift_logits(residuals: np.ndarray, variances: np.ndarray, shifts: np.ndarray) -> None:
    """A class's residual is the chance of what did not happen, with a sign, so it holds all that a new fit needs."""
    signs, before = np.sign(residuals), abs(residuals)
    after = before * np.exp(-signs * shifts)
    after /= 1 - before + after
    residuals[:], variances[:] = signs * after, after * (1 - after)


class Remainder(Leftover):
    """Unlike a model it changes, since a copy would be as large as a column for each class."""

    def __init__(self, table: Table, target: Target, moments: np.ndarray) -> None:
        """`moments` are the residuals and their variances, as (2, outcomes, rows)."""
        self.terms, self.meter, self.n_rows = Terms(table), Meter(), table.n_rows
        self.n_outcomes = max(moments.shape[1] - 1, 1)
        self._target, self._moments = target, moments
        self._levels: dict[tuple[int, bool], np.ndarray] = {}
        self._absorbed: dict[Term, np.ndarray] = {}  # the effects taken out so far, as (outcomes, cells)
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

    def _read_levels(self, column: int, bins: int) -> np.ndarray:
        return pool_rarest(read_levels(self.terms.table.take(np.array([column])).binned(bins), [0])[0], _MOST_CELLS)

    def _fine_levels(self, column: int, for_gaps: bool) -> np.ndarray:
        if (column, for_gaps) not in self._levels:
            levels = self._read_levels(column, _FINE_BINS)
            levels = levels == MISSING if for_gaps else levels
            self._levels[column, for_gaps] = levels.astype(np.int8 if levels.max() <= 127 else np.int16)
        return self._levels[column, for_gaps]

    def _grid(self, term: Term) -> _Grid:
        return _Grid([self._fine_levels(column, term.form is Form.GAPS) for column in term.columns])

    def _sum(self, grid: _Grid) -> tuple[np.ndarray, np.ndarray]:
        """The residuals, their variances and their squares in each cell, as (3, outcomes, cells), and its rows."""

        def sum_tile(span: tuple[int, int]) -> np.ndarray:
            residuals, variances = self._moments[:, :, slice(*span)]
            functions = np.concatenate([residuals, variances, residuals**2, np.ones_like(residuals[:1])], dtype=float)
            return cell_sums(grid.cells(span), functions, grid.size)

        self.n_passes += self._moments.shape[1]
        sums = reduce(np.add, map_tiles(sum_tile, spans(self.n_rows, _ROWS_PER_TILE), "Summing")).T
        return sums[:-1].reshape(3, -1, grid.size), sums[-1]

    def _subtract(self, grid: _Grid, effects: np.ndarray) -> None:
        padded = np.pad(effects, [(0, 0), (0, 1)]).astype(np.float32)  # The last is for gaps.

        def subtract_tile(span: tuple[int, int]) -> None:
            residuals, variances = self._moments[:, :, slice(*span)]
            shifts = padded.take(grid.cells(span), axis=1)
            if self._target.is_numeric:
                residuals -= variances * shifts
            else:  # On the scale of chances, effects that add would leave an interaction behind.
                _shift_logits(residuals, variances, shifts)

        run_tiles(subtract_tile, spans(self.n_rows, _ROWS_PER_TILE), "Subtracting")

    def _step(self, term: Term) -> float:
        """Take a step towards the effect of each fine cell, and return the chi-square that it gains."""
        grid = self._grid(term)
        (sums, variances, _), _ = self._sum(grid)
        effects = sums / (variances + 1)
        if not self._target.is_numeric:
            effects = effects.clip(-_LARGEST_STEP, _LARGEST_STEP)
        self._subtract(grid, effects)
        self._absorbed[term] = self._absorbed.get(term, 0) + effects
        return float(np.max(np.sum(sums * effects, axis=1)))

    def ignore_misfit(self, column: int) -> None:
        """Give no weight to the rows where the curve of a numeric column is far off, as it is beside a sharp step.

        Such an error does not add to the other effects, so it would pass for an interaction with each of them.
        """
        levels = self._read_levels(column, MAX_BINS)
        (sums, variances, squares), _ = self._sum(_Grid([levels]))
        least = np.maximum(_MISFIT * variances, _CLEAR_MISFIT * np.sqrt(np.maximum(variances, squares)))
        self._moments[:, :, np.append((abs(sums) > least).any(axis=0), False)[levels]] = 0

    def absorb(self, term: Term) -> None:
        """Leave nothing that a term's columns could explain together, however small."""
        members = [] if term.form is Form.GAPS else [Term((column,), Form.CELLS) for column in term.columns]
        for part in (*members, _finest(term)):
            if part not in self._absorbed:
                self._step(part)

    def release(self, term: Term) -> None:
        """Put back all that an absorbed term of one column took out."""
        self._subtract(self._grid(term), -self._absorbed.pop(_finest(term)))

    def settle(self) -> None:
        """Backfit all that was absorbed: taking out one column puts back a little of those that resemble it."""
        for _ in range(_MOST_ROUNDS):
            if max(map(self._step, self._absorbed), default=0) < _SETTLED:
                return

    def _factor(self, column: int, term: Term, n_levels: int) -> np.ndarray:
        levels, is_numeric = np.arange(n_levels), self.terms.table.is_numeric[column]
        if term.form is Form.TREND and self.terms.is_ordered(column):
            return (ndtri((levels + 0.5) / n_levels) if is_numeric else levels)[None]
        return indicators(levels * term.size // n_levels if is_numeric and term.size else levels)

    def log_p(self, forms: list[Term]) -> np.ndarray:
        """For each form of one column, or of what one pair adds to its members, by its best outcome."""
        grid = self._grid(forms[0])
        (sums, variances, squares), counts = self._sum(grid)
        if len(grid.shape) == 1:
            # A rare level's effect swells its squares, and would hide itself. A pair stays strict, since its members
            # may change the target's spread.
            squares = squares - _OWN_EFFECT * (sums**2 - squares) / np.maximum(counts, 1)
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
