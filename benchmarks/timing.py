"""What the speed benchmarks share: tables with a planted signal, a clock, and Markdown."""

import math
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from interplay.scan.residuals import best_sets
from interplay.table import read_features

_MOST_RUNS = 15
_N_NOMINEES = 130
_PLANTED_CHI_SQUARE = 225  # Far above chance at any size, yet its p-value does not underflow.


class Timed(NamedTuple):
    seconds: float
    answer: Any


class Planted(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    causes: tuple[int, ...]


def processor_time() -> float:
    """Of this process and of the programs that it has run. Other work disturbs it less than it does the clock."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def timed_once(call: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> Timed:
    start = clock()
    answer = call()
    return Timed(clock() - start, answer)


def best_time(
    call: Callable[[], Any],
    least_runs: int = 3,
    budget_seconds: float = 0.5,
    clock: Callable[[], float] = time.perf_counter,
) -> Timed:
    """A first call compiles off the clock. Quick calls are noisier, so they repeat until the budget is spent."""
    answer = call()
    times: list[float] = []
    while len(times) < least_runs or (sum(times) < budget_seconds and len(times) < _MOST_RUNS):
        times.append(timed_once(call, clock).seconds)
    return Timed(min(times), answer)


def scan_alone(X: np.ndarray, y: np.ndarray, order: int) -> Callable[[], pd.DataFrame]:
    """The default search's scan of residuals, for a list of 100, on columns that are already coded."""
    codes, moments = read_features(X).codes, ((y - y.mean())[None], np.full((1, len(y)), y.var()))

    def scan() -> pd.DataFrame:
        groups, statistics, _ = best_sets(codes, *moments, order, np.arange(X.shape[1]), _N_NOMINEES)
        return pd.DataFrame({"features": map(tuple, groups.tolist()), "statistic": statistics})

    return scan


def planted(kind: str, n_rows: int, n_columns: int, order: int = 2) -> Planted:
    """Genotypes as int8 or numbers as float64. The class leans on the parity of `order` columns."""
    rng = np.random.default_rng(0)
    causes = np.sort(rng.choice(n_columns, order, replace=False))
    if kind == "genotypes":
        frequencies = rng.uniform(0.1, 0.5, n_columns)
        frequencies[causes] = 1 - math.sqrt(0.5)  # Half of the rows are carriers.
        X = np.zeros((n_rows, n_columns), np.int8)
        for _ in range(2):
            X += rng.random(X.shape, np.float32) < frequencies
    else:
        X = rng.standard_normal((n_rows, n_columns))
    parity = (X[:, causes] > 0).sum(axis=1) % 2
    lean = min(math.sqrt(_PLANTED_CHI_SQUARE / n_rows), 0.9)
    y = parity ^ (rng.random(n_rows) < (1 - lean) / 2)
    return Planted(X, y, tuple(causes.tolist()))


def scaled(shape: tuple[int, int], scale: float) -> tuple[int, int]:
    """Any scale but 1 gives odd sizes, which fill no vector or tile evenly."""
    return shape if scale == 1 else (round(shape[0] * scale) | 1, round(shape[1] * scale) | 1)


def shape_text(X: Any) -> str:
    return f"{X.shape[0]:,} × {X.shape[1]:,}"


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*titles: str) -> None:
    print_row(titles)
    print_row(["---"] * len(titles))
