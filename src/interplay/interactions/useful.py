"""Columns that are likely to help a model, though they could not be confirmed."""

import math
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..information.dependence import Dependence
from ..information.tails import chi2_log_p
from ..information.tree import fold_into_stronger
from ..regression.family import LEAST_WEIGHT
from ..regression.forms import Tested, best_test, distinct, main_effects
from ..regression.model import Model
from ..regression.numbers import Numbers
from ..regression.terms import Term
from ..scan.columns import best_surprise, column_scores
from ..scan.plan import (
    ALIKE,
    ALONE_FDR,
    CLEAR_MARGIN,
    ENOUGH_ROWS,
    LEAST_RESEMBLANCE,
    PATIENCE,
    ROWS_PER_CELL,
    SHARE_OF_ORDER,
    STEP_CYCLES,
    USEFUL_FDR,
    WINSORISED,
)
from ..table import read_features
from ..table.codes import read_levels
from .scans import moments
from .search import Search


class Useful(NamedTuple):
    columns: list[int]
    model: Model  # of the confirmed columns and those that add to them, with the rarest of very many levels pooled
    log_p: np.ndarray  # of what each other column adds to that


def discoveries(log_p: np.ndarray, rate: float, n_nulls: float | None = None) -> np.ndarray:
    """The places that Benjamini and Hochberg's rule passes, clearest first. `n_nulls` defaults to Storey's estimate."""
    n_nulls = n_nulls or min(2 * (int(np.sum(log_p > math.log(0.5))) + 1), len(log_p))
    order = np.argsort(log_p.round(9), kind="stable")
    passes = log_p[order] <= np.log(np.minimum(rate * np.arange(1, len(order) + 1) / max(n_nulls, 1), 0.5))
    return order[: np.flatnonzero(passes).max(initial=-1) + 1]


def _has_signal(log_p: np.ndarray, level: float, by_many: bool) -> bool:
    """By Simes's test, for a few effects, or with `by_many` also by Fisher's."""
    by_fisher = by_many and chi2_log_p(-2 * log_p.sum(), 2 * len(log_p)) <= math.log(level)
    return bool(by_fisher or len(discoveries(log_p, level, len(log_p))))


def additions(
    search: Search, model: Model, others: np.ndarray, last_cycle: float
) -> tuple[np.ndarray, dict[int, Tested]]:
    """What each column adds to the model: exactly for the most promising, by their places, and else roughly."""
    log_p, tests, n_misses = search.nominator.log_p(model)[others], dict[int, Tested](), 0
    last_hit = model.coder.cycles
    for place in np.argsort(log_p.round(9), kind="stable").tolist():
        if n_misses >= 2 * PATIENCE or model.coder.cycles > min(last_cycle, last_hit + STEP_CYCLES / PATIENCE):
            break
        tests[place] = best_test(model, (int(others[place]),))
        log_p[place] = tests[place].log_p
        if log_p[place] > math.log(USEFUL_FDR * len(tests) / len(others)):
            n_misses += 1
        else:
            last_hit = model.coder.cycles
    if model.sampling.is_dependent:  # Then a rough score can be far too large.
        log_p[np.setdiff1d(np.arange(len(others)), list(tests))] = 0
    return log_p, tests


def _loosened(search: Search) -> Model:
    """A factor with very many levels explains everything about them, but only in the rows at hand."""
    model, base = search.stepwise.model, search.stepwise.base
    wide = [term for term in model.terms if model.coder.is_wide(term) and term not in base.terms]
    return model.without(wide).plus(main_effects(model.coder, (term[0].column for term in wide)))


def _winsorised(search: Search, model: Model) -> Model:
    """The same model of a target whose wildest residuals are drawn in, or a long tail would drown every weak effect."""
    if not model.family.is_continuous:
        return model
    errors = (model.fit.residuals / np.maximum(model.fit.weights, LEAST_WEIGHT))[:, 0]
    values = model.fit.predictor[:, 0] + errors.clip(*np.quantile(errors, [WINSORISED, 1 - WINSORISED]))
    if not np.ptp(values):
        return model
    return Model(model.coder, Numbers(values, search.study.readings.weights), model.sampling, model.terms)


