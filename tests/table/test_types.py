"""How columns and targets are read."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from interplay import FCBF, relevance
from interplay.report.labelled import sample_columns
from interplay.table import read_data, read_features, take_rows
from interplay.table.codes import pool_rare_levels, read_levels

N = 60
ROWS = np.arange(N)
HALVES = ROWS // 30
WORDS = ["low"] * 30 + ["high"] * 30
DAYS = [dt.date(2020, 1, 1) + dt.timedelta(days=i) for i in range(N)]
TIMES = [dt.datetime(2020, 1, 1) + dt.timedelta(hours=i) for i in range(N)]
AGES = [dt.date(1 + 169 * i, 1, 1) for i in range(N)]
SPANS = [dt.timedelta(minutes=i) for i in range(N)]
CENTS = [Decimal(i) / 100 for i in range(N)]
CLOCK = [dt.time(i // 3, i) for i in range(N)]
RECORDS = [{"word": word, "n": 1} for word in WORDS]
FLAGS = [bool(half) for half in HALVES]


def gappy(values):
    return [None, *list(values)[1:-1], None]


# Each has a gap at both ends, and tells the halves apart.
PANDAS = {
    "text": (gappy(WORDS), None, "categorical"),
    "objects": (gappy(WORDS), object, "categorical"),
    "string": (gappy(WORDS), "string", "categorical"),
    "arrow string": (gappy(WORDS), pd.ArrowDtype(pa.string()), "categorical"),
    "arrow dictionary": (gappy(WORDS), pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string())), "categorical"),
    "category": (gappy(WORDS), pd.CategoricalDtype(["unused", "low", "high"]), "categorical"),
    "numbered category": (gappy((ROWS // 2).tolist()), "category", "categorical"),
    "intervals": (gappy(pd.cut(ROWS, 2)), "category", "categorical"),
    "text and numbers": (gappy([1] * 30 + ["b"] * 30), object, "categorical"),
    "numbers and marks": (["?", *range(58), "n/a"], object, "numeric"),
    "numbers and NaT": ([pd.NaT, *(ROWS[2:] / 2).tolist(), None], object, "numeric"),
    "decimals and floats": (gappy([*CENTS[:30], *(ROWS[30:] / 2).tolist()]), object, "numeric"),
    "fractions as text": ([" ", *map(str, ROWS[2:] / 4), None], "string", "numeric"),
    "fractions as objects": ([" ", *map(str, ROWS[2:] / 4), None], object, "numeric"),
    "whole codes as text": (gappy(map(str, ROWS * 2 // 3)), "string", "categorical"),
    "repeated codes with points": (gappy(f"250.{row // 2:02}" for row in np.minimum(ROWS, 50)), None, "categorical"),
    "fractions as a category": (gappy(map(str, ROWS * 2 // 3 / 4)), "category", "categorical"),
    "lists": (gappy([word] for word in WORDS), object, "categorical"),
    "arrow lists": (gappy([word] for word in WORDS), pd.ArrowDtype(pa.list_(pa.string())), "categorical"),
    "arrow records": (gappy(RECORDS), pd.ArrowDtype(pa.array(RECORDS).type), "categorical"),
    "times of day": (gappy(CLOCK), object, "numeric"),
    "arrow times of day": (gappy(CLOCK), pd.ArrowDtype(pa.time64("us")), "numeric"),
    "flags": (gappy(FLAGS), object, "categorical"),
    "boolean": (gappy(FLAGS), "boolean", "categorical"),
    "arrow boolean": (gappy(FLAGS), "bool[pyarrow]", "categorical"),
    "Int64": (gappy(ROWS), "Int64", "numeric"),
    "Float32": (gappy(ROWS / 2), "Float32", "numeric"),
    "numbers and NA": ([pd.NA, *range(58), None], object, "numeric"),
    "decimals": (gappy(CENTS), object, "numeric"),
    "arrow decimals": (gappy(CENTS), pd.ArrowDtype(pa.decimal128(5, 2)), "numeric"),
    "days": (gappy(DAYS), object, "date"),
    "far days": (gappy(AGES), object, "date"),
    "arrow days": (gappy(DAYS), pd.ArrowDtype(pa.date32()), "date"),
    "times": (gappy(TIMES), "datetime64[ns]", "date"),
    "zoned times": (gappy(TIMES), "datetime64[s, UTC]", "date"),
    "periods": (gappy(pd.period_range("2020-01", periods=N, freq="M")), "period[M]", "date"),
    "durations": (gappy(SPANS), "timedelta64[s]", "numeric"),
    "arrow durations": (gappy(SPANS), pd.ArrowDtype(pa.duration("s")), "numeric"),
}
COLUMNAR = {
    "text": (WORDS, pl.String, "categorical"),
    "category": (WORDS, pl.Categorical, "categorical"),
    "enum": (WORDS, pl.Enum(["unused", "low", "high"]), "categorical"),
    "fractions as text": (list(map(str, ROWS / 4)), pl.String, "numeric"),
    "fractions as a category": (list(map(str, ROWS * 2 // 3 / 4)), pl.Categorical, "categorical"),
    "records": (RECORDS, None, "categorical"),
    "arrays": ([[half, 1] for half in HALVES.tolist()], pl.Array(pl.Int8, 2), "categorical"),
    "times of day": (CLOCK, pl.Time, "numeric"),
    "flags": (FLAGS, pl.Boolean, "categorical"),
    "integers": (ROWS.tolist(), pl.Int8, "numeric"),
    "decimals": (CENTS, pl.Decimal(5, 2), "numeric"),
    "days": (DAYS, pl.Date, "date"),
    "far days": (AGES, pl.Date, "date"),
    "times": (TIMES, pl.Datetime("us", "UTC"), "date"),
    "durations": (SPANS, pl.Duration, "numeric"),
}


def check_column(frame, kind):
    table = read_features(frame)
    assert (list(table.describe_types()), table.codes.gaps.tolist()) == ([kind], [2])
    assert_allclose(relevance(frame, HALVES, bins=2), [1 - 2 / N])
    levels, labels = sample_columns(table, np.arange(1))[0].label()
    assert len(set(labels)) == levels.max() + 1


@pytest.mark.parametrize(("values", "dtype", "kind"), PANDAS.values(), ids=PANDAS)
def test_pandas_columns(values, dtype, kind):
    check_column(pd.DataFrame({"x": pd.Series(values, dtype=dtype)}), kind)


@pytest.mark.parametrize("convert", [pl.DataFrame.clone, pl.DataFrame.to_arrow], ids=["polars", "arrow"])
@pytest.mark.parametrize(("values", "dtype", "kind"), COLUMNAR.values(), ids=COLUMNAR)
def test_polars_and_arrow_columns(values, dtype, kind, convert):
    check_column(convert(pl.DataFrame({"x": pl.Series(gappy(values), dtype=dtype)})), kind)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_mixed_frame_is_fitted_and_reduced_as_it_is(frame):
    columns = {
        "word": WORDS,
        "flag": [i % 2 == 0 for i in range(N)],
        "day": DAYS,
        "id": [f"row {i}" for i in range(N)],
        "number": gappy((ROWS * 7 % 23).tolist()),
        "same": ["a"] * N,
        "empty": [None] * N,
    }
    selector = FCBF(2).fit(frame(columns), HALVES)
    summary = selector.summary()
    assert list(summary.type) == ["categorical", "categorical", "date", "identifier", "numeric", "constant", "constant"]
    assert list(summary.missing) == [0, 0, 0, 0, 2, 0, N]
    assert selector.transform(frame(columns)).equals(frame({"word": WORDS, "day": DAYS}))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_numbers_named_as_identifiers_are_set_aside_unless_declared_numeric(frame):
    kinds = {"customer_id": ROWS + 1000, "PassengerId": ROWS, "Unnamed: 0": ROWS, "paid": 2 * ROWS}
    X = frame({**kinds, "store_id": ROWS % 15, "id_score": ROWS / 7, "n": ROWS + 1, "user_id": ROWS + 2**60})
    for declared in ("auto", []):
        table = read_features(X, declared)
        assert list(table.names[table.usable]) == ["paid", "store_id", "id_score"]
    assert take_rows(table.take(np.array([3, 1])), ROWS[:5]).is_identifier.tolist() == [False, True]
    assert list(FCBF().fit(X, HALVES).get_feature_names_out()) == ["paid"]
    overruled = FCBF(categorical_features={"customer_id": False}).fit(X, HALVES)
    assert list(overruled.get_feature_names_out()) == ["customer_id"]


def test_lists_keep_their_numbers_beside_text():
    assert list(read_features(list(zip(WORDS, range(N), strict=True))).describe_types()) == ["categorical", "numeric"]


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.int8, int, float])
def test_ten_values_are_categories_and_eleven_a_number(dtype, wrap):
    rows = np.arange(200)
    X = np.column_stack([rows % 10, rows % 11, np.where(rows == 199, 10, rows % 10)])
    assert read_features(wrap(X.astype(dtype))).is_numeric.tolist() == [False, True, True]


def test_gaps_and_negative_zero_are_no_further_values():
    table = read_features(np.array([*range(10), -0.0, np.nan])[:, None])
    assert (table.codes.levels.tolist(), table.codes.gaps.tolist()) == ([10], [1])


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_integers_too_large_for_a_float_stay_distinct(dtype):
    large = (2**62 + HALVES).astype(dtype)
    assert_allclose(relevance(np.column_stack([large, large[::-1]]), large), [1, 1])


@pytest.mark.parametrize(
    ("declared", "numeric"),
    [
        ("auto", ["many"]),
        ("all", []),
        ([], ["few", "many"]),
        (["many"], ["few"]),
        ([1], ["few"]),
        (np.array([False, True, False]), ["few"]),
        ({"many": True}, []),
        ({"few": False}, ["few", "many"]),
    ],
)
def test_type_guesses_can_be_overridden(declared, numeric):
    table = read_features(pd.DataFrame({"few": ROWS % 3, "many": ROWS % 15, "word": WORDS}), declared)
    assert list(table.names[table.is_numeric]) == numeric


def test_some_rows_keep_their_columns_types():
    table = read_features(np.column_stack([ROWS, ROWS % 15, HALVES]), [1, 2])
    some = take_rows(take_rows(table, ROWS[::2]), np.array([4, 1, 2]))
    assert (some.is_numeric.tolist(), some.is_constant.tolist()) == ([True, False, False], [False, False, True])
    assert_array_equal(some.cells.numbers([0]), [[8, 2, 4]])


def test_levels_are_labelled_with_their_values():
    table = read_features(pd.DataFrame({"word": WORDS, "flag": FLAGS, "number": ROWS / 2, "day": DAYS}))
    assert [sample.label().labels for sample in sample_columns(table, np.arange(4))] == [
        ["high", "low"],
        ["False", "True"],
        ["0 to 9.5", "10 to 19.5", "20 to 29.5"],
        ["2020-01-01 to 2020-01-20", "2020-01-21 to 2020-02-09", "2020-02-10 to 2020-02-29"],
    ]


def test_the_rarest_levels_are_pooled():
    column = np.array([0, 1, 1, 1, 2, 3, 3, np.nan, 4])
    codes = pool_rare_levels(read_features(column[:, None]).codes, 3)
    assert read_levels(codes, [0]).tolist() == [[2, 0, 0, 0, 2, 1, 1, -1, 2]]


@pytest.mark.parametrize(
    ("y", "task", "reading"),
    [
        (HALVES + 0.5, "auto", "2 classes"),
        (ROWS % 3 + 0.5, "auto", "a number"),
        (ROWS % 12, "auto", "12 classes"),
        (ROWS % 20 * 1.0, "auto", "20 classes"),
        (ROWS % 21, "auto", "a number"),
        (ROWS, "auto", "a number"),
        (WORDS, "auto", "2 classes"),
        (FLAGS, "auto", "2 classes"),
        (DAYS, "auto", "a number"),
        (list(map(str, ROWS / 4)), "auto", "a number"),
        (list(map(str, ROWS % 30)), "auto", "30 classes"),
        (pd.Series(ROWS % 30, dtype="category"), "auto", "30 classes"),
        (pd.Categorical(ROWS % 3 + 0.5), "auto", "3 classes"),
        (pl.Series(WORDS, dtype=pl.Categorical), "auto", "2 classes"),
        (pa.chunked_array([WORDS]), "auto", "2 classes"),
        (pa.array(ROWS % 30).dictionary_encode(), "auto", "30 classes"),
        (HALVES[:, None], "auto", "2 classes"),
        (pd.DataFrame({"target": pd.Categorical(ROWS % 30)}), "auto", "30 classes"),
        (ROWS % 30, "classification", "30 classes"),
        (ROWS % 3, "regression", "a number"),
        (FLAGS, "regression", "a number"),
        (gappy(WORDS), "auto", "2 classes; 2 rows without it were left out"),
        (pd.array(gappy(FLAGS)), "auto", "2 classes; 2 rows without it were left out"),
        (pd.array(gappy(FLAGS)), "regression", "a number; 2 rows without it were left out"),
        (pd.array(gappy(range(N))), "auto", "a number; 2 rows without it were left out"),
    ],
)
def test_targets(y, task, reading):
    assert FCBF(task=task).fit(ROWS[:, None], y).summary().attrs["target"] == f"target: {reading}"


def test_rows_without_a_target_do_not_decide_a_type():
    table, target = read_data(np.column_stack([ROWS, ROWS > 9]), np.where(ROWS < 10, ROWS % 2, np.nan))
    assert (table.n_rows, target.n_left_out, list(table.describe_types())) == (10, 50, ["categorical", "constant"])


def test_a_target_series_is_taken_by_position():
    shuffled = pd.Series(HALVES, index=np.random.default_rng(0).permutation(N))
    assert_allclose(relevance(pd.DataFrame({"x": HALVES}), shuffled), [1])
