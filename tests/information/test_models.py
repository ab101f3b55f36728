from itertools import pairwise

import numpy as np
import pytest
from naive import regression as naive
from scipy.stats import chi2

from interplay import datasets, find_interactions
from interplay.information.tails import chi2_log_p
from interplay.regression.jumps import with_jumps
from interplay.regression.terms import Form, Term
from interplay.regression.testing import empty_model, interaction_evidence
from interplay.table import read_data


def sample(n_classes, levels=3, n_rows=3000):
    rng = np.random.default_rng(n_classes)
    X = np.column_stack([rng.integers(0, levels, (n_rows, 3)), rng.normal(size=n_rows)])
    effects = np.column_stack([X[:, 0] / levels, X[:, 1] == 1, X[:, 1] == X[:, 2], X[:, 3] / 2])
    logits = effects @ rng.uniform(-0.7, 0.7, (4, n_classes)) + rng.gumbel(size=(n_rows, n_classes))
    return X, logits.argmax(axis=1)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("term", [Term((1,), Form.CELLS), Term((1, 2), Form.CELLS), Term((3,), Form.TREND)])
def test_a_test_is_near_the_full_likelihood_ratio_and_never_above(n_classes, term):
    X, y = sample(n_classes)
    evidence = empty_model(*read_data(X, y)).plus([Term((0,), Form.CELLS)]).test(term)
    extra = naive.rank_scores(X[:, 3])[:, None] if term.form is Form.TREND else naive.indicators(*X[:, term.columns].T)
    statistic, freedom = naive.likelihood_ratio(naive.indicators(X[:, 0]), extra, y)
    assert 0.97 * statistic - 0.1 < evidence.statistic <= statistic + 0.01
    assert evidence.freedom == pytest.approx(freedom, rel=0.01)


@pytest.mark.parametrize(("group", "levels"), [((1, 2), 3), ((0, 1, 2), 3), ((0, 1, 2), 6)])
def test_the_interaction_test_is_the_log_linear_one(group, levels):
    X, y = sample(4 if levels > 3 else 2, levels, n_rows=12_000)
    evidence = interaction_evidence(empty_model(*read_data(X, y)), Term(group, Form.CELLS))
    log_linear = find_interactions(X[:, group], y, len(group)).iloc[0]
    assert evidence.freedom == pytest.approx((levels - 1) ** len(group) * y.max())
    assert evidence.statistic == pytest.approx(chi2.isf(log_linear.p_value, evidence.freedom), rel=0.06)


def test_a_numeric_target_is_tested_on_its_ranks():
    X, _ = sample(2)
    y = np.exp(5 * (0.2 * X[:, 0] + np.random.default_rng(0).normal(size=len(X))))
    evidence = empty_model(*read_data(X, y)).test(Term((0,), Form.CELLS))
    assert evidence.statistic == pytest.approx(naive.rank_likelihood_ratio(naive.indicators(X[:, 0]), y), rel=0.01)


@pytest.mark.parametrize("kind", datasets.NULL_KINDS)
def test_p_values_hold_on_noise(kind):
    problem = datasets.make_noise(80, 600, kind)
    table, target = read_data(problem.X, problem.y)
    model, columns = empty_model(table, target), table.usable.tolist()
    terms = [Term((column,), form, 3 * (form is Form.CELLS)) for column in columns for form in (Form.CELLS, Form.TREND)]
    terms += [Term(pair, Form.CELLS, 2) for pair in pairwise(columns)]
    p = np.exp([model.test(term).log_p for term in terms])
    assert np.mean(p < 0.05) < 0.065
    assert np.mean(p < 0.005) < 0.011


@pytest.mark.parametrize("kind", ["numbers", "neighbour"])
def test_binning_makes_no_interaction_out_of_effects_that_add(kind):
    problem = datasets.make_additive(20_000, 4, kind)
    assert find_interactions(problem.X, problem.y).p_adjusted.min() > 0.05


def test_a_covariate_explains_an_interaction_away():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (3000, 4))
    X[:, 2] = X[:, 0] ^ X[:, 1] ^ (rng.random(3000) < 0.1)
    y = X[:, 2] ^ (rng.random(3000) < 0.2)
    assert find_interactions(X, y).p_adjusted[0] < 1e-20
    assert find_interactions(X, y, covariates=[2]).p_adjusted[0] > 0.05


def test_the_far_tail_does_not_underflow():
    statistic = np.array([10.0, 1300, 1500, 1e5])
    # With four degrees of freedom the tail is exactly (1 + x/2) exp(-x/2).
    np.testing.assert_allclose(chi2_log_p(statistic, 4), np.log1p(statistic / 2) - statistic / 2, rtol=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_thresholds_that_add_are_no_interaction(seed):
    problem = datasets.make_additive(40_000, 2, "thresholds", seed)
    assert find_interactions(problem.X, problem.y).p_value[0] > 0.01


def test_a_jump_is_found_at_its_threshold():
    x = np.random.default_rng(0).permutation(5000) / 5000
    y = np.random.default_rng(1).logistic(size=5000) < np.where(x >= 0.37, 3, -3)
    curve = Term((0,), Form.CURVE, 9)
    model = with_jumps(empty_model(*read_data(x[:, None], y)).plus([curve]), [curve])
    assert model.included[1].form is Form.JUMP
    assert model.included[1].size == pytest.approx(0.37 * 5000, abs=5)
