"""Columns that are likely to help a model, though they could not be confirmed."""

import math
from typing import NamedTuple

import numpy as np

from ..information.dependence import Dependence
from ..information.tails import chi2_log_p
from ..information.tree import fold_into_stronger
from ..regression.forms import Tested, best_test, main_effects
from ..regression.model import Model
from ..regression.score import score_step
from ..regression.terms import Term
from ..scan.plan import (
    CLEAR_MARGIN,
    ENOUGH_ROWS,
    LEAST_RESEMBLANCE,
    PATIENCE,
    ROWS_PER_CELL,
    SHARE_OF_ORDER,
    USEFUL_FDR,
)
from ..table import read_features
from .search import Search


class Useful(NamedTuple):
    columns: list[int]
    model: Model  # of the confirmed columns and those that add to them, with the rarest of very many levels pooled
    log_p: np.ndarray  # of what each other column adds to the confirmed and the useful ones


def discoveries(log_p: np.ndarray, rate: float, n_nulls: float) -> np.ndarray:
    """The places that Benjamini and Hochberg's rule passes, clearest first."""
    order = np.argsort(log_p.round(9), kind="stable")
    passes = log_p[order] <= np.log(np.minimum(rate * np.arange(1, len(order) + 1) / max(n_nulls, 1), 0.5))
    return order[: np.flatnonzero(passes).max(initial=-1) + 1]


def _n_nulls(log_p: np.ndarray) -> float:
    """Storey's estimate of how many columns have no effect."""
    return min(2 * (int(np.sum(log_p > math.log(0.5))) + 1), len(log_p))


def _has_signal(log_p: np.ndarray, level: float, by_many: bool) -> bool:
    """By Simes's test, for a few effects, or with `by_many` also by Fisher's."""
    by_fisher = by_many and chi2_log_p(-2 * log_p.sum(), 2 * len(log_p)) <= math.log(level)
    return bool(by_fisher or len(discoveries(log_p, level, len(log_p))))


def _loosened(search: Search) -> Model:
    """A factor with very many levels explains everything about them, but only in the rows at hand."""
    model, base = search.stepwise.model, search.stepwise.base
    wide = [term for term in model.terms if model.coder.is_wide(term) and term not in base.terms]
    return model.without(wide).plus(main_effects(model.coder, (term[0].column for term in wide)))


def additions(
    search: Search, model: Model, others: np.ndarray, last_cycle: float
) -> tuple[np.ndarray, dict[int, Tested]]:
    """What each column adds to the model: exactly for the most promising, by their places, and else roughly."""
    log_p, tests, n_misses = search.nominator.log_p(model)[others], dict[int, Tested](), 0
    for place in np.argsort(log_p.round(9), kind="stable").tolist():
        if n_misses >= 2 * PATIENCE or model.coder.cycles > last_cycle:
            break
        tests[place] = best_test(model, (int(others[place]),))
        log_p[place] = tests[place].log_p
        n_misses += log_p[place] > math.log(USEFUL_FDR * len(tests) / len(others))
    return log_p, tests


def _distinct(model: Model, tests: list[Tested]) -> list[Term]:
    """The terms that are as clear as the last of them, even beside those before."""
    residuals, terms = model.residuals, list[Term]()
    for test in tests:
        evidence, step = score_step(model, test.term, residuals)
        if evidence.log_p - test.evidence.log_p + test.log_p <= tests[-1].log_p / 2:
            residuals, terms = residuals - model.fit.weights * step, [*terms, test.term]
    return terms


def _rows_suffice(model: Model, sizes: np.ndarray | None) -> bool:
    """Whether a column that adds nothing visible can be said to add nothing. `sizes` are those of the classes."""
    per_class = model.n_rows / 2 if sizes is None else min(sizes.mean(), model.n_rows - sizes.max())
    return per_class >= ENOUGH_ROWS and model.n_rows >= ROWS_PER_CELL * model.projection.rank * model.family.n_free


def _uncovered(search: Search, candidates: np.ndarray) -> np.ndarray:
    """As in FCBF, the candidates that no stronger column resembles more than they resemble the target."""
    columns = np.union1d(candidates, search.stepwise.chosen).astype(np.intp)
    table, base = search.study.table.take(columns), search.stepwise.base
    if base.terms:  # Likeness and relevance that the covariates cause do not count.
        values = np.array([base.coder.values(column) for column in columns.tolist()])[..., None]
        centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
        table = read_features(
            np.transpose([(own - base.projection.fitted(base.fit.weights * own))[:, 0] for own in centred])
        )
    dependence = Dependence.of(table, search.study.target, "mdl")
    r, columns = dependence.relevance, columns[dependence.columns]
    needed = np.maximum(r + CLEAR_MARGIN, LEAST_RESEMBLANCE)
    representatives = fold_into_stronger(r, covers=lambda p: dependence.similarity(p) >= needed)
    return candidates[np.isin(candidates, columns[(representatives == np.arange(len(r))) & (r > 0)])]


def useful_columns(search: Search, kept: list[int], alone: np.ndarray) -> Useful:
    """Those that add to the `kept` ones at a false discovery rate, if together they show any signal at all.

    With few rows, what a column adds cannot be seen. Then its effect `alone` counts, unless another covers it.
    """
    model, alpha = _loosened(search), search.plan.alpha
    others, terms = np.setdiff1d(search.scope.columns, kept), list[Term]()
    last_cycle = model.coder.cycles + search.plan.test_cycles(2, model.n_rows) / 2
    while True:
        log_p, tests = additions(search, model, others, last_cycle)
        # With nothing confirmed, only a test that is nearly the one for single columns keeps the promise of alpha.
        is_open = _has_signal(log_p, alpha * SHARE_OF_ORDER[1], by_many=bool(kept or terms))
        found = discoveries(log_p, USEFUL_FDR, _n_nulls(log_p)).tolist() if is_open else []
        if not (new := _distinct(model, [tests[place] for place in found if place in tests])):
            break
        model, terms = model.plus(new), terms + new
        others = np.setdiff1d(others, [term[0].column for term in new])
    classes = search.study.readings.classes if search.study.readings.numbers is None else None
    sizes = None if classes is None else np.bincount(classes)
    if (kept or terms) and not _rows_suffice(search.stepwise.model, sizes):
        relevant = others[discoveries(alone[others], alpha, len(search.scope.columns))]
        terms += main_effects(model.coder, _uncovered(search, relevant).tolist()) if len(relevant) else []
    every = np.zeros(search.study.table.n_columns)
    every[others] = log_p
    return Useful([term[0].column for term in terms], model, every)
