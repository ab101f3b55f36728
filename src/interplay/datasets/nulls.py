"""Tables in which there is nothing, or no interaction, to find."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .problem import Problem, coin, genotypes, shuffled

NULL_KINDS = ("plain", "rare_levels", "rare_class", "many_classes", "missing", "heavy_tails", "mostly_zero_target")


def make_noise(n_rows: int = 500, n_columns: int = 100, kind: str = "plain", seed: int = 0) -> Problem:
    """Genotypes and numbers, and a target that has nothing to do with them. `kind` is one of `NULL_KINDS`."""
    if kind not in NULL_KINDS:
        raise ValueError(f"kind must be one of {', '.join(NULL_KINDS)}; got {kind!r}.")
    rng = np.random.default_rng(seed)
    frequencies = rng.uniform(*(0.002, 0.05) if kind == "rare_levels" else (0.05, 0.5), n_columns // 2)
    X = np.hstack([genotypes(rng, n_rows, frequencies), rng.standard_t(3, (n_rows, n_columns - len(frequencies)))])
    if kind == "rare_levels":
        X[:, 1::2] = np.minimum(rng.zipf(2, X[:, 1::2].shape), 10)
    if kind == "missing":
        X[rng.random(X.shape) < rng.uniform(0, 0.6, n_columns)] = np.nan
    y = {
        "rare_class": np.arange(n_rows) < max(n_rows // 33, 2),
        "many_classes": np.minimum(rng.geometric(0.35, n_rows), 8),
        "heavy_tails": rng.standard_cauchy(n_rows),
        "mostly_zero_target": rng.lognormal(sigma=2, size=n_rows) * (np.arange(n_rows) % 5 == 0),
    }.get(kind, np.arange(n_rows) % 2)
    return shuffled(rng, X, y, [])


def make_additive(n_rows: int = 5000, n_columns: int = 20, kind: str = "genotypes", seed: int = 0) -> Problem:
    """Effects that only add, so that any reported interaction is false.

    "genotypes" add on the logit scale; "numbers" add to a numeric target; "neighbour" is one numeric cause of a class,
    beside a column that is correlated with it; "thresholds" are two numbers whose effects on a class are sharp steps.
    """
    rng = np.random.default_rng(seed)
    if kind == "genotypes":
        X = genotypes(rng, n_rows, rng.uniform(0.2, 0.5, n_columns))
        return shuffled(rng, X, coin(rng, X[:, :5].sum(axis=1) - 3.5), range(5))
    X = rng.normal(size=(n_rows, n_columns))
    if kind == "numbers":
        y = X[:, 0] + X[:, 1] ** 2 + np.tanh(2 * X[:, 2]) + 0.5 * rng.normal(size=n_rows)
        return shuffled(rng, X, y, range(3))
    if kind == "neighbour":
        X[:, 1] = 0.8 * X[:, 0] + 0.6 * X[:, 1]
        return shuffled(rng, X, coin(rng, 2 * X[:, 0]), range(1))
    if kind == "thresholds":
        return shuffled(rng, X, coin(rng, 4.0 * (X[:, :2] > rng.uniform(-0.7, 0.7, 2)).sum(axis=1) - 4), range(2))
    raise ValueError(f"kind must be 'genotypes', 'numbers', 'neighbour' or 'thresholds'; got {kind!r}.")


def make_populations(n_rows: int = 2000, n_columns: int = 200, seed: int = 0) -> Problem:
    """Two populations that differ in allele frequencies and in prevalence. Only the covariate `population` matters."""
    rng = np.random.default_rng(seed)
    population = rng.integers(0, 2, n_rows)
    X = genotypes(rng, n_rows, rng.uniform(0.05, 0.6, (2, n_columns))[population])
    problem = shuffled(rng, X, coin(rng, 2.0 * population - 1.5), [])
    return replace(
        problem, X=pd.concat([problem.X, pd.Series(population, name="population")], axis=1), covariates=("population",)
    )
