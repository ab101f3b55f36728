"""Tables with the faults of real ones, in which effects only add. Each returns the table and its true causes."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit


class Draw(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray | pd.Series
    causes: list[str]
    covariates: tuple[str, ...] = ()
    weights: np.ndarray | None = None


def numbers(rng: Generator, n_rows: int, correlation: float = 0.0, n_columns: int = 8) -> pd.DataFrame:
    own, shared = rng.normal(size=(n_rows, n_columns)), rng.normal(size=(n_rows, 1))
    return pd.DataFrame(np.sqrt(1 - correlation) * own + np.sqrt(correlation) * shared).add_prefix("x")


def total(X: pd.DataFrame, n_causes: int) -> tuple[np.ndarray, list[str]]:
    """The sum of the first columns, and their names."""
    return X.iloc[:, :n_causes].sum(axis=1).to_numpy(float), list(X.columns[:n_causes])


def wrong_labels(rng: Generator) -> Draw:
    """Three to five causes, of which every other is yes or no, and up to 10% of labels flipped."""
    X = numbers(rng, 3000)
    X.iloc[:, ::2] = np.sign(X.iloc[:, ::2])
    signal, causes = total(X, rng.integers(3, 6))
    return Draw(X, (rng.random(3000) < expit(1.5 * signal)) ^ (rng.random(3000) < rng.uniform(0.02, 0.1)), causes)


def counts(rng: Generator) -> Draw:
    """Overdispersed counts whose mean is a sum."""
    X = (numbers(rng, 1500) > 0.4).astype(int)
    signal, causes = total(X, 4)
    return Draw(X, rng.poisson((0.5 + signal) * rng.gamma(3, 1 / 3, 1500)), causes)


def ratings(rng: Generator) -> Draw:
    """One to five stars, cut from a sum, and crowded at the top."""
    X = numbers(rng, 1500)
    signal, causes = total(X, 3)
    return Draw(X, 1 + np.digitize(signal + rng.logistic(size=1500), [-4, -3, -1.5, 0]), causes)


def panel(rng: Generator) -> Draw:
    """People who are seen for up to eight years, with lasting traits and a level of their own."""
    person, year = np.nonzero(np.arange(8) < rng.integers(2, 9, (200, 1)))
    X = numbers(rng, 200).iloc[person].reset_index(drop=True)
    X.iloc[:, ::2] += rng.normal(size=(len(X), 4))
    signal, causes = total(X, 2)
    y = 0.5 * signal + 0.2 * year + rng.normal(size=200)[person] + 0.5 * rng.normal(size=len(X))
    return Draw(X.assign(person_id=person + 5000, year=year + 2010), y, [*causes, "year"])


def thin_levels(rng: Generator) -> Draw:
    """Three causes beside unrelated categories of up to 30, 150 and 600 levels, most of them rare."""
    X = numbers(rng, 1500, n_columns=5)
    signal, causes = total(X, 3)
    codes = {f"code{n}": (n * rng.random(1500) ** 3).astype(int).astype(str) for n in (30, 150, 600)}
    return Draw(X.assign(**codes), signal + rng.exponential(size=1500), causes)


def dependent_gaps(rng: Generator) -> Draw:
    """Whether a column is known depends on a cause."""
    X = numbers(rng, 1500)
    signal, causes = total(X, 3)
    for gappy, cause in zip(["x3", "x4", "x5"], causes, strict=True):
        X[gappy] = X[gappy].mask(rng.random(1500) < expit(2 * X[cause] - 1))
    return Draw(X, signal + rng.normal(size=1500), causes)


def gaps_in_causes(rng: Generator) -> Draw:
    """Two of three independent causes lack a fifth of their values, at random."""
    X = numbers(rng, 1500)
    signal, causes = total(X, 3)
    X[causes[:2]] = X[causes[:2]].mask(rng.random((1500, 2)) < 0.2)
    return Draw(X, signal + rng.normal(size=1500), causes)


def zero_inflated(rng: Generator) -> Draw:
    """Amounts that are zero in four rows of five, and whose mean is a sum."""
    X = numbers(rng, 2000).abs()
    signal, causes = total(X, 3)
    return Draw(X, (rng.random(2000) < 0.2) * signal * rng.lognormal(0, 0.7, 2000), causes)


def rare_outcome(rng: Generator) -> Draw:
    """About 45 cases in 2,000 rows, with two causes."""
    X = numbers(rng, 2000)
    X.iloc[:, 4:] = 1.0 * (X.iloc[:, 4:] > 1.3)
    signal, causes = total(X, 2)
    return Draw(X, rng.random(2000) < expit(signal - 4.7), causes)


def small_correlated(rng: Generator) -> Draw:
    """40 to 150 rows, in which all columns correlate at 0.5 and two matter."""
    X = numbers(rng, rng.integers(40, 151), correlation=0.5)
    signal, causes = total(X, 2)
    return Draw(X, signal + rng.normal(size=len(X)), causes)


def seasons(rng: Generator) -> Draw:
    """Three years of days. The target and every column follow the seasons, which the table gives."""
    angle = 2 * np.pi * np.arange(1095) / 365
    waves = np.sin(angle[:, None] + rng.uniform(0, 2 * np.pi, 7))
    X = (numbers(rng, 1095, n_columns=6) + waves[:, 1:]).assign(sine=np.sin(angle), cosine=np.cos(angle))
    weather = np.convolve(rng.normal(size=1101), np.full(7, 7**-0.5), "valid")
    return Draw(X, 2 * waves[:, 0] + weather, ["sine", "cosine"])


def wild_values(rng: Generator) -> Draw:
    """Lognormal columns, and noise from Student's t with two degrees of freedom."""
    X = np.exp(numbers(rng, 1000))
    signal, causes = total(X, 3)
    return Draw(X, signal + rng.standard_t(2, 1000), causes)


def weighted(rng: Generator) -> Draw:
    """A survey that oversamples by the outcome and a column, with the weights that undo it."""
    X = numbers(rng, 6000)
    signal, causes = total(X, 2)
    y = rng.random(6000) < expit(signal - 1)
    chance = np.where(y & (X["x2"] > 0), 0.9, 0.15)
    asked = rng.random(6000) < chance
    return Draw(X[asked], y[asked], causes, weights=1 / chance[asked])


def many_clinics(rng: Generator) -> Draw:
    """A covariate of 120 uneven levels shifts a class and every column."""
    clinic = (120 * rng.random(1200) ** 2).astype(int)
    level = rng.normal(size=120)[clinic]
    X = numbers(rng, 1200) + 0.7 * level[:, None]
    signal, causes = total(X, 2)
    y = rng.random(1200) < expit(0.7 * signal + level)
    return Draw(X.assign(clinic=clinic.astype(str)), y, causes, ("clinic",))


MESSY = (
    wrong_labels,
    counts,
    ratings,
    panel,
    thin_levels,
    dependent_gaps,
    gaps_in_causes,
    zero_inflated,
    rare_outcome,
    small_correlated,
    seasons,
    wild_values,
    weighted,
    many_clinics,
)
