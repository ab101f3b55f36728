"""Cross-validated scores of subsets of columns, each computed once."""

import math
from collections.abc import Callable, Iterable
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ...execution import map_tiles
from ...table import Table, Target
from ..estimators import Splits, as_labels, as_numbers, as_ranks, seeded_clone

Subset = tuple[int, ...]  # in rising order


class Learner(NamedTuple):
    features: Callable[[np.ndarray], Any]  # its input, for some columns
    y: np.ndarray
    fit: Callable[[Any, np.ndarray], Any]
    score: Callable[[Any, Any, np.ndarray], float]
    dummy: Any  # a model that ignores its input


def estimator_learner(estimator: Any, scoring: Any, table: Table, target: Target, rng: np.random.Generator) -> Learner:
    model = seeded_clone(estimator, rng)
    return Learner(
        lambda columns: as_numbers(table.take(columns), model),
        as_labels(target),
        lambda X, y: clone(model).fit(X, y),
        check_scoring(model, scoring),
        DummyClassifier() if is_classifier(model) else DummyRegressor(),
    )


def tree_learner(scoring: Any, table: Table, target: Target, rng: np.random.Generator) -> Learner:
    """A decision tree, spared scikit-learn's checks, which take longer than a small tree does to grow."""
    kind = DecisionTreeRegressor if target.is_numeric else DecisionTreeClassifier
    tree = seeded_clone(kind(min_samples_leaf=5), rng)
    learner = estimator_learner(tree, scoring, table, target, rng)._replace(
        features=lambda columns: as_ranks(table.take(columns)),
        fit=lambda X, y: copy(tree).fit(X, y, check_input=False),
    )
    if scoring is not None:
        return learner
    if target.is_numeric:
        # R² has no unit, but a tree does not split a target that varies too little, and overflows on a huge one.
        scaled = target.values / np.abs(target.values).max()
        return learner._replace(y=(scaled - scaled.mean()) / scaled.std())
    # A tree breaks ties by the order of the labels, which must not matter.
    return learner._replace(y=pd.factorize(target.values)[0], score=lambda model, X, y: np.mean(model.predict(X) == y))


class CrossValidation:
    def __init__(self, learner: Learner, splits: Splits) -> None:
        self._learner, self._splits = learner, splits
        self._folds: dict[Subset, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self._folds)

    def _score_folds(self, subset: Subset) -> np.ndarray:
        features, y, fit, score, dummy = self._learner
        X, fit = (features(np.array(subset)), fit) if subset else (np.zeros((len(y), 1)), dummy.fit)
        return np.array([score(fit(X[train], y[train]), X[test], y[test]) for train, test in self._splits])

    def scores(self, subsets: Iterable[Subset]) -> np.ndarray:
        subsets = list(subsets)
        new = [subset for subset in dict.fromkeys(subsets) if subset not in self._folds]
        self._folds.update(zip(new, map_tiles(self._score_folds, new, "Scoring subsets"), strict=True))
        return np.nan_to_num([self._folds[subset].mean() for subset in subsets], nan=-np.inf)

    def beats_chance(self, subset: Subset, alpha: float) -> bool:
        """Whether it leads the empty subset by more than the luckiest of so many subsets would."""
        score, baseline = self.scores([subset, ()])
        # A few folds give a rough variance, so pool it over the subsets. Nadeau and Bengio allow for their overlap.
        k, (train, test) = len(self._splits), self._splits[0]
        variance = np.median([folds.var(ddof=int(k > 1)) for folds in self._folds.values()]) * (
            1 / k + len(test) / len(train)
        )
        return bool(score > baseline - ndtri(alpha / len(self)) * math.sqrt(variance))
