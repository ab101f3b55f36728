from functools import partial
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from naive import loglinear as naive
from numpy.testing import assert_allclose
from samples import named, noisy, random_levels, with_gaps
from scipy.stats import chi2

from interplay import datasets, find_interactions
from interplay.information.tails import chi2_log_p
from interplay.interactions.effects import Effect
from interplay.scan.tables import GroupTables
from interplay.table import read_data

EVERY = 10**6
boost = partial(find_interactions, test="boost")


def planted(n_rows, levels, order, n_classes=2, gaps=0.0):
    """The last `order` columns decide the class together."""
    X = random_levels(n_rows, levels)
    return with_gaps(X, gaps, seed=2), noisy(X[:, -order:].sum(axis=1) % n_classes, 0.7, seed=1)


def by_group(frame):
    return dict(zip(frame.features, frame.itertuples(), strict=True))


WELL_FILLED = {
    "pairs": (1500, [3] * 18, 2, 2, 0),
    "triples": (3000, [3] * 7, 3, 2, 0),
    "fours": (3000, [2] * 7, 4, 2, 0),
    "fives": (6000, [2] * 7, 5, 2, 0),
    "gaps": (2500, [3] * 7, 2, 2, 0.2),
    "gaps in triples": (3000, [2, 3, 2, 2, 3, 2], 3, 2, 0.1),
    "many classes": (9000, [2, 3, 2, 7, 7], 2, 7, 0),
    "mixed levels": (9000, [2, 10, 3, 5, 2, 7, 4], 2, 3, 0.05),
}


@pytest.mark.parametrize("case", WELL_FILLED.values(), ids=WELL_FILLED)
def test_every_group_equals_brute_force(case):
    (X, y), order = planted(*case), case[2]
    expected, frame = naive.all_groups(X, y, order), boost(X, y, order, top=EVERY)
    assert sorted(frame.features) == sorted(expected)
    assert frame.features[0] == max(expected)
    tests = [expected[group] for group in frame.features]
    assert_allclose(frame.information, [test.information for test in tests], atol=1e-11)
    assert_allclose(frame.synergy, [test.synergy for test in tests], atol=1e-11)
    # Only thin cells may move the tail, only a little, and only towards caution.
    plain = np.array([test.log10_p for test in tests])
    filled = np.array([test.least_expected > test.freedom / 3 for test in tests])
    assert filled.any()
    assert_allclose(frame.log10_p[filled], plain[filled], rtol=1e-6, atol=1e-6)
    assert np.all((plain - 1e-6 <= frame.log10_p) & (frame.log10_p <= 0.9 * plain + 0.05))
    assert frame.log10_p.round(9).is_monotonic_increasing
    assert_allclose(frame.p_value, 10**frame.log10_p)
    assert_allclose(frame.p_adjusted, np.minimum(frame.p_value * len(expected), 1))


@pytest.mark.parametrize(("order", "levels", "n_rows"), [(2, [9, 4, 10, 3], 150), (3, [3] * 5, 80), (5, [3] * 6, 900)])
def test_thin_tables_equal_brute_force(order, levels, n_rows):
    X, y = planted(n_rows, levels, order, gaps=0.03)
    expected, found = naive.all_groups(X, y, order), by_group(find_interactions(X, y, order))
    assert found.keys() == expected.keys()
    for group, test in expected.items():
        assert (found[group].information, found[group].synergy) == pytest.approx(test[:2], abs=1e-11)


@pytest.mark.parametrize(
    ("order", "levels", "n_rows"), [(2, [3] * 60, 1000), (2, [8] * 60, 200), (3, [3] * 22, 150), (5, [3] * 12, 800)]
)
@pytest.mark.parametrize("test", ["any", "product", "boost"])
def test_noise_is_not_significant_too_often(order, levels, n_rows, test):
    p = find_interactions(random_levels(n_rows, levels), np.arange(n_rows) % 2, order, top=EVERY, test=test).p_value
    assert len(p) == comb(len(levels), order)
    assert (p < 0.05).mean() < 0.07


def test_main_effects_are_no_interaction():
    X = random_levels(20_000, [3] * 4)
    y = np.random.default_rng(1).logistic(size=len(X)) < X.sum(axis=1) - 4
    assert find_interactions(X, y).p_adjusted.min() > 0.05


def test_a_column_with_over_255_levels_keeps_its_common_ones():
    X = random_levels(20_000, [2, 2, 300, 300])
    X[:12_000, 2] %= 4
    y = noisy((X[:, 1] + X[:, 2]) % 2, 0.5)
    best = find_interactions(X, y, categorical_features="all").iloc[0]
    assert best.features == (1, 2)
    assert best.log10_p < -100
    assert 0.9 < best.information / naive.describe(X[:, 1:3].T, y).information <= 1


