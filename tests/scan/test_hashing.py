import numpy as np
import pandas as pd
import pytest
from naive import hashing as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import binom

from interplay.execution import config_context, using_threads
from interplay.kernels.hashing import Best, Pool, Shape, search_rounds
from interplay.kernels.splits import POOL, WORDS
from interplay.scan import hashing
from interplay.scan.hashing import hashed_sets
from interplay.scan.rounds import plan_rounds
from interplay.table.encode import read_features


def search(X, y, order, budget=1e8, seed=0, columns=None, **options):
    """On the residuals of a constant model: of numbers, of two classes, or of a row for each class."""
    y = np.atleast_2d(y).astype(float)
    residuals, variances = y - y.mean(axis=1, keepdims=True), y.var(axis=1, keepdims=True) + 0 * y
    columns = np.arange(X.shape[1]) if columns is None else columns
    rng = np.random.default_rng(seed)
    return hashed_sets(read_features(X), columns, residuals, variances, order, budget, rng, **options)


def flipped(rng, labels, share):
    return labels.astype(bool) ^ (rng.permutation(len(labels)) < share * len(labels))


def parity_table(n_rows, n_columns, order, share=0.1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (n_rows, n_columns))
    return X, flipped(rng, X[:, :order].sum(axis=1) % 2, share)


def pool_of(bits, signs):
    by_word = np.vstack([bits, signs]).reshape(-1, 64, WORDS).transpose(0, 2, 1)
    lines = np.ascontiguousarray(np.packbits(by_word, axis=2, bitorder="little")).view(np.uint64)[:, :, 0].copy()
    return Pool(lines, lines.T.copy(), np.arange(len(bits)))


def kept(pool, shape, draws, room):
    best = Best(np.zeros((room, shape.order), np.intp), np.zeros(room, np.intp))
    search_rounds(pool, shape, draws, best)
    return {
        tuple(sorted(splits)): margin
        for splits, margin in zip(best.splits.tolist(), best.margins, strict=True)
        if margin
    }


@pytest.mark.parametrize(("order", "n_splits"), [(2, 50), (3, 18), (4, 12), (5, 11)])
@pytest.mark.parametrize(("slice_bits", "key_bits"), [(0, 0), (0, 3), (2, 1)])
def test_a_round_meets_the_sets_that_its_twin_does(order, n_splits, slice_bits, key_bits):
    rng = np.random.default_rng(order + slice_bits)
    bits, signs = rng.random((n_splits, POOL)) < rng.uniform(0.2, 0.5, (n_splits, 1)), rng.random(POOL) < 0.5
    value, words = rng.integers(2**slice_bits), rng.integers(WORDS, size=4)
    pivot, *rows = rng.choice(POOL, 1 + slice_bits + key_bits, replace=False)
    check_rows = np.arange(64) * WORDS + np.repeat(words, 16)
    slice_values = value >> np.arange(slice_bits) & 1
    met = naive.sets_met(bits, signs, order, pivot, rows[:slice_bits], slice_values, rows[slice_bits:], check_rows, 31)
    draws = np.array([[value, *words, pivot, *rows]])
    found = kept(pool_of(bits, signs), Shape(order, slice_bits, key_bits, 31), draws, 5000)
    assert found
    assert found == {members: margin for members, margin in met.items() if margin}


@pytest.mark.parametrize(("order", "n_splits"), [(2, 600), (3, 100), (4, 40), (5, 24)])
def test_the_weakest_correlation_is_found_nine_times_in_ten(order, n_splits):
    rounds, rng, n_found, n_trials = plan_rounds(n_splits, POOL, order, 1e9, 0.4), np.random.default_rng(0), 0, 200
    assert rounds.weakest(rounds.count) == 0.4
    for _ in range(n_trials):
        bits = rng.integers(0, 2, (n_splits, POOL), bool)
        pool = pool_of(bits, flipped(rng, bits[:order].sum(axis=0) % 2, 0.3))
        draws = rng.integers(POOL, size=(rounds.count, 6 + rounds.shape.slice_bits + rounds.shape.key_bits))
        n_found += tuple(range(order)) in kept(pool, rounds.shape, draws, 1)
    assert binom.ppf(0.001, n_trials, 0.9) <= n_found <= binom.isf(0.001, n_trials, 0.93)


@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_a_pure_set_comes_first_with_its_score_test(order):
    X, y = parity_table(1000, 100, order)
    found = search(X, y, order)
    assert found.groups[0].tolist() == list(range(order))
    assert found.is_clear
    assert (np.diff(found.groups) > 0).all()
    assert len(np.unique(found.groups, axis=0)) == len(found.groups)
    expected = [naive.product_statistic(X.T[group], y - y.mean(), np.full(len(y), y.var())) for group in found.groups]
    assert_allclose(found.statistics, expected)


def genotypes(rng):
    return rng.binomial(2, rng.uniform(0.25, 0.5, 60), (1500, 60))


def numbers(rng):
    return rng.normal(size=(1500, 60))


def text(rng):
    return pd.DataFrame(rng.choice(list("abcd"), (1500, 60)))


