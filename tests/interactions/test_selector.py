from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_selection import SelectKBest

from interplay import (
    InteractionSelector,
    MultiSURF,
    NothingSelectedWarning,
    config_context,
    datasets,
    find_interactions,
)

pairs_only = partial(InteractionSelector, max_order=2)


def bits(n_rows, n_columns, seed=0):
    return np.random.default_rng(seed).integers(0, 2, (n_rows, n_columns))


def flipped(y, rate, seed=1):
    return y ^ (np.random.default_rng(seed).random(len(y)) < rate)


def kept(selector):
    return selector.get_support(indices=True).tolist()


@pytest.mark.parametrize(
    "make",
    [
        partial(datasets.make_parity, n_columns=300),
        partial(datasets.make_checkerboard, n_columns=40),
        partial(datasets.make_correlated_blocks, n_columns=60),
        partial(datasets.make_heavy_tails, n_columns=40),
        partial(datasets.make_mostly_zero, n_columns=40),
        partial(datasets.make_many_levels, n_columns=15),
        partial(datasets.make_identifiers),
        partial(datasets.make_weak_beside_strong, n_columns=60),
    ],
    ids=lambda make: make.func.__name__,
)
def test_finds_exactly_the_causes_and_their_one_interaction(make):
    problem = make()
    selector = pairs_only().fit(problem.X, problem.y)
    assert problem.f1(selector.get_feature_names_out()) == 1
    assert len(selector.interactions_) == 1


@pytest.mark.parametrize("order", [3, 4, 5])
def test_finds_a_pure_group(order):
    problem = datasets.make_parity(n_columns=12, order=order, strength=3)
    selector = InteractionSelector().fit(problem.X, problem.y)
    assert [set(group) for group in selector.interactions_.features] == [set.union(*problem.causes)]
    assert problem.f1(selector.get_feature_names_out()) == 1


def test_extends_a_pair_past_the_budget_and_says_what_it_left_out():
    problem = datasets.make_staircase(n_columns=600)
    selector = InteractionSelector(effort="quick").fit(problem.X, problem.y)
    assert problem.f1(selector.get_feature_names_out()) == 1
    search = selector.search_.set_index("order")
    assert search["mode"].tolist() == ["exhaustive", "exhaustive", "screened", "screened", "screened"]
    assert search.groups[2] == search.possible[2] == 600 * 599 // 2
    assert 0 < search.groups[4] < search.possible[4]


def test_gives_each_column_a_verdict():
    X = pd.DataFrame(bits(2000, 8), columns=["a", "b", "alone", "copy", "proxy", "gappy", "noise", "same"])
    logit = 3 * (X.a ^ X.b) + 2 * X.alone + 2 * X.gappy - 3.5
    y = np.random.default_rng(1).logistic(size=2000) < logit
    X = X.assign(copy=X.alone, proxy=flipped(X.a ^ X.b, 0.3, seed=2), gappy=X.noise.where(X.gappy == 0), same=1)
    X["noise"] = bits(2000, 1, seed=3)
    selector = InteractionSelector().fit(X, y)
    assert selector.summary().verdict.to_dict() == {
        "a": "kept with b",
        "b": "kept with a",
        "alone": "kept alone",
        "copy": "a copy of alone",
        "proxy": "explained by the others",
        "gappy": "kept for its missing cells, which predict the target",
        "noise": "no evidence",
        "same": "constant",
    }
    assert ["alone", "copy"] in selector.clusters_
    assert (selector.summary().p_adjusted <= 0.05).tolist() == [True] * 6 + [False] * 2
    assert kept(InteractionSelector(keep="relevant").fit(X, y)) == [0, 1, 2, 3, 4, 5]


def test_drops_a_decoy_that_beats_every_cause():
    X = bits(1000, 12)
    y = X[:, 0] & X[:, 1] | X[:, 2] & X[:, 3]
    X[:, 4] = flipped(y, 0.2)
    assert kept(InteractionSelector().fit(X, y)) == [0, 1, 2, 3]


def test_keeps_both_near_copies_if_their_difference_is_the_cause():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 10))
    X[:, 1] = X[:, 0] + 0.2 * X[:, 1]
    assert kept(pairs_only().fit(X, X[:, 1] - X[:, 0] + 0.2 * rng.normal(size=2000))) == [0, 1]


@pytest.mark.parametrize("kind", ["genotypes", "numbers", "neighbour"])
def test_effects_that_add_are_no_interaction(kind):
    problem = datasets.make_additive(10_000, 8, kind)
    selector = pairs_only().fit(problem.X, problem.y)
    assert set(selector.get_feature_names_out()) >= set.union(*problem.causes)
    assert selector.interactions_.empty


