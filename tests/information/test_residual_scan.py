from itertools import combinations
from math import comb

import numpy as np
import pytest
from naive import contrasts as naive
from numpy.testing import assert_allclose, assert_array_equal
from samples import noisy, random_levels, with_gaps
from scipy.stats import chi2

from interplay.execution import using_threads
from interplay.scan.residuals import best_sets
from interplay.scan.strata import stratify
from interplay.table.codes import codes_from_levels

EVERY = 10**6


def scan(X, residuals, variances, order, top=EVERY, required=None):
    codes = codes_from_levels(np.nan_to_num(X, nan=-1).astype(int).T)
    return best_sets(codes, residuals, variances, order, np.arange(X.shape[1]), top, required)


def of_classes(y):
    indicators = np.eye(int(y.max()) + 1)[y.astype(int)].T
    indicators = indicators[1:] if len(indicators) == 2 else indicators
    shares = indicators.mean(axis=1, keepdims=True)
    return indicators - shares, shares * (1 - shares) * np.ones(len(y))


def of_numbers(y):
    return (y - y.mean())[None], np.full((1, len(y)), y.var())


@pytest.mark.parametrize(
    ("levels", "order", "n_classes", "gaps"),
    [
        ([3] * 18, 2, 2, 0),
        ([2] * 6, 2, 2, 0),
        ([2, 7, 3, 5, 2, 4], 2, 4, 0.1),
        ([2, 3, 4, 2, 3], 3, 3, 0.05),
        ([3, 2, 3, 2, 3], 4, 2, 0),
        ([2] * 6, 5, 2, 0.02),
        ([2] * 7 + [3] * 3, 4, 3, 0.02),
        ([3, 2, 5, 2, 3], 4, 2, 0),
    ],
)
def test_every_set_equals_least_squares(levels, order, n_classes, gaps):
    X = random_levels(1200, levels)
    model = of_classes(noisy(X[:, -order:].sum(axis=1) % n_classes, 0.7, seed=1))
    X = with_gaps(X, gaps, seed=2).astype(float)
    found = scan(X, *model, order)
    assert sorted(map(tuple, found.groups.tolist())) == list(combinations(range(len(levels)), order))
    statistics, freedom = np.transpose([naive.score_test(X[:, group], *model) for group in found.groups])
    assert_allclose(found.statistics, statistics, rtol=1e-3, atol=1e-3)
    assert_allclose(found.freedom, freedom, rtol=0.15)
    assert np.all(np.diff(found.scores) < 1e-5)


@pytest.mark.parametrize(("order", "n_columns"), [(2, 60), (3, 24), (4, 16), (5, 13)])
@pytest.mark.parametrize("target", ["two classes", "five classes", "number"])
@pytest.mark.parametrize("has_empty_cells", [False, True])
def test_noise_is_chi_square_in_full_tables_and_no_larger_in_thin_ones(order, n_columns, target, has_empty_cells):
    rng = np.random.default_rng(0)
    X, y = random_levels(2000, [3] * n_columns), rng.normal(size=2000)
    if has_empty_cells:
        X = rng.binomial(2, rng.uniform(0.1, 0.5, n_columns), X.shape)
    model = of_numbers(y) if target == "number" else of_classes(np.arange(2000) % (2 if "two" in target else 5))
    found = scan(X, *model, order)
    assert len(found.groups) == comb(n_columns, order)
    ratio = found.statistics.sum() / found.freedom.sum()
    assert ratio < 1.1
    assert has_empty_cells or ratio > 0.8
    assert np.mean(chi2.sf(found.statistics, found.freedom) < 0.01) < 0.02


@pytest.mark.parametrize(("order", "n_columns"), [(2, 700), (3, 50), (4, 20)])
@pytest.mark.parametrize("gaps", [0, 0.03])
def test_a_top_list_is_the_head_of_the_full_list_whatever_the_threads_and_row_order(order, n_columns, gaps):
    rng = np.random.default_rng(0)
    X = with_gaps(rng.binomial(2, rng.uniform(0.05, 0.5, n_columns), (300, n_columns)), gaps)
    rows = rng.permutation(len(X))
    for residuals, variances in (of_classes(rows % 2), of_classes(rows % 3), of_numbers(rng.normal(size=len(X)))):
        with using_threads(3):
            head = scan(X[rows], residuals[:, rows], variances[:, rows], order, top=30)
        for few, every in zip(head, scan(X, residuals, variances, order), strict=True):
            assert_array_equal(few, every[:30])


def test_strong_subsets_and_correlated_main_effects_do_not_crowd_out_a_weak_set():
    X = random_levels(3000, [2] * 60)
    X[:, 20], X[:, 21] = noisy(X[:, 12], 0.3, seed=3), noisy(X[:, 12], 0.1, seed=4)
    signs = 2 * X - 1
    y = (signs[:, :12:2] * signs[:, 1:12:2]).sum(axis=1) + 2 * signs[:, 12] + 0.4 * signs[:, -3:].prod(axis=1)
    model = of_numbers(y + np.random.default_rng(1).normal(size=len(X)))
    assert scan(X, *model, 3, top=1).groups.tolist() == [[57, 58, 59]]
    assert scan(X, *model, 2).statistics[6:].max() < 20


@pytest.mark.parametrize("order", [4, 5])
def test_pairs_in_lanes_score_as_single_columns_do(order, monkeypatch):
    X = with_gaps(random_levels(2000, [2, 3] * 6), 0.01)
    model = of_numbers(np.random.default_rng(1).normal(size=len(X)))
    paired = scan(X, *model, order)
    monkeypatch.setattr("interplay.scan.residuals._MOST_PAIRED_CELLS", 0)
    single = scan(X, *model, order)
    for field in (1, 2):
        assert_allclose(*(found[field][np.lexsort(found.groups.T)] for found in (paired, single)), rtol=5e-3, atol=0.01)


@pytest.mark.parametrize("order", [2, 3, 4])
@pytest.mark.parametrize("required", [[3], [0, 4, 7], []])
def test_required_columns_limit_the_sets(order, required):
    found = scan(random_levels(200, [2, 3] * 4), *of_classes(np.arange(200) % 2), order, required=np.array(required))
    expected = [group for group in combinations(range(8), order) if set(group) & set(required)]
    assert sorted(map(tuple, found.groups.tolist())) == expected


def test_too_few_columns_or_no_residuals_nominate_nothing_of_note():
    X = random_levels(50, [2, 3, 2])
    assert scan(X, *of_numbers(np.arange(50.0)), 4).groups.shape == (0, 4)
    assert not scan(X, *of_numbers(np.zeros(50)), 2).statistics.any()


def test_strata_keep_ties_together_and_most_of_the_variance():
    values = np.random.default_rng(0).normal(size=5000).round(1)
    strata = stratify(values[None], np.ones((1, 5000)), 6)
    assert len(set(zip(values, strata.labels, strict=True))) == len(set(values))
    assert np.corrcoef(values, strata.residuals[0, strata.labels])[0, 1] ** 2 > 0.93
    assert stratify(*of_classes(values > 1), 6).residuals.shape == (1, 2)
