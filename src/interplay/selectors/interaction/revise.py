"""Drop the chosen columns that the others make needless, and add the relevant ones that may still help."""

import math

import numpy as np

from ...measures.dependence import Dependence
from ...measures.models.model import Model
from ...measures.models.screens import Hints
from ...measures.models.terms import Form, Term
from ...measures.models.testing import forms_to_test, least_log_p, refined
from ...measures.tails import chi2_log_p
from ...measures.tree import fold_into_stronger
from .choose import Choice
from .copies import Copies

_ADDS_SOMETHING = 0.04  # times alpha: the level at which a column that is known to be relevant must add to the others
_FALSE_DISCOVERIES = 0.2  # times alpha
_COPY_MAY_LOSE = 0.1  # of what it and its twin explain together
_ENOUGH_ROWS_PER_CLASS = 100


def _with_joint_cells(model: Model, columns: list[int]) -> Model:
    """Let a few categorical columns explain the target in any way at all, found or not."""
    table = model.terms.table
    n_cells = math.prod(table.codes.levels[columns].tolist())
    is_affordable = len(columns) > 1 and 0 < n_cells * model.n_outcomes <= model.n_rows / 20
    return model.plus([Term(tuple(columns), Form.CELLS)]) if is_affordable else model


def _swapped(term: Term, column: int, twin: int | None) -> Term:
    if column not in term.columns or twin is None or term.form is Form.GAPS:
        return term.without(column)
    return term._replace(columns=tuple(sorted({*term.without(column).columns, twin})))


def _drop_if_needless(choice: Choice, column: int, twin: int | None) -> bool:
    """Judge a column against the model without it, in which its twin, if it has one, takes its place."""
    model = choice.model
    own = [term for term in model.included if column in term.columns]
    reduced = model.refit(_swapped(term, column, twin) for term in model.included)
    is_needless = False
    if twin is not None:
        neither = model.refit(term.without(column).without(twin) for term in model.included)
        is_needless = reduced.loss - model.loss <= _COPY_MAY_LOSE * (neither.loss - model.loss)
    if not is_needless:
        null = _with_joint_cells(reduced, [other for other in choice.chosen.tolist() if other != column])
        is_needless = least_log_p(null, own) > choice.alpha.log + math.log(_ADDS_SOMETHING)
    if is_needless:
        entries = (entry._replace(term=_swapped(entry.term, column, twin)) for entry in choice.confirmed)
        choice.model, choice.confirmed = reduced, [entry for entry in entries if entry.term.columns]
    return is_needless


def drop_needless(choice: Choice, copies: Copies, credit: np.ndarray) -> None:
    """The weakest go first, and of equals the last. A lone survivor has already passed a harder test."""
    chosen, is_numeric = choice.chosen, choice.search.table.is_numeric
    for column in chosen[np.lexsort((-chosen, credit[chosen].round(6)))].tolist():
        if len(choice.confirmed) < 2:
            return
        likeness = copies.likeness(column)
        twins = [
            other for other in choice.chosen.tolist() if other in likeness and is_numeric[other] == is_numeric[column]
        ]
        _drop_if_needless(choice, column, max(twins, key=likeness.__getitem__, default=None))


def _discoveries(hints: Hints, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Each column's log p alone, and the mask of those that Benjamini and Hochberg's rule passes."""
    log_p = chi2_log_p(hints.statistics[:2], hints.freedom[:2]).min(axis=0) + math.log(2)
    rising = np.sort(log_p)
    passing = rising[rising <= np.log(rate * np.arange(1, len(rising) + 1) / len(rising))]
    return log_p, log_p <= passing.max(initial=-np.inf)


def _uncovered(choice: Choice, copies: Copies, candidates: np.ndarray) -> np.ndarray:
    """The candidates that FCBF would keep beside the chosen columns, most relevant first."""
    search, chosen = choice.search, choice.chosen
    candidates = candidates[copies.representatives(chosen)[candidates] < 0]
    if not len(candidates):
        return candidates
    columns = np.union1d(candidates, chosen)
    dependence = Dependence.of(search.table.take(columns), search.target, "mdl")
    r = dependence.relevance
    representatives = fold_into_stronger(r, covers=lambda p: dependence.similarity(p) >= r)
    standing = np.flatnonzero((representatives == np.arange(len(r))) & (r > 0) & np.isin(columns, candidates))
    return columns[standing[np.argsort(-r[standing], kind="stable")]]


def _rows_suffice(choice: Choice) -> bool:
    """Whether a column that adds nothing visible can be said to add nothing."""
    model, target = choice.model, choice.search.target
    outside_largest = model.n_rows if target.is_numeric else model.n_rows - np.bincount(target.values).max()
    return min(model.n_rows / (model.n_outcomes + 1), outside_largest) >= _ENOUGH_ROWS_PER_CLASS


def further_relevant(choice: Choice, copies: Copies, hints: Hints) -> tuple[np.ndarray, np.ndarray]:
    """The columns to keep besides the chosen, and all that are surely relevant. `hints` are for each alone."""
    alpha, columns = choice.alpha, choice.search.columns
    log_p, is_discovered = _discoveries(hints, _FALSE_DISCOVERIES * alpha.alpha)
    certain = columns[log_p + alpha.for_order(1) <= alpha.log]
    if not choice.confirmed:
        return columns[:0], columns[:0]
    if not _rows_suffice(choice):
        return _uncovered(choice, copies, columns[is_discovered]), certain
    extra, model = [], None
    choice.open_stage()
    for column in _uncovered(choice, copies, certain).tolist():
        model = model or _with_joint_cells(choice.model, choice.chosen.tolist())
        if least_log_p(model, forms_to_test(model, (column,))) <= alpha.log + math.log(_ADDS_SOMETHING):
            extra.append(column)
            model = refined(model, (column,)) if choice.has_room(model) else model
    return np.array(extra, np.intp), certain
