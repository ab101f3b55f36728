"""Each column's importance: the share of the target's variance that it explains, or may be expected to."""

import math
from collections.abc import Iterable
from functools import partial

import numpy as np
from scipy.special import expit

from ..regression.model import Model
from ..regression.projection import Projection
from ..regression.terms import columns_of
from ..scan.nominees import Nominated
from ..scan.plan import EFFECT_SIZES, PRIOR_OF_FORMS, PRIOR_OF_HUBS, SHARE_OF_ORDER


def _sequential_sums(model: Model, projection: Projection, residuals: np.ndarray) -> np.ndarray:
    """What each column's terms add to those that entered before them. A set's sum counts for each of its members."""
    squares, sums = np.sum(projection.regress(residuals)[1][..., 0] ** 2, axis=0), np.zeros(model.coder.table.n_columns)
    for term, span in model.spans.items():
        sums[list(columns_of(term))] += squares[span].sum()
    return sums


def explained_shares(model: Model) -> np.ndarray:
    """The mean of what a column adds to those before it and of what is lost without it, over the total sum of squares.

    The first alone would miss what a logit makes of several columns, and the second what columns have in common.
    """
    null = model.family.null()
    weights = null.weights.mean(axis=1, keepdims=True) * np.ones_like(null.weights)
    error = partial(model.family.unexplained, null=null)

    projection = Projection(model.coder.strata(model.absorbed), model.design, weights)
    sums = _sequential_sums(model, projection, null.residuals)
    first, second = projection.regress(weights * model.fit.predictor)
    for column in {column for term in model.spans for column in columns_of(term)}:
        own = projection.unique_to(
            np.concatenate([span for term, span in model.spans.items() if column in columns_of(term)])
        )
        without = model.family.at(model.fit.predictor - projection.function(0 * first, own @ (own.mT @ second)))
        sums[column] += np.clip(error(without) - error(model.fit), 0, error(null))
    return sums / (2 * error(null))


def _log_bayes_factor(statistics: np.ndarray, freedom: np.ndarray, scale: float = 1.0) -> np.ndarray:
    """Under Zellner's g-prior, averaged over a few sizes of effect."""
    sizes = [scale * size for size in EFFECT_SIZES]
    by_size = [statistics / 2 * size / (1 + size) - freedom / 2 * math.log1p(size) for size in sizes]
    return np.logaddexp.reduce(by_size) - math.log(len(sizes))


def evidence_alone(statistics: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """log(1 + posterior odds) for each column, from its rough scores. Weak evidence thus adds up as chances do."""
    log_odds = np.logaddexp.reduce(_log_bayes_factor(statistics, freedom) + np.log(PRIOR_OF_FORMS), axis=1)
    return np.logaddexp(0, log_odds + math.log(SHARE_OF_ORDER[1] / max(len(statistics), 1)))


def evidence_in_sets(looks: Iterable[Nominated], n_searched: int, n_columns: int) -> np.ndarray:
    """The same for the sets that each column is in, by the best of several looks at one order."""
    best = np.zeros(n_columns)
    for groups, statistics, freedom in looks:
        order = groups.shape[1]
        log_prior = math.log(SHARE_OF_ORDER[order] / max(math.comb(n_searched, order), 1))
        # A nominee that does no better than chance owes its place to the order of ties.
        evidence = np.logaddexp(0, _log_bayes_factor(statistics, freedom) + log_prior) * (statistics > freedom)
        best = np.maximum(best, np.bincount(groups.ravel(), evidence.repeat(order), n_columns))
    return best


def hub_statistics(pairs: Nominated, n_searched: int, n_columns: int) -> np.ndarray:
    """The chi-square that each column can expect from interacting with many others, each too weakly to notice.

    Only the best pairs are listed, so each column's sum over them is set against that of the usual column.
    """
    groups, statistics, freedom = pairs
    excess = np.clip(statistics - np.maximum(freedom, statistics.min(initial=np.inf)), 0, 4 * math.log(n_searched))
    sums, usual = np.bincount(groups.ravel(), excess.repeat(2), n_columns), 2 * excess.sum() / n_searched
    # Correlated partners count the same evidence many times, which shows in how much the columns' sums differ.
    low, high = np.quantile(np.sort(sums)[-n_searched:], [0.16, 0.84])
    if not (variance := max(2 * np.sum(excess**2) / n_searched - usual**2 / n_searched, (high - low) ** 2 / 4)) > 0:
        return sums
    scale = 2 * usual / variance  # Satterthwaite's, which makes the sums about chi-square
    log_factors, n_hubs = _log_bayes_factor(sums * scale, np.array(usual * scale), 1 / EFFECT_SIZES[1]), PRIOR_OF_HUBS
    for _ in range(5):  # Empirical Bayes: where there is one hub, there are likely more.
        chances = expit(log_factors + math.log(n_hubs / n_searched))
        n_hubs = PRIOR_OF_HUBS + chances[sums > 0].sum()
    return chances * np.maximum(sums - usual, 0)
