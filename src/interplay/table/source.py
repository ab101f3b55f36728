"""Find the blocks of numbers in whatever holds a user's table."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from .blocks import Source, distinct_names, holds_numbers, may_have_rounded, positions_by
from .lazy import LazyTable, source_from_lazy
from .partitioned import is_dask, source_from_dask

_BEYOND_NUMPY = nw.Struct, nw.Array, nw.Int128, nw.UInt128


class GenotypeFrame(pd.DataFrame):
    """A frame that knows where its variants lie. Parts of it know that too."""

    _metadata = ["genome"]  # noqa: RUF012  (as pandas declares it)
    genome: Any = None

    @property
    def _constructor(self) -> type[GenotypeFrame]:
        return GenotypeFrame


def _from_matrix(matrix: Any, names: pd.Index | None = None) -> Source:
    source = Source(matrix.shape[0], pd.RangeIndex(matrix.shape[1]) if names is None else names)
    source.add_block(np.arange(matrix.shape[1]), matrix)
    return source


def _from_pandas(frame: pd.DataFrame) -> Source:
    names, groups = distinct_names(frame.columns), positions_by(frame.dtypes.to_numpy())
    if groups and all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype, _ in groups):
        return _from_matrix(sparse.csc_array(frame.sparse.to_coo()), names)
    source = Source(len(frame), names)
    for dtype, columns in groups:
        part = frame if len(groups) == 1 else frame.iloc[:, columns]
        if holds_numbers(dtype):
            source.add_block(columns, part.to_numpy())
        else:
            source.add_series(columns, (series for _, series in part.items()))
    return source


def _from_narwhals(frame: nw.DataFrame) -> Source:
    source = Source(len(frame), pd.Index(frame.columns))
    # Translating every column's type would cost a wide frame more than reading it.
    kinds = map(type, frame.to_native().dtypes) if frame.implementation.is_polars() else frame.schema.values()
    for _, columns in positions_by(kinds):
        dtype = frame[:, int(columns[0])].dtype
        if (dtype.is_integer() and dtype not in _BEYOND_NUMPY) or dtype.is_float():
            block = (frame if len(columns) == frame.shape[1] else frame[:, columns]).to_numpy()
            # Gaps turn whole numbers into floats.
            if not (dtype.is_integer() and block.dtype.kind == "f" and may_have_rounded(block)):
                source.add_block(columns, block)
                continue
        source.add_series(columns, (as_series(frame[:, column]) for column in columns.tolist()))
    return source


def _as_array(values: Any) -> np.ndarray:
    if np.ma.isMaskedArray(values):
        fits_floats = values.dtype.kind == "f" or (
            values.dtype.kind in "iu" and not may_have_rounded(1.0 * values.data)
        )
        gap = np.array(np.nan if fits_floats else None)
        return np.where(np.ma.getmaskarray(values), gap, values.data)
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError("The rows have unequal lengths.") from None
    # NumPy would turn the numbers of a mixed list into text.
    return np.asarray(values, dtype=object) if array.dtype.kind == "U" else array


def as_series(values: Any) -> pd.Series:
    """One column of any kind as a pandas series, by position."""
    if is_dask(values):
        values = values.compute()
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values).reset_index(drop=True)
    values = nw.from_native(values, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(values, nw.DataFrame) and values.shape[1] == 1:
        return as_series(values[:, 0].to_native()).rename(values.columns[0])
    if isinstance(values, nw.Series):
        if values.dtype in (nw.Int64, nw.UInt64) and values.null_count():
            whole = pd.arrays.IntegerArray(values.fill_null(0).to_numpy(), values.is_null().to_numpy())
            return pd.Series(whole, name=values.name or None)
        if values.dtype in _BEYOND_NUMPY:
            return pd.Series(values.to_list(), dtype=object, name=values.name or None)
        if values.dtype in (nw.Categorical, nw.Enum):  # Whatever their levels spell, they stay categories.
            return pd.Series(values.cast(nw.String).to_numpy(), dtype="category", name=values.name or None)
        return pd.Series(values.to_numpy(), name=values.name or None)
    if hasattr(values, "dictionary"):  # Arrow's categories, in an array that narwhals does not take
        return values.to_pandas()
    array = _as_array(values.toarray() if sparse.issparse(values) else values)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"Expected one column of values, got shape {array.shape}.")
    return pd.Series(array.ravel(), dtype=object if array.dtype == object else None)


def as_matrix(X: Any) -> Any:
    """A table that is no frame, as a 2-D array or a sparse matrix."""
    if isinstance(nw.from_native(X, pass_through=True), nw.LazyFrame):
        raise ValueError("The table is a lazy frame: collect it first.")
    matrix = X if sparse.issparse(X) else _as_array(X)
    if matrix.ndim != 2:
        raise ValueError(f"Expected a 2D table, got {matrix.ndim}D data. Reshape your data to rows by columns.")
    return matrix


def _from_any(X: Any) -> Source:
    if type(X) is np.ndarray and X.ndim == 2 and holds_numbers(X.dtype):
        return _from_matrix(X)
    if isinstance(X, pd.DataFrame):
        return _from_pandas(X)
    if isinstance(X, LazyTable):
        return source_from_lazy(X)
    if is_dask(X):
        return source_from_dask(X)
    if isinstance(frame := nw.from_native(X, eager_only=True, pass_through=True), nw.DataFrame):
        return _from_narwhals(frame)
    matrix = as_matrix(X)
    if sparse.issparse(matrix):
        return _from_matrix(sparse.csc_array(matrix))
    if matrix.dtype.kind in "biufc":
        return _from_matrix(matrix)
    return _from_pandas(pd.DataFrame(matrix, dtype=object if matrix.dtype == object else None))


def read_source(X: Any) -> Source:
    source = _from_any(X)
    source.genome = X.genome if isinstance(X, GenotypeFrame | LazyTable) else None
    shape = source.n_rows, len(source.names)
    if not shape[0]:
        raise ValueError("The table has no rows.")
    if not shape[1]:
        raise ValueError(f"The table has no columns: 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    return source
