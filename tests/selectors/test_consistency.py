"""The inconsistency rate, INTERACT and FOCUS."""

from itertools import product

import numpy as np
import pytest
from naive import consistency as naive
from numpy.testing import assert_allclose
from samples import noisy, random_levels, with_gaps
from scipy import sparse

from interplay import FOCUS, INTERACT, inconsistency_rate
from interplay.information.consistency import Partition
from interplay.table import read_data

SEEDS = range(12)
ROBOTS = np.array(list(product(*(range(1, n + 1) for n in (3, 3, 2, 3, 4, 2)))))
A, B, _, D, E, _ = ROBOTS.T
MONKS = [
    ((A == B) | (E == 1), [0, 1, 4]),
    ((ROBOTS == 1).sum(axis=1) == 2, [0, 1, 2, 3, 4, 5]),
    (((E == 3) & (D == 1)) | ((E != 4) & (B != 3)), [1, 3, 4]),
]


def small_table(seed):
    """Some have gaps, and some have equal rows of unlike class."""
    X = random_levels(40 + 5 * seed, [2, 2, 3, 2, 4, 2, 3, 2][: 8 - seed % 3], seed)
    return with_gaps(X, 0.05 * (seed % 2), seed + 100), noisy(
        (X[:, 0] ^ X[:, 1]) + (X[:, 2] > 1), seed / 40, seed + 200
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_the_rate_equals_the_definition(seed):
    X, y = small_table(seed)
    for n_columns, wrap in product((1, 3, X.shape[1]), (np.asarray, sparse.csr_array)):
        assert inconsistency_rate(wrap(X[:, :n_columns]), y) == naive.inconsistency_rate(X, y, range(n_columns))


@pytest.mark.parametrize(("seed", "delta"), list(product(SEEDS, [1e-4, 0.0301])))
def test_interact_equals_the_definition(seed, delta):
    X, y = small_table(seed)
    selector, kept = INTERACT(delta=delta, alpha=None).fit(X, y), naive.interact(X, y, delta)
    assert list(selector.get_support(indices=True)) == kept
    assert selector.inconsistency_rate_ == naive.inconsistency_rate(X, y, kept)
    without = [naive.inconsistency_rate(X, y, set(kept) - {j}) for j in range(X.shape[1])]
    assert_allclose(selector.feature_importances_ + selector.inconsistency_rate_, without)


@pytest.mark.parametrize(("seed", "tolerance"), list(product(SEEDS, [0, 0.03, 0.1])))
def test_focus_finds_a_smallest_consistent_subset(seed, tolerance):
    X, y = small_table(seed)
    exact, greedy = (FOCUS(tolerance=tolerance, greedy=greedy, alpha=None).fit(X, y) for greedy in (False, True))
    assert exact.is_smallest_
    assert exact.support_.sum() == naive.smallest_consistent_size(X, y, tolerance) <= greedy.support_.sum()
    for selector in (exact, greedy):
        rate = naive.inconsistency_rate(X, y, selector.get_support(indices=True))
        assert rate <= inconsistency_rate(X, y) + tolerance + 1e-12


@pytest.mark.parametrize("seed", SEEDS)
def test_sparse_columns_are_tried_as_dense_ones_are(seed):
    X, y = small_table(seed)
    X[:, 3:] *= np.random.default_rng(seed).random(X[:, 3:].shape) < 0.2
    found = []
    for table, target in (read_data(X, y), read_data(sparse.csr_array(X), y)):
        whole = Partition.whole(table.codes, target.classes)
        found.append(
            [whole.split(np.arange(n)).conflicts_by_column(np.arange(X.shape[1])).tolist() for n in range(X.shape[1])]
        )
    assert found[0] == found[1]


def test_a_sparse_value_in_the_bin_of_zero_separates_no_rows():
    column, y = np.append(np.zeros(20), np.arange(1, 41)), np.append(np.arange(30) % 2, np.full(30, 2))
    table, target = read_data(sparse.csr_array(column[:, None]), y)
    whole = Partition.whole(table.binned("mdl", target), target.classes)
    assert whole.conflicts_by_column(np.arange(1))[:, 0].tolist() == [15, 15 * 15]


@pytest.mark.parametrize("method", [INTERACT, FOCUS])
@pytest.mark.parametrize(("y", "needed"), MONKS)
def test_the_monks_problems(method, y, needed):
    assert list(method().fit(ROBOTS, y).get_support(indices=True)) == needed


@pytest.mark.parametrize("method", [INTERACT, FOCUS])
def test_a_truth_table_needs_no_evidence(method):
    X = np.array(list(product([0, 1], repeat=3)))
    assert list(method().fit(X, X[:, 0] & X[:, 2]).get_support(indices=True)) == [0, 2]


@pytest.mark.parametrize("tolerance", [0, 0.05])
def test_focus_finds_a_parity_among_noise(tolerance):
    X = random_levels(100, [2] * 25, seed=1)
    y = X[:, 3] ^ X[:, 11] ^ X[:, 20]
    assert list(FOCUS(tolerance=tolerance).fit(X, y).get_support(indices=True)) == [3, 11, 20]


@pytest.mark.parametrize("method", [INTERACT, FOCUS])
def test_the_published_subset_stands_unless_all_of_it_is_noise(method):
    X = random_levels(300, [2] * 13)
    X, coin, pair = X[:, 1:], X[:, 0], noisy(X[:, 4] ^ X[:, 8], 0.2, seed=1)
    assert (method().fit(X, pair).support_ == method(alpha=None).fit(X, pair).support_).all()
    published, tested = method(alpha=None).fit(X, coin), method().fit(X, coin)
    assert not tested.support_.any()
    assert set(tested.summary()["verdict"][published.support_]) == {"not significant"}


def test_a_small_subset_that_determines_the_class_is_kept_whole():
    X = random_levels(300, [2] * 14)
    assert list(FOCUS().fit(X, X[:, :6].sum(axis=1) % 2).get_support(indices=True)) == list(range(6))


def test_focus_says_when_it_ran_out_of_work():
    X = random_levels(200, [2] * 41)
    X, y = X[:, 1:], X[:, 0]
    selector = FOCUS(work_limit=1e6, alpha=None).fit(X, y)
    assert not selector.is_smallest_
    assert inconsistency_rate(selector.transform(X), y) == 0


@pytest.mark.parametrize("method", [INTERACT, FOCUS])
def test_a_count_of_bins_finds_numbers_that_matter_only_together(method):
    X = np.random.default_rng(0).random((400, 5))
    y = (X[:, 1] > np.median(X[:, 1])) ^ (X[:, 3] > np.median(X[:, 3]))
    assert list(method(bins=2).fit(X, y).get_support(indices=True)) == [1, 3]


@pytest.mark.parametrize("selector", [INTERACT(delta=-1), FOCUS(tolerance=2), FOCUS(work_limit=-1)], ids=repr)
def test_a_bad_parameter_is_named(selector):
    with pytest.raises(ValueError, match=r"delta|tolerance|work_limit"):
        selector.fit(*small_table(0))
