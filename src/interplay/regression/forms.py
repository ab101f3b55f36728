"""Which terms to try for a column or set, and how to make a model follow the columns that it holds closely."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..scan.plan import CLEAR, MOST_CELLS, MOST_LEVELS, ROWS_PER_CELL
from .basis import Basis
from .model import Model
from .score import NO_EVIDENCE, Evidence, score_step, score_test
from .terms import Coder, Coding, Columns, Form, Term, columns_of

_BINS = 2, 3, 4, 8  # No one number fits all patterns.
_KNOTS = 5, 17, 65  # Each curve has the knots of those before it.
_MOST_PLACES = 1 << 16  # at which to look for a step


type Test = Callable[[Model, Columns, float], Tested]


class Tested(NamedTuple):
    columns: Columns
    log_p: float  # of the best term, corrected for the number of terms
    term: Term
    evidence: Evidence  # of that term


def resolutions(n_rows: int, order: int) -> list[int]:
    """The numbers of bins for numeric columns in sets of this order."""
    most = min(n_rows / ROWS_PER_CELL, MOST_CELLS / 2)
    return [2, *(bins for bins in _BINS[1:] if bins**order <= most)]


def _is_number(coder: Coder, column: int) -> bool:
    return bool(coder.table.is_numeric[column] and not coder.is_nominal[column])


def _is_graded(coder: Coder, column: int) -> bool:
    return not coder.is_nominal[column] and coder.n_levels(column) > 2


def _levels(coder: Coder, column: int, most: int) -> Coding:
    return Coding(column, Form.LEVELS, most if coder.n_levels(column) > most else 0)


def _product(coder: Coder, columns: Columns, form: Form, size: int = 0) -> Term:
    """The members that `form` does not suit enter by their levels. The widest are pooled until the cells are few."""
    suits = _is_graded if form is Form.LINE else _is_number
    term = {column: Coding(column, form, size) for column in columns if suits(coder, column)}
    others = sorted(set(columns) - set(term), key=lambda column: (coder.n_levels(column), column))
    room = MOST_CELLS / max(size, 2) ** len(term)
    for place, column in enumerate(others):
        most = int(np.clip(room ** (1 / (len(others) - place)) + 1e-9, 2, MOST_LEVELS))
        term[column], room = _levels(coder, column, most), room / min(most, coder.n_levels(column))
    return tuple(term[column] for column in columns)


def terms_to_test(coder: Coder, columns: Columns) -> list[Term]:
    """They depend on the columns alone, so that correcting for their number is enough."""
    terms: list[Term] = []
    n_rows, column = coder.table.n_rows, columns[0]
    if min(map(coder.n_levels, columns)) > 1:
        terms += [_product(coder, columns, Form.LINE)] if len(columns) <= 3 else []
        if len(columns) > 1:
            terms += [_product(coder, columns, Form.BINS, bins) for bins in resolutions(n_rows, len(columns))]
        elif _is_number(coder, column):
            terms += [(Coding(column, Form.CURVE, int(np.clip(n_rows / (2 * ROWS_PER_CELL), 3, _KNOTS[0]))),)]
        else:
            terms += [(_levels(coder, column, MOST_LEVELS),), (Coding(column, Form.LEVELS),)]
    if len(columns) == 1 and coder.table.codes.gaps[column]:
        terms += [(Coding(column, Form.GAPS),)]
    return list(dict.fromkeys(terms))


def _margins_in_gaps(model: Model, columns: Columns) -> list[Term]:
    """Where one member is missing, another may stand in for it. Its effect differs there, with no interaction."""
    held = [
        term[0]
        for term in model.terms
        if len(term) == 1 and term[0].column in columns and not model.coder.is_wide(term)
    ]
    gappy = {coding.column for coding in held if model.coder.table.codes.gaps[coding.column] >= ROWS_PER_CELL}
    margins = (
        (Coding(column, Form.GAPS), other) for column in sorted(gappy) for other in held if other.column != column
    )
    return [term for term in margins if term not in model.terms]


def best_test(model: Model, columns: Columns, log_level: float = 0.0, terms: list[Term] | None = None) -> Tested:
    """What a column adds to the model, or what a set adds to the model and to all its subsets.

    The p-value is exact only if it reaches `log_level`.
    """
    if not (terms := terms_to_test(model.coder, columns) if terms is None else terms):
        return Tested(columns, 0.0, (), NO_EVIDENCE)
    term = min(terms, key=lambda term: round(score_test(model, term, log_level).log_p, 6))
    evidence = score_test(model, term, log_level)
    if evidence.log_p < math.log(CLEAR) and (margins := _margins_in_gaps(model, columns)):
        return best_test(model.plus(margins), columns, log_level, terms)
    return Tested(columns, min(evidence.log_p + math.log(len(terms)), 0), term, evidence)


def distinct(model: Model, tests: list[Tested], log_level: Callable[[Tested], float]) -> list[bool]:
    """Whether each term still reaches its level once those before it that do have entered, to first order."""
    residuals, verdicts = model.residuals, list[bool]()
    for test in tests if len(tests) > 1 else ():
        evidence, step = score_step(model, test.term, residuals)
        verdicts.append(not verdicts or evidence.log_p <= log_level(test))
        residuals = residuals - model.fit.weights * step if verdicts[-1] else residuals
    return verdicts or [True] * len(tests)


def main_effects(coder: Coder, columns: Iterable[int]) -> list[Term]:
    """The plainest term of each column that varies."""
    return [_product(coder, (column,), Form.LINE) for column in columns if coder.n_levels(column) > 1]


def test_as_scanned(model: Model, columns: Columns, coding: tuple[Form, int], log_level: float = 0.0) -> Tested:
    """Only the term that a scan saw, though corrected for all. It is never clearer than `best_test`."""
    test = best_test(model, columns, log_level, [_product(model.coder, columns, *coding)])
    return test._replace(log_p=min(test.log_p + math.log(max(len(terms_to_test(model.coder, columns)), 1)), 0))


def product_test(model: Model, columns: Columns, log_level: float = 0.0) -> Tested:
    """For a set, only the product of its members' values."""
    is_set = len(columns) > 1 and min(map(model.coder.n_levels, columns)) > 1
    return best_test(model, columns, log_level, [_product(model.coder, columns, Form.LINE)] if is_set else None)


