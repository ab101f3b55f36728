"""Drop the chosen columns that the others make needless."""

import math

import numpy as np

from ..regression.terms import Form, Term
from ..regression.testing import least_log_p, with_joint_cells
from .choose import Choice
from .copies import Copies

ADDS_SOMETHING = 0.04  # times alpha: the level at which a column that is known to be relevant must add to the others
_COPY_MAY_LOSE = 0.1  # of what it and its twin explain together


def _swapped(term: Term, column: int, twin: int | None) -> Term:
    if column not in term.columns or twin is None or term.form is Form.GAPS:
        return term.without(column)
    return term._replace(columns=tuple(sorted({*term.without(column).columns, twin})))


def _drop_if_needless(choice: Choice, column: int, twin: int | None) -> None:
    """Judge a column against the model without it, in which its twin, if it has one, takes its place."""
    model = choice.model
    own = [term for term in model.included if column in term.columns]
    reduced = model.refit(_swapped(term, column, twin) for term in model.included)
    is_needless = False
    if twin is not None:
        neither = model.refit(term.without(column).without(twin) for term in model.included)
        is_needless = reduced.loss - model.loss <= _COPY_MAY_LOSE * (neither.loss - model.loss)
    if not is_needless:
        null = with_joint_cells(reduced, [other for other in choice.chosen.tolist() if other != column])
        is_needless = least_log_p(null, own) > choice.alpha.log + math.log(ADDS_SOMETHING)
    if is_needless:
        entries = (entry._replace(term=_swapped(entry.term, column, twin)) for entry in choice.confirmed)
        choice.confirmed = [entry for entry in entries if set(entry.term.columns).difference(choice.covariates)]
        choice.model = reduced


def drop_needless(choice: Choice, copies: Copies, credit: np.ndarray) -> None:
    """The weakest go first, and of equals the last. A lone survivor has already passed a harder test, and gives way
    only to a covariate that it copies."""
    chosen, is_numeric = choice.chosen, choice.search.table.is_numeric
    for column in chosen[np.lexsort((-chosen, credit[chosen].round(6)))].tolist():
        is_lone = len(choice.confirmed) < 2
        others = choice.covariates.tolist() + ([] if is_lone else choice.chosen.tolist())
        likeness = copies.likeness(column)
        twins = [other for other in others if other in likeness and is_numeric[other] == is_numeric[column]]
        if twins or not is_lone:
            _drop_if_needless(choice, column, max(twins, key=likeness.__getitem__, default=None))