def crowded(order, n_columns, gaps):
    """Strong main effects, copies and rare levels, which all mislead a screen, among many interacting groups."""
    rng = np.random.default_rng(order)
    X = rng.binomial(2, rng.uniform(0.05, 0.5, n_columns), (1500, n_columns))
    signs = 2 * (X[:, : 3 * order] % 2) - 1
    y = rng.logistic(size=len(X)) < signs.reshape(len(X), 3, order).prod(axis=2).sum(axis=1) + 2 * X[:, 0] - 1
    for j in range(n_columns // 2, n_columns):
        X[:, j] = noisy(X[:, j % (3 * order)] if j % 3 else y, rng.uniform(0.02, 0.5), seed=j)
    return with_gaps(X, gaps), y


@pytest.mark.parametrize("gaps", [0, 0.05])
@pytest.mark.parametrize(("order", "n_columns"), [(2, 150), (3, 30), (4, 17)])
def test_the_screen_loses_no_significant_group(order, n_columns, gaps, monkeypatch):
    X, y = crowded(order, n_columns, gaps)
    table, target = read_data(X, y)
    groups = np.array(list(combinations(range(n_columns), order)))
    significant = groups[GroupTables.count(table.codes, groups, target.classes).log_p < np.log(0.05 / len(groups))]
    assert len(significant)
    monkeypatch.setattr("interplay.interactions.listing._SPARE_NOMINEES", 0)
    found = boost(X, y, order, top=len(significant))
    assert set(found.features) == set(map(tuple, significant.tolist()))


@pytest.mark.parametrize("rank_by", ["p_value", "synergy"])
@pytest.mark.parametrize(("order", "n_columns"), [(2, 70), (3, 22)])
def test_a_top_list_is_the_head_of_the_full_list(order, n_columns, rank_by):
    X, y = planted(800, [3] * n_columns, order, gaps=0.02)
    everything = boost(X, y, order, top=EVERY, rank_by=rank_by)
    assert (-everything.synergy if rank_by == "synergy" else everything.log10_p).round(9).is_monotonic_increasing
    pd.testing.assert_frame_equal(boost(X, y, order, top=20, rank_by=rank_by), everything[:20])


@pytest.mark.parametrize("rank_by", ["p_value", "synergy"])
def test_strong_pairs_do_not_crowd_out_a_triple(rank_by):
    X = random_levels(3000, [2] * 120)
    signs = 2 * X - 1
    effects = (signs[:, :12:2] * signs[:, 1:12:2]).sum(axis=1) + 0.6 * signs[:, -3:].prod(axis=1)
    y = np.random.default_rng(1).logistic(size=len(X)) < effects
    for table, triple in ((X, (117, 118, 119)), (X[:, ::-1], (0, 1, 2))):
        assert find_interactions(table, y, 3, top=1, rank_by=rank_by).features[0] == triple


@pytest.mark.parametrize("order", [2, 3, 4, 5])
@pytest.mark.parametrize("candidates", [["c3"], ["c7", "c0", "c4"], [f"c{j}" for j in range(7)], []])
def test_candidates_limit_the_search_and_its_correction(order, candidates):
    X, y = planted(600, [2, 3] * 4, order)
    frame = pd.DataFrame(named(X))
    everything = boost(frame, y, order, top=EVERY)
    expected = everything[[bool(set(group) & set(candidates)) for group in everything.features]]
    found = boost(frame, y, order, top=EVERY, candidates=candidates)
    assert list(found.features) == list(expected.features)
    assert_allclose(found.p_adjusted, np.minimum(expected.p_value * len(expected), 1))
    found = find_interactions(frame, y, order, top=EVERY, candidates=candidates)
    assert sorted(found.features) == sorted(expected.features)
    assert_allclose(found.p_adjusted, np.minimum(found.p_value * len(expected), 1))


@pytest.mark.parametrize("test", ["any", "product", "boost"])
def test_only_the_given_groups_are_tested_and_corrected_for(test):
    X = random_levels(600, [2] * 30)
    y = noisy(X[:, 4] ^ X[:, 9], 0.7)
    found = find_interactions(X, y, only=[(1, 2), (9, 4), (4, 9), (3, 5)], test=test)
    assert (found.features[0], len(found)) == ((4, 9), 3)
    assert_allclose(found.p_adjusted, np.minimum(3 * found.p_value, 1))
    pd.testing.assert_frame_equal(find_interactions(X, y, only=found, test=test)[found.columns], found)


def test_threads_and_row_order_change_nothing():
    X, y = planted(400, [2, 3, 4] * 40, 3, gaps=0.02)
    rows = np.random.default_rng(0).permutation(len(y))
    pd.testing.assert_frame_equal(boost(X, y, 3, n_jobs=1), boost(X[rows], y[rows], 3, n_jobs=3), check_exact=True)
    expected = find_interactions(X, y, 3, n_jobs=1)
    pd.testing.assert_frame_equal(find_interactions(X, y, 3, n_jobs=3), expected, check_exact=True)
    pd.testing.assert_frame_equal(find_interactions(X[rows], y[rows], 3), expected)


def test_constants_and_identifiers_join_no_group():
    X, y = planted(200, [2, 2], 2)
    frame = pd.DataFrame({**named(X), "same": 1, "empty": np.nan, "id": [f"row {i}" for i in range(200)]})
    assert list(find_interactions(frame, y).features) == [("c0", "c1")]
    none = find_interactions(frame, y, order=3)
    assert none.empty
    assert list(none) == ["features", "information", "synergy", "p_value", "log10_p", "p_adjusted", *Effect._fields]


def test_columns_that_share_no_row_do_not_interact():
    X = np.full((40, 2), np.nan)
    X[:20, 0] = X[20:, 1] = np.arange(20) % 2
    assert (find_interactions(X, np.arange(40) % 2).p_value == 1).all()


@pytest.mark.parametrize("freedom", [2, 4, 40])
def test_the_tail_stays_exact_where_p_underflows(freedom):
    half = np.array([5.0, 600, 800, 1e4, 1e6])
    series = sum(half**j / np.prod(np.arange(1.0, j + 1)) for j in range(freedom // 2))
    assert_allclose(chi2_log_p(2 * half, freedom), np.log(series) - half, rtol=1e-10, atol=1e-12)
    assert chi2_log_p(10.0, freedom) == pytest.approx(chi2.logsf(10, freedom))


@pytest.mark.parametrize("bad", [{"order": 1}, {"order": 6}, {"order": 2.0}, {"top": 0}, {"rank_by": "size"}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must"):
        find_interactions(*planted(20, [2, 2], 2), **bad)


@pytest.mark.parametrize(("n_columns", "order"), [(700, 2), (60, 3)])
@pytest.mark.parametrize("floor", [-np.inf, 2.9, 50.0])
def test_the_sampled_floor_never_changes_the_result(monkeypatch, n_columns, order, floor):
    X, y = random_levels(150, [2, 3] * (n_columns // 2)), np.arange(150) % 2
    expected = {test: find_interactions(X, y, order, top=20, test=test) for test in ("any", "boost")}
    monkeypatch.setattr("interplay.scan.tiles.TiledScan.likely_floor", lambda _: floor)
    for test, frame in expected.items():
        pd.testing.assert_frame_equal(find_interactions(X, y, order, top=20, test=test), frame)


def test_leaving_out_hopeless_columns_loses_no_significant_pair(monkeypatch):
    rng = np.random.default_rng(0)
    X = (rng.random((400, 300)) < np.geomspace(0.002, 0.3, 300)).astype(int)
    y = X[:, -1].copy()
    y[X[:, 130:150].any(axis=1)] ^= 1
    X[:, 0] = y != X[:, -1]
    X[:, 1] = X[:, 0] & (np.cumsum(X[:, 0]) <= 12)
    expected = boost(X, y).query("p_adjusted <= 0.05")
    monkeypatch.setattr("interplay.interactions.listing.ALWAYS_LISTED", 10)
    assert (1, 299) in expected.features.tolist()
    pd.testing.assert_frame_equal(boost(X, y).query("p_adjusted <= 0.05"), expected)


@pytest.mark.parametrize("kind", ["numbers", "neighbour"])
def test_binning_makes_no_interaction_out_of_effects_that_add(kind):
    problem = datasets.make_additive(20_000, 4, kind)
    assert find_interactions(problem.X, problem.y).p_adjusted.min() > 0.05


def test_a_covariate_or_any_other_cause_explains_an_interaction_away():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (3000, 4))
    X[:, 2] = X[:, 0] ^ X[:, 1] ^ (rng.random(3000) < 0.1)
    y = X[:, 2] ^ (rng.random(3000) < 0.2)
    assert boost(X, y).p_adjusted[0] < 1e-20
    assert find_interactions(X, y).p_adjusted[0] > 0.05
    assert find_interactions(X, y, covariates=[2]).p_adjusted[0] > 0.05


def test_thresholds_that_add_are_seldom_an_interaction():
    problems = (datasets.make_additive(40_000, 2, "thresholds", seed) for seed in range(12))
    assert sum(find_interactions(problem.X, problem.y).p_value[0] < 0.05 for problem in problems) <= 1
