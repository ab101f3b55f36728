"""Dependent rows, covariates, and targets that are not what they seem."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn import config_context
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from interplay import InteractionSelector, compare, find_interactions, relevance

pairs_only = partial(InteractionSelector, max_order=2)


def normal(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")


def names(selector):
    return selector.get_feature_names_out().tolist()


def notes(selector):
    return " ".join(selector.summary().attrs["notes"])


def customers(seed=0):
    """Only `visit` matters, but every other column is fixed for a customer, as is most of the noise."""
    (rng, X), who = normal(150, 10, seed), np.repeat(np.arange(150), 8)
    X = X.iloc[who].reset_index(drop=True).assign(visit=rng.normal(size=1200))
    rows = rng.permutation(1200)
    return X.iloc[rows], (rng.normal(size=150)[who] + 0.3 * X.visit + 0.3 * rng.normal(size=1200)).iloc[rows], who[rows]


def test_groups_are_allowed_for_whether_given_or_named():
    X, y, who = customers()
    assert len(names(pairs_only().fit(X, y))) > 3
    assert names(pairs_only().fit(X, y, groups=who)) == ["visit"]
    assert find_interactions(X, y, groups=who).p_adjusted.min() > 0.05
    selector = pairs_only().fit(X.assign(customer_id=who), y)
    assert names(selector) == ["visit"]
    assert selector.summary().verdict["customer_id"] == "groups the rows"
    assert "150 groups of rows by customer_id" in notes(selector)
    assert "150 groups of rows by customer_id" in selector.report()._repr_html_()


def test_an_identifier_that_is_declared_a_category_is_a_feature():
    X, y, who = customers()
    assert "customer_id" in names(
        pairs_only(categorical_features={"customer_id": True}).fit(X.assign(customer_id=who), y)
    )


def test_groups_reach_the_selector_through_a_pipeline_and_compare():
    X, y, who = customers()
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(pairs_only().set_fit_request(groups=True), LinearRegression()).fit(X, y, groups=who)
    assert names(pipeline[0]) == ["visit"]
    scores = compare(X, y, {"ours": pairs_only()}, groups=who, cv=3).set_index(["method", "model"])
    assert scores.loc[("ours", "forest"), "columns"] == 1
    assert scores.loc[("all columns", "forest"), "score"] < 0.1  # It cannot learn the customers by heart.


def test_copied_rows_count_once():
    rng, X = normal(400, 10)
    y, rows = rng.logistic(size=400) < X.x0 - 1, rng.permutation(np.r_[:400, rng.integers(100, size=800)])
    selector = pairs_only().fit(X.iloc[rows], y.iloc[rows])
    assert "800 of the rows as copies" in notes(selector)
    np.testing.assert_allclose(selector.summary().p_adjusted, pairs_only().fit(X, y).summary().p_adjusted, 1e-4)


def test_repeats_that_chance_or_a_design_made_are_no_copies():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(2000, 4))
    assert notes(pairs_only().fit(X, X[:, 0] ^ X[:, 1])) == ""
    X = rng.normal(size=(50, 6)).repeat(10, axis=0)
    assert "copies" not in notes(pairs_only().fit(X, X[:, 0] + rng.normal(size=500)))


def test_time_series_are_noticed_and_sorted_rows_are_not_taken_for_one():
    rng, X = normal(1500, 12)
    series = pd.DataFrame(lfilter([0.3], [1, -0.95], X, axis=0), columns=X.columns)
    selector = pairs_only().fit(series.iloc[:, 1:], series.x0 + series.x1)
    assert (names(selector), "time series" in notes(selector)) == (["x1"], True)
    y = X.x0 + 0.15 * X.x1 + rng.normal(size=1500)
    expected = pairs_only().fit(X, y).summary()
    for rows in (X.x0.argsort(), y.argsort()):
        found = pairs_only().fit(X.iloc[rows], y.iloc[rows]).summary()
        pd.testing.assert_frame_equal(found, expected, rtol=1e-3)


def test_weights_change_the_question_but_their_scale_does_not():
    rng, X = normal(3000, 4)
    is_rare = rng.random(3000) < 0.3
    y, weights = np.where(is_rare, X.x0, X.x1) + rng.normal(size=3000), np.where(is_rare, 1.0, 1e-3)
    small, large = (pairs_only(keep="minimal").fit(X, y, sample_weight=weights * scale) for scale in (1, 1e9))
    assert names(small) == ["x0"]
    pd.testing.assert_frame_equal(small.summary(), large.summary(), rtol=1e-4)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"groups": [1, 2]}, "Unequal lengths"),
        ({"groups": [None, *range(49)]}, "missing values"),
        ({"sample_weight": -np.ones(50)}, "negative"),
        ({"sample_weight": np.zeros(50)}, "is zero"),
    ],
)
def test_bad_groups_and_weights_are_named(bad, message):
    X = normal(50, 3)[1]
    with pytest.raises(ValueError, match=message):
        pairs_only().fit(X, X.x0, **bad)


def test_a_target_with_the_frames_labels_in_another_order_is_refused():
    X = normal(50, 3)[1].set_axis(range(100, 150))
    with pytest.raises(ValueError, match="another order"):
        pairs_only().fit(X, X.x0[::-1])
    assert names(pairs_only().fit(X, X.x0.reset_index(drop=True))) == ["x0"]


def test_rows_without_a_covariate_are_left_out_and_counted():
    rng, X = normal(1000, 6)
    X["x1"] += X.x0
    y = 2 * X.x0 + X.x2 + rng.normal(size=1000)
    selector = pairs_only(covariates=["x0"]).fit(X.assign(x0=X.x0.where(X.index >= 200)), y)
    assert names(selector) == ["x0", "x2"]
    assert selector.summary().attrs["rows_left_out"] == 200


@pytest.mark.parametrize("is_class", [False, True])
def test_matched_pairs(is_class):
    rng, X = normal(400, 200)
    pair, is_case = np.arange(400) // 2, np.arange(400) % 2
    X += 3 * rng.normal(size=(200, 200))[pair]
    X.iloc[:, :10] += 0.8 * is_case[:, None]
    y = is_case if is_class else is_case + 0.01 * rng.normal(size=400)
    selector = InteractionSelector(max_order=1, covariates=["pair"]).fit(X.assign(pair=pair.astype(str)), y)
    assert (selector.summary().p_adjusted[:10] <= 0.05).all()
    assert selector.support_[:10].sum() >= 9
    assert selector.support_[10:200].sum() <= 2


def test_a_covariate_may_be_a_candidate():
    rng, X = normal(1000, 8)
    y = X.x0 + 0.4 * X.x0 * X.x5 + rng.normal(size=1000)
    found = find_interactions(X, y, covariates=["x0"], candidates=["x0"])
    assert (len(found), found.features[0], (found.p_adjusted <= 0.05).sum()) == (7, ("x0", "x5"), 1)
    assert not any("x0" in pair for pair in find_interactions(X, y, covariates=["x0"]).features)


def test_the_data_decide_whether_whole_numbers_are_ordered():
    rng, X = normal(3000, 5)
    total = (X.iloc[:, :4] > 0).sum(axis=1) + rng.binomial(4, 0.5, 3000)
    selector = InteractionSelector().fit(X, total)
    assert ("ordered levels" in selector.summary().attrs["target"], len(selector.interactions_)) == (True, 0)
    labels = rng.integers(26, size=3000)
    assert "26 classes" in pairs_only().fit(X + rng.normal(size=(26, 5))[labels], labels).summary().attrs["target"]


def test_wrong_labels_seldom_make_a_triple():
    alarms = []
    for seed in range(10):
        rng, X = normal(8000, 3, seed)
        y = (rng.logistic(size=8000) < 2 * X.sum(axis=1)) ^ (rng.random(8000) < 0.05)
        is_listed = find_interactions(X, y, order=3).p_adjusted[0] <= 0.05
        alarms.append((is_listed, not InteractionSelector().fit(X, y).interactions_.empty))
    assert np.sum(alarms, axis=0).max() <= 1


def test_a_column_that_changes_only_the_spread_matters():
    rng, X = normal(2000, 6)
    selector = InteractionSelector().fit(X, X.x0 + rng.normal(size=2000) * np.exp(X.x1 / 3))
    assert names(selector) == ["x0", "x1"]
    assert "spread" in selector.summary().verdict["x1"]


def test_many_equal_causes_are_all_kept():
    rng, X = normal(3000, 200)
    selector = InteractionSelector(max_order=1).fit(X, X.iloc[:, :150].sum(axis=1) + 6 * rng.normal(size=3000))
    assert selector.summary().confirmed[:150].mean() >= 0.95


def test_a_spent_budget_is_owned_up_to(monkeypatch):
    rng, X = normal(3000, 100)
    monkeypatch.setattr("interplay.scan.plan.Plan.test_cycles", lambda *_: 3e7)
    with pytest.warns(UserWarning, match="budget ran out"):
        selector = InteractionSelector(max_order=1).fit(X, X.sum(axis=1) + rng.normal(size=3000))
    verdicts = selector.summary().verdict
    assert (verdicts == "not tested").any()
    assert not (verdicts == "no evidence").any()


def test_relevance_does_not_favour_a_column_that_is_mostly_missing():
    rng, X = normal(1000, 3)
    y = rng.logistic(size=1000) < X.x0 + 0.5 * X.x1
    assert relevance(X.assign(x2=X.x2.where(rng.random(1000) < 0.05)), y).argmin() == 2


def test_a_few_gaps_that_all_have_one_class_leave_the_other_intervals_narrow():
    rng, X = normal(3000, 2)
    y = (rng.logistic(size=3000) < X.x0) & (X.index >= 40)
    selector = pairs_only().fit(X.assign(x0=X.x0.where(X.index >= 40)), y)
    assert selector.effects("x0").std_error.drop("missing").max() < 0.15


def test_unrelated_time_series_are_seldom_kept():
    tables = (lfilter([0.3], [1, -0.95], normal(1000, 9, seed)[1], axis=0) for seed in range(12))
    assert sum(pairs_only().fit(series[:, 1:], series[:, 0]).support_.any() for series in tables) <= 1


@pytest.mark.parametrize("seed", range(4))
def test_pairs_that_only_groups_inflate_do_not_crowd_out_a_real_one(seed):
    (rng, X), who = normal(400, 10, seed), np.arange(2400) % 400
    X = X.iloc[who].reset_index(drop=True).assign(a=rng.choice([-1, 1], 2400), b=rng.choice([-1, 1], 2400))
    y = rng.normal(size=400)[who] + 0.3 * rng.normal(size=2400) + 0.2 * X.a * X.b
    assert ("a", "b") in pairs_only().fit(X, y, groups=who).interactions_.features.tolist()


def test_many_columns_that_differ_between_a_few_groups_are_seldom_kept():
    n_wrong = 0
    for seed in range(6):
        (rng, X), donor = normal(12, 100, seed), np.arange(600) % 12
        X, y = X.to_numpy()[donor] + rng.normal(size=(600, 100)), rng.normal(size=12)[donor] + rng.normal(size=600)
        n_wrong += InteractionSelector(max_order=1).fit(X, y, groups=donor).support_.any()
    assert n_wrong <= 1
