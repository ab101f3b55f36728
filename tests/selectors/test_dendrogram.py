"""Clustering columns without a target."""

import numpy as np
import pandas as pd
import pytest
from naive import dendrogram as naive
from numpy.testing import assert_allclose
from samples import noisy, random_levels, with_gaps
from scipy.cluster.hierarchy import is_valid_linkage

from interplay import DendrogramSelector


def three_families(seed=0):
    sources = random_levels(200, [3, 4, 6], seed)
    return np.column_stack([noisy(sources[:, j % 3], 0.02 * (1 + j // 3), seed + j + 1) for j in range(9)])


@pytest.mark.parametrize(("seed", "count"), [(0, 1), (1, 2), (2, 3), (3, 5), (4, 8)])
def test_medoids_and_heights_equal_the_definition(seed, count):
    X = three_families(seed)
    medoids, heights = naive.dendrogram(X, count)
    selector = DendrogramSelector(count).fit(X)
    assert list(selector.get_support(indices=True)) == medoids
    assert_allclose(selector.linkage_[: len(heights), 2] * len(X) ** 2, heights)


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_without_a_count_each_family_is_a_cluster(gaps):
    selector = DendrogramSelector().fit(pd.DataFrame(with_gaps(three_families(), gaps, 50), columns=list("abcdefghi")))
    assert sorted("".join(sorted(cluster)) for cluster in selector.clusters_) == ["adg", "beh", "cfi"]
    assert sorted(cluster[0] for cluster in selector.clusters_) == list(selector.get_feature_names_out())
    assert list(selector.tree_.cut) == [True] * 2 + [False] * 6
    assert is_valid_linkage(selector.linkage_)
    assert selector.leaves_ == list("abcdefghi")


def test_unrelated_columns_all_stay_even_if_they_are_nearly_all_zero():
    rng = np.random.default_rng(0)
    assert DendrogramSelector().fit(np.hstack([rng.random((500, 5)), rng.random((500, 10)) < 0.03])).support_.all()


def test_columns_that_share_few_rows_are_not_alike():
    X = random_levels(100, [2, 2]).astype(float)
    X[52:, 0] = X[:48, 1] = np.nan
    X[48:52, 1] = X[48:52, 0]
    assert DendrogramSelector().fit(X).support_.all()


def test_a_target_is_ignored_and_mdl_is_refused():
    X = three_families()
    assert DendrogramSelector().fit(X, np.zeros(200)).clusters_ == DendrogramSelector().fit(X).clusters_
    with pytest.raises(ValueError, match="needs a target"):
        DendrogramSelector(bins="mdl").fit(X)
