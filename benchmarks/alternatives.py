"""What a model loses when the default selector, Boruta, boosted importances or the lasso chooses its columns.

python benchmarks/alternatives.py FOLDER [--methods NAME ...] [--decoys N]

FOLDER holds Parquet tables whose last column is the target: a number, or text with two classes.
Needs `pip install Boruta lightgbm pyarrow`.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from boruta import BorutaPy
from lightgbm import LGBMModel
from pandas.api.types import is_numeric_dtype
from sklearn.linear_model import LassoCV, LogisticRegression, RidgeCV
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from interplay import InteractionSelector

FOLDS = KFold(3, shuffle=True, random_state=0)
MOST_LEVELS = 100  # Rarer levels of a text column count as gaps, for all but the default selector.
MOST_DEVIATIONS = 6  # One wild cell would otherwise decide a linear model's score.
FOREST = {
    "boosting_type": "rf",
    "max_depth": 5,
    "subsample": 0.632,
    "subsample_freq": 1,
    "feature_fraction_bynode": 0.3,
}


def is_class(y: pd.Series) -> bool:
    return y.dtype == bool


def trees(y: pd.Series, **parameters: Any) -> LGBMModel:
    objective = "binary" if is_class(y) else "regression"
    return LGBMModel(objective=objective, importance_type="gain", n_jobs=1, random_state=0, verbose=-1, **parameters)


def for_trees(X: pd.DataFrame) -> pd.DataFrame:
    """Numbers and categories, under their positions as names."""

    def convert(column: pd.Series) -> pd.Series:
        if column.dtype.kind == "M":
            return (column - column.min()) / pd.Timedelta(days=1)
        if is_numeric_dtype(column):
            return column.astype(float)
        return column.astype("category").cat.set_categories(list(column.value_counts().index[:MOST_LEVELS]))

    return pd.DataFrame({place: convert(X[name]) for place, name in enumerate(X)})


def for_lines(X: pd.DataFrame, train: Any = slice(None)) -> tuple[np.ndarray, np.ndarray]:
    """Standardised numbers and indicators of levels, with the position of the column that each came from."""
    blocks = [pd.get_dummies(column.to_frame(), dtype=float) for _, column in for_trees(X).items()]
    design = pd.concat(blocks, axis=1, ignore_index=True)
    design = (design - design.iloc[train].mean()) / design.iloc[train].std().replace(0, np.nan)
    origins = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    return design.fillna(0).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS).to_numpy(), origins


def default(X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    return InteractionSelector(n_jobs=1).fit(X, y).get_support()


def boruta(X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    """The confirmed and the tentative columns. BorutaPy takes only numbers, so a level is its rank in frequency."""
    numbers = for_trees(X).apply(lambda column: column if is_numeric_dtype(column) else column.cat.codes)
    search = BorutaPy(trees(y, **FOREST), n_estimators=50, max_iter=30, random_state=0)
    search.fit(numbers.fillna(numbers.median()).fillna(0).to_numpy(), y.to_numpy(float))
    return search.support_ | search.support_weak_


def importances(X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    """The columns of at least the mean gain, which is the rule of scikit-learn's `SelectFromModel`."""
    gains = trees(y).fit(for_trees(X), y).feature_importances_
    return gains >= gains.mean()


def lasso(X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    """The columns with a coefficient at the cross-validated penalty. Two classes are fitted as 0 and 1."""
    design, origins = for_lines(X)
    coefficients = LassoCV(alphas=30, cv=FOLDS).fit(design, y.astype(float)).coef_
    return np.isin(np.arange(X.shape[1]), origins[coefficients != 0])


METHODS = {method.__name__: method for method in (boruta, importances, lasso, default)}


def held_out_points(X: pd.DataFrame, y: pd.Series, train: np.ndarray, test: np.ndarray) -> float:
    """AUC or R² times 100, as the mean of a boosted and a linear model."""
    if X.empty:
        return 50.0 * is_class(y)
    mixed, design = for_trees(X), for_lines(X, train)[0]
    boosted = trees(y, num_leaves=8, min_child_samples=10).fit(mixed.iloc[train], y.iloc[train])
    linear = LogisticRegression(C=0.05, max_iter=300) if is_class(y) else RidgeCV(np.geomspace(1e-4, 1e3, 8))
    linear.fit(design[train], y.iloc[train])
    predictions = boosted.predict(mixed.iloc[test]), design[test] @ linear.coef_.ravel() + linear.intercept_
    metric = roc_auc_score if is_class(y) else r2_score
    return 100 * np.mean([metric(y.iloc[test], prediction) for prediction in predictions])


def trials(path: Path, methods: list[str], n_decoys: int) -> Iterator[dict[str, Any]]:
    """A row per fold and method. A decoy is a real column in shuffled order."""
    real, rng = pd.read_parquet(path), np.random.default_rng(0)
    y = real.pop(real.columns[-1])
    y, n_real = y if is_numeric_dtype(y) else y == y.iloc[0], real.shape[1]
    decoys = (real.iloc[:, j % n_real].sample(frac=1, random_state=rng).set_axis(real.index) for j in range(n_decoys))
    X = pd.concat([real, *(decoy.rename(f"decoy {j}") for j, decoy in enumerate(decoys))], axis=1)
    for train, test in FOLDS.split(X):
        with_all = held_out_points(real, y, train, test)
        for name in methods:
            start = time.process_time()
            kept = METHODS[name](X.iloc[train], y.iloc[train])
            seconds = time.process_time() - start
            yield {
                "table": path.stem,
                "method": name,
                "loss": with_all - held_out_points(X.loc[:, kept], y, train, test),
                "kept, %": 100 * kept[:n_real].mean(),
                "decoys": kept[n_real:].sum(),
                "seconds": seconds,
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--decoys", type=int, default=0, help="shuffled columns to add to each table")
    args = parser.parse_args()
    if not (paths := sorted(args.folder.glob("*.parquet"))):
        parser.error(f"{args.folder} holds no Parquet file")
    warnings.simplefilter("ignore")
    means = []
    with threadpool_limits(1):
        if "default" in args.methods:
            list(trials(paths[0], ["default"], 0))  # Loading the compiled code stays off the clock.
        for path in paths:
            means.append(pd.DataFrame(trials(path, args.methods, args.decoys)).groupby(["table", "method"]).mean())
            print(means[-1].round(2).to_string(header=len(means) == 1, index_names=False, sparsify=False), flush=True)
    print(pd.concat(means).groupby("method").agg(["mean", "median", "max"]).round(2).to_string())