def with_gaps(rng):
    return np.where(rng.random((1500, 60)) < np.repeat([0.5, 0.05], [1, 59]), np.nan, genotypes(rng))


KINDS = {
    "parity of genotypes": (genotypes, lambda X: X.sum(axis=1) % 2),
    "parity of carriers": (genotypes, lambda X: (X > 0).sum(axis=1) % 2),
    "a sum modulo three": (lambda rng: rng.integers(0, 3, (1500, 60)), lambda X: X.sum(axis=1) % 3 == 0),
    "signs of numbers": (numbers, lambda X: X.prod(axis=1) > 0),
    "halves of text": (text, lambda X: (np.char.find(["ab", "ac", "ad"], X.astype(str)) >= 0).sum(axis=1) % 2),
    "gaps": (with_gaps, lambda X: np.isnan(X[:, 0]) ^ (X[:, 1] == 1) ^ (X[:, 2] > 0)),
}


@pytest.mark.parametrize(("make", "rule"), KINDS.values(), ids=KINDS)
def test_every_type_of_column(make, rule):
    rng = np.random.default_rng(1)
    X = make(rng)
    assert search(X, flipped(rng, rule(np.asarray(X)[:, :3]), 0.1), 3).groups[0].tolist() == [0, 1, 2]


def test_a_numeric_target_and_some_of_the_columns():
    rng = np.random.default_rng(2)
    X = numbers(rng)
    y = X[:, [4, 10, 20]].prod(axis=1) + 2 * X[:, 1:4].prod(axis=1) + rng.normal(size=len(X))
    assert search(X, y, 3, columns=np.arange(0, 60, 2)).groups[0].tolist() == [4, 10, 20]


def test_a_set_that_tells_two_of_many_classes_apart():
    X, y = parity_table(3000, 60, 3)
    classes = np.where(np.arange(3000) % 2, 3 + y, np.arange(3000) % 3)
    classes[:2] = 5  # Too rare to search, which must not stop the others.
    found = search(X, classes == np.arange(6)[:, None], 3, 2e8)
    assert (found.groups[0].tolist(), found.freedom[0]) == ([0, 1, 2], 5)


def test_a_rare_class_in_a_tall_sparse_table():
    X, y = parity_table(60_000, 30, 3, share=0)
    y &= np.random.default_rng(3).random(len(y)) < 0.01
    assert search(sparse.csr_array(X), y, 3).groups[0].tolist() == [0, 1, 2]


@pytest.mark.parametrize("n_rows", [800, 20_000])
def test_noise_takes_the_budget_and_gives_nothing_clear(n_rows):
    X, y = parity_table(n_rows, 150, 4, share=0.5)
    small, large = search(X, y, 4, 6e7), search(X, y, 4, 2e8)
    assert not large.is_clear
    assert large.statistics.max() < 45
    assert small.cycles <= 6e7 < large.cycles <= 2e8
    assert large.weakest < small.weakest


def test_the_cost_buys_its_correlation_and_an_aim_caps_the_work():
    X, y = parity_table(POOL, 300, 4, share=0.5)
    aimed = search(X, y, 4, 1e12, aim=0.6)
    assert aimed.weakest == pytest.approx(0.6, abs=0.02)
    assert search(X, y, 4, 1.05 * aimed.cycles).weakest <= 0.6
    assert not search(X, y, 4, 0.5 * aimed.cycles).weakest <= 0.6


def test_a_clear_find_ends_the_search():
    assert search(*parity_table(1000, 300, 5), 5, 1e11).cycles < 1e9


HOPELESS = {
    "few rows": lambda X, y: (X[:20], y[:20], 5, 1e9),
    "few columns": lambda X, y: (X[:, :4], y, 5, 1e9),
    "a small budget": lambda X, y: (X, y, 5, 1e8),
    "no residuals": lambda X, y: (X, 0 * y, 5, 1e12),
    "rare columns": lambda X, y: (sparse.random_array(X.shape, density=0.02, rng=0), y, 5, 1e12),
    "constant columns": lambda X, y: (0 * X, y, 5, 1e12),
}


@pytest.mark.parametrize("change", HOPELESS.values(), ids=HOPELESS)
def test_no_work_without_a_chance(change):
    found = search(*change(*parity_table(400, 2000, 5)))
    assert (found.groups.shape, found.cycles, found.is_clear) == ((0, 5), 0, False)
    assert np.isnan(found.weakest)


@pytest.mark.parametrize("n_rows", [700, 12_000])
def test_the_order_of_rows_threads_and_checkpoints_change_nothing(n_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(hashing, "_CYCLES_PER_TILE", 3e6)
    X, y = parity_table(n_rows, 150, 4, share=0.5)
    rows = np.random.default_rng(4).permutation(n_rows)
    with using_threads(1):
        expected = search(X, y, 4, 6e7)
    for table, labels in (X[rows], y[rows]), (X, y), (X, y):
        with using_threads(3), config_context(checkpoint=tmp_path):
            found = search(table, labels, 4, 6e7)
        assert_array_equal(found.groups, expected.groups)
        assert_allclose(found.statistics, expected.statistics)
    assert any(tmp_path.iterdir())
