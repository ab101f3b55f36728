"""Accuracy, size and time of every selector at its defaults, with selection inside every fold.

    python benchmarks/methods.py FOLDER [--methods NAME ...] [--data NAME ...]

FOLDER holds classification data sets whose files name their target. Accuracy is the mean of a random forest, logistic
regression and 3-nearest-neighbours over four folds. Each data set gets one core. Prints two Markdown tables.
"""

import argparse
import inspect
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import interplay
from interplay.files import load_dataset

EVERYTHING = "all columns"
MODELS = (
    RandomForestClassifier(60, random_state=0),
    make_pipeline(StandardScaler(), LogisticRegression()),
    make_pipeline(StandardScaler(), KNeighborsClassifier(3)),
)


def exported_selectors() -> dict[str, Any]:
    exports = {name: getattr(interplay, name) for name in interplay.__all__}
    return {name: item() for name, item in exports.items() if inspect.isclass(item) and issubclass(item, SelectorMixin)}


def accuracy(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
    """The models get text one-hot, and a gap as the median."""
    numbers = (pd.get_dummies(X) if X.shape[1] else X).astype(float)
    matrix = numbers.fillna(numbers.iloc[train].median()).to_numpy()
    models = MODELS if X.shape[1] else [DummyClassifier()]
    return 100 * float(np.mean([clone(m).fit(matrix[train], y[train]).score(matrix[test], y[test]) for m in models]))


def measure(path: Path, selectors: dict[str, Any]) -> Iterator[tuple[str, str, float, int, float]]:
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.simplefilter("ignore", interplay.NothingSelectedWarning)
    dataset = load_dataset(path)
    X = pd.DataFrame(dataset.features.toarray()) if sparse.issparse(dataset.features) else dataset.features
    y = pd.factorize(dataset.target, sort=True)[0]
    for fold, (train, test) in enumerate(StratifiedKFold(4, shuffle=True, random_state=0).split(X, y)):
        yield path.stem, EVERYTHING, accuracy(X, y, train, test), X.shape[1], 0.0
        rows = X.iloc[train]
        for name, selector in selectors.items():
            if fold == 0:  # Compile, or load from the cache, off the clock.
                clone(selector).fit(rows.iloc[:, :3], y[train])
            start = time.perf_counter()
            kept = clone(selector).fit(rows, y[train]).get_support()
            seconds = time.perf_counter() - start
            yield path.stem, name, accuracy(X.loc[:, kept], y, train, test), kept.sum(), seconds
    print(f"Measured {path.stem}", file=sys.stderr, flush=True)


def markdown(table: pd.DataFrame) -> str:
    rows = [["Method", *table.columns], ["---", *["---:"] * table.shape[1]], *table.reset_index().to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def tables(results: pd.DataFrame) -> str:
    means = results.groupby(["method", "data"]).mean()
    by_method = means.groupby("method")
    overall = pd.DataFrame(
        {
            "Mean accuracy, %": by_method.accuracy.mean().map("{:.1f}".format),
            "Median columns": by_method.kept.median().map("{:,.0f}".format),
            "Mean columns": by_method.kept.mean().map("{:,.0f}".format),
            "Median fit, ms": (1000 * by_method.seconds.median()).map("{:,.0f}".format),
            "Slowest fit, ms": (1000 * by_method.seconds.max()).map("{:,.0f}".format),
        }
    )
    each = (means.accuracy.map("{:.0f}".format) + means.kept.map(" ({:,.0f})".format)).unstack()
    order = by_method.accuracy.mean().sort_values(ascending=False).index
    return f"{markdown(overall.loc[order])}\n\nAccuracy in %, and columns kept:\n\n{markdown(each.loc[order])}"


def main() -> None:
    selectors = exported_selectors()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+", choices=selectors, default=list(selectors), metavar="NAME")
    parser.add_argument("--data", nargs="+", metavar="NAME", help="only these data sets")
    arguments = parser.parse_args()
    paths = [path for path in sorted(arguments.folder.iterdir()) if not arguments.data or path.stem in arguments.data]
    chosen = {name: selectors[name] for name in arguments.methods}
    by_file = Parallel(-1)(delayed(lambda path: list(measure(path, chosen)))(path) for path in paths)
    rows = [row for measured in by_file for row in measured]
    print(tables(pd.DataFrame(rows, columns=["data", "method", "accuracy", "kept", "seconds"])))


if __name__ == "__main__":
    main()
