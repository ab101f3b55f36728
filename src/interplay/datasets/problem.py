"""A table with its answer, and the draws that the generators share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Problem:
    """A table `X` and a target `y` whose causes are known.

    `causes` holds a set of names per true cause, and any one column of the set stands for it. `covariates` names the
    columns to adjust for.
    """

    X: pd.DataFrame
    y: pd.Series
    causes: list[set[str]]
    covariates: tuple[str, ...] = ()

    def f1(self, selected: Iterable[str]) -> float:
        """1 for one column per cause and nothing else. A second copy is a wrong pick; a covariate is no pick."""
        chosen = set(selected) - set(self.covariates)
        found = sum(bool(chosen & cause) for cause in self.causes)
        return 2 * found / (len(chosen) + len(self.causes)) if chosen or self.causes else 1.0


def shuffled(rng: np.random.Generator, X: Any, y: np.ndarray, causes: Iterable[int]) -> Problem:
    """Shuffle and rename the columns, so that neither place nor name gives the answer away."""
    order = rng.permutation(X.shape[1])
    frame = pd.DataFrame(X).iloc[:, order].set_axis([f"x{place}" for place in range(len(order))], axis=1)
    return Problem(frame, pd.Series(y, name="y"), [{f"x{np.argmax(order == cause)}"} for cause in causes])


def genotypes(rng: np.random.Generator, n_rows: int, frequencies: np.ndarray) -> np.ndarray:
    return rng.binomial(2, frequencies, (n_rows, frequencies.shape[-1])).astype(np.int8)


def coin(rng: np.random.Generator, logit: np.ndarray) -> np.ndarray:
    return (rng.logistic(size=len(logit)) < logit).astype(int)


def signs(condition: np.ndarray) -> np.ndarray:
    return np.where(condition, 1.0, -1.0)
