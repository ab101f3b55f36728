"""Find out by cross-validation whether selecting helps."""

import time
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice, product
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold

from . import NothingSelectedWarning
from .execution import config_context, map_tiles, using_threads
from .measures.stability import stability
from .methods import COMPARED_METHODS, make_selector, method_label
from .models import MODELS, make_models, model_inputs
from .selectors.base import seeded
from .selectors.estimators import Splits, as_labels, split_rows
from .selectors.stages import fit_stage
from .table import Table, Target, read_data, take_rows

ALL_COLUMNS, NO_COLUMNS = "all columns", "no columns"


class _Trial(NamedTuple):
    """One method in one fold."""

    kept: np.ndarray
    seconds: float
    scores: list[float]  # in the order of MODELS


@dataclass
class _Experiment:
    table: Table
    target: Target
    selectors: dict[str, Any]
    splits: Splits
    scorer: Any
    n_jobs: int | None
    seed: int
    _scores: dict[tuple[int, bytes], list[float]] = field(default_factory=dict)  # Methods often agree.

    def run(self, method_and_fold: tuple[str, int]) -> _Trial:
        method, fold = method_and_fold
        with using_threads(self.n_jobs), config_context(progress=False):
            start = time.perf_counter()
            kept = self._select(method, self.splits[fold][0])
            seconds = time.perf_counter() - start
            if (key := (fold, kept.tobytes())) not in self._scores:
                self._scores[key] = self._score(np.flatnonzero(kept), *self.splits[fold])
        return _Trial(kept, seconds, self._scores[key])

    def _select(self, method: str, training: np.ndarray) -> np.ndarray:
        if method in (ALL_COLUMNS, NO_COLUMNS):
            return np.isin(np.arange(self.table.n_columns), self.table.usable if method == ALL_COLUMNS else [])
        table, target = take_rows(self.table, training), self.target.take(training)
        return fit_stage(self.selectors[method], table, target, seeded(self.seed)).kept

    def _score(self, columns: np.ndarray, training: np.ndarray, test: np.ndarray) -> list[float]:
        y = as_labels(self.target)
        if len(columns):
            X, n_quantities = model_inputs(self.table.take(columns), training)
            models = make_models(self.target.is_numeric, n_quantities, len(training), self.seed)
        else:
            X, models = np.zeros((len(y), 1)), [_dummy(self.target)] * len(MODELS)
        training_rows, test_rows = X[training], X[test]
        # Only fitting is shared out: a forest that predicts on threads sums its trees in no fixed order.
        with parallel_config("threading", n_jobs=self.n_jobs):
            for model in models:
                model.fit(training_rows, y[training])
        return [self.scorer(model, test_rows, y[test]) for model in models]


