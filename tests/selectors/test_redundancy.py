"""FCBF and FAST, and the sparse similarities that CFS shares with them."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from naive import bins
from naive import redundancy as naive
from numpy.testing import assert_allclose
from samples import mixed_table, noisy, random_levels, with_gaps
from scipy import sparse

from interplay import CFS, FAST, FCBF


def families(seed, gaps):
    """Four causes, chains of ever noisier copies of them, and noise."""
    X = random_levels(150, [2, 3, 3, 4] * 5, seed)
    for j in range(4, 16):
        X[:, j] = noisy(X[:, j - 4], 0.4, seed=100 * seed + j)
    return with_gaps(X, gaps, seed), X[:, :4].sum(axis=1) // 3


def rare_words(seed, gaps):
    rng = np.random.default_rng(seed)
    X = (rng.random((80, 40)) < np.maximum(0.9 / np.arange(1, 41), 0.03)) * rng.choice([1, 1, 1, 2, -1], (80, 40))
    X[:, 30:34] = X[:, 10:14]
    return with_gaps(X[:, rng.permutation(40)], gaps, seed), rng.integers(2, size=80)


@cache
def fast_on_rare_words(seed, gaps):
    return naive.fast(*rare_words(seed, gaps))


def edges(selector):
    return {frozenset((edge.parent, edge.child)): edge.similarity for edge in selector.tree_.itertuples()}


def kept(selector, X, y):
    return selector.fit(X, y).get_support(indices=True).tolist()


@pytest.mark.parametrize("threshold", [0, 0.03])
@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("seed", range(3))
class TestAgainstDefinitions:
    def test_fcbf(self, seed, gaps, threshold):
        X, y = families(seed, gaps)
        selector, (relevance, expected) = FCBF(threshold=threshold), naive.fcbf(X, y, threshold, 0.05)
        assert kept(selector, X, y) == expected
        assert_allclose(selector.feature_importances_, relevance, atol=1e-10)

    @pytest.mark.parametrize("pair_check", [True, False])
    def test_fast(self, seed, gaps, threshold, pair_check):
        X, y = families(seed, gaps)
        selector = FAST(threshold=threshold, pair_check=pair_check)
        clusters, tree = naive.fast(X, y, threshold, pair_check, 0.05)
        assert kept(selector, X, y) == sorted(cluster[0] for cluster in clusters)
        assert selector.clusters_ == clusters
        assert edges(selector) == pytest.approx(tree, abs=1e-10)


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("gaps", [0, 0.02])
@pytest.mark.parametrize("seed", range(2))
class TestRareWords:
    """Many similarities tie, and most pairs share no row."""

    @pytest.mark.parametrize("side", [1, 7, 1024])
    def test_fast_gives_the_one_tree_from_any_tiles(self, seed, gaps, wrap, side, monkeypatch):
        monkeypatch.setattr("interplay.information.spanning._MOST_PER_SIDE", side)
        X, y = rare_words(seed, gaps)
        selector, (clusters, tree) = FAST(threshold=0, alpha=None).fit(wrap(X), y), fast_on_rare_words(seed, gaps)
        assert edges(selector) == pytest.approx(tree, abs=1e-10)
        assert selector.clusters_ == clusters
        reached = [selector.tree_.parent[0], *selector.tree_.child]
        assert len(set(reached)) == len(reached)
        assert all(parent in reached[: edge + 1] for edge, parent in enumerate(selector.tree_.parent))

    def test_fcbf(self, seed, gaps, wrap):
        X, y = rare_words(seed, gaps)
        assert kept(FCBF(alpha=None), wrap(X), y) == naive.fcbf(X, y)[1]

    def test_cfs_is_the_same_as_on_an_array(self, seed, gaps, wrap):
        X, y = rare_words(seed, gaps)
        found, expected = (CFS(30, alpha=None).fit(table, y) for table in (wrap(X), pd.DataFrame(X)))
        assert (found.picks_, list(found.ranking_)) == (expected.picks_, list(expected.ranking_))
        assert_allclose(found.scores_, expected.scores_)


def documents(n_real, seed, shape=(600, 3000)):
    """Words of Zipf's frequencies. The first `n_real` are far commoner in one class, and the very first is rare."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=shape[0])
    chances = np.tile(np.minimum(5 / np.arange(1, shape[1] + 1), 0.5), (shape[0], 1))
    chances[:, :n_real] = np.where(y[:, None], [0.08, 0.3, 0.3, 0.3], [0, 0.03, 0.03, 0.03])[:, :n_real]
    return (rng.random(shape) < chances).astype(float), y


