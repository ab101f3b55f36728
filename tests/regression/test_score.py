"""The one test, against its naive twin and against statsmodels."""

from itertools import pairwise

import numpy as np
import pytest
import statsmodels.api as sm
from naive import regression as naive
from scipy.stats import chi2
from statsmodels.miscmodels.ordinal_model import OrderedModel

from interplay import datasets
from interplay.information.tails import chi2_log_p
from interplay.interactions.study import Study
from interplay.regression.forms import best_test, refined
from interplay.regression.model import Model
from interplay.regression.ordered import Ordered
from interplay.regression.score import removal_test, score_test
from interplay.regression.terms import Coding, Form
from interplay.table import read_data


def model_of(X, y, terms=(), task="auto", **per_row):
    study = Study.of(*read_data(X, y, task=task, **per_row), np.empty(0, int), "auto")
    return Model(study.coder, study.readings.first, study.sampling, terms)


def levels(*columns):
    return tuple(Coding(column, Form.LEVELS) for column in columns)


def lines(*columns):
    return tuple(Coding(column, Form.LINE) for column in columns)


def sample(is_binary, n_rows=3000, seed=0):
    """Three categories, two bounded numbers, and noise that fans out."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.integers(0, 3, (n_rows, 3)), rng.uniform(-1, 1, (n_rows, 2))])
    signal = 0.5 * X[:, 0] + X[:, 3] + 0.15 * (X[:, 1] == X[:, 2]) + 0.2 * X[:, 3] * X[:, 4] + 0.1 * (X[:, 1] == 1)
    return X, rng.logistic(size=n_rows) < signal if is_binary else signal + rng.normal(size=n_rows) * (1 + X[:, 1] / 2)


def dense_design(X):
    return np.column_stack([naive.indicators(X[:, 0]), X[:, 3]])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("columns", [(1,), (1, 2), (0, 1), (0, 1, 2)])
def test_levels_equal_the_naive_test(columns, is_binary, seed):
    X, y = sample(is_binary, seed=seed)
    cells, subsets = naive.indicators(*X[:, columns].T), [np.delete(columns, i) for i in range(len(columns))]
    lower = np.hstack([naive.indicators(*X[:, own].T) for own in subsets]) if len(columns) > 1 else None
    expected = naive.score_test(dense_design(X), lower, cells, y.astype(float), is_binary, cells)
    found = score_test(model_of(X, y, [levels(0), lines(3)]), levels(*columns))
    assert (found.log_p, found.freedom) == pytest.approx((expected, 2 ** len(columns)), rel=2e-3, abs=2e-3)


@pytest.mark.parametrize("is_binary", [False, True])
def test_a_product_equals_the_naive_test(is_binary):
    X, y = sample(is_binary)
    expected = naive.score_test(dense_design(X), X[:, 3:], X[:, 3:4] * X[:, 4:], y.astype(float), is_binary)
    assert score_test(model_of(X, y, [levels(0), lines(3)]), lines(3, 4)).log_p == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("seed", range(4))
def test_it_is_the_smaller_of_statsmodels_plain_and_robust_score_tests(seed):
    X, y = sample(True, seed=seed)
    design, extra = np.column_stack([dense_design(X), X[:, 4]]), X[:, 3:4] * X[:, 4:]
    null = sm.GLM(y.astype(float), design, family=sm.families.Binomial()).fit()
    expected = min(float(np.ravel(null.score_test(extra, cov_type=kind)[0])[0]) for kind in ("nonrobust", "HC0"))
    found = score_test(model_of(X, y, [levels(0), lines(3), lines(4)]), lines(3, 4)).statistic
    assert found == pytest.approx(expected * (1 - design.shape[1] / len(y)), rel=5e-3)


def test_with_groups_it_is_statsmodels_cluster_robust_score_test():
    X, y = sample(False, 6000)
    rng, groups = np.random.default_rng(1), np.arange(6000) // 4
    X[:, 3:] = X[4 * groups, 3:]
    y += 3 * rng.normal(size=1500)[groups] + 1.5 * X[:, 3] * X[:, 4]
    design = np.column_stack([dense_design(X), X[:, 4]])
    null, full = sm.GEE(y, design, groups).fit(), sm.GEE(y, np.column_stack([design, X[:, 3] * X[:, 4]]), groups)
    found = score_test(model_of(X, y, [levels(0), lines(3), lines(4)], groups=groups), lines(3, 4))
    assert found.statistic == pytest.approx(full.compare_score_test(null)["statistic"], rel=0.02)


def test_fits_of_many_classes_and_ordered_levels_reach_statsmodels_likelihood():
    X, y = sample(False)
    classes, terms = np.digitize(y, [-1, 0.5, 2]), [levels(0), lines(3)]
    model = model_of(X, classes, terms, task="classification")
    assert model.fit.loss == pytest.approx(-2 * sm.MNLogit(classes, dense_design(X)).fit(disp=0).llf, abs=0.1)
    expected = OrderedModel(classes, dense_design(X)[:, 1:], distr="logit").fit(method="bfgs", disp=0).llf
    assert Model(model.coder, Ordered(classes), terms=terms).fit.loss == pytest.approx(-2 * expected, abs=0.3)


def test_removing_a_term_is_tested_as_adding_it():
    X, y = sample(False)
    added = score_test(model_of(X, y, [levels(0)]), lines(4))
    assert removal_test(model_of(X, y, [levels(0), lines(4)]), [lines(4)]).log_p == pytest.approx(added.log_p, 0.02)


@pytest.mark.parametrize("kind", datasets.NULL_KINDS)
def test_p_values_hold_on_noise(kind):
    problem = datasets.make_noise(80, 400, kind)
    model = model_of(problem.X, problem.y)
    columns = model.coder.table.usable.tolist()
    p = np.exp([best_test(model, own).log_p for own in [*zip(columns), *pairwise(columns)]])
    assert np.mean(p < 0.05) < 0.065
    assert np.mean(p < 0.005) < 0.011


@pytest.mark.parametrize("n_levels", [32, 33, 1500])
def test_p_values_hold_for_thin_levels(n_levels):
    rng, shares = np.random.default_rng(0), np.arange(1, n_levels + 1) ** -0.8
    X = rng.choice(n_levels, (3000, 150), p=shares / shares.sum()).astype(str)
    model = model_of(X, rng.exponential(size=3000) ** 1.5)
    assert min(best_test(model, (column,)).log_p for column in range(150)) > np.log(0.05 / 150)


def test_a_jump_is_found_at_its_threshold():
    x = np.random.default_rng(0).permutation(5000) / 5000
    y = np.random.default_rng(1).logistic(size=5000) < np.where(x >= 0.37, 3, -3)
    model = refined(model_of(x[:, None], y, [lines(0)]), np.log(0.002), [(0,)])
    assert any(coding.form is Form.STEP and abs(coding.size - 0.37 * 5000) < 5 for (coding,) in model.terms)


def test_the_far_tail_does_not_underflow():
    statistic = np.array([10.0, 1300, 1500, 1e5])
    # With four degrees of freedom the tail is exactly (1 + x/2) exp(-x/2).
    np.testing.assert_allclose(chi2_log_p(statistic, 4), np.log1p(statistic / 2) - statistic / 2, rtol=1e-10)
    assert chi2_log_p(10.0, 4) == pytest.approx(chi2.logsf(10, 4))