@pytest.mark.filterwarnings("ignore::interplay.NothingSelectedWarning")
def test_noise_is_seldom_selected():
    problems = (datasets.make_noise(100, 12, kind, seed) for kind in datasets.NULL_KINDS for seed in range(15))
    assert np.mean([InteractionSelector().fit(problem.X, problem.y).support_.any() for problem in problems]) <= 0.08


def test_columns_that_only_track_a_covariate_are_not_kept():
    problem = datasets.make_populations(n_columns=30)
    X = problem.X.drop(columns="population")
    assert pairs_only().fit(X, problem.y).support_.sum() > 1
    with pytest.warns(NothingSelectedWarning):
        selector = pairs_only(covariates=["population"]).fit(problem.X, problem.y)
    assert selector.get_feature_names_out().tolist() == ["population"]


def test_nothing_found_still_ranks_and_names_the_way_out():
    X, y = bits(200, 10), bits(200, 1, seed=5).ravel()
    with pytest.warns(NothingSelectedWarning, match="min_features_to_select"):
        selector = InteractionSelector().fit(X, y)
    assert selector.transform(X).shape == (200, 0)
    assert (
        kept(InteractionSelector(min_features_to_select=2).fit(X, y)) == np.flatnonzero(selector.ranking_ <= 2).tolist()
    )


@pytest.mark.parametrize(("count", "expected"), [(1, [0]), (2, [1, 2]), (3, [0, 1, 2])])
def test_a_count_splits_no_group_that_it_need_not(count, expected):
    X = bits(2000, 8)
    y = np.random.default_rng(1).logistic(size=2000) < 4 * X[:, 0] + 1.5 * (X[:, 1] ^ X[:, 2]) - 2.75
    assert kept(pairs_only(count).fit(X, y)) == expected


def test_ranks_first_a_column_that_is_in_many_weak_pairs():
    X = bits(4000, 37)
    selector = pairs_only(1).fit(X, X[np.arange(4000), 5 + X[:, :5] @ 2 ** np.arange(5)])
    assert set(np.argsort(selector.feature_importances_)[-5:]) == set(range(5))


def test_a_screen_shortlists_but_the_correction_covers_every_group():
    X = bits(500, 40)
    y = flipped(X[:, 3] ^ X[:, 7], 0.1)
    screened, whole = pairs_only(screen=MultiSURF(6)).fit(X, y), pairs_only().fit(X, y)
    assert screened.search_.loc[1, ["mode", "groups"]].tolist() == ["screened", 15]
    pd.testing.assert_frame_equal(screened.interactions_, whole.interactions_)
    with pytest.warns(NothingSelectedWarning):
        pairs_only(screen=SelectKBest(k=2)).fit(X, y)


def test_sparse_equals_dense():
    problem = datasets.make_mostly_zero(2000, 30)
    X = problem.X.to_numpy()
    dense, listed = (pairs_only().fit(table, problem.y) for table in (X, sparse.csr_array(X)))
    assert kept(dense) == kept(listed)
    np.testing.assert_allclose(dense.feature_importances_, listed.feature_importances_, rtol=1e-5, atol=1e-9)


def test_an_endless_search_is_refused_at_once():
    X = bits(50, 3000)
    with pytest.raises(ValueError, match=r"2.0e\+15 groups of 5"):
        InteractionSelector(effort="exhaustive").fit(X, X[:, 0])
    with config_context(max_groups=1000), pytest.raises(ValueError, match="max_groups"):
        pairs_only(effort="exhaustive").fit(X, X[:, 0])


@pytest.mark.parametrize(
    "bad", [{"alpha": 0}, {"alpha": np.nan}, {"max_order": 6}, {"effort": "hard"}, {"keep": "all"}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        InteractionSelector(**bad).fit(bits(20, 3), np.arange(20) % 2)


@pytest.mark.parametrize("numeric_target", [True, False])
def test_gaps_in_a_cause_make_no_interaction_with_its_neighbour(numeric_target):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 4))
    X[:, 1] = 0.8 * X[:, 0] + 0.6 * X[:, 1]
    y = X[:, 0] + 0.5 * rng.normal(size=4000) if numeric_target else rng.logistic(size=4000) < 2 * X[:, 0]
    X[rng.random(4000) < 0.2, 0] = np.nan
    assert pairs_only().fit(X, y).interactions_.empty
    assert find_interactions(X, y).p_adjusted.min() > 0.05


@pytest.mark.parametrize("n_alone", [2, 3])
def test_finds_a_triple_of_columns_that_also_matter_alone(n_alone):
    X = bits(600, 6)
    y = X[:, :n_alone].sum(axis=1) + 3 * (X[:, :3].sum(axis=1) % 2) + 0.3 * np.random.default_rng(1).normal(size=600)
    assert InteractionSelector().fit(X, y).interactions_.features.tolist() == [(0, 1, 2)]


