import pickle
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import relief as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from interplay import SURF, MultiSURF, Relief, ReliefF, TuRF
from interplay.neighbours import margins, parts, rules, space
from interplay.table import read_features

ONE_PASS = [Relief(), ReliefF(), SURF(), SURF(star=True), MultiSURF(), MultiSURF(star=True)]
each_method = pytest.mark.parametrize("selector", ONE_PASS, ids=repr)


SINGLE = 5e-8  # Dense numeric columns are summed in single precision.


def scores(selector, X, y, **parameters):
    return type(selector)(**selector.get_params() | parameters).fit(X, y).feature_importances_


def twin(selector, X, y, categorical, numeric_target=False):
    if isinstance(selector, SURF | MultiSURF):
        return naive.surf(X, y, categorical, isinstance(selector, MultiSURF), selector.star, numeric_target)
    k, squared = (1, True) if isinstance(selector, Relief) else (selector.n_neighbors, False)
    if numeric_target:
        return naive.rrelieff(X, y, categorical, k, squared)
    return naive.relieff(X, y, categorical, k, selector.balanced, squared)


def assert_near_twin(found, expected, categorical):
    assert_allclose(found[categorical], expected[categorical], atol=1e-10)
    assert_allclose(found, expected, rtol=0, atol=SINGLE)


def mixed_table(seed, n_rows, n_categorical, n_numeric, gaps):
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(n_rows, n_numeric)) * (rng.random((n_rows, n_numeric)) < rng.choice([0.5, 1], n_numeric))
    X = np.hstack([rng.integers(-1, rng.integers(1, 6, n_categorical), (n_rows, n_categorical)), numbers])
    X[(rng.random(X.shape) < gaps) & (rng.random(X.shape[1]) < 0.7)] = np.nan
    return X, np.arange(X.shape[1]) < n_categorical, rng


@each_method
@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 99),
    shape=st.tuples(st.integers(12, 70), st.integers(0, 40), st.integers(0, 40)).filter(lambda s: s[1] + s[2] > 1),
    gaps=st.sampled_from([0, 0.05, 0.4]),
    n_classes=st.sampled_from([0, 2, 4]),
    container=st.sampled_from([np.asarray, sparse.csr_array]),
)
def test_equals_its_twin(selector, seed, shape, gaps, n_classes, container):
    X, categorical, rng = mixed_table(seed, *shape, gaps)
    y = np.minimum(np.arange(len(X)) % 6, n_classes - 1) if n_classes else rng.normal(size=len(X))
    expected = twin(selector, X, y, categorical, numeric_target=not n_classes)
    assert_near_twin(scores(selector, container(X), y, categorical_features=categorical), expected, categorical)


@pytest.mark.parametrize(("shape", "held_rows"), [((515, 5, 3), 0), ((70, 1030, 260), 0), ((70, 1030, 260), 100)])
@pytest.mark.parametrize("selector", [ReliefF(balanced=False), MultiSURF()], ids=repr)
def test_equals_its_twin_across_strips_and_passes(selector, shape, held_rows, monkeypatch):
    monkeypatch.setattr(space, "MAX_HELD_ROWS", held_rows)
    X, categorical, rng = mixed_table(0, *shape, gaps=0.01)
    y = rng.choice(3, len(X), p=[0.5, 0.3, 0.2])
    assert_near_twin(
        scores(selector, X, y, categorical_features=categorical), twin(selector, X, y, categorical), categorical
    )


@pytest.mark.parametrize("top", [300, 30_000])
@pytest.mark.parametrize("gaps", [0, 0.02])
@pytest.mark.parametrize("selector", [ReliefF(), MultiSURF(), MultiSURF(star=True)], ids=repr)
def test_rounding_to_coarse_integers_changes_no_neighbour(selector, gaps, top, monkeypatch):
    monkeypatch.setattr(parts, "highest_value", lambda n_columns: top)
    X, categorical, rng = mixed_table(3, 150, 2, 12, gaps)
    y = rng.integers(0, 2, len(X))
    expected = twin(selector, X, y, categorical)
    assert_near_twin(scores(selector, X, y, categorical_features=categorical), expected, categorical)


