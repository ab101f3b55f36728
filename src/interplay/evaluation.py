"""Find out by cross-validation whether selecting helps."""

import operator
import time
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, product
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import parallel_config, wrap_non_picklable_objects
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import get_scorer
from threadpoolctl import threadpool_limits

from . import NothingSelectedWarning
from .execution import config_context, current_settings, reduce_tiles, serial_blas, using_threads
from .folds import make_folds
from .information.ordering import as_classes_if_unordered
from .methods import COMPARED_METHODS, make_selector, method_label
from .models import MODELS, concordance_score, fit_models, model_inputs
from .selectors.base import Selector, seeded
from .selectors.estimators import Splits, as_labels, split_rows
from .selectors.selection import stability
from .selectors.stages import fit_stage
from .table import Table, Target, read_data, take_rows

ALL_COLUMNS, NO_COLUMNS = "all columns", "no columns"
_USUAL_SCORES = {"classification": "accuracy", "regression": "r2", "survival": "concordance"}


class _Trial(NamedTuple):
    """One method in one fold."""

    kept: np.ndarray
    seconds: float
    scores: np.ndarray  # in the order of MODELS


@dataclass
class _Experiment:
    table: Table
    target: Target
    selectors: Any  # by label
    splits: Splits
    scorer: Any
    seed: int
    _scores: dict[tuple[int, bytes], np.ndarray] = field(default_factory=dict)  # Methods often agree.

    def run(self, method_and_fold: tuple[str, int]) -> tuple[_Trial, ...]:
        method, fold = method_and_fold
        with config_context(progress=False), serial_blas(), warnings.catch_warnings():
            for expected in (NothingSelectedWarning, ConvergenceWarning):
                warnings.simplefilter("ignore", expected)
            start = time.perf_counter()
            kept = self._select(method, self.splits[fold][0])
            seconds = time.perf_counter() - start
            if (key := (fold, kept.tobytes())) not in self._scores:
                self._scores[key] = self._score(np.flatnonzero(kept), *self.splits[fold])
        return (_Trial(kept, seconds, self._scores[key]),)

    def _select(self, method: str, training: np.ndarray) -> np.ndarray:
        if method in (ALL_COLUMNS, NO_COLUMNS):
            return np.isin(np.arange(self.table.n_columns), self.table.usable if method == ALL_COLUMNS else [])
        table, target = take_rows(self.table, training), self.target.take(training)
        return fit_stage(self.selectors.get(method), table, target, seeded(self.seed)).kept

    def _score(self, columns: np.ndarray, training: np.ndarray, test: np.ndarray) -> np.ndarray:
        y, survival = as_labels(self.target), self.target.survival
        taught = y[training] if survival is None else survival.take(training).log_rank_scores()
        if len(columns):
            X, n_quantities = model_inputs(self.table.take(columns), training)
            # Only fitting is shared out: a forest that predicts on threads sums its trees in no fixed order.
            with parallel_config("threading", n_jobs=current_settings().threads):
                models = fit_models(X[training], taught, self.target.is_numeric, n_quantities, self.seed)
        else:
            X = np.zeros((len(y), 1))
            models = [_dummy(self.target).fit(X[training], taught)] * len(MODELS)
        test_rows, weights = (
            X[test],
            {} if self.target.weights is None else {"sample_weight": self.target.weights[test]},
        )
        truth = y[test] if survival is None else survival.take(test)
        with threadpool_limits(1, "openmp"):  # Its threads would decide between equally near neighbours.
            return np.array([self.scorer(model, test_rows, truth, **weights) for model in models])


