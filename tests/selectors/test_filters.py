"""CMIM, JMI, mRMR and CFS."""

import numpy as np
import pandas as pd
import pytest
from naive import filters as naive
from numpy.testing import assert_allclose
from samples import noisy, random_levels, with_gaps
from scipy import sparse

from interplay import CFS, CMIM, FAST, JMI, MRMR, config_context

CRITERIA = {CMIM: naive.cmim, JMI: naive.jmi, MRMR: naive.mrmr}


def related_columns(seed, gaps=0.0):
    X = random_levels(120, [3, 3, 2, 4, 5, 2, 3, 6, 3], seed)
    y = noisy((X[:, 0] + X[:, 2] + (X[:, 3] > 1)) % 4, 0.2, seed + 100)
    X[:, 1], X[:, 4], X[:, 6] = noisy(X[:, 0], 0.3, seed + 200), noisy(y, 0.6, seed + 300), noisy(y, 0.7, seed + 400)
    return with_gaps(X, gaps, seed + 500), y


@pytest.mark.parametrize("method", CRITERIA)
@pytest.mark.parametrize(("seed", "gaps", "wrap"), [(0, 0, np.array), (1, 0.1, np.array), (2, 0.05, sparse.csr_array)])
def test_picks_and_scores_equal_the_definition(method, seed, gaps, wrap):
    X, y = related_columns(seed, gaps)
    picks, scores = naive.greedy(CRITERIA[method], X, y, 6)
    selector = method(6).fit(wrap(X), y)
    assert selector.picks_ == picks
    assert_allclose(selector.scores_, scores, atol=1e-11)
    assert list(selector.ranking_[picks]) == [1, 2, 3, 4, 5, 6]
    assert_allclose(selector.summary().score[picks], scores, atol=1e-11)


@pytest.mark.parametrize("n_near_copies", [0, 40, 250])
def test_cmim_picks_the_same_when_it_skips_weak_columns(n_near_copies):
    X = random_levels(300, [3] * 500)
    y = noisy(X[:, 0] + X[:, 1] + X[:, 2], 0.1)
    for j in range(n_near_copies):
        X[:, 10 + j] = noisy(X[:, 0], 0.02, j + 1)
    lazy, eager = CMIM(3).fit(X, y), CMIM(100).fit(X, y)
    assert lazy.picks_ == eager.picks_[:3]
    assert_allclose(lazy.scores_, eager.scores_[:3])


@pytest.mark.parametrize("method", CRITERIA)
def test_without_a_count_the_search_stops_at_the_signals(method):
    X = random_levels(1000, [3] * 40)
    y = noisy(X[:, 0] + X[:, 1], 0.2)
    X[:, 2] = noisy(X[:, 0], 0.1, 1)
    selector = method().fit(pd.DataFrame(X).add_prefix("c"), y)
    assert sorted(selector.picks_) == ["c0", "c1"]
    assert list(selector.summary().verdict[["c2", "c3"]]) == ["redundant with c0", "not significant"]


def test_without_a_count_a_column_that_matters_only_beside_a_pick_is_kept():
    X = random_levels(1000, [4, 2] + [3] * 20)
    y = np.where(X[:, 0] < 2, 0, X[:, 0] % 2 ^ X[:, 1])
    assert JMI().fit(X, y).picks_ == [0, 1]


def test_thin_tables_raise_few_false_alarms():
    tables = (random_levels(120, [12] * 30 + [6], seed) for seed in range(60))
    assert sum(CMIM(categorical_features="all").fit(X[:, :-1], X[:, -1]).support_.any() for X in tables) <= 6


@pytest.mark.parametrize("locally_predictive", [False, True])
@pytest.mark.parametrize(("seed", "gaps"), [(0, 0), (1, 0), (2, 0), (3, 0.1), (4, 0.1)])
def test_cfs_equals_the_definition(seed, gaps, locally_predictive):
    X, y = related_columns(seed, gaps)
    kept, merit = naive.cfs(X, y, locally_predictive)
    selector = CFS(locally_predictive=locally_predictive, alpha=None).fit(X, y)
    assert sorted(selector.picks_) == list(selector.get_support(indices=True)) == kept
    assert selector.merit_ == pytest.approx(merit) == selector.scores_.max()


@pytest.mark.parametrize(
    ("selector", "needed"), [(JMI(6), 6 * 9 * 100), (CMIM(6), 6 * 9 * 100), (FAST(alpha=None), 36)], ids=repr
)
def test_work_past_the_limit_is_refused(selector, needed):
    with config_context(max_groups=needed - 1), pytest.raises(ValueError, match="max_groups"):
        selector.fit(*related_columns(0))
    with config_context(max_groups=needed):
        assert selector.fit(*related_columns(0)).support_.any()


def test_cfs_keeps_noise_only_without_its_test():
    X = random_levels(200, [3] * 30 + [2])
    assert [CFS(alpha=alpha).fit(X[:, :-1], X[:, -1]).support_.any() for alpha in (0.05, None)] == [False, True]


@pytest.mark.parametrize(
    "selector", [JMI(alpha=0), CMIM(alpha=2), CFS(alpha=-1), CFS(patience=0), MRMR(bins=1)], ids=repr
)
def test_a_bad_parameter_is_named(selector):
    with pytest.raises(ValueError, match=r"alpha|patience|bins"):
        selector.fit(*related_columns(0))
