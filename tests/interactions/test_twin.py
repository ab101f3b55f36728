"""The whole method against its naive twin, and each door against the other."""

import numpy as np
import pandas as pd
import pytest
from naive import stepwise as naive
from threadpoolctl import threadpool_limits

from interplay import InteractionSelector, find_interactions


def table(seed, is_binary, n_rows=1200):
    """Two causes, a pure pair, a pair with one of the causes, and a proxy of both causes."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (n_rows, 9))
    X[:, 8] = np.where(rng.random(n_rows) < 0.6, (X[:, 0] + X[:, 1] + 1) // 2, X[:, 8])
    pairs = (X[:, 2] == X[:, 3]) - 1 / 3 + (X[:, 0] - 1) * (X[:, 4] - 1) * rng.choice([0, 0.6])
    signal = 0.6 * (X[:, 0] + X[:, 1] - 2) + 1.2 * pairs
    y = rng.logistic(size=n_rows) < 1.3 * signal if is_binary else signal + 1.5 * rng.normal(size=n_rows)
    return X[:, rng.permutation(9)], y


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("is_binary", [False, True])
def test_the_selector_confirms_what_its_twin_does(is_binary, seed):
    X, y = table(seed, is_binary)
    with threadpool_limits(1):
        expected = naive.select(X, y.astype(float), is_binary)
    selector = InteractionSelector(max_order=2, keep="minimal").fit(X.astype(str), y)
    assert set(selector.get_support(indices=True)) == {column for own in expected for column in own}
    assert set(selector.interactions_.features) == {own for own in expected if len(own) > 1} != set()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_binary", [False, True])
def test_both_doors_give_a_pair_the_same_p_value(is_binary, seed):
    X, y = table(seed, is_binary)
    X = pd.DataFrame(X).assign(age=np.random.default_rng(seed).normal(size=len(y)) + y).rename(columns=str)
    chosen = InteractionSelector(covariates=["age"]).fit(X, y).interactions_.set_index("features").log10_p
    listed = find_interactions(X, y, covariates=["age"]).set_index("features").log10_p
    assert len(chosen)
    assert chosen.tolist() == pytest.approx(listed[chosen.index].tolist(), rel=1e-9)
