import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import KFold, TimeSeriesSplit

from interplay import FCBF, JMI, MRMR, MultiSURF, compare, config_context, evaluation, models


def scores_of(frame, method):
    return frame[frame["method"] == method].set_index("model")["score"]


@pytest.fixture
def mixed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": rng.normal(size=160),
            "colour": rng.choice(["red", "green", "blue"], 160),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 160), "D"),
            "smokes": rng.random(160) < 0.5,
            "name": [f"n{number}" for number in range(160)],
            "constant": 1,
        }
    )
    y = X["size"] + 3 * (X["colour"] == "green")
    X.loc[:3, "size"], X.loc[4:7, "colour"], y[8:11] = np.nan, None, np.nan
    return X, y


def test_selecting_from_noise_scores_at_chance():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 2000)), np.arange(100) % 2
    frame = compare(X, y, ["fcbf", MRMR(10), MultiSURF(10)], cv=3, n_jobs=1)
    assert frame["score"].between(0.35, 0.65).all()
    # The same selection, made once from all rows, looks like a discovery.
    leaked = compare(MRMR(10).fit_transform(X, y), y, [], cv=2, n_jobs=1)
    assert scores_of(leaked, "all columns").max() > 0.7


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_mixed_columns_with_gaps(mixed, task):
    X, y = mixed
    before = X.copy()
    y = y if task == "regression" else y.gt(1.5).map({True: "high", False: "low"}).where(y.notna())
    frame = compare(X, y, {"two": JMI(2)}, cv=2)
    assert (scores_of(frame, "two") > 0.7).all()
    assert frame.attrs["scoring"] == ("r2" if task == "regression" else "accuracy")
    assert frame.groupby("method")["columns"].first().to_dict() == {"all columns": 4, "two": 2, "no columns": 0}
    pd.testing.assert_frame_equal(X, before)


def test_containers_and_threads_change_nothing(mixed):
    X, y = mixed
    results = [compare(table, y, "fcbf", cv=2, n_jobs=threads) for table, threads in [(X, 1), (pl.from_pandas(X), 2)]]
    pd.testing.assert_frame_equal(*(frame.drop(columns="seconds") for frame in results))


def test_sparse_input_and_a_scikit_learn_selector():
    X = sparse.random_array((120, 40), density=0.4, rng=0, format="coo").ceil()
    y = X.tocsc()[:, [7]].toarray().ravel()
    frame = compare(X, y, [SelectKBest(chi2, k=1)], cv=TimeSeriesSplit(2))
    assert (frame.loc[frame["method"] == "SelectKBest", ["score", "columns", "stability"]] == 1).all(axis=None)


def test_an_empty_selection_scores_as_the_commonest_class():
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) < 10
    frame = compare(X, y, [FCBF(threshold=0.99)], cv=2)
    assert scores_of(frame, "FCBF").tolist() == scores_of(frame, "no columns").tolist() == [0.75] * 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": [JMI(1), JMI(2)]}, "same name"),
        ({"methods": ["lasso"]}, "no method 'lasso'"),
        ({"scoring": "roc_auc", "task": "regression"}, "no score 'roc_auc' for this kind"),
        ({"cv": 5}, "two classes of 5 rows"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        compare(np.eye(12), np.arange(12) < 3, **options)


def test_rows_sorted_by_class_do_not_sway_the_neighbours():
    rng = np.random.default_rng(0)
    y = np.arange(600) >= 60
    frame = compare(rng.integers(0, 2, (600, 1)), y, [], cv=2)
    assert scores_of(frame, "all columns")["neighbours"] > 0.85


def test_trees_and_neighbours_take_a_bounded_sample_with_every_class(monkeypatch):
    monkeypatch.setattr(models, "_MOST_ROWS", 20)
    X, y = np.random.default_rng(0).normal(size=(500, 3)), np.maximum(np.arange(500) - 497, 0)
    _, forest, _, neighbours = models.fit_models(X, y, False, 3, 0)
    assert max(tree.tree_.n_node_samples[0] for tree in forest.estimators_) <= 20
    assert neighbours.n_samples_fit_ <= 22
    assert neighbours.classes_.tolist() == forest.classes_.tolist() == [0, 1, 2]


def test_a_table_too_large_for_the_models_is_refused_before_any_selection(mixed, monkeypatch):
    monkeypatch.setattr(evaluation, "fit_stage", pytest.fail)
    with config_context(max_memory=1000), pytest.raises(ValueError, match="sample of the rows"):
        compare(*mixed)


def test_a_checkpoint_holds_across_thread_counts_but_not_scorers(mixed, tmp_path, monkeypatch):
    def run(threads, score):
        return compare(*mixed, [JMI(2, n_jobs=threads)], cv=2, scoring=lambda *_: score, n_jobs=threads)

    monkeypatch.setattr(evaluation, "fit_models", lambda *_: models.MODELS)
    with config_context(checkpoint=tmp_path):
        first = run(1, 0.25)
        assert (run(1, 0.5)["score"] == 0.5).all()
        monkeypatch.setattr(evaluation, "fit_stage", pytest.fail)
        pd.testing.assert_frame_equal(run(2, 0.25), first)


def best_score_and_notes(X, y):
    frame = compare(X, y, [], cv=2)
    return scores_of(frame, "all columns").max(), " ".join(frame.attrs["notes"])


def test_a_time_series_is_predicted_from_its_past():
    rng = np.random.default_rng(0)
    walks = rng.normal(size=(300, 4)).cumsum(axis=0)
    assert (
        scores_of(
            compare(walks[:, 1:], walks[:, 0], [], cv=KFold(2, shuffle=True, random_state=0)), "all columns"
        ).max()
        > 0.6
    )
    score, note = best_score_and_notes(walks[:, 1:], walks[:, 0])
    assert (score < 0, "from the rows before it" in note) == (True, True)
    assert "unbroken runs" in best_score_and_notes(walks[:, 1:], np.repeat([0, 1, 2, 0], 75))[1]


def test_rows_that_are_only_sorted_by_a_cause_are_shuffled():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.sort(rng.normal(size=300)), rng.normal(size=300)])
    assert best_score_and_notes(X, X[:, 0] + rng.normal(size=300))[1] == ""


def test_a_repeating_identifier_keeps_its_rows_in_one_fold():
    rng = np.random.default_rng(0)
    customers = rng.permutation(300) % 60
    X = pd.DataFrame({"customer_id": customers, "height": rng.normal(size=60)[customers]})
    score, note = best_score_and_notes(X, rng.normal(size=60)[customers] + 0.1 * rng.normal(size=300))
    assert (score < 0.1, note) == (True, "Rows with the same customer_id stay in one fold.")
