import numpy as np
import pytest
from naive import products as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from interplay.execution import config_context, using_threads
from interplay.scan import products
from interplay.scan.products import best_products
from interplay.table.encode import read_features


def moments(rng, n_rows, n_outcomes=1):
    return rng.normal(size=(n_outcomes, n_rows)), rng.uniform(0.5, 1.5, (n_outcomes, n_rows))


def scan(X, residuals, variances, top, **options):
    return best_products(read_features(X), np.arange(X.shape[1]), residuals, variances, top, **options)


def assert_best_of(found, expected, top):
    """Scores come from 16-bit numbers, so they are within 0.005 of a standard error, and near-ties may swap."""
    assert len(set(map(tuple, found.groups.tolist()))) == min(top, len(expected))
    for statistics in [expected[a, b] for a, b in found.groups], sorted(expected.values(), reverse=True)[:top]:
        assert_allclose(np.sqrt(found.statistics), np.sqrt(statistics), atol=0.005)


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(products, "_MOST_COLUMNS", 32)
    monkeypatch.setattr(products, "_CELLS_AT_ONCE", 4000)


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize("n_outcomes", [1, 4])
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_uneven_levels_with_gaps_match_the_twin(n_outcomes, store):
    rng = np.random.default_rng(0)
    X = rng.choice([-2, 0, 1, 7, np.nan], (333, 71), p=[0.1, 0.5, 0.2, 0.1, 0.1])
    residuals, variances = moments(rng, len(X), n_outcomes)
    found = scan(store(X), residuals, variances, 15)
    assert_best_of(found, naive.product_statistics(X, residuals, variances), 15)
    assert (found.freedom == max(n_outcomes - 1, 1)).all()


def test_numbers_match_the_twin_in_any_unit():
    rng = np.random.default_rng(1)
    X, (residuals, variances) = rng.random((5003, 9)), moments(rng, 5003)
    expected = naive.product_statistics(X, residuals, variances)
    found = scan(X * np.logspace(-200, 200, 9), residuals * 1e-40, variances * 1e-80, 100)
    assert len(found.groups) == 36
    assert_allclose(np.sqrt(found.statistics), np.sqrt([expected[a, b] for a, b in found.groups]), atol=0.02)


def test_only_pairs_of_the_given_columns_with_a_required_one():
    rng = np.random.default_rng(2)
    X, (residuals, variances) = rng.integers(0, 3, (200, 30)), moments(rng, 200)
    columns, required = np.arange(3, 30, 2), np.array([9, 21])
    expected = {
        pair: statistic
        for pair, statistic in naive.product_statistics(X, residuals, variances).items()
        if set(pair) <= set(columns) and set(pair) & set(required)
    }
    table = read_features(X)
    assert_best_of(best_products(table, columns, residuals, variances, 99, required), expected, 99)
    assert best_products(table, columns, residuals, variances, 99, required[:0]).groups.shape == (0, 2)
    assert best_products(table, columns[:1], residuals, variances, 99).groups.shape == (0, 2)


def test_outliers_do_not_hide_a_product_of_signs():
    rng = np.random.default_rng(3)
    X = rng.standard_cauchy((1500, 60))
    residuals = np.sign(X[:, 4] * X[:, 40]) + rng.normal(size=(1, 1500))
    assert scan(X, residuals, np.full((1, 1500), 2.0), 5).groups[0].tolist() == [4, 40]


@pytest.mark.usefixtures("small_tiles")
def test_the_difference_of_near_copies():
    rng = np.random.default_rng(4)
    X = rng.random((1000, 50))
    X[:, 45] = X[:, 3] + 0.1 * rng.random(1000)
    residuals = 10 * (X[:, 45] - X[:, 3]) + rng.normal(size=1000)
    residuals, variances = residuals[None] - residuals.mean(), np.ones((1, 1000))
    assert [3, 45] not in scan(X, residuals, variances, 5).groups.tolist()
    found = scan(X, residuals, variances, 5, differences=True)
    assert found.groups[0].tolist() == [3, 45]
    assert_allclose(found.statistics[0], naive.weaker_trend_given_other(X[:, 3], X[:, 45], residuals[0], 1), rtol=0.03)


def test_a_perfect_fit_and_constant_columns_nominate_nothing():
    X = np.random.default_rng(5).integers(0, 3, (50, 6)).astype(float)
    assert not len(scan(X, np.zeros((1, 50)), np.zeros((1, 50)), 5).groups)
    X[:, :4], X[:, 0] = 1, np.nan
    assert scan(X, np.linspace(-1, 1, 50)[None], np.ones((1, 50)), 5).groups.tolist() == [[4, 5]]


@pytest.mark.usefixtures("small_tiles")
def test_threads_and_checkpoints_change_nothing(tmp_path):
    rng = np.random.default_rng(6)
    X, (residuals, variances) = rng.normal(size=(300, 130)), moments(rng, 300)
    with using_threads(1):
        expected = scan(X, residuals, variances, 20)
    for _ in range(2):
        with using_threads(3), config_context(checkpoint=tmp_path):
            for ours, theirs in zip(scan(X, residuals, variances, 20), expected, strict=True):
                assert_array_equal(ours, theirs)
    assert any(tmp_path.iterdir())
