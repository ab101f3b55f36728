"""Time the default search at each value of its parameters, on awkward tables, and beside a boosted model.

    python benchmarks/sweep.py [--tables FOLDER] [WORD ...]

Prints Markdown tables of processor times on one thread. A search counts its work in cycles to keep to its budget, and
each time stands beside what that count predicts. FOLDER holds Parquet tables whose last column is the target.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits
from timing import duration, planted, print_header, print_row, processor_time, shape_text, timed_once

from interplay import InteractionSelector, find_interactions
from interplay.interactions.scans import Scanner

CYCLES_PER_SECOND = 3e9
once = partial(timed_once, clock=processor_time)


def fit(X: Any, y: Any, groups: Any = None, **options: Any) -> Callable[[], object]:
    return partial(InteractionSelector(**{"n_jobs": 1, **options}).fit, X, y, groups)


def listing(X: Any, y: Any, **options: Any) -> Callable[[], object]:
    return partial(find_interactions, X, y, n_jobs=1, **options)


def jobs() -> Iterator[tuple[str, Callable[[], object]]]:
    rng = np.random.default_rng(0)
    genotypes, status, _ = planted("genotypes", 1700, 310)
    numbers, label, _ = planted("numbers", 5300, 70)
    for order, width in {2: 310, 3: 170, 4: 70, 5: 37}.items():
        for test in ("any", "product", "boost"):
            yield f"list order={order} test={test}", listing(genotypes[:, :width], status, order=order, test=test)
    for max_order in range(1, 6):
        yield f"fit max_order={max_order}", fit(genotypes, status, max_order=max_order)
    for effort in ("quick", "normal", "thorough", "exhaustive"):
        yield f"fit effort={effort}", fit(numbers[:, :45], label, effort=effort)
    for n_classes in (2, 10, 30):
        classes = (2 * numbers[:, :n_classes] + rng.gumbel(size=(5300, n_classes))).argmax(axis=1).astype(str)
        yield f"fit {n_classes} classes", fit(numbers, classes)
    adjusted = numbers[:, 30:].sum(axis=1) + numbers[:, 0] * numbers[:, 1] + rng.normal(size=5300)
    yield "fit 40 covariates", fit(numbers, adjusted, covariates=range(30, 70))
    yield "list 40 covariates", listing(numbers, adjusted, covariates=range(30, 70))
    groups = rng.integers(0, 400, 5300)
    yield "fit groups", fit(numbers, numbers[:, 0] + rng.normal(size=400)[groups] + rng.normal(size=5300), groups)
    levels = {f"c{size}": rng.integers(0, size, 5300) for size in (30, 150, 600, 2000)}
    amount = sum(rng.normal(size=2000)[own] for own in levels.values()) + rng.normal(size=5300)
    yield "fit many-level categories", fit(pd.DataFrame(levels).astype(str).assign(x=numbers[:, 0]), amount)
    tall = rng.standard_normal((20_000, 30))
    classes = (tall[:, :20] + rng.gumbel(size=(20_000, 20))).argmax(axis=1).astype(str)
    yield "list 20 classes, 20,000 rows", listing(tall, classes)
    wide = rng.standard_normal((20_000, 600))
    yield "fit 500 causes, 20,000 rows", fit(wide, wide[:, :500].sum(axis=1) + 10 * rng.normal(size=20_000))


def sweep(words: list[str]) -> None:
    print_header("Job", "Time", "Predicted")
    for name, job in jobs():
        if all(word in name for word in words):
            with patch.object(Scanner, "__post_init__", autospec=True, side_effect=Scanner.__post_init__) as made:
                seconds = once(job).seconds
            scanners = [call.args[0] for call in made.call_args_list]
            cycles = sum(sum(own.cycles.values()) for own in scanners) + sum(
                own.study.coder.cycles for own in scanners[:1]
            )
            print_row([name, duration(seconds), duration(cycles / CYCLES_PER_SECOND) if cycles else ""])


def beside_boosting(files: list[Path]) -> None:
    """The boosted model has scikit-learn's defaults, without early stopping. Text is coded for it beforehand."""
    print_header("Table", "Shape", "Boosted model", "Default fit", "Ratio")
    totals = np.zeros(2)
    for file in files:
        table = pd.read_parquet(file)
        X, y = table.iloc[:, :-1], table.iloc[:, -1]
        coded = X.select_dtypes("number").assign(
            **{
                name: column.where(column.isin(column.value_counts().index[:250])).astype(str).astype("category")
                for name, column in X.select_dtypes(exclude="number").items()
            }
        )
        model = HistGradientBoostingRegressor if pd.api.types.is_numeric_dtype(y) else HistGradientBoostingClassifier
        with threadpool_limits(1):
            seconds = np.array(
                [once(job).seconds for job in (partial(model(early_stopping=False).fit, coded, y), fit(X, y))]
            )
        totals += seconds
        print_row([file.stem, shape_text(X), *map(duration, seconds), f"{seconds[1] / seconds[0]:.1f}×"])
    print_row(["All", "", *map(duration, totals), f"{totals[1] / totals[0]:.1f}×"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD", help="only the jobs or tables whose names hold these")
    parser.add_argument("--tables", type=Path, metavar="FOLDER", help="time these tables instead")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    X, y, _ = planted("numbers", 500, 20)
    fit(X, y)()  # Kernels load once.
    if arguments.tables is None:
        sweep(arguments.words)
    else:
        files = sorted(arguments.tables.glob("*.parquet"))
        beside_boosting([file for file in files if all(word in file.stem for word in arguments.words)])


if __name__ == "__main__":
    main()