@pytest.mark.parametrize("n_gappy", [0, 1, 70])
@pytest.mark.parametrize("n_columns", [1, 2, 3, 15, 16, 17, 63, 64, 65, 127, 128, 129])
def test_rough_distances_stay_within_their_error(n_columns, n_gappy):
    X = np.random.default_rng(0).random((33, n_columns))
    X[0], X[1] = 0, 1  # As far apart as can be, so their sums are the first to overflow.
    X[2:5, :n_gappy] = np.nan
    expected = naive.distances(naive.differences(X, [False] * n_columns)) + np.diag(np.full(33, np.nan))
    points = space.Space(read_features(X), rough=True)
    assert 0 < points.error < 2e-8 * n_columns
    assert_allclose(points.distances(np.arange(33))[:, :33], expected, rtol=0, atol=points.error)
    assert_allclose(points.distances(np.arange(33), exact=True)[:, :33], expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("selector", [ReliefF(), MultiSURF()], ids=repr)
def test_numbers_on_a_grid_equal_their_twin(selector):
    """They tie often, and on this many rows their sums are taken in bands."""
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 14, (2100, 2)), rng.integers(0, 2, 2100)
    assert_allclose(scores(selector, X, y), twin(selector, X, y, [False] * 2), atol=SINGLE)


@pytest.mark.parametrize("selector", [ReliefF(), MultiSURF()], ids=repr)
@pytest.mark.parametrize(("offset", "outlier"), [(1e9, 0), (0, -1e4)])
def test_an_offset_or_an_outlier_costs_no_accuracy(selector, offset, outlier):
    X = np.random.default_rng(0).normal(size=(150, 5))
    X, y = X + offset, (X[:, 0] > 0).astype(int)
    X[0, 0] += outlier
    assert_allclose(scores(selector, X, y), twin(selector, X, y, [False] * 5), rtol=0, atol=SINGLE)


def test_a_category_with_more_levels_than_a_byte():
    rng = np.random.default_rng(0)
    X, y = np.column_stack([np.arange(600) % 290, rng.integers(0, 3, (600, 3))]), rng.integers(0, 2, 600)
    assert_allclose(scores(ReliefF(), X, y, categorical_features="all"), naive.relieff(X, y, [True] * 4), atol=1e-10)


@each_method
def test_row_order_and_threads_change_no_score(selector):
    X, _, rng = mixed_table(1, 700, 12, 0, gaps=0.02)
    y, order = rng.integers(0, 3, 700), rng.permutation(700)
    assert_array_equal(scores(selector, X, y, n_jobs=1), scores(selector, X, y, n_jobs=3))
    assert_allclose(scores(selector, X[order], y[order]), scores(selector, X, y), atol=1e-12)


