"""Simba, GFlip, RGS and the hypothesis margin."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from naive import reweighting as naive
from numpy.testing import assert_allclose, assert_array_equal
from samples import noisy, random_levels, with_gaps
from scipy import sparse
from sklearn.datasets import make_friedman1
from sklearn.exceptions import ConvergenceWarning

from interplay import RGS, GFlip, Simba, TuRF, hypothesis_margin
from interplay.neighbours.ascent import MeanMargin, PredictionError, WeightedSpace
from interplay.neighbours.points import Points
from interplay.neighbours.subsets import Subset
from interplay.table import read_data, read_features

CATEGORICAL = np.arange(7) >= 4
BOTH_FORMS = pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])


def mixed(n_rows=50, n_classes=3, seed=0):
    """Four numeric columns, one of them mostly 0 and one far from 0, then three categorical ones; unequal classes."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(n_rows, 4)), random_levels(n_rows, [2, 4, 12], seed) - [0, 1, 3]])
    X[:, 2] *= rng.random(n_rows) < 0.4
    X[:, 3] += 1000
    ranks = np.argsort(np.argsort(X[:, 0] * X[:, 1] + X[:, 4]))
    return X, np.minimum(ranks * (n_classes + 1) // n_rows, n_classes - 1)


def points_and_target(X, y):
    table, target = read_data(X, y, CATEGORICAL)
    return Points(table, np.random.default_rng(0)), target


def rgs_targets(y):
    return np.eye(y.max() + 1)[y] if y.dtype == int else ((y - y.mean()) / y.std())[:, None]


def kept(selector, X, y):
    return selector.fit(X, y).get_support(indices=True).tolist()


def uniform(n_rows, n_columns):
    return np.random.default_rng(1).uniform(-1, 1, (n_rows, n_columns))


@BOTH_FORMS
class TestAgainstDefinitions:
    WEIGHTS = np.array([1.3, 0.4, 2.0, 0.9, 0.7, 1.1, 0.2])

    @pytest.mark.parametrize("n_classes", [2, 5])
    def test_the_margins_gradient_equals_finite_differences(self, wrap, n_classes):
        X, y = mixed(n_classes=n_classes)
        squares, rows = naive.standard_differences(X, CATEGORICAL), np.arange(len(y))
        points, target = points_and_target(wrap(X), y)
        expected = naive.finite_differences(lambda w, row: naive.margin(squares, y, w, row), self.WEIGHTS, rows)
        assert_allclose(WeightedSpace(points).gradient(MeanMargin(target.classes), self.WEIGHTS, rows), expected, 1e-6)

    @pytest.mark.parametrize("k", [2, 7, 1000])
    @pytest.mark.parametrize("numeric", [False, True])
    def test_the_errors_gradient_equals_finite_differences(self, wrap, numeric, k):
        X, y = mixed()
        X[:6], y = X[6:9].repeat(2, axis=0), y + X[:, 0] if numeric else y  # with copies among the rows
        squares, rows, targets = naive.standard_differences(X, CATEGORICAL), np.arange(len(y)), rgs_targets(y)
        points, target = points_and_target(wrap(X), y)
        expected = naive.finite_differences(
            lambda w, row: naive.prediction_score(squares, targets, w, row, k, beta=1.5), self.WEIGHTS, rows
        )
        found = WeightedSpace(points).gradient(PredictionError(target, k, 1.5), self.WEIGHTS, rows)
        assert_allclose(found, expected, rtol=1e-5, atol=1e-8)

    def test_simba(self, wrap):
        X, y = mixed()
        squares = naive.standard_differences(X, CATEGORICAL)
        batches = np.random.default_rng(0).choice(len(y), (6, 8), p=naive.class_chances(y))
        expected = naive.ascend(lambda w, row: naive.margin(squares, y, w, row), 7, batches, rate=0.5)
        found = Simba(n_steps=6, batch_size=8, alpha=None, categorical_features=CATEGORICAL).fit(wrap(X), y)
        assert_allclose(found.feature_importances_, expected, rtol=1e-5)
        assert_array_equal(found.support_, expected > 0.2)

    def test_rgs(self, wrap):
        X, rng = mixed()[0], np.random.default_rng(0)
        y, squares = X[:, 0] * X[:, 1], naive.standard_differences(X, CATEGORICAL)
        beta = np.mean([naive.neighbours(squares, np.ones(7), row, 10)[1] for row in rng.permutation(50)[:8]]) / 2
        batches, targets = rng.choice(50, (6, 8), p=np.full(50, 1 / 50)), rgs_targets(y)
        expected = naive.ascend(lambda w, i: naive.prediction_score(squares, targets, w, i, 10, beta), 7, batches, 3.0)
        found = RGS(n_steps=6, batch_size=8, categorical_features=CATEGORICAL).fit(wrap(X), y)
        assert_allclose(found.feature_importances_, expected, rtol=1e-5)

    def test_gflip(self, wrap):
        X, y = mixed(40)
        squares, rng = naive.standard_differences(X, CATEGORICAL), np.random.default_rng(0)
        optima = [naive.climb(squares, y, [start] * 7, rng) for start in (0, 1)]
        optima.append(naive.climb(squares, y, optima[1][2] > optima[1][2].max() / 2, rng))
        _, subset, worth = max(optima, key=lambda optimum: optimum[0])
        found = GFlip(alpha=None, categorical_features=CATEGORICAL).fit(wrap(X), y)
        assert_array_equal(found.support_, subset)
        assert_allclose(found.feature_importances_, worth, atol=1e-7)

    @pytest.mark.parametrize("n_classes", [2, 5])
    def test_the_hypothesis_margin(self, wrap, n_classes):
        X, y = mixed(n_classes=n_classes)
        X[:2] = X[2]
        found = hypothesis_margin(wrap(X), y, categorical_features=CATEGORICAL)
        assert_allclose(found, naive.hypothesis_margins(X, y, CATEGORICAL), atol=1e-12)


@pytest.mark.parametrize(("n_rows", "n_classes"), [(60, 2), (90, 6), (200, 2)])
def test_gflip_ends_where_no_flip_widens_the_margin(n_rows, n_classes):
    X, y = mixed(n_rows, n_classes, seed=n_rows)
    squares, subset = (
        naive.standard_differences(X, CATEGORICAL),
        GFlip(alpha=None, categorical_features=CATEGORICAL).fit(X, y).support_,
    )
    best_flip = max(naive.mean_margin(squares, y, 1.0 * (subset ^ flip)) for flip in np.eye(7, dtype=bool))
    assert naive.mean_margin(squares, y, 1.0 * subset) >= best_flip


@pytest.mark.parametrize("class_size", [63, 64, 65, 129])
def test_flips_keep_the_margin_exact_across_blocks_and_tiles(class_size, monkeypatch):
    monkeypatch.setattr("interplay.neighbours.subsets._DISTANCES_PER_TILE", 5000)
    X, y = mixed(class_size + 20)[0], (np.arange(class_size + 20) < 20).astype(np.int32)
    squares, subset = naive.standard_differences(X, CATEGORICAL), Subset(points_and_target(X, y)[0], y, CATEGORICAL)
    for column in (0, 6, 3, 0, 5, 4, 3):
        subset.flip(column, subset.margin_if_flipped(column))
        assert subset.margin == pytest.approx(naive.mean_margin(squares, y, 1.0 * subset.members), abs=1e-8)


def test_gflip_says_when_it_stops_early():
    with pytest.warns(ConvergenceWarning, match="max_passes"):
        GFlip(max_passes=1).fit(*mixed())


@pytest.mark.parametrize("selector", [Simba, GFlip, RGS])
class TestAllThree:
    @pytest.mark.parametrize(("n_rows", "n_columns", "order"), [(300, 2, 2), (1000, 5, 2), (400, 20, 2), (800, 20, 3)])
    def test_parity_of_bits(self, selector, n_rows, n_columns, order):
        X = random_levels(n_rows, [2] * n_columns)
        fitted = selector().fit(X, X[:, :order].sum(axis=1) % 2)
        assert fitted.ranking_[:order].max() == order
        assert fitted.support_[:order].all()
        # G-flip keeps whatever widens the margin, and a little noise can do that by chance.
        assert fitted.feature_importances_[order:][fitted.support_[order:]].sum() < 0.1 * fitted.feature_importances_[0]

    @pytest.mark.parametrize(("n_rows", "n_columns", "order"), [(500, 30, 2), (1000, 10, 3)])
    def test_parity_of_signs(self, selector, n_rows, n_columns, order):
        X = uniform(n_rows, n_columns)
        assert kept(selector(), X, X[:, :order].prod(axis=1) > 0) == list(range(order))

    def test_categories_do_not_drown_numbers(self, selector):
        numbers, words = (
            np.random.default_rng(1).normal(size=(600, 8)),
            np.array(list("abc"))[random_levels(600, [3] * 8)],
        )
        frame = pd.concat([pd.DataFrame(numbers), pd.DataFrame(words)], axis=1, ignore_index=True)
        assert kept(selector(2), frame, numbers[:, 0] * numbers[:, 1] > 0) == [0, 1]
        assert kept(selector(2), frame, (numbers[:, 0] > 0) ^ (words[:, 0] == "a")) == [0, 8]

    def test_many_classes(self, selector):
        X = uniform(720, 10)
        assert kept(selector(2), X, (3 * (X[:, 4] + 1)).astype(int) + 6 * (X[:, 7] > 0)) == [4, 7]

    def test_a_rare_class(self, selector):
        X = uniform(1000, 10)
        assert kept(selector(2), X, (X[:, 4] * X[:, 7] > 0) & (abs(X[:, [4, 7]]).min(axis=1) > 0.65)) == [4, 7]

    def test_a_numeric_target(self, selector):
        X = uniform(500, 10)
        assert kept(selector(), X, X[:, 4] * X[:, 7]) == [4, 7]

    def test_missing_cells(self, selector):
        X = uniform(600, 10)
        assert kept(selector(2), with_gaps(X, 0.1), X[:, 4] * X[:, 7] > 0) == [4, 7]

    def test_missingness_alone_earns_no_weight(self, selector):
        X, y = uniform(600, 6), np.arange(600) % 2
        X[y == 1, 0], X[:, 1] = np.nan, X[:, 1] + y
        importances = selector().fit(X, y).feature_importances_
        assert importances[0] < 0.1 * importances[1]

    def test_a_tall_table_is_sampled_by_the_seed(self, selector):
        X = uniform(30_000, 6)
        y = X[:, 0] * X[:, 1] > 0
        first, again, other = (selector(n_samples=400, random_state=seed).fit(X, y) for seed in (0, 0, 1))
        assert first.get_support(indices=True).tolist() == other.get_support(indices=True).tolist() == [0, 1]
        assert_array_equal(first.feature_importances_, again.feature_importances_)
        assert not np.array_equal(first.feature_importances_, other.feature_importances_)

    def test_values_near_the_float_limits(self, selector):
        X = uniform(300, 5)
        assert kept(selector(), X * [1.7e308, 1e-300, 1, 1, 1], 1.7e308 * X[:, 0] * X[:, 1]) == [0, 1]

    @pytest.mark.parametrize("n_samples", [1, 2, 3])
    def test_the_smallest_samples(self, selector, n_samples):
        assert np.isfinite(selector(n_samples=n_samples).fit(*mixed()).feature_importances_).all()


@pytest.mark.parametrize("selector", [Simba, GFlip, RGS, TuRF])
def test_noise_is_kept_only_without_the_test(selector):
    X = random_levels(200, [2] * 13)
    X, coin, pair = X[:, 1:], X[:, 0], noisy(X[:, 4] ^ X[:, 8], 0.2, seed=1)
    assert kept(selector(alpha=None), X, coin) != []
    assert kept(selector(), X, coin) == []
    assert {3, 7} <= set(kept(selector(), X, pair)) == set(kept(selector(alpha=None), X, pair))


def peak_bytes(call, *arguments):
    call(*mixed())  # Compiling takes memory too.
    tracemalloc.start()
    try:
        call(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "call",
    [
        Simba(n_samples=None, n_steps=2).fit,
        RGS(n_samples=None, n_steps=2).fit,
        GFlip(n_samples=None).fit,
        hypothesis_margin,
    ],
)
def test_memory_does_not_grow_with_rows_squared(call, monkeypatch):
    monkeypatch.setattr("interplay.selectors.relief.gflip.MAX_HELD_ROWS", 500)
    X = uniform(6500, 3)
    assert peak_bytes(call, X, X[:, 0] > 0) < 6500**2


@pytest.mark.parametrize("call", [Simba(n_steps=2).fit, RGS(n_steps=2).fit, hypothesis_margin])
def test_a_sparse_matrix_is_never_made_dense(call):
    X = sparse.random_array((1000, 60_000), density=3e-4, rng=np.random.default_rng(0))
    assert peak_bytes(call, X, np.arange(1000) % 2) < 1000 * 60_000


def test_rgs_finds_effects_of_every_shape():
    assert kept(RGS(), *make_friedman1(500, 30, noise=1, random_state=0)) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("sizes", [(540, 60), (420, 60, 60, 60), (50,) * 12])
def test_noise_has_no_margin_whatever_the_class_sizes(sizes):
    classes = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    points = Points(read_features(uniform(600, 10)), np.random.default_rng(0))
    assert abs(Subset(points, classes, np.ones(10, bool)).margin) < 0.02


@BOTH_FORMS
def test_a_gap_takes_a_value_of_its_own_column(wrap):
    X = np.full((400, 3), np.nan)
    X[[0, -1], 0], X[:200, 1], X[:, 2] = [0, 1], np.arange(200) % 4, noisy(np.arange(400) % 2, 0.5)
    points = Points(read_features(wrap(X)), np.random.default_rng(0))
    for column, (values, present) in enumerate(zip(X.T, ~np.isnan(X.T), strict=True)):
        assert_array_equal(points.values(column)[present], values[present])
        assert set(points.values(column)[~present]) == (set(values[present]) if column < 2 else set())


def test_rows_with_no_target_or_no_hit_have_no_margin():
    assert_array_equal(hypothesis_margin([[0], [0], [0], [1]], ["a", None, "a", "b"]), [0.5, np.nan, 0.5, np.nan])


@pytest.mark.parametrize(
    "selector",
    [
        Simba(n_steps=0),
        Simba(batch_size=0),
        Simba(learning_rate=0),
        Simba(threshold=2),
        RGS(n_neighbors=0),
        GFlip(max_passes=0),
        GFlip(n_samples=0),
    ],
    ids=repr,
)
def test_bad_parameters_are_named(selector):
    with pytest.raises(ValueError, match=repr(selector).split("(")[1].split("=")[0]):
        selector.fit(*mixed())