def compare(
    X: Any,
    y: Any,
    methods: Iterable[Any] | Mapping[str, Any] = COMPARED_METHODS,
    *,
    cv: Any = 5,
    scoring: Any = None,
    categorical_features: Any = "auto",
    task: str = "auto",
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Cross-validate four models on each method's selection, on all columns, and on none.

    Each fold selects anew from its training rows. A dummy model stands in where nothing was kept.

    Parameters
    ----------
    methods : list or dict
        Selectors, ours or scikit-learn's, or names such as "fcbf". A dict's keys label them.
    cv : int, splitter or list of splits
        A count gives shuffled folds, stratified for a class target.
    scoring : str, callable or None
        As in scikit-learn. None is accuracy, or R² for a numeric target.
    categorical_features, task, n_jobs
        As for any selector. They hold for all `methods`, in place of their own.

    Returns
    -------
    DataFrame
        A row per `method` and `model`: the mean `score` and its standard deviation over the folds, `spread`; the mean
        number of `columns` kept; the `stability` of that choice (1 if all folds agree, about 0 if it is random); and
        the median `seconds` that one selection took.

    Examples
    --------
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 12))
    >>> scores = compare(X, X[:, 2] ^ X[:, 5], ["relieff"], cv=2).set_index(["method", "model"])
    >>> scores.loc[("ReliefF", "neighbours"), ["score", "columns", "stability"]].tolist()
    [1.0, 2.0, 1.0]
    """
    selectors, seed = _labelled(methods), int(seeded(random_state).integers(2**31))
    with using_threads(n_jobs):
        table, target = read_data(X, y, categorical_features, task)
    scoring = scoring or ("r2" if target.is_numeric else "accuracy")
    if isinstance(scoring, str):
        _check_scoring(scoring, target)
    splits = _split(cv, table, target, seed)
    experiment = _Experiment(table, target, selectors, splits, get_scorer(scoring), n_jobs, seed)

    labels = [ALL_COLUMNS, *selectors, NO_COLUMNS]
    # One trial at a time, since each uses all the threads, and is timed.
    with using_threads(1), warnings.catch_warnings():
        for expected in (NothingSelectedWarning, ConvergenceWarning):
            warnings.simplefilter("ignore", expected)
        trials = iter(list(map_tiles(experiment.run, list(product(labels, range(len(splits)))), "Comparing")))
    frame = pd.concat([_summarise(label, islice(trials, len(splits))) for label in labels], ignore_index=True)
    frame.attrs.update(scoring=scoring, folds=len(splits))
    return frame


def _labelled(methods: Iterable[Any] | Mapping[str, Any]) -> dict[str, Any]:
    def made(method: Any) -> Any:
        return make_selector(method) if isinstance(method, str) else method

    if isinstance(methods, Mapping):
        labels, selectors = list(methods), [made(method) for method in methods.values()]
    else:
        selectors = [made(method) for method in ([methods] if isinstance(methods, str) else methods)]
        labels = [method_label(selector) for selector in selectors]
    if len({ALL_COLUMNS, NO_COLUMNS, *labels}) < len(labels) + 2:
        raise ValueError("Two methods have the same name; pass a dict to label them.")
    return dict(zip(labels, selectors, strict=True))


def _dummy(target: Target) -> Any:
    return DummyRegressor() if target.is_numeric else DummyClassifier()


def _check_scoring(name: str, target: Target) -> None:
    """Refuse a score before the long work, and in plainer words than scikit-learn's."""
    y = as_labels(target)
    try:
        get_scorer(name)(_dummy(target).fit(y, y), y, y)
    except (ValueError, AttributeError) as error:
        examples = "r2 or neg_mean_absolute_error" if target.is_numeric else "balanced_accuracy or roc_auc_ovr"
        raise ValueError(f"There is no score {name!r} for this kind of target; try {examples}.") from error


def _split(cv: Any, table: Table, target: Target, seed: int) -> Splits:
    if isinstance(cv, Integral):
        # R² needs two rows in a fold, and a selector two classes.
        rows = table.n_rows // 2 if target.is_numeric else np.sort(np.bincount(target.values))[-2]
        if rows < int(cv):
            needed = f"{2 * cv} rows" if target.is_numeric else f"two classes of {cv} rows each"
            raise ValueError(f"{cv} folds need at least {needed}.")
        cv = (KFold if target.is_numeric else StratifiedKFold)(cv, shuffle=True, random_state=seed)
    return split_rows(cv, table, target)


def _summarise(method: str, trials: Iterable[_Trial]) -> pd.DataFrame:
    kept, seconds, scores = map(np.array, zip(*trials, strict=True))
    selects = method not in (ALL_COLUMNS, NO_COLUMNS)
    return pd.DataFrame(
        {
            "method": method,
            "model": MODELS,
            "score": scores.mean(axis=0),
            "spread": pd.DataFrame(scores).std(),
            "columns": kept.sum(axis=1).mean(),
            "stability": stability(kept) if selects and kept.any() else np.nan,
            "seconds": np.median(seconds) if selects else np.nan,  # The first fold may have had to compile.
        }
    )
