"""Which forms to try for a column or group, and the test that tells an interaction from effects that add."""

import math
from collections.abc import Iterable
from itertools import combinations

import numpy as np

from ..table import Table, Target
from .classes import ClassModel, Outcome
from .jumps import with_jumps
from .model import NO_EVIDENCE, Evidence, Leftover, Meter, Model
from .numbers import NumberModel
from .terms import Form, Term, Terms

_MOST_SMOOTH, _MOST_SMOOTH_IF_TALL = 128, 33  # parameters of one smooth term
_REFINING_LOG_P = math.log(0.002)


def empty_model(table: Table, target: Target) -> Model:
    if target.is_numeric:
        return NumberModel(target.values, Terms(table), Meter())
    return ClassModel(Outcome(target.values), Terms(table), Meter())


def resolutions(n_rows: int, order: int) -> list[int]:
    """The numbers of bins for numeric columns in groups of this order. No one number fits all patterns."""
    if order == 1:
        return [min(max(n_rows // 25, 3), 8)]
    tried = {2: (3, 4, 6, 8), 3: (3,)}.get(order, ())
    return [2, *(bins for bins in tried if n_rows >= (8 if bins < 6 else 12) * bins**order)]


def cell_term(model: Leftover, columns: tuple[int, ...], bins: int) -> Term:
    return Term(columns, Form.CELLS, bins if model.terms.any_numeric(columns) else 0)


def _affordable(model: Model, terms: Iterable[Term]) -> list[Term]:
    most = min(_MOST_SMOOTH, max(model.n_rows / 4, 2 * model.n_outcomes))
    if model.is_tall:
        most = min(most, _MOST_SMOOTH_IF_TALL * model.n_outcomes)
    return [term for term in terms if term.form is Form.CELLS or model.terms.width(term) * model.n_outcomes <= most]


def forms_to_test(model: Model, columns: tuple[int, ...]) -> list[Term]:
    """They depend on the columns alone, so that correcting for their number is enough."""
    table, terms = model.terms.table, model.terms
    is_numeric = terms.any_numeric(columns)
    forms = list(dict.fromkeys(cell_term(model, columns, bins) for bins in resolutions(model.n_rows, len(columns))))
    if is_numeric or any(terms.is_ordered(column) and table.codes.levels[column] > 2 for column in columns):
        forms.append(Term(columns, Form.TREND))
    if is_numeric and len(columns) == 1:
        forms.append(Term(columns, Form.CURVE, 5))
    return _affordable(model, forms)


def least_log_p(model: Model, terms: list[Term]) -> float:
    """The best evidence among some terms, corrected for their number."""
    return min(model.test(term).log_p for term in terms) + math.log(len(terms))


def refined(model: Model, columns: tuple[int, ...]) -> Model:
    """Add whichever other forms of a column or group still help, so that its copies have nothing left to add."""
    forms = forms_to_test(model, columns)[::-1]
    if model.terms.any_numeric(columns):
        knots = (2, 9, 17, 33) if len(columns) == 1 else (2, 5)
        forms += _affordable(model, (Term(columns, Form.CURVE, size) for size in knots if 20 * size < model.n_rows))
    for term in forms:
        if term not in model.included and model.test(term).log_p < _REFINING_LOG_P:
            model = model.plus([term])
    return model


def with_joint_cells(model: Model, columns: list[int]) -> Model:
    """Let a few categorical columns explain the target in any way at all, found or not."""
    table = model.terms.table
    n_cells = math.prod(table.codes.levels[columns].tolist())
    is_affordable = len(columns) > 1 and 0 < n_cells * model.n_outcomes <= model.n_rows / 20
    return model.plus([Term(tuple(columns), Form.CELLS)]) if is_affordable else model


def main_effects(model: Model, column: int) -> list[Term]:
    """Terms flexible enough to absorb whatever a column does alone."""
    if not model.terms.table.is_numeric[column]:
        return [Term((column,), Form.CELLS)]
    knots = int(np.clip(model.n_rows ** (1 / 3) / math.sqrt(model.n_outcomes), 2, 33))
    return [Term((column,), Form.TREND), Term((column,), Form.CURVE, knots)]


def adjusted_for(model: Model, covariates: np.ndarray) -> Model:
    table = model.terms.table
    has_level_per_row = table.is_identifier & ~table.is_numeric
    if named := table.names[covariates[has_level_per_row[covariates]]].tolist():
        raise ValueError(
            f"The covariate {named[0]!r} has a value for nearly every row, so it would explain everything."
        )
    gaps = [Term((column,), Form.GAPS) for column in covariates.tolist() if table.codes.gaps[column]]
    usable = covariates[~table.is_constant[covariates]].tolist()
    lines = [
        Term((column,), Form.CURVE, 2) if table.is_numeric[column] else Term((column,), Form.CELLS) for column in usable
    ]
    model = model.plus([*filter(model.terms.varies, gaps), *lines])
    for column in usable:
        model = refined(model, (column,))
    return with_joint_cells(model, [column for column in usable if not table.is_numeric[column]])


def _highest_freedom(model: Model, term: Term) -> int:
    """Of a group's top interaction, by inclusion and exclusion over the occupied cells of its margins."""
    order = len(term.columns)
    subsets = (subset for size in range(order + 1) for subset in combinations(term.columns, size))
    return max(sum((-1) ** (order - len(s)) * model.terms.width(term._replace(columns=s)) for s in subsets), 1)


def interaction_evidence(model: Model, term: Term) -> Evidence:
    """What a group adds to all its subsets, to flexible effects of its members, and to the rest of the model."""
    members = set(term.columns)
    others = [other for other in model.included if not members <= set(other.columns)]
    alone = [effect for column in term.columns for effect in main_effects(model, column)]
    lower = [*(term.without(column) for column in term.columns), *alone]
    if model.terms.has_gaps(term) or model.unpooled is not None:
        # Where a cause is missing its neighbours stand in for it, and undoing that would look like an interaction. And
        # effects that add for each class do not add for a pool of classes.
        present = model.terms.present(term)
        complete = model.empty_on(present if model.unpooled is None else present & model.unpooled)
        if complete is None or not complete.terms.varies(term):
            return NO_EVIDENCE
        null = complete.plus(filter(complete.terms.varies, [*others, *lower]))
    else:
        null = model.plus(lower) if len(others) == len(model.included) else model.refit([*others, *lower])
    null = with_jumps(null, alone)
    return null.test(term, _highest_freedom(null, term) if term.form is Form.CELLS else None)
