import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from interplay import FCBF, find_interactions, relevance

X = np.array([[0, 1.0], [1, 1], [0, 2], [1, 2]])
Y = [0, 1, 0, 1]
FRAME = pd.DataFrame(X, columns=["a", "b"])
INFINITE = np.where(X == 2, -np.inf, X)

BAD = {
    "no rows": (X[:0], [], {}, "no rows"),
    "no rows in a frame": (FRAME[:0], [], {}, "no rows"),
    "no rows in polars": (pl.DataFrame({"a": ["x"], "b": [1]}).clear(), [], {}, "no rows"),
    "an empty list": ([], [], {}, "2D table"),
    "no columns": (X[:, :0], Y, {}, "no columns"),
    "no columns in a frame": (FRAME[[]], Y, {}, "no columns"),
    "one dimension": (X[:, 0], Y, {}, "2D table"),
    "three dimensions": (X[None], Y, {}, "2D table"),
    "a path": ("table.csv", Y, {}, "2D table"),
    "a lazy frame": (pl.LazyFrame({"a": Y}), Y, {}, "collect"),
    "ragged rows": ([[0, 1], [0]], [0, 1], {}, "unequal lengths"),
    "unequal lengths": (X, Y[:3], {}, "4 rows, but the target has 3"),
    "no target": (X, None, {}, "target y is None"),
    "a target by name": (FRAME, "a", {}, "one column of values"),
    "two targets": (X, X, {}, "one column of values"),
    "a one-valued target": (X, [1, 1, np.nan, 1], {}, "only one value"),
    "an empty target": (X, [None] * 4, {}, "no values"),
    "an infinite target": (X, [0, 1, np.inf, 1], {}, "target holds infinity"),
    "a target of identifiers": (np.eye(30), [f"row {i}" for i in range(30)], {}, "different value in every row"),
    "regression on text": (X, list("abab"), {"task": "regression"}, "numeric target"),
    "infinity": (INFINITE, Y, {}, "Column 1 holds infinity"),
    "infinity in a frame": (FRAME.assign(c="x", d=np.inf), Y, {}, "Column 'd' holds infinity"),
    "infinity in objects": (INFINITE.astype(object), Y, {}, "Column 1 holds infinity"),
    "sparse infinity": (sparse.csr_array(INFINITE), Y, {}, "Column 1 holds infinity"),
    "complex numbers": (X * 1j, Y, {}, "Complex"),
    "duplicate names": (FRAME[["a", "b", "a"]], Y, {}, "Duplicate column name 'a'"),
    "duplicate names in arrow": (pa.table([Y, Y], names=["a", "a"]), Y, {}, "'a'"),
    "an unknown column": (FRAME, Y, {"categorical_features": ["z"]}, "Unknown column 'z'"),
    "an unknown position": (X, Y, {"categorical_features": [2]}, "Unknown column 2"),
    "a short mask": (X, Y, {"categorical_features": [True]}, "needs 2 entries"),
    "an unknown rule": (X, Y, {"categorical_features": "some"}, "categorical_features must"),
    "an unknown task": (X, Y, {"task": "ranking"}, "task must"),
    "no threads": (X, Y, {"n_jobs": 0}, "n_jobs must"),
}


def fit(X, y, **options):
    return FCBF(**options).fit(X, y)


@pytest.mark.parametrize("call", [fit, relevance, find_interactions])
@pytest.mark.parametrize(("X", "y", "options", "cause"), BAD.values(), ids=BAD)
def test_the_error_is_short_and_names_the_cause(call, X, y, options, cause):
    with pytest.raises(ValueError, match=cause) as error:
        call(X, y, **options)
    assert len(str(error.value)) < 160


@pytest.mark.parametrize("count", [0, -1, 1.5, 0.0, True, "all"])
def test_a_bad_count(count):
    with pytest.raises(ValueError, match="n_features_to_select must"):
        FCBF(count).fit(X, Y)


def test_an_unknown_candidate():
    with pytest.raises(ValueError, match="Unknown column 'z'"):
        find_interactions(FRAME, Y, candidates=["z"])
