import numpy as np
import pandas as pd
import pytest
from samples import noisy


@pytest.fixture(scope="session")
def study():
    """`gene` and `smoker` matter only together, `weight` nearly copies `bmi`, and `site` is noise."""
    rng = np.random.default_rng(0)
    gene, smoker, bmi = rng.integers(0, 2, 600), rng.choice(["no", "yes"], 600), rng.normal(26, 4, 600)
    columns = {"gene": gene, "smoker": smoker, "bmi": bmi, "weight": 3 * bmi + rng.normal(size=600)}
    is_ill = noisy(((gene == 1) ^ (smoker == "yes")) | (bmi > 29), 0.1)
    X = pd.DataFrame({**columns, "site": rng.choice(["Leeds", "Oslo", "Turin"], 600)})
    return X, pd.Series(np.where(is_ill, "case", "control"), name="disease")


@pytest.fixture(scope="session")
def wide_study():
    """100,000 variants, named as in a genome study."""
    rng = np.random.default_rng(0)
    names = [f"rs{number}" for number in rng.choice(10**8, 100_000, replace=False)]
    X = pd.DataFrame(rng.integers(0, 3, (100, len(names)), dtype=np.int8), columns=names)
    return X, X.iloc[:, 7] > 0
