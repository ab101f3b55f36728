"""Tables with planted causes, each hard in its own way."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from .problem import Problem, coin, genotypes, shuffled, signs


def make_parity(
    n_rows: int = 1600, n_columns: int = 200, order: int = 2, strength: float = 1.0, seed: int = 0
) -> Problem:
    """Genotypes. The class follows the parity of `order` of them, so no smaller group shows anything."""
    rng = np.random.default_rng(seed)
    X = genotypes(rng, n_rows, np.append(np.full(order, 0.5), rng.uniform(0.1, 0.5, n_columns - order)))
    return shuffled(rng, X, coin(rng, strength * signs(X[:, :order].sum(axis=1) % 2)), range(order))


def make_checkerboard(n_rows: int = 1500, n_columns: int = 200, squares: int = 4, seed: int = 0) -> Problem:
    """Two numbers decide the class as the colours of a board do, which coarse bins average away."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, n_columns))
    return shuffled(rng, X, coin(rng, 2 * signs(np.floor(squares * X[:, :2]).sum(axis=1) % 2)), range(2))


def make_correlated_blocks(
    n_rows: int = 2000, n_columns: int = 300, correlation: float = 0.8, seed: int = 0
) -> Problem:
    """Each column is correlated with its neighbours. Two act alone and two as a product; the rest do nothing."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(n_rows, n_columns + 50))
    X = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)[:, 50:]
    a, b, c, d = causes = np.arange(1, 8, 2) * n_columns // 8
    return shuffled(rng, X, coin(rng, X[:, a] - X[:, b] + 1.2 * X[:, c] * X[:, d]), causes)


def make_heavy_tails(n_rows: int = 1500, n_columns: int = 200, seed: int = 0) -> Problem:
    """Cauchy columns and Cauchy noise on a numeric target: one column acts alone, and two by their signs."""
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((n_rows, n_columns))
    y = np.tanh(X[:, 0]) + signs(X[:, 1] * X[:, 2] > 0) + rng.standard_cauchy(n_rows)
    return shuffled(rng, X, y, range(3))


def make_mostly_zero(n_rows: int = 4000, n_columns: int = 300, density: float = 0.1, seed: int = 0) -> Problem:
    """Columns like word counts. One acts when it is present, and two act only when both are."""
    rng = np.random.default_rng(seed)
    X = rng.lognormal(size=(n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < density)
    return shuffled(rng, X, coin(rng, -2 + 1.5 * (X[:, 0] > 0) + 5 * (X[:, 1] * X[:, 2] > 0)), range(3))


def make_many_levels(n_rows: int = 4000, n_columns: int = 60, most_levels: int = 80, seed: int = 0) -> Problem:
    """Text with up to `most_levels` levels. One such column acts alone, and another only with a yes-or-no column."""
    rng = np.random.default_rng(seed)
    levels = np.append([most_levels, most_levels // 3, 2], rng.integers(2, most_levels, n_columns - 3))
    X = rng.integers(0, levels, (n_rows, n_columns))
    logit = rng.normal(size=most_levels)[X[:, 0]] + signs((X[:, 1] + X[:, 2]) % 2)
    return shuffled(rng, np.char.add("level", X.astype(str)), coin(rng, logit), range(3))


def make_identifiers(n_rows: int = 1000, n_columns: int = 40, seed: int = 0) -> Problem:
    """A pure pair beside columns that name each row, or each few rows, and so fit any target."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 3, (n_rows, n_columns)))
    for column, rows_per_name in enumerate((1, 2, 5), start=2):
        X[column] = np.char.add("id", (rng.permutation(n_rows) // rows_per_name).astype(str))
    X[5] = rng.permutation(n_rows)
    return shuffled(rng, X, coin(rng, 1.5 * signs((X[0] + X[1]) % 3 == 0) + 0.5), range(2))


def make_weak_beside_strong(n_rows: int = 2000, n_columns: int = 400, seed: int = 0) -> Problem:
    """Three columns explain nearly all of a numeric target, and a product explains a thousandth of it."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    y = 5 * X[:, 0] + 4 * np.sin(2 * X[:, 1]) + 2 * X[:, 2] ** 2 + 0.2 * X[:, 3] * X[:, 4] + rng.normal(size=n_rows)
    return shuffled(rng, X, y, range(5))


def make_staircase(n_rows: int = 2000, n_columns: int = 3000, seed: int = 0) -> Problem:
    """Four of too many columns to scan in fours. Only a pair shows at first; each other member adds to the last."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (n_rows, n_columns), dtype=np.int8)
    steps = signs(np.cumsum(X[:, :4], axis=1) % 2)
    return shuffled(rng, X, coin(rng, 0.7 * steps[:, 1:].sum(axis=1)), range(4))
