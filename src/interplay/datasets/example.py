"""The small table that the manual uses."""

import numpy as np
import pandas as pd

from .problem import Problem, coin, signs


def make_example(n_rows: int = 600, seed: int = 0) -> Problem:
    """Invented patients, and whether each responded to a treatment.

    Age matters alone, and the year of birth is its copy. Inflammation matters alone too. Each drug suits one variant of
    a gene, so `drug` and `variant` matter only together. The other columns are noise.
    """
    rng = np.random.default_rng(seed)
    age = rng.integers(25, 85, n_rows)
    X = pd.DataFrame(
        {
            "age": age,
            "birth_year": 2020 - age - rng.integers(0, 3, n_rows),
            "sex": rng.choice(["female", "male"], n_rows),
            "clinic": rng.choice(["north", "south", "east", "west"], n_rows),
            "smoker": rng.choice(["yes", "no"], n_rows, p=[0.2, 0.8]),
            "bmi": np.where(rng.random(n_rows) < 0.05, np.nan, rng.normal(26, 4, n_rows).round(1)),
            "inflammation": rng.lognormal(1, 0.7, n_rows).round(1),
            "cholesterol": rng.normal(5.2, 0.9, n_rows).round(1),
            "drug": rng.choice(["A", "B"], n_rows),
            "variant": rng.choice(["fast", "slow"], n_rows),
        }
    )
    suits = (X["drug"] == "A") == (X["variant"] == "fast")
    logit = 1.3 * signs(suits) - (age - 55) / 18 - 1.1 * (np.log(X["inflammation"]) - 1)
    y = pd.Series(np.where(coin(rng, logit), "yes", "no"), name="responded")
    return Problem(X, y, [{"age", "birth_year"}, {"inflammation"}, {"drug"}, {"variant"}])
