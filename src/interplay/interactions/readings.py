"""Decide how to read the target, where its type does not say."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..information.ordering import order_fits
from ..information.tree import falling
from ..kernels.codes import Codes
from ..regression.classes import Multinomial, logistic
from ..regression.family import Family
from ..regression.hazards import Hazards
from ..regression.model import Model
from ..regression.numbers import Numbers
from ..regression.ordered import Ordered
from ..regression.terms import pool_rarest
from ..scan.plan import MOST_LEVELS, ROWS_PER_CELL
from ..table import Target
from ..table.binning import MAX_BINS, bin_values
from ..table.survival import Survival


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
