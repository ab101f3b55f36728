"""Decide how to read the target, where its type does not say."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import chi2

from ..information.crosstabs import Crosstabs
from ..information.tree import falling, leading
from ..kernels.codes import Codes
from ..regression.classes import Multinomial, logistic
from ..regression.family import Family
from ..regression.hazards import Hazards
from ..regression.model import Model
from ..regression.numbers import Numbers
from ..regression.ordered import Ordered
from ..regression.terms import pool_rarest
from ..scan.plan import CLEAR, MOST_LEVELS, ORDERED_SHARE, ROWS_PER_CELL
from ..table import Target
from ..table.binning import MAX_BINS, bin_values
from ..table.codes import read_levels
from ..table.survival import Survival

_WITNESSES = 20  # columns


def order_fits(codes: Codes, classes: np.ndarray) -> bool:
    """Whether the columns that tell most about the classes follow their order about as well as any other scoring.

    The best scoring is the first axis of a correspondence analysis. With no such columns, the order stands.
    """
    sizes, n_rows = np.bincount(classes), len(classes)
    freedom = np.maximum(codes.levels - 1, 1) * (len(sizes) - 1)
    deviances = 2 * np.log(2) * n_rows * Crosstabs(codes).against(classes).information
    witnesses = []
    for levels in read_levels(codes, leading(np.sqrt(deviances) - np.sqrt(freedom), _WITNESSES)):
        counts = np.zeros((len(sizes), levels.max() + 2))
        np.add.at(counts, (classes, levels), 1)
        counts = counts[:, counts.any(axis=0)]
        expected = np.outer(sizes, counts.sum(axis=0)) / n_rows
        pearson = (counts - expected) / np.sqrt(expected)
        if np.sum(pearson**2) > chi2.isf(CLEAR / len(freedom), max((len(sizes) - 1) * (counts.shape[1] - 1), 1)):
            witnesses.append(pearson)
    if not witnesses:
        return True
    pearson = np.hstack(witnesses)
    n_free = pearson.shape[1] - len(witnesses)
    ranks = np.sqrt(sizes) * (sizes.cumsum() - sizes / 2 - n_rows / 2)
    by_order = np.sum((ranks @ pearson) ** 2) / (ranks @ ranks) - n_free
    at_best = np.linalg.norm(pearson, 2) ** 2 - (np.sqrt(n_free) + np.sqrt(len(sizes))) ** 2  # less the most from noise
    return bool(by_order >= ORDERED_SHARE * at_best)


@dataclass(frozen=True)
class Readings:
    """The families that suit a target. The first leads the search, and an interaction must also hold in its rivals."""

    numbers: np.ndarray | None  # if the target may be an amount
    classes: np.ndarray | None  # if it may be classes
    weights: np.ndarray | None
    survival: Survival | None = None

    @classmethod
    def of(cls, target: Target, codes: Codes) -> Readings:
        """`codes` are those of the columns, binned."""
        weights = None
        if target.weights is not None:
            weights = (scaled := target.weights[:, None] / target.weights.max()) / scaled.mean()
        if target.survival is not None:
            return cls(None, None, weights, target.survival)
        if not target.is_guessed:
            return cls(target.values, None, weights) if target.is_numeric else cls(None, target.values, weights)
        numbers = target.values if target.labels is None else target.labels[target.values].astype(float)
        classes = np.unique(numbers, return_inverse=True)[1].astype(np.int32)
        if target.is_numeric and classes.max() >= min(len(classes) / ROWS_PER_CELL, MAX_BINS):
            return cls(numbers, None, weights)
        return cls(numbers if order_fits(codes, classes) else None, classes, weights)

    @cached_property
    def first(self) -> Family:
        if self.survival is not None:
            return Hazards(self.survival, self.weights)
        if self.numbers is not None:
            return Numbers(self.numbers, self.weights)
        return self._as_classes()

    def _as_classes(self) -> Family:
        assert self.classes is not None
        return logistic(pool_rarest(self.classes, MOST_LEVELS), self.weights)

    @property
    def has_few_levels(self) -> bool:
        return self.classes is not None and self.classes.max() < MOST_LEVELS

    def second(self, model: Model, is_in_doubt: bool) -> Family | None:
        """For what an amount's mean does not show: its levels as classes or, if they are many, its spread.

        Where nothing has explained the mean, even many levels may be mere labels.
        """
        if self.numbers is None or not (sizes := abs((model.fit.residuals / model.family.weights)[:, 0])).any():
            return None
        if self.has_few_levels or (is_in_doubt and self.classes is not None):
            return self._as_classes()
        sizes = sizes.round(4)  # Less is what an exact fit leaves.
        return Numbers(sizes, self.weights) if np.ptp(sizes) else None

    def rivals(self) -> list[Family]:
        if self.classes is None:
            return []
        if self.numbers is not None:
            levels = self.classes if self.has_few_levels else bin_values(self.classes, MOST_LEVELS)
            return [Ordered(levels, self.weights), *([self._as_classes()] if self.has_few_levels else [])]
        classes = pool_rarest(self.classes, MOST_LEVELS)
        mislabelled = Multinomial(classes, self.weights, mislabelled=True)
        return [mislabelled] if self.has_few_levels else [self._commonest_classes(), mislabelled]

    def _commonest_classes(self) -> Family:
        """Effects that add for each class need not add for a pool of them, so here its rows have no weight."""
        assert self.classes is not None
        places = np.argsort(falling(np.bincount(self.classes)))[self.classes]
        weights = (places < MOST_LEVELS)[:, None] * (1.0 if self.weights is None else self.weights)
        return Multinomial(np.where(places < MOST_LEVELS, places, 0), weights)

    def describe(self) -> str:
        if self.classes is None:
            is_robust = isinstance(self.first, Numbers) and self.first.is_robust
            return "a number" + (" with very heavy tails, fitted robustly" if is_robust else "")
        return f"{self.classes.max() + 1} " + ("classes" if self.numbers is None else "ordered levels")