def covariate_terms(coder: Coder, columns: Iterable[int]) -> list[Term]:
    """A line for a number, and else every level. A box that is ticked or left blank has only its gaps."""
    forms = {column: Form.LINE if _is_number(coder, column) else Form.LEVELS for column in columns}
    return [(Coding(column, form if coder.n_levels(column) > 1 else Form.GAPS),) for column, form in forms.items()]


def _clearest_step(model: Model, column: int) -> list[Term]:
    """Where the residuals just above a value differ most from those just below, if by more than chance would have it.

    A curve blurs a jump, and in a logit what it misses does not add to the other effects.
    """
    stride = -(-model.coder.n_levels(column) // _MOST_PLACES)
    ranks, fit = Basis.of_levels(model.coder.levels(column) // stride), model.fit
    model.coder.charge(100)
    window = max(ranks.width // (4 * _KNOTS[1]), 1)
    sums = np.stack([ranks.sums(model.residuals), ranks.sums(fit.variances + model.residuals**2) / 2])
    totals = np.pad(sums.cumsum(axis=2), [(0, 0), (0, 0), (window, window - 1)], "edge")
    totals[..., :window] = 0
    windows = totals[..., window:] - totals[..., :-window]
    windows[1] += fit.dispersion  # One more row's worth damps stretches with no variance left.
    (below, spread_below), (above, spread_above) = windows[..., :-window], windows[..., window:]
    squares = ((above / spread_above - below / spread_below) ** 2 / (1 / spread_above + 1 / spread_below)).max(axis=0)
    best = int(squares.round(9).argmax())
    return [(Coding(column, Form.STEP, (best + 1) * stride),)] if squares[best] > 2 * math.log(len(squares) + 1) else []


def _is_coarser(term: Term, other: Term) -> bool:
    """Whether the term is a curve whose knots the other has too."""
    return len(term) == 1 and term[0][:2] == other[0][:2] and term[0].form is Form.CURVE and term < other[:1] == other


def _finer_terms(model: Model, columns: Columns) -> list[Term]:
    coder, most = model.coder, model.n_rows / (2 * ROWS_PER_CELL * model.family.n_free)
    terms = terms_to_test(coder, columns)
    if len(columns) <= 2 and any(_is_number(coder, column) and coder.n_levels(column) > 2 for column in columns):
        knots = _KNOTS if len(columns) == 1 else _KNOTS[:1]
        terms += [_product(coder, columns, Form.CURVE, size) for size in knots if size ** len(columns) <= most]
        terms += _clearest_step(model, columns[0]) if len(columns) == 1 else []
    own = [term for term in model.terms if columns_of(term) == columns]
    return [term for term in dict.fromkeys(terms) if not any(term == held or _is_coarser(term, held) for held in own)]


def refined(model: Model, log_level: float, sets: Iterable[Columns]) -> Model:
    """Add other terms of some of the model's columns and sets, while they help.

    What a coarse term misses would else be credited to a neighbour of its column, or to an interaction.
    """
    while sets := list(sets):
        is_large = model.design.n_slots > MOST_LEVELS  # Then most of a test's work is for the other columns.
        tested = [
            best_test(model.around(own) if is_large else model, own, log_level, _finer_terms(model, own))
            for own in sets
        ]
        better = [test.term for test in tested if test.log_p <= log_level]
        held = [term for term in model.terms if not any(_is_coarser(term, finer) for finer in better)]
        model, sets = model.with_terms(held + better), map(columns_of, better)
    return model
