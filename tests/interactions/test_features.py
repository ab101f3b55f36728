"""Models that are built on a selection: linear ones, and boosted trees."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from interplay import FCBF, InteractionFeatures, InteractionSelector

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(1200, 4)), columns=["noise", "a", "b", "c"]).assign(
    plan=RNG.choice(["gold", "free", "basic"], 1200), dose=RNG.choice([1, 10, 100, 1000], 1200)
)
NOISE = RNG.normal(size=1200) / 5
SIGNALS = {
    "product": X.a * X.b + X.c,
    "chessboard": np.sign(X.a - X.a[:900].median()) * np.sign(X.b - X.b[:900].median()),
    "slope by level": X.a * X.plan.map({"gold": 1, "free": -1, "basic": 0}),
    "curve": np.sin(2 * X.a),
    "jump": 2.0 * (X.a > 0.7),
    "uneven steps": np.log10(X.dose),
}


def features(**parameters):
    return InteractionFeatures(InteractionSelector(max_order=2, **parameters))


@pytest.mark.parametrize("signal", SIGNALS.values(), ids=SIGNALS)
def test_a_linear_model_recovers_the_signal_on_new_rows(signal):
    model = make_pipeline(features(), Ridge()).fit(X[:900], (signal + NOISE)[:900])
    assert model.score(X[900:], signal[900:]) > 0.9


def test_a_parity_of_three_is_learnt():
    bits = RNG.integers(0, 2, (400, 6))
    y = bits[:, 0] ^ bits[:, 2] ^ bits[:, 5]
    assert make_pipeline(InteractionFeatures(), LogisticRegression()).fit(bits, y).score(bits, y) == 1


def test_each_feature_is_what_its_name_says():
    gappy = X.assign(c=X.c.where(X.index % 10 > 0))
    y = X.a * X.b + X.c + (X.plan == "gold") + 5 * NOISE
    fitted = features(keep="minimal").set_output(transform="pandas").fit(gappy, y)
    a, b, c = ((column - column.mean()) / column.std(ddof=0) for column in (X.a, X.b, gappy.c))
    levels = {f"plan = {level}": X.plan == level for level in ("basic", "free", "gold")}
    expected = pd.DataFrame({"a": a, "b": b, "c": c.fillna(0), "c is missing": c.isna(), **levels, "a × b": a * b})
    assert fitted.get_feature_names_out().tolist() == expected.columns.tolist()
    assert_allclose(fitted.transform(gappy), expected.astype(float), atol=1e-12)


def test_gaps_and_new_levels_give_zeros_and_a_row_alone_gives_the_same():
    fitted = features().fit(X, SIGNALS["slope by level"] + NOISE)
    odd = X[:3].assign(plan=["new", None, "gold"], a=[1, 1, np.nan])
    numbers = pd.DataFrame(fitted.transform(odd), columns=fitted.get_feature_names_out())
    assert not numbers.filter(like="×").to_numpy().any()
    assert np.isfinite(numbers.to_numpy()).all()
    assert_array_equal(np.vstack([fitted.transform(odd[row : row + 1]) for row in range(3)]), numbers)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).transform(pl.from_pandas(odd)), numbers)
    with pytest.raises(ValueError, match="'a' held numbers in fit, and now holds 'high'"):
        fitted.transform(odd.assign(a="high"))


def test_other_selectors():
    assert "plan = gold" in InteractionFeatures(FCBF()).fit(X, X.plan == "gold").get_feature_names_out()
    with pytest.raises(ValueError, match="one of interplay's selectors"):
        InteractionFeatures(SelectKBest()).fit(X, NOISE)


def test_groups_are_routed_to_the_selector():
    with config_context(enable_metadata_routing=True):
        model = make_pipeline(features().set_fit_request(groups=True), Ridge())
        model.fit(X, X.a + 5 * NOISE, groups=X.index // 4)
    assert model[0].selector_.summary().attrs["notes"] == ["The tests allow for 300 groups of rows."]


def test_scikit_learns_checks():
    results = estimator_checks.check_estimator(InteractionFeatures(), on_skip=None, on_fail=None)
    assert {check["check_name"]: check["exception"] for check in results if check["status"] == "failed"} == {}
    for check in ("check_dataframe_column_names_consistency", "check_transformer_get_feature_names_out_pandas"):
        getattr(estimator_checks, check)("InteractionFeatures", features())


def test_constraints_hold_in_three_kinds_of_boosted_trees():
    table, y = X[["noise", "a", "c", "b"]], SIGNALS["product"] + NOISE
    selector = InteractionSelector(keep="minimal").fit(table, y)
    kept, constraints = selector.transform(table), selector.interaction_constraints()
    assert json.dumps(constraints) == "[[0, 2], [1]]"
    models = [
        HistGradientBoostingRegressor(interaction_cst=constraints),
        pytest.importorskip("lightgbm").LGBMRegressor(interaction_constraints=constraints, verbose=-1, n_jobs=1),
        pytest.importorskip("xgboost").XGBRegressor(interaction_constraints=str(constraints), n_jobs=1),
    ]
    for model in models:
        assert model.fit(kept, y).score(kept, y) > 0.9
        assert np.ptp(model.predict(kept.assign(c=1.0)) - model.predict(kept.assign(c=-1.0))) < 1e-4


def test_constraints_leave_out_what_a_count_cut_off():
    assert InteractionSelector(1).fit(X, SIGNALS["chessboard"] + NOISE).interaction_constraints() == [[0]]
