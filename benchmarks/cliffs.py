"""Look for cliffs: containers, odd columns and targets that slow a whole fit, idle threads, and fixed costs.

    python benchmarks/cliffs.py [--scale F] [--methods NAME ...] [CASE ...]

The cases are `inputs`, `threads`, `tiny`, `command` and `first`. Prints Markdown tables.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from sklearn.datasets import load_iris
from timing import best_time, duration, planted, print_header, print_row, processor_time, scaled, shape_text, timed_once

import interplay

LONG_FIT_SECONDS = 0.1
MOST_CELLS = 64_000_000

COMMAND = Path(sysconfig.get_path("scripts"), "interplay")
SELECT = (COMMAND, "select", Path(__file__).parents[1] / "examples" / "patients.csv", "--target", "responded")

# Large enough that fixed costs hide nothing, and small enough that a cliff does not stall the run.
SHAPES = {
    "find_interactions": {"genotypes": (1600, 2000), "numbers": (1600, 500)},
    "relevance": {"genotypes": (1600, 4000), "numbers": (1600, 1000)},
    "FCBF": {"genotypes": (1600, 2000), "numbers": (1600, 1000)},
    "JMI": {"genotypes": (1600, 4000), "numbers": (1600, 1000)},
    "ReliefF": {"genotypes": (1600, 1000), "numbers": (1600, 500)},
    "MultiSURF": {"genotypes": (1600, 1000), "numbers": (1600, 500)},
    "InteractionSelector": {"genotypes": (1600, 200), "numbers": (1600, 100)},
}
# Left to itself JMI stops at once on such tables, and only its encoding would be timed.
OPTIONS = {"JMI": {"n_features_to_select": 50}}

Data = tuple[Any, np.ndarray]


class Variant(NamedTuple):
    title: str
    make: Callable[[np.ndarray, np.ndarray], Data]
    needs_floats: bool = False


def as_pandas(X: np.ndarray, y: np.ndarray) -> Data:
    return pd.DataFrame(X).add_prefix("x"), y


def as_polars(X: np.ndarray, y: np.ndarray) -> Data:
    return pl.DataFrame(X, orient="row"), y


def with_one_gap(X: np.ndarray, y: np.ndarray) -> Data:
    X = X.astype(float)
    X[len(X) // 2, X.shape[1] // 2] = np.nan
    return X, y


def with_gaps_everywhere(X: np.ndarray, y: np.ndarray) -> Data:
    return np.where(np.random.default_rng(1).random(X.shape) < 0.01, np.nan, X.astype(float)), y


def with_text_column(X: np.ndarray, y: np.ndarray) -> Data:
    sites = [f"site {level}" for level in np.random.default_rng(1).integers(0, 50, len(X))]
    return pd.concat([as_pandas(X, y)[0], pd.Series(sites, name="site")], axis=1), y


def with_ten_classes(X: np.ndarray, y: np.ndarray) -> Data:
    return X, 5 * y + np.random.default_rng(1).integers(0, 5, len(y))


def with_numeric_target(X: np.ndarray, y: np.ndarray) -> Data:
    return X, y + np.random.default_rng(1).normal(0, 0.25, len(y))


VARIANTS = (
    Variant("pandas", as_pandas),
    Variant("polars", as_polars),
    Variant("One missing cell", with_one_gap, needs_floats=True),
    Variant("One 50-level text column", with_text_column),
    Variant("1% missing", with_gaps_everywhere, needs_floats=True),
    Variant("10 classes", with_ten_classes),
    Variant("Numeric target", with_numeric_target),
)


def call(method: str, X: Any, y: np.ndarray, **options: Any) -> Any:
    export = getattr(interplay, method)
    return export(**options).fit(X, y) if isinstance(export, type) else export(X, y, **options)


def fit_seconds(method: str, X: Any, y: np.ndarray, **options: Any) -> float:
    fit = partial(call, method, X, y, **OPTIONS.get(method, {}), **options)
    return best_time(fit, least_runs=1, budget_seconds=0.3).seconds


def inputs(methods: list[str], scale: float) -> None:
    print("Cost relative to the plain array; for missing cells, to the same array as float64.\n")
    print_header("Method", "Input", "Array", "As float64", *(variant.title for variant in VARIANTS))
    for method in methods:
        for kind, shape in SHAPES[method].items():
            X, y, _ = planted(kind, *scaled(shape, scale))
            plain = fit_seconds(method, X, y)
            floats = plain if X.dtype == float else fit_seconds(method, X.astype(float), y)
            cells = [method, f"{shape_text(X)} {kind}", duration(plain), duration(floats)]
            for variant in VARIANTS:
                ratio = fit_seconds(method, *variant.make(X, y)) / (floats if variant.needs_floats else plain)
                cells.append(f"{ratio:.2f}×")
            print_row(cells)


def threads(methods: list[str], scale: float) -> None:
    print(f"Tables widen until a fit takes {LONG_FIT_SECONDS} s.\n")
    print_header("Method", "Input", "One thread", "Two threads", "Speed-up")
    for method in methods:
        for kind, shape in SHAPES[method].items():
            X, y, _ = planted(kind, *scaled(shape, scale))
            while (one := fit_seconds(method, X, y, n_jobs=1)) < LONG_FIT_SECONDS and 2 * X.size <= MOST_CELLS:
                X, y, _ = planted(kind, len(X), 2 * X.shape[1])
            two = fit_seconds(method, X, y, n_jobs=2)
            print_row([method, f"{shape_text(X)} {kind}", duration(one), duration(two), f"{one / two:.2f}×"])


def tiny(methods: list[str]) -> None:
    X, y = load_iris(return_X_y=True)
    print_header("Method", f"Default fit on iris, {shape_text(X)}")
    for method in methods:
        print_row([method, duration(best_time(partial(call, method, X, y), clock=processor_time).seconds)])


def run(*command: str | Path, **environment: str) -> str:
    """What the command says on its standard error."""
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True).stderr


def warm_command() -> None:
    imports, select, usage = (
        best_time(partial(run, *command), clock=processor_time).seconds
        for command in ((sys.executable, "-c", "import sklearn, numba, pandas"), SELECT, (COMMAND, "--help"))
    )
    relative = f"{duration(select)}, {select / imports:.2f}× the imports"
    print_header("Warm command", "Processor time")
    print_row(["`import sklearn, numba, pandas`", duration(imports)])
    print_row(["`interplay select` on the example", relative])
    print_row(["`interplay --help`", duration(usage)])


def first_command() -> None:
    with TemporaryDirectory() as empty_cache:
        seconds, messages = timed_once(partial(run, *SELECT, NUMBA_CACHE_DIR=empty_cache), processor_time)
    explains = "compiling" in messages.lower()
    print_header("First run ever", "Processor time", "Says that it compiles")
    print_row(["`interplay select` on the example", duration(seconds), "yes" if explains else "no"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="only these cases")
    parser.add_argument("--methods", nargs="+", choices=SHAPES, default=list(SHAPES), metavar="NAME")
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiplies both sides of generated tables")
    arguments = parser.parse_args()
    cases: dict[str, Callable[[], None]] = {
        "inputs": partial(inputs, arguments.methods, arguments.scale),
        "threads": partial(threads, arguments.methods, arguments.scale),
        "tiny": partial(tiny, arguments.methods),
        "command": warm_command,
        "first": first_command,
    }
    if unknown := set(arguments.cases) - set(cases):
        parser.error(f"no case {min(unknown)!r}; choose from {', '.join(cases)}")
    warnings.simplefilter("ignore", interplay.NothingSelectedWarning)
    for case in arguments.cases or cases:
        cases[case]()
        print()


if __name__ == "__main__":
    main()
