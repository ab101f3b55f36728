"""Votes, their pooling among copies, and stability."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import noisy, random_levels, with_gaps
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectFromModel, SelectorMixin, SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from interplay import CMIM, JMI, VotingSelector

X = random_levels(400, [3] * 6)
Y = noisy((X[:, 0] + X[:, 1] > 2) * 1, 0.1, 1)


class Ballot(SelectorMixin, BaseEstimator):
    """Keeps the given columns, and shows its rows to `witness`."""

    def __init__(self, columns, witness=len):
        self.columns, self.witness = columns, witness

    def fit(self, X, y):
        self.witness(X)
        self.n_features_in_ = X.shape[1]
        return self

    def _get_support_mask(self):
        return np.isin(np.arange(self.n_features_in_), self.columns)


def test_shares_and_stability_follow_the_ballots():
    selector = VotingSelector([Ballot([0, 1]), Ballot([0, 2]), Ballot([0, 1, 3])]).fit(X, Y)
    assert_allclose(selector.summary().votes, [1, 2 / 3, 1 / 3, 1 / 3, 0, 0])
    assert list(selector.get_support(indices=True)) == [0, 1]
    share_kept = 7 / 18
    assert selector.stability_ == pytest.approx(1 - (3 * (1 / 3) / 6) / (share_kept * (1 - share_kept)))
    assert list(selector.set_params(threshold=1).fit(X, Y).get_support(indices=True)) == [0]


@pytest.mark.parametrize("noise", [0, 0.1])
def test_copies_pool_their_votes(noise):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(400, 3))[:, [0, 0, 0, 0, 1, 2]] + noise * rng.normal(size=(400, 6))
    selector = VotingSelector([Ballot([0]), Ballot([1]), Ballot([2, 4])]).fit(table, table[:, 0] > 0)
    assert list(selector.get_support(indices=True)) == [0]
    assert selector.feature_importances_[0] == 1
    assert [sorted(cluster) for cluster in selector.clusters_] == [[0, 1, 2, 3], [4]]
    assert list(selector.summary().verdict) == ["kept"] + ["a copy of 0"] * 3 + ["too few votes"] * 2
    assert list(selector.set_params(n_features_to_select=3).fit(table, Y).ranking_[4:]) == [2, 3]


def test_near_copies_do_not_split_the_vote_of_subsamples():
    table = np.column_stack([Y ^ (np.arange(400) % 100 == j) for j in range(6)] + list(X.T[2:]))
    selector = VotingSelector([CMIM(1)], n_subsamples=20, subsample=0.3).fit(table, Y)
    assert selector.votes_.max() < 0.5
    assert selector.support_[:6].sum() == selector.support_.sum() == 1
    assert selector.stability_ == 1


def test_a_selection_from_noise_is_unstable():
    noise = random_levels(400, [3] * 40, seed=5)
    assert VotingSelector([JMI(3)], n_subsamples=20, subsample=0.2).fit(noise, Y).stability_ < 0.2


def test_subsamples_take_whole_groups():
    seen, groups = [], np.arange(400) // 10
    voter = Ballot([0], lambda rows: seen.append(np.bincount(rows[:, 0].astype(int))))
    VotingSelector([voter], n_subsamples=3, subsample=0.5).fit(np.column_stack([groups, X]), Y, groups)
    assert [list(counts[counts > 0]) for counts in seen] == [[10] * 20] * 3


def test_scikit_learns_selectors_vote_on_text_and_gaps():
    frame = pd.DataFrame(with_gaps(X, 0.02, 3)).add_prefix("c").assign(c0=np.array(["a", "b", "c"])[X[:, 0]])
    voters = [
        ("forward", SequentialFeatureSelector(GaussianNB(), n_features_to_select=2, cv=2)),
        ("embedded", SelectFromModel(LogisticRegression())),
        ("jmi", JMI()),
    ]
    assert list(VotingSelector(voters, n_subsamples=2).fit(frame, Y).votes_) == [1, 1, 0, 0, 0, 0]


@pytest.mark.parametrize("parameters", [{"selectors": []}, {"threshold": 0}, {"subsample": 2}, {"n_subsamples": -1}])
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        VotingSelector(**parameters).fit(X, Y)


def test_named_voters_take_parameters_and_can_be_replaced():
    voters = [("greedy", JMI()), ("fast", CMIM()), CMIM()]
    voting = VotingSelector().set_params(selectors=voters, fast=JMI(), fast__n_features_to_select=2, threshold=1.0)
    assert voting.get_params()["fast__n_features_to_select"] == 2
    assert isinstance(voters[1][1], CMIM)

    X = np.random.default_rng(0).integers(0, 2, (300, 6))
    voting = VotingSelector([("greedy", JMI())])
    for count in (1, 3):
        assert clone(voting).set_params(greedy__n_features_to_select=count).fit(X, X[:, 0]).support_.sum() == count
    with pytest.raises(ValueError, match="must be unique"):
        VotingSelector([("task", JMI())]).fit(X, X[:, 0])