def _related(search: Search, model: Model, others: np.ndarray) -> np.ndarray:
    """The columns that vary with the model's prediction or its first columns.

    In real tables those add something far more often than others do. Where a column adds nothing, its test does not
    depend on this, so they may be judged as a family of their own (Bourgon, Gentleman and Huber, 2010).
    """
    predictor, log_p, ones = model.fit.predictor, np.zeros(len(others)), np.ones((1, model.n_rows))
    ranks = (
        model.coder.levels(c)
        for c in search.stepwise.chosen[: PATIENCE // 2]
        if not model.coder.is_nominal[c] or model.coder.n_levels(c) == 2
    )
    prediction = predictor[:, 0] if model.family.n_outcomes == 1 else predictor.std(axis=1)
    axes = [axis for axis in (prediction, *ranks) if np.ptp(axis) > 1e-6]
    for axis in axes:
        scores = column_scores(search.study.codes, axis[None] / axis.std(), ones, others, model.coder.is_nominal)
        log_p = np.minimum(log_p, chi2_log_p(*scores).min(axis=1, initial=0) + math.log(2 * len(axes)))
    return others[discoveries(log_p, search.plan.alpha, len(others))]


def _distinct(model: Model, tests: list[Tested]) -> list[Term]:
    """The terms that keep some of their evidence beside the clearer ones."""
    tests = sorted(tests, key=lambda test: round(test.log_p, 6))
    are_distinct = distinct(model, tests, lambda test: test.evidence.log_p - test.log_p + tests[-1].log_p / 2)
    return [test.term for test in compress(tests, are_distinct)]


def _by_additions(search: Search, others: np.ndarray, level: float) -> Useful:
    """Add the columns that pass at a false discovery rate, if either family shows any signal at all."""
    model, added = _winsorised(search, loosened := _loosened(search)), list[int]()
    is_sure = len(others) < len(search.scope.columns)
    last_cycle = model.coder.cycles + search.plan.test_cycles(2, model.n_rows) / 2
    related, every = _related(search, model, others) if is_sure else others, np.zeros(search.study.table.n_columns)
    while True:
        passing, has_signal = [], False
        for family in filter(len, (np.intersect1d(others, related), np.setdiff1d(others, related))):
            every[family], tests = additions(search, model, family, last_cycle)
            has_signal |= _has_signal(every[family], level, by_many=is_sure)
            passing += [tests[place] for place in discoveries(every[family], USEFUL_FDR).tolist() if place in tests]
        if not has_signal or not (new := _distinct(model, passing)):
            return Useful(added, loosened.with_terms(model.terms), every)
        model, added = model.plus(new), added + [term[0].column for term in new]
        others = np.setdiff1d(others, added)


def _rows_suffice(search: Search) -> bool:
    """Whether a column that adds nothing visible can be said to add nothing."""
    model, classes = search.stepwise.model, search.study.readings.classes
    sizes = np.full(2, model.n_rows / 2) if classes is None else np.bincount(classes)
    per_class = min(sizes.mean() if search.study.readings.numbers is None else np.inf, model.n_rows - sizes.max())
    n_parameters = model.projection.rank * model.family.n_free
    return bool(per_class >= ENOUGH_ROWS and model.n_rows >= ROWS_PER_CELL * n_parameters)


def _beats_shuffling(search: Search, columns: np.ndarray, level: float) -> bool:
    """A permutation test of the best columns together. With few rows it has far more power than Bonferroni's rule."""
    base, codes, rng = search.stepwise.base, search.study.codes, np.random.default_rng(0)
    if base.sampling.is_dependent or base.absorbed:
        return False

    def best(rows: np.ndarray) -> float:
        moved = np.empty((2, *base.residuals.T.shape))
        moved[..., by_content] = np.array(moments(base))[..., rows]
        scores = column_scores(codes, moved[0], moved[1], columns, base.coder.is_nominal)
        return float(np.sort(best_surprise(*scores))[-2 * PATIENCE :].sum())

    by_content = np.lexsort(read_levels(codes, columns[:PATIENCE]))  # so that the rows' order changes nothing
    observed, n_shuffles = best(by_content), min(round(2 / level), 1000) - 1
    as_high = (rows for _ in range(n_shuffles) if best(rows := rng.permutation(by_content)) >= observed - 1e-9)
    return len(list(islice(as_high, 2))) < 2


def _uncovered(search: Search, candidates: np.ndarray) -> np.ndarray:
    """As in FCBF, the candidates that no stronger column resembles more than they resemble the target.

    If they are few, any others follow that are no copies.
    """
    if not len(candidates):
        return candidates
    columns = np.union1d(candidates, search.stepwise.chosen).astype(np.intp)
    table, base = search.study.table.take(columns), search.stepwise.base
    if base.terms:  # Likeness and relevance that the covariates cause do not count.
        values = np.array([base.coder.values(column) for column in columns.tolist()])[..., None]
        centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
        table = read_features(
            np.hstack([(own - base.projection.fitted(base.fit.weights * own))[:, :1] for own in centred])
        )
    dependence = Dependence.of(table, search.study.target, "mdl")
    r, columns = dependence.relevance, columns[dependence.columns]

    def standing(least: float) -> np.ndarray:
        needed = np.maximum(r + CLEAR_MARGIN, least)
        representatives = fold_into_stronger(r, covers=lambda p: dependence.similarity(p) >= needed)
        return candidates[np.isin(candidates, columns[(representatives == np.arange(len(r))) & (r > 0)])]

    first, room = standing(LEAST_RESEMBLANCE)[: base.n_rows], base.n_rows // ROWS_PER_CELL
    return pd.unique(np.append(first, standing(ALIKE)))[:room] if len(first) < room else first


def useful_columns(search: Search, confirmed: list[int], alone: np.ndarray) -> Useful:
    """Those that add to the `confirmed` ones.

    With few rows, what a column adds cannot be seen. Then its effect `alone` counts, unless another covers it.
    """
    others, level = np.setdiff1d(search.scope.columns, confirmed), search.plan.alpha * SHARE_OF_ORDER[1]
    useful = _by_additions(search, others, level)
    if _rows_suffice(search) or not len(others):
        return useful
    if not (_has_signal(alone[others], level, by_many=bool(confirmed)) or _beats_shuffling(search, others, level)):
        return useful
    relevant = others[discoveries(alone[others], ALONE_FDR)]
    further = _uncovered(search, relevant[~np.isin(relevant, useful.columns)])
    return useful._replace(columns=useful.columns + further.tolist())