def compare(
    X: Any,
    y: Any,
    methods: Iterable[Any] | Mapping[str, Any] = COMPARED_METHODS,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    cv: Any = 5,
    scoring: Any = None,
    categorical_features: Any = "auto",
    task: str = "auto",
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Cross-validate four models on each method's selection, on all columns, and on none.

    Each fold selects anew from its training rows. A dummy model stands in where nothing was kept.
    `categorical_features`, `task` and `n_jobs` hold for all `methods`, in place of their own.

    Parameters
    ----------
    methods : list or dict
        Selectors, ours or scikit-learn's, or names such as "fcbf". A dict's keys label them.
    groups : a value per row, optional
        Rows that share one stay in one fold, and the selectors that take groups get them.
    sample_weight : a value per row, optional
        Sampling weights, for the scores and for the selectors that take them.
    cv : int, splitter or list of splits
        A count gives shuffled folds, stratified for a class target. As in `InteractionSelector`, a repeating column
        with a name such as `customer_id` groups the rows, and a time series is noticed. Each of its folds is then
        predicted from the rows before it.
    scoring : str, callable or None
        As in scikit-learn. None is accuracy, or R² for a numeric target. A survival target has Harrell's concordance.
    categorical_features : "auto", "all", list, mask or dict
        Which columns are categories, as for every selector.
    task : {"auto", "classification", "regression"}
        Whether the target is a class or a number.
    n_jobs : int
        The number of threads; -1 uses every core.
    random_state : int, generator or None
        The seed of the folds and the models.

    Returns
    -------
    DataFrame
        A row per `method` and `model`: the mean `score` and its standard deviation over the folds, `spread`; the mean
        number of `columns` kept; the `stability` of that choice (1 if all folds agree, about 0 if it is random); and
        the median `seconds` that one selection took. Its `attrs` say how the `target` was read, and have `notes` on
        folds that are not simply random.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 12))
    >>> scores = compare(X, X[:, 2] ^ X[:, 5], ["relieff"], cv=2).set_index(["method", "model"])
    >>> scores.loc[("ReliefF", "neighbours"), ["score", "columns", "stability"]].tolist()
    [1.0, 2.0, 1.0]
    """
    selectors, seed = _labelled(methods), int(seeded(random_state).integers(2**31))
    with using_threads(n_jobs):
        table, target = read_data(X, y, categorical_features, task, groups, sample_weight)
        target = as_classes_if_unordered(table, target)
    scorer = _scorer(scoring := scoring or _USUAL_SCORES[target.task], target)
    if isinstance(cv, Integral):
        with using_threads(n_jobs), serial_blas():
            splits, notes = make_folds(int(cv), table, target, categorical_features, seed)
    else:
        splits, notes = split_rows(cv, table, target), ()
    # A user's selectors and scorer may be lambdas, which workers and checkpoints must then know by value.
    portable = partial(wrap_non_picklable_objects, keep_wrapper=False)
    experiment = _Experiment(table, target, portable(selectors), splits, portable(scorer), seed)

    labels = [ALL_COLUMNS, *selectors, NO_COLUMNS]
    with using_threads(n_jobs):
        tiles = list(product(labels, range(len(splits))))
        trials = iter(reduce_tiles(experiment.run, tiles, operator.add, "Comparing", large_tiles=True))
    frame = pd.concat([_summarise(label, islice(trials, len(splits))) for label in labels], ignore_index=True)
    frame.attrs.update(
        scoring=scoring, folds=len(splits), target=f"{target.name}: {target.describe()}", notes=list(notes)
    )
    return frame


def _labelled(methods: Iterable[Any] | Mapping[str, Any]) -> dict[str, Any]:
    def made(method: Any) -> Any:
        if isinstance(method, Selector):  # Its own thread count goes unused, and must not tell checkpoints apart.
            return clone(method).set_params(n_jobs=-1)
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


def _scorer(name: Any, target: Target) -> Any:
    """Refuse a score before the long work, and in plainer words than scikit-learn's."""
    if not isinstance(name, str):
        return get_scorer(name)
    if target.survival is not None:
        if name != _USUAL_SCORES["survival"]:
            raise ValueError(f"A survival target is scored by concordance; got {name!r}.")
        return concordance_score
    y = as_labels(target)
    try:
        get_scorer(name)(_dummy(target).fit(y, y), y, y)
    except (ValueError, AttributeError) as error:
        examples = "r2 or neg_mean_absolute_error" if target.is_numeric else "balanced_accuracy or roc_auc_ovr"
        raise ValueError(f"There is no score {name!r} for this kind of target; try {examples}.") from error
    return get_scorer(name)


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
