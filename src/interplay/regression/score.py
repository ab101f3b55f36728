"""Rao's score test of what a term adds to a model. Every p-value of the default methods comes from here.

The term's highest-order functions are rid of all that the model and the term's lower orders can express. Of their
combinations, the *direction* d is the one that best follows the residuals r. The statistic is (Σ d·r)² over the larger
of two variances, the model's and the sandwich's, and has as many degrees of freedom as there were functions to combine.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..information.tails import chi2_log_p
from ..kernels.design import orthonormalise
from ..scan.plan import SAME_EVIDENCE
from .basis import Basis
from .model import Model
from .projection import NEW, RIDGE
from .serial import bartlett_factor
from .terms import Form, Term


class Evidence(NamedTuple):
    statistic: float  # chi-square, if the term does nothing
    freedom: float
    log_p: float

    @classmethod
    def of(cls, statistic: float, freedom: float) -> Evidence:
        return cls(statistic, freedom, float(chi2_log_p(statistic, freedom)))


NO_EVIDENCE = Evidence(0.0, 1.0, 0.0)


def score_test(model: Model, term: Term, log_level: float = 0.0) -> Evidence:
    """Of a column's effect, or of a set's highest-order interaction, on the rows where its columns are present.

    A term that is far from `log_level` gets no evidence, for half the work.
    """
    known_level, evidence = model.tested.get(term, (-math.inf, NO_EVIDENCE))
    if evidence is NO_EVIDENCE and known_level < log_level:
        evidence = score_step(model, term, model.residuals, log_level)[0]
        model.tested[term] = log_level, evidence
    return evidence


def score_step(model: Model, term: Term, residuals: np.ndarray, log_level: float = 0.0) -> tuple[Evidence, np.ndarray]:
    """The test against given residuals, and the change in the predictor if the term entered, to first order."""
    basis, weights, k = model.coder.basis(term), model.fit.weights, model.family.n_outcomes
    slots = model.design.n_slots
    model.coder.charge((slots * (basis.n_slots + 1) + 10 * basis.n_slots) * (1 + k / 2), k * basis.width**3)
    is_thin = [coding[1:] for coding in term] == [(Form.LEVELS, 0)] and 2 * basis.width * k > model.n_rows
    if model.coder.is_wide(term) or is_thin:
        return _many_levels(model, basis, residuals)
    first, second = model.projection.coordinates_of(basis)
    contrasts, n_lower = model.coder.contrasts(term)
    gram = basis.gram(weights)
    least = NEW * np.einsum("kab,ab->ka", contrasts @ gram, contrasts)
    beyond = gram - first.mT @ first - second.mT @ second
    orthonormalise(contrasts @ beyond @ contrasts.T, least, orthonormal := np.zeros_like(beyond))
    top = orthonormal[:, n_lower:] @ contrasts
    freedom = np.count_nonzero(top.any(axis=2)) * model.family.n_free / k
    scores = top @ basis.sums(residuals)[..., None]
    if not freedom or chi2_log_p(np.sum(scores**2) / model.fit.dispersion, freedom) > SAME_EVIDENCE * log_level:
        return NO_EVIDENCE, np.zeros_like(residuals)

    # Cells whose rows vary more than the model expects count for less, or one wild row would set the direction.
    excess = np.maximum(basis.sums(residuals**2 - model.fit.variances, squared=True), 0) / model.fit.dispersion
    in_cells = top @ beyond / np.maximum(np.einsum("kaa->ka", gram), np.finfo(float).tiny)[:, None]
    damping = np.eye(top.shape[1]) + (in_cells * excess[:, None]) @ in_cells.mT
    coefficients = top.mT @ np.linalg.solve(damping, scores)
    direction = basis.combine(coefficients[..., 0])
    model.projection.function(-first @ coefficients, -second @ coefficients, direction)
    return _judge(model, direction, residuals, freedom, is_single=len(term) == 1)


def line_statistics(model: Model, values: np.ndarray) -> np.ndarray:
    """The plain score statistics of straight lines, for many columns at once. `values` is (columns, rows)."""
    low, high = np.fmin.reduce(values, axis=1) / 2, np.fmax.reduce(values, axis=1) / 2
    lines = np.divide(values.T, np.fmax(high - low, np.finfo(float).tiny), order="C")
    is_present, projection = lines == lines, model.projection
    lines[~is_present] = 0
    lines -= is_present * (lines.sum(axis=0) / np.maximum(is_present.sum(axis=0), 1))
    weighted = [weights[:, None] * lines for weights in model.fit.weights.T]
    sums = (np.array([part.sums(own).T for own in weighted]) for part in (projection.strata, projection.design))
    whole = np.array([np.einsum("ij,ij->j", own, lines) for own in weighted])
    beyond = whole - sum(np.sum(part**2, axis=1) for part in projection.coordinates(*sums))
    squares = (model.residuals.T @ lines) ** 2 / np.where(beyond > NEW * whole, beyond, np.inf)
    return squares.mean(axis=0) * model.family.n_free * (1 - projection.rank / model.n_rows) / model.fit.dispersion


def removal_test(model: Model, terms: Iterable[Term]) -> Evidence:
    """The same test of some of a model's own terms, against the residuals without them, to first order.

    It needs no refit. Like Wald's test, it sees nothing in terms that predict some rows with certainty.
    """
    projection, fit = model.projection, model.fit
    model.coder.charge(model.design.n_slots * model.family.n_outcomes)
    directions = projection.unique_to(np.concatenate([model.spans[term] for term in terms]))
    if not (freedom := np.count_nonzero(directions.any(axis=1)) * model.family.n_free / len(directions)):
        return NO_EVIDENCE
    first, second = model.coordinates
    effect = projection.function(0 * first, directions @ (directions.mT @ second))
    return _judge(model, effect, model.residuals + fit.weights * effect, freedom, is_single=False)[0]


def _judge(
    model: Model, direction: np.ndarray, residuals: np.ndarray, freedom: float, is_single: bool
) -> tuple[Evidence, np.ndarray]:
    (groups, is_serial, *_), weighted = model.sampling, model.fit.weights * direction
    parts = model.fit.scores_along(direction, residuals)
    score, n_units = float(parts.sum()), model.n_rows - model.projection.rank
    length = score / max(np.vdot(weighted, direction), np.finfo(float).tiny)
    if groups is not None:
        sandwich = np.sum(groups.sums(parts[:, None]) ** 2)
    elif is_single:
        # A rare level's effect swells its own squares. As in Bernstein's inequality, only a third of that need count.
        fitted = length * np.einsum("ik,ik->i", direction, weighted)
        sandwich = np.sum((parts - fitted) ** 2 + fitted**2 / 3)
    else:
        sandwich = parts @ parts
    variance = max(model.fit.variance_along(direction), sandwich) * model.n_rows / max(n_units, 1)
    if n_units <= freedom / model.family.n_free or not variance > 0:
        return NO_EVIDENCE, length * direction

    share = score**2 / (variance * n_units)  # of what is left to explain
    if groups is not None:
        share, n_units = score**2 / max(variance * groups.width, sandwich), _groups_left(model, groups, direction)
    if is_serial:
        n_units /= bartlett_factor(direction, residuals)
    if groups is None and not model.family.is_continuous:
        return Evidence.of(n_units * share, freedom), length * direction
    # The variance is estimated, so the tail is Fisher's F. Bartlett's transformation turns that into chi-square.
    statistic = -max(n_units - freedom / 2 - 1, 0) * math.log1p(-min(share, 1 - 1e-12))
    return Evidence.of(statistic, freedom), length * direction


def _groups_left(model: Model, groups: Basis, direction: np.ndarray) -> float:
    """The groups, less those that the model has used up, in so far as the direction lies between groups."""
    weights = model.fit.weights
    between = np.sum(groups.sums(weights * direction) ** 2 / groups.sums(weights)) / np.sum(weights * direction**2)
    return groups.width - max(between * model.groups_used, 1)


def _many_levels(model: Model, levels: Basis, residuals: np.ndarray) -> tuple[Evidence, np.ndarray]:
    """The score test for a variance component: do the residuals of different rows agree within levels?

    With thin levels Pearson's statistic is far from chi-square. So each level's own squares are taken out, which leaves
    a mean of exactly 0, and the tail is matched to the variance and skew of what remains (Pearson, 1959).
    """
    fit, groups = model.fit, model.sampling.groups
    step = levels.combine(levels.sums(residuals) / (levels.sums(fit.weights) + fit.weights.mean()))
    parts, variances = residuals, fit.variances
    if groups is not None:  # Rows of one group agree anyway, so they count as one.
        keys = np.maximum(levels.cells * np.int64(groups.width) + groups.cells, -1)
        keys, cells = np.unique(keys, return_inverse=True)
        parts, variances = (Basis.of_levels(cells).sums(amounts).T.copy() for amounts in (parts, variances))
        levels = Basis.of_levels(keys // groups.width)

    def over_pairs(amounts: np.ndarray) -> np.ndarray:
        return levels.sums(amounts) ** 2 - levels.sums(amounts**2)

    scales = levels.sums(variances) + variances.mean(axis=0)[:, None]
    spreads = np.sqrt(np.maximum(over_pairs(variances), over_pairs(parts**2)).clip(0)) / scales
    spreads *= math.sqrt(min(model.family.n_outcomes, 2))  # Two classes' residuals may mirror each other.
    if (variance := np.sum(spreads**2)) < RIDGE:
        return NO_EVIDENCE, step
    freedom = variance**3 / np.sum(spreads**3) ** 2
    statistic = freedom + np.sum(over_pairs(parts) / scales) * math.sqrt(freedom / variance)
    return Evidence.of(statistic / (bartlett_factor(step, residuals) if model.sampling.is_serial else 1), freedom), step
