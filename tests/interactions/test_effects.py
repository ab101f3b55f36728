import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from interplay import InteractionSelector, find_interactions


def table(n_rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    columns = {
        "dose": rng.choice([0, 10, 50], n_rows),
        "size": rng.lognormal(3, 0.8, n_rows),
        "age": rng.normal(50, 10, n_rows),
        "site": rng.choice(["north", "south", "west"], n_rows),
        "smokes": rng.choice(["no", "yes"], n_rows),
    }
    return pd.DataFrame(columns), rng


def design(a, b, *others):
    return np.column_stack([np.ones(len(a)), *others, a, b, a * b])


def least_squares(A, y, weights=None, groups=None):
    """The last coefficient, and its plain and sandwich standard errors."""
    weights = np.ones(len(y)) if weights is None else weights
    influence = np.linalg.solve(A.T * weights @ A, A.T * weights)
    errors, correction = y - A @ (influence @ y), len(y) / (len(y) - A.shape[1])
    parts = influence[-1] * errors
    parts = parts if groups is None else np.bincount(groups, parts)
    plain = np.average(errors**2, weights=weights) * np.sum(influence[-1] ** 2)
    return influence[-1] @ y, np.sqrt(correction * plain), np.sqrt(correction * parts @ parts)


@pytest.mark.parametrize("given", ["nothing", "sample_weight", "groups"])
def test_the_effect_is_the_coefficient_of_the_product_in_own_units(given):
    X, rng = table()
    groups, weights = np.arange(len(X)) % 100, rng.uniform(1, 9, len(X))
    slopes = 0.02 + rng.normal(0, 0.02, 100)[groups] * (given == "groups")
    y = 5 * X.age + slopes * X.dose * X["size"] + rng.normal(0, 60, len(X))
    per_row = {name: own for name, own in {"groups": groups, "sample_weight": weights}.items() if name == given}
    row = find_interactions(X, y, only=[("dose", "size")], covariates=["age"], **per_row).iloc[0]
    A = design(X.dose, X["size"], X.age)
    effect, plain, sandwich = least_squares(A, y.to_numpy(), per_row.get("sample_weight"), per_row.get("groups"))
    assert row.effect == pytest.approx(effect, abs=plain / 4)
    assert row.std_error == pytest.approx(max(plain, sandwich), rel=0.1)
    assert row.n_rows == len(X)


def test_for_two_classes_it_is_in_log_odds_of_the_second():
    X, rng = table()
    smokes = X.smokes.eq("yes").to_numpy(float)
    y = np.where(rng.random(len(X)) < expit(0.05 * X.dose * smokes - 0.5), "sick", "healthy")
    X["dose"] = X.dose.where(rng.random(len(X)) > 0.1)
    row, present = find_interactions(X, y, top=1).iloc[0], X.dose.notna()
    A = design(X.dose, smokes)[present, 1:]
    expected = LogisticRegression(alpha=0, solver="newton-cholesky").fit(A, y[present]).coef_[0, -1]
    assert (row.features, row.n_rows) == (("dose", "smokes"), present.sum())
    assert row.effect == pytest.approx(expected, rel=0.01)


def test_what_has_no_order_has_no_effect():
    X, rng = table()
    only = [("site", "age"), ("dose", "age")]
    for_numbers = find_interactions(X, rng.normal(size=len(X)), only=only).set_index("features").effect
    assert for_numbers.isna().to_dict() == {("age", "site"): True, ("dose", "age"): False}
    assert find_interactions(X, rng.choice(["a", "b", "c"], len(X)), only=only).effect.isna().all()


def test_cells_are_set_against_the_average_row_beside_the_other_causes():
    X, rng = table()
    X["age"] += 8 * X.site.eq("west")
    y = X.age + 6 * (X.site.eq("west") & X.smokes.eq("yes")) + rng.normal(0, 3, len(X))
    selector = pickle.loads(pickle.dumps(InteractionSelector().fit(X, y)))
    effects, cells = selector.effects(["smokes", "site"]), X.groupby(["smokes", "site"])
    levels = np.linalg.lstsq(np.column_stack([np.eye(6)[cells.ngroup()], X.age]), y)[0][:6]
    assert effects.index.equals(cells.size().index)
    assert_allclose(effects.n_rows, cells.size())
    assert_allclose(effects["mean"], y.groupby([X.smokes, X.site]).mean())
    assert_allclose(effects.effect, levels - np.average(levels, weights=cells.size()), atol=0.02)
    assert_allclose((effects.high - effects.low) / 2, 1.96 * 3 * np.sqrt(1 / cells.size() - 1 / len(X)), rtol=0.15)
    assert selector.effects("age").effect.is_monotonic_increasing
    with pytest.raises(ValueError, match="each kept column and each confirmed interaction"):
        selector.effects(["age", "dose"])


def test_each_of_many_classes_is_set_against_the_rest():
    X, rng = table()
    y = np.where(X.smokes.eq("yes") & (rng.random(len(X)) < 0.4), "c", rng.choice(["a", "b", "c"], len(X)))
    effects, shares = InteractionSelector().fit(X, y).effects("smokes"), pd.crosstab(X.smokes, y, normalize="index")
    assert_allclose(effects["mean"].unstack(), shares)
    log_odds = np.log(shares / (1 - shares))
    assert_allclose(effects.effect["yes"] - effects.effect["no"], log_odds.loc["yes"] - log_odds.loc["no"], atol=0.01)
