"""GeneticSelector and HybridSelector."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from samples import noisy, random_levels, with_gaps
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectFromModel, SelectKBest, SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from interplay import CMIM, GeneticSelector, GFlip, HybridSelector, compare, config_context

QUICK = {"population": 8, "patience": 3, "cv": 3}
X = random_levels(240, [3] * 8)
Y = noisy((X[:, 1] + X[:, 5] > 2) * 1, 0.05, 1)
MIXED = pd.DataFrame(with_gaps(X, 0.02, 2)).add_prefix("c").assign(c1=np.array(["a", "b", "c"])[X[:, 1]])


def kept(selector):
    return list(selector.get_support(indices=True))


def test_the_search_finds_a_pair_with_no_effect_of_its_own():
    bits = random_levels(300, [2] * 12)
    selector = GeneticSelector(cv=3).fit(bits, bits[:, 2] ^ bits[:, 9])
    assert kept(selector) == [2, 9]
    assert (np.diff(selector.history_) >= 0).all()


@pytest.mark.parametrize("cv", [3, KFold(4, shuffle=True, random_state=0), list(KFold(3).split(X))], ids=type)
def test_the_best_score_is_scikit_learns(cv):
    labels, scoring = np.array(["no", "yes"])[Y], make_scorer(f1_score, pos_label="yes")
    selector = GeneticSelector(GaussianNB(), 2, population=4, generations=2, cv=cv, scoring=scoring).fit(X, labels)
    expected = cross_val_score(GaussianNB(), selector.transform(X), labels, cv=cv, scoring=scoring).mean()
    assert selector.best_score_ == pytest.approx(expected)


def test_each_subset_is_scored_once():
    calls = []

    def scoring(model, rows, y):
        calls.append(rows.tobytes())
        return model.score(rows, y)

    selector = GeneticSelector(scoring=scoring, **QUICK).fit(X[:, :4], Y)
    assert len(calls) == len(set(calls)) == 3 * selector.n_evaluations_ <= 3 * 2**4


def test_the_seed_fixes_an_unseeded_estimator_too():
    selector = GeneticSelector(ExtraTreesClassifier(1, max_depth=3), population=4, generations=2, cv=2)
    first, again, other = (selector.set_params(random_state=seed).fit(X, Y).history_ for seed in (0, 0, 1))
    assert list(first) == list(again) != list(other)


def test_the_default_estimator_ignores_scales_and_names():
    numbers = X + np.random.default_rng(0).random(X.shape) * (np.arange(8) > 3)
    changed = np.hstack([(numbers[:, :4] + 1) % 3, numbers[:, 4:] * 1e300])
    first, second = (GeneticSelector(**QUICK).fit(*data).history_ for data in ((numbers, Y), (changed, 1 - Y)))
    assert_array_equal(first, second)


@pytest.mark.parametrize("estimator", [None, GaussianNB()], ids=repr)
@pytest.mark.parametrize("table", [MIXED, sparse.csr_array(X), sparse.csr_array(with_gaps(X, 0.02, 2))], ids=type)
def test_any_table_reaches_the_estimator(estimator, table):
    assert kept(GeneticSelector(estimator, penalty=0.02, **QUICK).fit(table, Y)) == [1, 5]


def test_a_tall_table_is_scored_on_a_sample_that_holds_the_rare_class():
    X, seen = np.random.default_rng(0).integers(0, 2, (2000, 4)), []
    y = np.where(np.arange(2000) < 10, 2, X[:, 1] ^ X[:, 3])

    def scoring(model, X, y):
        seen.append((len(y), np.count_nonzero(y == 2)))
        return model.score(X, y)

    selector = GeneticSelector(scoring=scoring, cv=2, n_samples=200).fit(X, y)
    assert list(selector.get_support(indices=True)) == [1, 3]
    assert all(80 < n_rows < 130 and n_rare == 5 for n_rows, n_rare in seen)


def test_rows_sorted_by_a_numeric_target_score_as_others_do():
    y = X[:, 1] + X[:, 5] + np.random.default_rng(0).normal(0, 0.1, len(X))
    selector = GeneticSelector(**QUICK).fit(X[y.argsort()], np.sort(y))
    assert kept(selector) == [1, 5]
    assert selector.best_score_ > 0.95


@pytest.mark.filterwarnings("error")
def test_rare_classes_spoil_no_fold_and_raise_no_warning():
    assert kept(GeneticSelector(penalty=0.02, **QUICK).fit(X, np.append(2, Y[1:]))) == [1, 5]
    assert compare(X[:, :2], np.append(2, Y[1:]), [], cv=2).score.notna().all()
    rare = np.arange(len(X)) < 3
    selector = GeneticSelector(GaussianNB(), 1, scoring="roc_auc").fit(np.column_stack([X[:, 0], rare]), rare)
    assert (kept(selector), selector.best_score_) == ([1], 1)


def test_a_classifier_makes_many_whole_numbers_classes():
    selector = GeneticSelector(GaussianNB(), population=2, generations=1).fit(X, np.arange(len(X)) % 30)
    assert selector.summary().attrs["target"] == "target: 30 classes"


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (GeneticSelector(None, 4), "3,000 fits to 240 rows of 4 columns take 2.9e.06 cells.*MRMR"),
        (HybridSelector(CMIM(6), None, 4), "3,000 fits to 240 rows of 4 columns"),
        (GFlip(), "240 rows of 8 columns take 4.6e.05 distances.*RGS"),
    ],
    ids=["genetic", "hybrid", "gflip"],
)
def test_a_search_past_the_limit_is_refused_with_its_size_and_a_way_out(selector, message):
    with config_context(max_groups=1e7), pytest.raises(ValueError, match=message):
        selector.fit(sparse.csr_array(X), Y)


def test_listed_splits_follow_the_rows_that_have_a_target():
    y, splits = np.where(np.arange(240) < 40, np.nan, Y), [(np.arange(140), np.arange(140, 240))]
    selector = GeneticSelector(GaussianNB(), 2, population=4, generations=2, cv=splits).fit(X, y)
    chosen = selector.transform(X)
    assert selector.best_score_ == GaussianNB().fit(chosen[40:140], Y[40:140]).score(chosen[140:], Y[140:])


@pytest.mark.parametrize(
    "selector",
    [
        GeneticSelector(None, 1, **QUICK),
        GeneticSelector(None, 1, population=4, cv=GroupKFold(3)),
        HybridSelector(CMIM(2), SequentialFeatureSelector(DecisionTreeClassifier(), cv=3), 1),
    ],
    ids=["folds", "splitter", "stage"],
)
def test_groups_stop_a_column_from_winning_by_naming_the_subject(selector):
    subjects = np.tile(np.arange(20), 18)
    y = np.random.default_rng(0).permutation(20)[subjects] % 2
    table = np.column_stack([subjects, noisy(y, 0.3, 1)])
    assert kept(selector.set_params(categorical_features="all").fit(table, y, groups=subjects)) == [1]
    if not isinstance(getattr(selector, "cv", None), GroupKFold):
        assert kept(selector.fit(table, y)) == [0]


@pytest.mark.parametrize(
    "wrapper",
    [
        GeneticSelector(penalty=0.02, **QUICK),
        SequentialFeatureSelector(GaussianNB(), n_features_to_select=2, cv=3),
        SelectFromModel(DecisionTreeClassifier()),
    ],
    ids=lambda wrapper: type(wrapper).__name__,
)
def test_any_wrapper_chooses_from_the_shortlist(wrapper):
    selector = HybridSelector(CMIM(4), wrapper).fit(MIXED, Y)
    assert kept(selector) == [1, 5]
    assert sorted(selector.filter_.picks_) == selector.shortlist_
    assert selector.summary().verdict.value_counts().to_dict() == {
        "not shortlisted": 4,
        "kept": 2,
        "shortlisted, but not chosen": 2,
    }


@pytest.mark.parametrize(
    ("shortlist", "count", "n_kept"), [(1, None, 1), (2, None, 2), (5, 2, 2), (2, 4, 4), (99, 1, 1)]
)
def test_stages_meet_a_count_whatever_the_shortlist(shortlist, count, n_kept):
    wrapper = SequentialFeatureSelector(GaussianNB(), n_features_to_select=3, cv=2)
    found = kept(HybridSelector(SelectKBest(k=shortlist), wrapper, count).fit(X, Y))
    assert len(found) == n_kept
    assert len({1, 5}.intersection(found)) == min(n_kept, 2)


def test_a_numeric_target_reaches_the_wrapper_unbinned():
    numbers = np.random.default_rng(0).normal(size=(200, 6))
    selector = HybridSelector(wrapper=SelectFromModel(LinearRegression(), threshold=1))
    assert selector.fit(numbers, 3 * numbers[:, 0] - 2 * numbers[:, 4]).wrapper_.estimator_.coef_ == pytest.approx(
        [3, -2]
    )


@pytest.mark.parametrize(
    ("selector", "groups", "message"),
    [
        (GeneticSelector(population=0), None, "population"),
        (GeneticSelector(penalty=-1), None, "penalty"),
        (GeneticSelector(), [1, 2], "has 240 rows, but groups has 2"),
        (HybridSelector(wrapper=GaussianNB()), None, "Expected a feature selector"),
    ],
)
def test_bad_arguments_are_named(selector, groups, message):
    with pytest.raises(ValueError, match=message):
        selector.fit(X, Y, groups)
