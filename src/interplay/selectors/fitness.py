"""Cross-validated scores of subsets of columns, each computed once."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ..execution import map_tiles
from ..table import Table, Target
from .estimators import Splits, as_labels, as_numbers, as_ranks, seeded_clone

Subset = tuple[int, ...]  # in rising order


def _accuracy(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    """scikit-learn's own checks its input for longer than a small tree takes to grow."""
    return float(np.mean(model.predict(X) == y))


@dataclass
class CrossValidation:
    """The empty subset is scored by a model that ignores its input."""

    estimator: Any
    scorer: Callable[[Any, Any, np.ndarray], float]
    features: Callable[[np.ndarray], Any]  # the estimator's input, for some columns
    y: np.ndarray
    splits: Splits
    _folds: dict[Subset, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(
        cls, estimator: Any, scoring: Any, splits: Splits, table: Table, target: Target, rng: np.random.Generator
    ) -> "CrossValidation":
        """With no estimator, of a decision tree."""
        if estimator is not None:
            model, scorer = seeded_clone(estimator, rng), check_scoring(estimator, scoring)
            return cls(model, scorer, lambda columns: as_numbers(table.take(columns), model), as_labels(target), splits)
        tree = (DecisionTreeRegressor if target.is_numeric else DecisionTreeClassifier)(min_samples_leaf=5)
        scorer, y = check_scoring(tree, scoring), as_labels(target)
        if scoring is None and not target.is_numeric:  # A tree breaks ties by the order of the labels.
            scorer, y = _accuracy, pd.factorize(y)[0]
        return cls(seeded_clone(tree, rng), scorer, lambda columns: as_ranks(table.take(columns)), y, splits)

    def __len__(self) -> int:
        return len(self._folds)

    def _score_folds(self, subset: Subset) -> np.ndarray:
        if subset:
            model, X = self.estimator, self.features(np.array(subset))
        else:
            model, X = DummyClassifier() if is_classifier(self.estimator) else DummyRegressor(), self.y[:, None]
        y = self.y
        return np.array([self.scorer(clone(model).fit(X[fit], y[fit]), X[test], y[test]) for fit, test in self.splits])

    def scores(self, subsets: Iterable[Subset]) -> np.ndarray:
        subsets = list(subsets)
        new = [subset for subset in dict.fromkeys(subsets) if subset not in self._folds]
        self._folds.update(zip(new, map_tiles(self._score_folds, new, "Scoring subsets"), strict=True))
        return np.nan_to_num([self._folds[subset].mean() for subset in subsets], nan=-np.inf)

    def beats_chance(self, subset: Subset, alpha: float) -> bool:
        """Whether it leads the empty subset by more than the luckiest of so many subsets would."""
        score, baseline = self.scores([subset, ()])
        # A few folds give a rough variance, so pool it over the subsets.
        variance = np.median([folds.var() for folds in self._folds.values()]) / max(len(self.splits) - 1, 1)
        return bool(score > baseline - ndtri(alpha / len(self)) * math.sqrt(variance))
