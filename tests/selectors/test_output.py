"""What `transform` and `inverse_transform` give for mixed frames. All selectors share both."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from numpy.testing import assert_array_equal
from samples import mixed_table, with_gaps
from scipy import sparse

from interplay import JMI

X, Y = mixed_table()
FRAME = pd.DataFrame({"word": np.array(["a", "b", "c"])[X[:, 0]], "same": 1, "number": with_gaps(X[:, 4], 0.05)})


def partitioned(frame):
    return pytest.importorskip("dask.dataframe").from_pandas(frame, 2)


each_library = pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table, partitioned])


@each_library
def test_set_output_keeps_each_columns_type(convert):
    selector = JMI(2).fit(table := convert(FRAME), Y)
    with sklearn.config_context(transform_output="pandas"):
        configured = selector.transform(table)
    for kept in (configured, selector.set_output(transform="pandas").transform(table)):
        pd.testing.assert_series_equal(kept.number, FRAME.number)
        assert kept.word.tolist() == FRAME.word.tolist()
    assert selector.set_output(transform="polars").transform(table).schema == {"word": pl.String, "number": pl.Float64}


@each_library
def test_inverse_transform_takes_text_and_gaps(convert):
    selector = JMI(2).fit(table := convert(FRAME), Y)
    whole = selector.inverse_transform(selector.transform(table))
    assert whole[:, 0].tolist() == FRAME.word.tolist()
    assert_array_equal(whole[:, 1:].astype(float), FRAME[["same", "number"]] * [0, 1])


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array, lambda X: pd.DataFrame(X).convert_dtypes()])
def test_inverse_transform_of_numbers_gives_numbers(wrap):
    table = with_gaps(X, 0.05)
    selector = JMI(2).fit(wrap(table), Y)
    whole = selector.inverse_transform(selector.transform(wrap(table)))
    assert whole.dtype == float
    assert_array_equal(whole.toarray() if sparse.issparse(whole) else whole, np.where(selector.support_, table, 0))


def test_inverse_transform_takes_an_empty_selection_but_no_other_width():
    selector = JMI().fit(ones := np.ones_like(X), Y)
    assert_array_equal(selector.inverse_transform(selector.transform(ones)), 0 * X)
    with pytest.raises(ValueError, match="2 columns, not 0"):
        selector.inverse_transform(X[:, :2])


@pytest.mark.filterwarnings("ignore:X has feature names", "error:Dask support")
def test_a_fit_on_an_array_renames_any_frame_and_leaves_the_original():
    selector, names = JMI(2).fit(X, Y), pd.MultiIndex.from_product([["a", "b"], range(4)])
    for frame in (pd.DataFrame(X, columns=names), partitioned(pd.DataFrame(X).add_prefix("c"))):
        before = list(frame.columns)
        assert list(selector.transform(frame).columns) == ["x0", "x4"]
        assert list(frame.columns) == before
