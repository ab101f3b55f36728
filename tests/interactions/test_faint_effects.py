"""Tall tables, where effects are faint and any misfit of the model shows."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.feature_selection import SelectKBest

from interplay import InteractionSelector, find_interactions

N = 40_000
ERROR = N**-0.5  # of a slope

pairs_only = partial(InteractionSelector, max_order=2, n_jobs=1)


def normal(seed=0, n_rows=N, n_columns=7):
    rng = np.random.default_rng(seed)
    return rng, rng.normal(size=(n_rows, n_columns))


def coin(rng, logits):
    return (rng.random(len(logits)) < expit(logits)).astype(int)


def correlate(X, column, cause, r):
    X[:, column] = r * X[:, cause] + np.sqrt(1 - r * r) * X[:, column]


def kept(selector):
    return selector.get_support(indices=True).tolist()


def groups(selector):
    return selector.interactions_["features"].tolist()


def faint_table(kind="number"):
    """Column 0 is faint, 1 and 2 are a faint pure pair, and 3 is strong."""
    rng, X = normal()
    signal = 8 * ERROR * (X[:, 0] + X[:, 1] * X[:, 2]) + 0.5 * X[:, 3]
    targets = {
        "number": lambda: signal + rng.normal(size=N),
        "heavy tails": lambda: 2 * signal + rng.standard_cauchy(N),
        "two classes": lambda: coin(rng, 2.4 * signal),
        "five classes": lambda: (np.outer(signal, [3, 0, 0, 0, 0]) + rng.gumbel(size=(N, 5))).argmax(axis=1),
    }
    return X, targets[kind]()


@pytest.mark.parametrize("kind", ["number", "heavy tails", "two classes", "five classes"])
def test_finds_faint_columns_and_pairs(kind):
    X, y = faint_table(kind)
    selector = pairs_only().fit(X, y)
    assert (kept(selector), groups(selector)) == ([0, 1, 2, 3], [(1, 2)])


@pytest.mark.parametrize("kind", ["number", "two classes"])
def test_rows_may_be_sorted_by_the_target(kind):
    X, y = faint_table(kind)
    order = np.argsort(y)
    assert kept(pairs_only().fit(X[order], y[order])) == [0, 1, 2, 3]


def test_threads_do_not_change_the_result():
    X, y = faint_table("two classes")
    pd.testing.assert_frame_equal(pairs_only().fit(X, y).summary(), pairs_only(n_jobs=2).fit(X, y).summary())


def test_noise_is_seldom_kept():
    n_wrong = 0
    for seed in range(30):
        rng, X = normal(seed, 10_000)
        X[:, :2], X[::5, 2] = X[:, :2] > [2, 3], np.nan
        y = (rng.standard_cauchy(len(X)), rng.random(len(X)) < 0.02, rng.geometric(0.5, len(X)))[seed % 3]
        n_wrong += bool(kept(pairs_only().fit(X, y)))
    assert n_wrong <= 3


def additive_table(kind, seed):
    rng, X = normal(seed, n_columns=5)
    correlate(X, 2, 0, 0.8)
    a, b, noise = X[:, 0].copy(), X[:, 1], rng.normal(size=N)
    y = {
        "curves": np.exp(a) + b**2 + 0.3 * noise,
        "classes": coin(rng, 2 * np.sin(2 * a) + b**2),
        "spread": a + b + noise * np.exp((a + b) / 2),
        "stand-in": 2 * a + b + noise / 2,
    }[kind]
    if kind == "stand-in":
        X[::3, 0] = np.nan
    return X, y


@pytest.mark.parametrize("kind", ["curves", "classes", "spread", "stand-in"])
def test_effects_that_add_are_seldom_an_interaction(kind):
    selectors = [pairs_only().fit(*additive_table(kind, seed)) for seed in range(5)]
    right = [0, 1, 2] if kind == "stand-in" else [0, 1]
    assert sum((kept(selector), groups(selector)) != (right, []) for selector in selectors) <= 1


def test_sharp_steps_that_add_are_no_interaction():
    rng, X = normal(0, 300_000, 2)
    y = coin(rng, 4.0 * (X[:, 0] > 0.3) + 4 * (X[:, 1] > -0.5) - 4)
    assert find_interactions(X, y).p_value[0] > 0.01


@pytest.mark.parametrize("seed", range(8))
def test_a_pair_of_faint_causes_is_reported(seed):
    rng, X = normal(seed, n_columns=4)
    X = np.sign(X)
    y = coin(rng, ERROR * (17 * X[:, 0] * X[:, 1] + 12 * X[:, 0] + 12 * X[:, 1]))
    assert (0, 1) in groups(pairs_only().fit(X, y))


@pytest.mark.parametrize("seed", range(8))
def test_a_faint_cause_is_told_from_its_neighbours(seed):
    rng, X = normal(seed, n_columns=4)
    for column in (1, 2, 3):
        correlate(X, column, 0, 0.9)
    assert kept(pairs_only().fit(X, 14 * ERROR * X[:, 0] + rng.normal(size=N))) == [0]


def test_a_stand_in_for_a_column_of_many_levels_is_dropped():
    rng, X = normal()
    levels, effects = rng.integers(0, 400, N), rng.normal(size=400)
    X[:, 0], X[:, 1] = levels, X[:, 1] + effects[levels]
    selector = pairs_only(categorical_features=[0], keep="minimal").fit(
        X, 32 * ERROR * effects[levels] + rng.normal(size=N)
    )
    assert kept(selector) == [0]


def test_a_stand_in_for_several_faint_causes_is_dropped():
    rng, X = normal()
    total = X[:, :3].sum(axis=1)
    X[:, 3] = total + 1.5 * X[:, 3]
    assert kept(pairs_only().fit(X, 15 * ERROR * total + rng.normal(size=N))) == [0, 1, 2]


def test_a_few_rows_with_a_large_effect_are_found():
    rng, X = normal()
    X[:, 0] = np.arange(N) < 8
    assert kept(pairs_only().fit(X, 5 * X[:, 0] + rng.normal(size=N))) == [0]


def test_a_faint_neighbour_is_relevant_but_not_needed():
    rng, X = normal()
    correlate(X, 1, 0, 0.7)
    y = 9 * ERROR * X[:, 0] + rng.normal(size=N)
    assert kept(pairs_only().fit(X, y)) == [0]
    assert kept(pairs_only(keep="relevant").fit(X, y)) == [0, 1]


@pytest.mark.parametrize("slope", [10 * ERROR, 1])
def test_a_covariate_explains_its_neighbours(slope):
    rng, X = normal()
    correlate(X, 1, 0, 0.9)
    y = slope * np.exp(X[:, 0]) + 8 * ERROR * X[:, 2] + rng.normal(size=N)
    assert kept(pairs_only(covariates=[0]).fit(X, y)) == [0, 2]


def test_text_and_gaps():
    rng, X = normal()
    frame = pd.DataFrame(X[:, :3], columns=["gappy", "blank", "noise"]).assign(
        text=rng.choice(list("abcde"), N),
        once=np.arange(N) == 0,
        empty=np.nan,
        time=pd.date_range("2020", periods=N, freq="min"),
    )
    is_blank = rng.random(N) < 0.5
    y = ERROR * (10 * X[:, 0] + 18 * is_blank + 24 * (frame["text"] == "c")) + rng.normal(size=N)
    frame.loc[is_blank, "blank"] = frame.loc[::4, "gappy"] = np.nan
    selector = pairs_only().fit(frame, y)
    assert selector.get_feature_names_out().tolist() == ["gappy", "blank", "text"]
    assert "missing cells" in selector.summary().loc["blank", "verdict"]


def test_a_sparse_matrix():
    rng, X = normal()
    X *= rng.random(X.shape) < 0.02
    assert kept(pairs_only().fit(sparse.csr_array(X), 80 * ERROR * X[:, 0] + rng.normal(size=N))) == [0]


@pytest.mark.parametrize("n_classes", [2, 50])
def test_very_rare_classes(n_classes):
    rng, X = normal(n_columns=3)
    y = rng.integers(1, n_classes, N)
    y[np.argsort(X[:, 0] + rng.normal(size=N) / 2)[:100]] = 0
    y[(y == 2) & (X[:, 0] > 0)] = 1
    assert kept(pairs_only(max_order=1).fit(X, y)) == [0]


def test_a_count_takes_the_faint_columns_before_noise():
    assert kept(pairs_only(4).fit(*faint_table())) == [0, 1, 2, 3]


def test_a_screen_limits_the_pairs():
    X, y = faint_table("two classes")
    selector = pairs_only(screen=SelectKBest(lambda X, _: np.arange(X.shape[1]), k=3)).fit(X, y)
    assert kept(selector) == [0, 3]
    assert selector.search_["mode"][1] == "screened"