@each_method
def test_a_worker_gets_the_same_scores_without_the_held_distances(selector, monkeypatch):
    X, _, rng = mixed_table(2, 90, 20, 400, gaps=0.01)
    y, sent = rng.integers(0, 3, 90), []

    def reduce_elsewhere(function, tiles, merge, label):
        sent.append(pickle.dumps((function, merge)))
        function, merge = pickle.loads(sent[-1])
        return reduce(merge, map(function, tiles))

    def reduce_here(function, tiles, merge, label):
        return reduce(merge, map(function, tiles))

    found = []
    for reduce_tiles, held_rows in ((reduce_here, 100), (reduce_elsewhere, 100), (reduce_elsewhere, 0)):
        monkeypatch.setattr(space, "MAX_HELD_ROWS", held_rows)
        for module in (margins, rules):
            monkeypatch.setattr(module, "reduce_tiles", reduce_tiles)
        found.append(scores(selector, X, y))
    assert_array_equal(found[0], found[1])
    assert sent[: len(sent) // 2] == sent[len(sent) // 2 :]


def xor_table(n_rows=400, n_columns=12):
    X = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    return X, (X[:, 0] * X[:, 1] > 0).astype(int)


@each_method
class TestReportedInputs:
    def test_integers_with_many_levels_score_as_their_float_copy(self, selector):
        X, y = xor_table()
        integers = (X * 20).astype(np.int8)
        assert_array_equal(scores(selector, integers, y), scores(selector, integers.astype(float), y))

    def test_one_missing_cell_barely_moves_a_score(self, selector):
        X, y = xor_table()
        whole = scores(selector, X, y)
        X[3, 0] = np.nan
        assert_allclose(scores(selector, X, y), whole, atol=0.05 * whole.max())

    def test_a_target_series_is_taken_by_position(self, selector):
        X, y = xor_table()
        series = pd.Series(y, np.random.default_rng(0).permutation(len(y)))
        assert_array_equal(scores(selector, pd.DataFrame(X), series), scores(selector, X, y))

    def test_unequal_classes_leave_noise_near_zero(self, selector):
        rng = np.random.default_rng(0)
        y = rng.choice(4, 600, p=[0.7, 0.1, 0.1, 0.1])
        assert abs(scores(selector, rng.integers(0, 3, (600, 12)), y).mean()) < 0.01

    def test_a_constant_column_changes_no_other_score(self, selector):
        X, y = xor_table()
        X[::7, 2] = np.nan
        assert_allclose(scores(selector, np.insert(X, 4, 7.0, axis=1), y), np.insert(scores(selector, X, y), 4, 0))

    def test_missingness_alone_earns_no_weight(self, selector):
        rng = np.random.default_rng(0)
        X, y = rng.integers(0, 3, (1000, 8)).astype(float), np.arange(1000) % 2
        X[rng.random(1000) < np.where(y, 0.9, 0.1), 0] = np.nan
        gappy = scores(selector, X, y)[0]
        X[:, 0] = np.isnan(X[:, 0])
        assert gappy < 0.1 * abs(scores(ReliefF(), X, y)[0])

    def test_values_near_the_float_limits(self, selector):
        X, y = xor_table(100)
        assert_allclose(scores(selector, X * 4e307, y), scores(selector, X, y), atol=1e-10)


def test_the_published_weights_lift_noise_when_classes_are_unequal():
    rng = np.random.default_rng(0)
    assert scores(ReliefF(balanced=False), rng.integers(0, 3, (600, 12)), np.arange(600) < 60).mean() > 0.05


def test_a_row_is_never_its_own_neighbour():
    X, y = np.array([[0.0], [1], [0], [1]]), [0, 0, 1, 1]
    # The only hit differs by 1, and the two misses by 1/2 on average.
    assert_allclose(ReliefF(n_neighbors=50).fit(X, y).feature_importances_, [-0.5])


def test_twelve_integers_are_classes_and_sixty_counts_a_number():
    X, _ = xor_table(120, 4)
    for n_values, numeric in ((12, False), (60, True)):
        y = np.arange(120) % n_values
        assert_allclose(scores(ReliefF(), X, y), twin(ReliefF(), X, y, [False] * 4, numeric), atol=SINGLE)


@each_method
def test_a_seeded_sample_of_rows_finds_the_pair(selector):
    X, y = xor_table(1500, 6)
    sampled = scores(selector, X, y, n_samples=200)
    assert set(np.argsort(sampled)[-2:]) == {0, 1}
    assert_array_equal(sampled, scores(selector, X, y, n_samples=200))
    assert not np.allclose(sampled, scores(selector, X, y, n_samples=200, random_state=1))


@pytest.mark.parametrize("selector", [ReliefF, MultiSURF])
@pytest.mark.parametrize("numeric", [False, True])
def test_p_values_are_uniform_on_noise(selector, numeric):
    rng = np.random.default_rng(0)
    y = rng.normal(size=100) if numeric else np.arange(100) < 30
    fitted = selector(n_permutations=199).fit(rng.integers(0, 3, (100, 1500)), y)
    assert 0.03 < np.mean(fitted.p_values_ <= 0.05) < 0.07
    assert np.all(fitted.p_adjusted_ >= fitted.p_values_)


def test_permutations_decide_how_many_to_keep():
    fitted = MultiSURF(n_permutations=99).fit(*xor_table())
    assert fitted.get_support(indices=True).tolist() == [0, 1]
    assert fitted.summary()["p_value"].tolist()[:2] == [0.01, 0.01]
    with pytest.raises(ValueError, match="only 5 permutations"):
        MultiSURF(n_permutations=5).fit(*xor_table())


@pytest.mark.parametrize("inner", [ReliefF(), MultiSURF()], ids=repr)
def test_turf_ends_at_the_count_and_keeps_declared_types(inner):
    rng = np.random.default_rng(0)
    X, categorical = rng.integers(0, 5, (60, 128)), np.arange(128) % 3 == 0
    y = X[:, 0] + X[:, 1] > 4
    expected = naive.turf(lambda left: twin(inner, X[:, left], y, categorical[left]), 128, 4, 0.3)
    declared_inside = type(inner)(categorical_features=categorical)
    for fitted in (TuRF(inner, 4, step=0.3, categorical_features=categorical), TuRF(declared_inside, 4, step=0.3)):
        assert np.argsort(fitted.fit(X, y).ranking_).tolist() == expected
        assert fitted.get_support(indices=True).tolist() == sorted(expected[:4])


def test_a_class_of_one_row_lifts_no_noise():
    X = np.random.default_rng(0).normal(size=(300, 15))
    assert not ReliefF().fit(X, np.arange(300) < 1).support_.any()


def test_a_refit_without_permutations_leaves_no_old_p_values():
    selector = ReliefF(n_permutations=19).fit(*xor_table(50))
    assert not hasattr(selector.set_params(n_permutations=0).fit(*xor_table(50)), "p_values_")
