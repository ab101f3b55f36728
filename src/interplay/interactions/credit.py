"""Rank columns by the evidence for every group that they are in, confirmed or not."""

import math

import numpy as np

from ..regression.screens import GAPS, LEVELS, TREND, Hints
from .choose import Confirmed
from .search import Found

_EFFECT_SIZES = np.array([3.0, 12.0, 100.0])  # Zellner's g: the prior variance of an effect, in sampling variances
_PRIOR_OF_ORDER = {1: 1.0, 2: 1.0, 3: 0.3, 4: 0.1, 5: 0.1}  # for all its groups together
_PRIOR_OF_FORM = {LEVELS: 0.5, TREND: 0.45, GAPS: 0.05}
_PRIOR_OF_SPREAD = 0.1


def _log_bayes_factor(statistic: np.ndarray, freedom: np.ndarray, sizes: np.ndarray = _EFFECT_SIZES) -> np.ndarray:
    by_size = [statistic / 2 * size / (1 + size) - freedom / 2 * math.log1p(size) for size in sizes]
    return np.logaddexp.reduce(by_size) - math.log(len(sizes))


class Credit:
    """Each column or group adds log(1 + its posterior odds) to its members.

    Weak evidence thus adds up as probabilities do, and strong evidence as information does.
    """

    def __init__(self, n_columns: int, columns: np.ndarray, alone: Hints) -> None:
        self._n_columns, self._n_searched = n_columns, max(len(columns), 1)
        self._spread = np.zeros(n_columns)
        self._alone = np.full(n_columns, -np.inf)
        for form, prior in _PRIOR_OF_FORM.items():
            log_odds = _log_bayes_factor(alone.statistics[form], alone.freedom[form]) + math.log(prior)
            self._alone[columns] = np.logaddexp(self._alone[columns], log_odds + self._log_prior(1))
        self._groups: dict[tuple[int, ...], float] = {}

    def _log_prior(self, order: int) -> float:
        return math.log(_PRIOR_OF_ORDER[order] / max(math.comb(self._n_searched, order), 1))

    def _note(self, group: tuple[int, ...], log_odds: float) -> None:
        if len(group) == 1:
            self._alone[group[0]] = max(self._alone[group[0]], log_odds)
        else:
            self._groups[group] = max(self._groups.get(group, -math.inf), log_odds)

    def add_found(self, look: Found) -> None:
        log_odds = _log_bayes_factor(look.statistics, look.freedom) + self._log_prior(look.groups.shape[1])
        # A nominee that does no better than chance owes its place to the order of ties.
        counts = look.is_complete | (look.statistics > look.freedom)
        for group, value in zip(look.groups[counts].tolist(), log_odds[counts].tolist(), strict=True):
            self._note(tuple(group), value)
        if look.is_complete:  # A column may interact with many others, each too weakly to notice.
            statistic, freedom = (
                np.bincount(look.groups.ravel(), values.repeat(2), self._n_columns)
                for values in (look.statistics, look.freedom)
            )
            log_prior = math.log(_PRIOR_OF_SPREAD / self._n_searched)
            log_odds = _log_bayes_factor(statistic, freedom, _EFFECT_SIZES / 12) + log_prior
            self._spread = np.logaddexp(0, log_odds) * (freedom > 0)

    def add_confirmed(self, entries: list[Confirmed], share: float = 1.0) -> None:
        """Evidence from more rows than the rest had is scaled to the `share` that they had."""
        for entry in entries:
            self._note(entry.term.columns, share * (-entry.log_p - entry.log_factor - math.log1p(-entry.log_p)))

    def totals(self) -> np.ndarray:
        members = [column for group in self._groups for column in group]
        shares = np.logaddexp(0, np.array(list(self._groups.values()))).repeat([len(group) for group in self._groups])
        in_groups = np.bincount(np.array(members, np.intp), shares, self._n_columns)
        return np.logaddexp(0, self._alone) + self._spread + in_groups
