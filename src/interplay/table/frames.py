"""Hand some columns back to the user, in a frame of any library."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from .lazy import LazyTable
from .partitioned import is_dask
from .source import as_matrix, as_series


def column_names(X: Any) -> pd.Index | None:
    """None for a table that is no frame."""
    if isinstance(X, pd.DataFrame | LazyTable) or is_dask(X):
        return X.columns.to_flat_index() if hasattr(X, "columns") else None
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    return pd.Index(frame.columns) if isinstance(frame, nw.DataFrame) else None


def pick_columns(frame: Any, columns: np.ndarray) -> Any:
    """Some columns of a frame, by position, as a frame of the same kind. Those of a `LazyTable` are read."""
    if isinstance(frame, LazyTable):
        return frame.to_pandas(frame.columns[columns])
    if isinstance(frame, pd.DataFrame) or is_dask(frame):
        return frame.iloc[:, columns.tolist()]
    return nw.from_native(frame, eager_only=True)[:, columns.tolist()].to_native()


def rename_columns(frame: Any, names: list[str]) -> Any:
    if isinstance(frame, pd.DataFrame) or is_dask(frame):
        renamed = frame.copy()
        renamed.columns = names
        return renamed
    wrapped = nw.from_native(frame, eager_only=True)
    return wrapped.rename(dict(zip(wrapped.columns, names, strict=True))).to_native()


def as_frame_of(library: str, frame: Any) -> Any:
    """A frame that scikit-learn can pass on as one of "pandas" or "polars". For any other word, the frame itself."""
    if library in ("pandas", "polars") and is_dask(frame):
        return frame.compute()
    if library != "pandas" or isinstance(frame, pd.DataFrame):
        return frame
    wrapped = nw.from_native(frame, eager_only=True)
    try:
        return wrapped.to_pandas()
    except ImportError:  # polars needs pyarrow for that.
        return pd.DataFrame({column.name: as_series(column.to_native()) for column in wrapped.iter_columns()})


def as_plain_array(X: Any) -> np.ndarray:
    """Of numbers if the table holds nothing else, and otherwise of objects."""
    table = as_frame_of("pandas", X) if column_names(X) is not None else X
    if isinstance(table, pd.DataFrame):
        is_numbers = all(dtype.kind in "biuf" for dtype in table.dtypes)
        table = table.to_numpy() if is_numbers else table.to_numpy(object)
        if is_numbers and table.dtype == object:  # Nullable types, or flags beside numbers.
            table = np.where(pd.isna(table), np.nan, table).astype(float)
    array = as_matrix(table)
    return array if array.dtype.kind in "biufO" else array.astype(object)