def test_finds_a_column_that_acts_only_with_a_covariate():
    X = bits(600, 6)
    selector = InteractionSelector(covariates=[0]).fit(X, flipped(X[:, 0] ^ X[:, 1], 0.1))
    assert kept(selector) == [0, 1]
    assert selector.summary().verdict.tolist()[:2] == ["kept as a covariate", "kept with 0"]


@pytest.mark.filterwarnings("ignore::interplay.NothingSelectedWarning")
def test_adjusts_for_covariates_jointly_and_for_their_gaps():
    X = bits(600, 6)
    y = flipped(X[:, 0] ^ X[:, 1], 0.1)
    X[:, 2] = flipped(X[:, 0] ^ X[:, 1], 0.1, seed=2)
    assert kept(pairs_only(covariates=[0, 1]).fit(X, y)) == [0, 1]
    ticked = np.column_stack([np.where(X[:, 0] ^ X[:, 1], 1, np.nan), X[:, 2:]])
    assert kept(pairs_only(covariates=[0]).fit(ticked, y)) == [0]


@pytest.mark.parametrize("combine", [np.bitwise_or, np.bitwise_xor])
def test_a_copy_of_a_covariate_is_named_as_one(combine):
    X = pd.DataFrame(bits(600, 4), columns=["site", "cause", "noise", "centre"]).assign(centre=lambda X: 1 - X.site)
    selector = pairs_only(covariates=["site"]).fit(X, flipped(combine(X.site, X.cause), 0.1))
    assert selector.summary().verdict["centre"] == "a copy of site"
    assert ["site", "centre"] in selector.clusters_


def test_pooling_many_classes_makes_no_interaction():
    rng = np.random.default_rng(0)
    X, slopes = bits(6000, 3), np.zeros((3, 60))
    slopes[:2, 31:] = np.resize([4, -4], 29)  # Each rare class is likely where both are high, or where both are low.
    y = ((X - 0.5) @ slopes - 3.8 * (np.arange(60) > 30) + rng.gumbel(size=(6000, 60))).argmax(axis=1)
    selector = pairs_only(task="classification").fit(X, y)
    assert kept(selector) == [0, 1]
    assert selector.interactions_.empty


def test_a_number_named_like_an_identifier_may_be_a_covariate():
    X = pd.DataFrame(
        {"sample": np.arange(300), "drifting": np.arange(300) + np.random.default_rng(0).normal(0, 60, 300)}
    )
    y = X["sample"] + np.random.default_rng(1).normal(0, 30, 300)
    assert InteractionSelector(covariates=["sample"]).fit(X, y).get_feature_names_out().tolist() == ["sample"]


def test_an_identifier_is_refused_as_a_covariate():
    X = pd.DataFrame(bits(100, 2), columns=["a", "b"]).assign(name=[f"n{row}" for row in range(100)])
    with pytest.raises(ValueError, match="'name' has a value for nearly every row"):
        pairs_only(covariates=["name"]).fit(X, X.a)


def test_keeps_a_box_that_is_ticked_or_blank():
    X = pd.DataFrame(bits(300, 4))
    y = flipped(X[0], 0.1)
    X[0] = np.where(X[0], "yes", None)
    selector = InteractionSelector().fit(X, y)
    assert kept(selector) == [0]
    assert "missing cells" in selector.summary().verdict[0]


def test_a_column_whose_gaps_matter_is_still_tried_for_its_values():
    rng = np.random.default_rng(0)
    X, gap = rng.normal(size=(600, 4)), rng.random(600) < 0.3
    y = np.where(gap, 4, X[:, 0]) + 0.3 * rng.normal(size=600)
    X[gap, 0] = np.nan
    assert pairs_only().fit(X, y).summary().verdict.tolist() == ["kept alone"] + ["no evidence"] * 3


def test_keeps_a_column_equal_to_a_target_of_many_small_classes():
    X = pd.DataFrame(bits(100, 5))
    X[2] = [f"class {row % 20}" for row in range(100)]
    assert kept(InteractionSelector().fit(X, X[2])) == [2]


def test_finds_a_difference_that_neither_column_shows():
    X = np.random.default_rng(0).normal(size=(600, 50))
    X[:, 1] = X[:, 0] + 0.1 * X[:, 1]
    assert kept(pairs_only().fit(X, X[:, 1] > X[:, 0])) == [0, 1]


def test_one_wild_target_value_changes_nothing():
    X = np.random.default_rng(0).normal(size=(400, 6))
    y = X[:, 0] + X[:, 1] + 0.3 * X[:, 5]
    y[0] = 1e37
    assert kept(pairs_only().fit(X[:, :5], y)) == [0, 1]


def test_a_count_takes_the_strongest_pair_of_a_chain_before_weak_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 5))
    y = 3 * X[:, 0] * X[:, 1] + X[:, 1] * X[:, 2] + (X[:, 3] + X[:, 4]) / 2 + rng.normal(size=600)
    assert InteractionSelector(2, max_order=2).fit(X, y).get_support(indices=True).tolist() == [0, 1]