@pytest.mark.parametrize("selector", [FCBF, FAST, CFS])
class TestGuardAgainstChance:
    def test_sparse_noise_gives_nothing(self, selector):
        tables = [(sparse.csr_array(X), y) for X, y in (documents(0, seed) for seed in range(10))]
        assert sum(bool(kept(selector(), X, y)) for X, y in tables) <= 1
        assert len(kept(selector(alpha=None), *tables[0])) > 30

    @pytest.mark.parametrize("seed", range(3))
    def test_real_words_bring_no_crowd_of_rare_ones(self, selector, seed):
        X, y = documents(4, seed)
        found = kept(selector(), sparse.csr_array(X), y)
        assert found[:4] == [0, 1, 2, 3]
        assert np.sum(X[:, found[4:]].mean(axis=0) <= 0.05) <= 1

    def test_common_columns_are_chosen_as_published_once_one_is_significant(self, selector):
        X, y = families(0, gaps=0)
        assert kept(selector(), X, y) == kept(selector(alpha=None), X, y) != []

    def test_a_count_skips_the_test(self, selector):
        X, y = documents(0, 0, (100, 200))
        assert kept(selector(5), X, y) == kept(selector(5, alpha=None), X, y)

    @pytest.mark.parametrize("alpha", ["low", 0, 1.5, np.nan])
    def test_a_bad_alpha_is_refused(self, selector, alpha):
        with pytest.raises((TypeError, ValueError), match="alpha"):
            selector(alpha=alpha).fit(*mixed_table())


@pytest.mark.parametrize("alpha", [0.05, 0.3])
@pytest.mark.parametrize("n_real", [0, 4])
def test_the_guard_follows_its_definition(n_real, alpha):
    X, y = documents(n_real, 0, (200, 300))
    spanned = [column for cluster in FAST(threshold=0, alpha=alpha).fit(X, y).clusters_ for column in cluster]
    assert sorted(spanned) == sorted(naive.relevant(X, y, 0, alpha)[1])


def test_numbers_get_mdl_bins():
    X, y = mixed_table()
    binned = X.astype(float)
    binned[:, 4:7] = np.transpose([bins.apply_cuts(column, bins.mdl_cuts(column, y)) for column in X.T[4:7]])
    assert_allclose(FCBF().fit(X, y).feature_importances_, naive.fcbf(binned, y)[0], atol=1e-10)


@pytest.mark.parametrize("selector", [FCBF, FAST])
class TestBoth:
    def test_three_signals_in_three_copies_give_three_columns(self, selector):
        signals = random_levels(400, [2, 2, 2])
        assert kept(selector(), np.tile(signals, 3), signals.sum(axis=1) > 1) == [0, 1, 2]

    def test_a_copy_of_the_target_stands_for_everything(self, selector):
        X, y = families(0, gaps=0)
        assert kept(selector(), np.column_stack([X, y]), y) == [20]

    @pytest.mark.parametrize("X", [[[0, 0], [0, 1], [1, 0], [1, 1]], np.ones((4, 2))])
    def test_nothing_is_kept_when_nothing_is_relevant(self, selector, X):
        assert kept(selector(), X, [0, 1, 1, 0]) == []

    def test_a_column_with_few_known_cells_does_not_look_perfect(self, selector):
        y = np.arange(100) % 2
        X = np.column_stack([np.where(np.arange(100) < 3, y, np.nan), noisy(y, 0.3)])
        assert selector().fit(X, y).ranking_.tolist() == [2, 1]

    def test_the_summary_says_why(self, selector):
        y = np.arange(40) % 2
        frame = pd.DataFrame({"{a}": y, "b": 1 - y, "c": np.arange(40) // 20, "d": 1, "e": list(map(str, range(40)))})
        summary = selector().fit(frame, pd.Series(y, name="sick")).summary()
        assert list(summary.verdict) == ["kept", "redundant with {a}", "not relevant", "constant", "an identifier"]
        assert list(summary.representative) == ["{a}", "{a}", None, None, None]
        assert summary.attrs == {"target": "sick: 2 classes", "rows": 40, "rows_left_out": 0, "notes": []}
        assert selector(2).fit(frame, y).summary().verdict["b"] == "kept to reach the count"

    @pytest.mark.parametrize("threshold", ["high", -0.1, 1.5])
    def test_a_bad_threshold_is_refused(self, selector, threshold):
        with pytest.raises((TypeError, ValueError), match="threshold"):
            selector(threshold=threshold).fit(*mixed_table())


@pytest.mark.parametrize(("n_columns", "n_relevant"), [(150, 100), (2048, 186)])
def test_fast_spans_the_best_columns_by_default(n_columns, n_relevant):
    selector = FAST(alpha=None).fit(random_levels(60, [3] * n_columns), np.arange(60) % 2)
    members = [column for cluster in selector.clusters_ for column in cluster]
    assert sorted(members) == sorted(np.argsort(-selector.feature_importances_, kind="stable")[:n_relevant])
    assert len(selector.tree_) == n_relevant - 1
