import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import TimeSeriesSplit

from interplay import FCBF, JMI, MRMR, MultiSURF, compare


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
