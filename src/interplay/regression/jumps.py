"""Find the thresholds at which a column's effect jumps. Curves blur them, and what they miss looks like interaction."""

from collections.abc import Iterable

import numpy as np

from .algebra import cell_sums
from .model import Model
from .terms import Form, Term

_CLEAR_JUMP = 3.7  # standard errors
_MOST_ROUNDS = 4


def _clearest_jump(model: Model, curve: Term) -> list[Term]:
    """Where the residuals just above a value differ most from those just below, if clearly."""
    ranks = model.terms.ranks(curve.columns[0])
    n_values = int(ranks.max()) + 1
    if n_values <= curve.size:
        return []
    window, places = max(n_values // (2 * curve.size), 1), np.arange(1, n_values)
    totals = np.zeros((n_values + 1, 2, len(model.residuals[0])))
    totals[1:] = cell_sums(ranks, np.concatenate(model.residuals), n_values).cumsum(axis=0).reshape(n_values, 2, -1)
    below = totals[1:-1] - totals[np.maximum(places - window, 0)]
    above = totals[np.minimum(places + window, n_values)] - totals[1:-1]
    weights = below[:, 1] + 1, above[:, 1] + 1  # The added row's worth damps stretches with no variance left.
    scores = abs(above[:, 0] / weights[1] - below[:, 0] / weights[0]) / np.sqrt(1 / weights[0] + 1 / weights[1])
    best = scores.max(axis=1).round(9).argmax()
    return [Term(curve.columns, Form.JUMP, int(places[best]))] if scores[best].max() > _CLEAR_JUMP else []


def with_jumps(model: Model, terms: Iterable[Term]) -> Model:
    """Add a jump wherever one of the single columns' curves among `terms` clearly misses one."""
    curves = [term for term in terms if term.form is Form.CURVE and len(term.columns) == 1]
    for _ in range(_MOST_ROUNDS):
        if not (jumps := [jump for curve in curves for jump in _clearest_jump(model, curve)]):
            break
        model = model.plus(jumps)
    return model
