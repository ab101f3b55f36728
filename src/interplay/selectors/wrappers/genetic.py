"""A genetic search, scored by cross-validation."""

from functools import partial
from itertools import islice
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from ...information.dependence import Dependence, pad_to_count
from ...information.tree import falling
from ...table import Table, Target, read_data, take_rows
from ..base import seeded
from ..estimators import GroupedSelector, Splits, split_rows, within
from ..parameters import check_number, refuse_long_search
from ..selection import Selection
from .evolution import Evolution
from .fitness import CrossValidation, Subset, estimator_learner, tree_learner

_LEAST_OF_A_CLASS = 50  # So that a sample leaves a rare class in every fold.


class GeneticSelector(GroupedSelector):
    """Breed subsets of columns for an estimator's cross-validated score.

    A count so large that the fits would read over 10¹¹ cells is refused.

    Parameters
    ----------
    estimator : estimator or None
        None is a decision tree. Yours gets numbers: text as level numbers, a gap as the median unless it takes NaN.
        With a classifier, `task="auto"` reads the target as classes.
    cv : int, splitter or list of splits
        As in scikit-learn, but a count of folds is shuffled for a numeric target. `fit` takes `groups`.
    scoring : str, callable or None
        As in scikit-learn.
    population : int
        The number of subsets in a generation.
    generations : int
        The most generations to breed.
    patience : int
        How many generations without gain end the search.
    penalty : float
        What each column must add to the score.
    n_samples : int or None
        A taller table is scored on a seeded sample of about this many rows, drawn by class. None uses them all.
    alpha : float or None
        Without a count, keep nothing unless the best subset holds a significant column, or beats a constant prediction
        by more than luck would give the best of so many, at about this level. None skips the test.

    Attributes
    ----------
    best_score_ : float
        The score of the best subset. The search has seen these folds, so it is optimistic.
    history_ : ndarray
        The best penalised score in each generation.
    n_evaluations_ : int
        The distinct subsets that were scored.
    feature_importances_ : ndarray
        The share of the last generation that holds each column.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 6))
    >>> GeneticSelector().fit(X, X[:, 1] ^ X[:, 4]).get_support(indices=True)
    array([1, 4])
    """

    estimator: Any
    cv: Any
    scoring: Any
    population: int
    generations: int
    patience: int
    penalty: float
    n_samples: int | None
    alpha: float | None
    random_state: Any

    def __init__(
        self,
        estimator: Any = None,
        n_features_to_select: float | None = None,
        *,
        cv: Any = 5,
        scoring: Any = None,
        population: int = 20,
        generations: int = 30,
        patience: int = 6,
        penalty: float = 0.002,
        n_samples: int | None = 10_000,
        alpha: float | None = 0.05,
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self._set_parameters(locals())

    def _read(self, X: Any, y: Any, **per_row: Any) -> tuple[Table, Target]:
        wants_classes = self.task == "auto" and self.estimator is not None and is_classifier(self.estimator)
        task = "classification" if wants_classes else self.task
        return read_data(X, y, self.categorical_features, task, **per_row)

    def _check_parameters(self) -> None:
        for name in ("population", "generations", "patience"):
            check_number(getattr(self, name), name, Integral, min_val=1)
        check_number(self.penalty, "penalty", Real, min_val=0)
        if self.n_samples is not None:
            check_number(self.n_samples, "n_samples", Integral, min_val=2)
        if self.alpha is not None:
            check_number(self.alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="right")

    def _cross_validation(self, table: Table, target: Target, rng: np.random.Generator) -> CrossValidation:
        splits = split_rows(self.cv, table, target)
        if self.n_samples is not None and self.n_samples < table.n_rows:
            count = max(self.n_samples, _LEAST_OF_A_CLASS * target.n_classes)
            rows = target.sample_rows(count, rng, _LEAST_OF_A_CLASS)
            table, target = take_rows(table, rows), target.take(rows)
            splits = [(train, test) for train, test in within(splits, rows) if len(train) and len(test)]
        self._refuse_endless(table, splits)
        learner = tree_learner if self.estimator is None else partial(estimator_learner, self.estimator)
        return CrossValidation(learner(self.scoring, table, target, rng), splits)

    def _refuse_endless(self, table: Table, splits: Splits) -> None:
        """Without a count the subsets stay small, however wide the table."""
        count, n_fits = self._count(table) or 0, self.population * self.generations * len(splits)
        if count < len(table.usable):
            refuse_long_search(
                f"{n_fits:,} fits to {table.n_rows:,} rows of {count:,} columns",
                n_fits * table.n_rows * count,
                "cells",
                "Ask for fewer columns, lower n_samples, or use a filter such as MRMR.",
            )

    def _evolve(self, evolution: Evolution) -> list[Subset]:
        history: list[float] = []
        for population in islice(evolution.generations(self.population), self.generations):
            history.append(evolution.fitness(population[:1])[0])
            if len(history) > self.patience and history[-1] <= history[-1 - self.patience]:
                break
        self.history_ = np.array(history)
        return population

    def _has_evidence(self, best: Subset, dependence: Dependence, validation: CrossValidation) -> bool:
        if self.alpha is None or self.n_features_to_select is not None:
            return True
        significant = dependence.columns[dependence.is_significant(self.alpha / 2)]
        return bool(np.isin(best, significant).any()) or validation.beats_chance(best, self.alpha / 2)

    def _select(self, table: Table, target: Target) -> Selection:
        self._check_parameters()
        rng, count, usable = seeded(self.random_state), self._count(table), table.usable
        validation = self._cross_validation(table, target, rng)

        def fitness(subsets: list[Subset]) -> np.ndarray:
            return validation.scores(subsets) - self.penalty * np.array([len(subset) for subset in subsets])

        # Relevant columns are drawn most often, but a column that matters only with others must have its chance.
        dependence = Dependence.of(table, target, "auto")
        ranks = np.argsort(falling(dependence.relevance)) + 1
        evolution = Evolution(usable, 1 / ranks + 2 / max(len(usable), 1), count, fitness, rng)
        population = self._evolve(evolution)
        best = evolution.pruned(population[0])

        shares = np.bincount(np.concatenate(population).astype(int), minlength=table.n_columns) / len(population)
        selection = Selection.of(table, usable, shares[usable], "not in the best subset")
        if self._has_evidence(best, dependence, validation):
            selection.keep(list(best))
            selection.order = pad_to_count(dependence, np.array(best, np.intp)[falling(shares[list(best)])], count)
        else:
            selection.verdicts[usable] = "no subset beats chance"
        self.best_score_, self.n_evaluations_ = float(validation.scores([best])[0]), len(validation)
        return selection
