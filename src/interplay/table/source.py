"""A user's table as blocks of numbers, without copying what already is numbers."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "integer-na", "decimal", "empty"}
_DATE_OBJECTS = {"datetime", "datetime64", "date"}


@dataclass
class Source:
    """Column j is blocks[block_of[j]][:, place[j]]. Text stands there as an index into labels[j], a date as seconds."""

    n_rows: int
    names: pd.Index  # positions, for a table without names
    blocks: list[Any] = field(default_factory=list)  # 2-D arrays, or one sparse matrix
    labels: dict[int, np.ndarray] = field(default_factory=dict)
    dates: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.block_of = np.zeros(len(self.names), np.intp)
        self.place = np.zeros(len(self.names), np.intp)

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.blocks[0])

    def add_block(self, columns: np.ndarray, block: Any) -> None:
        if block.dtype.kind == "c":
            raise ValueError("Complex data not supported.")
        if not block.dtype.isnative:  # pandas cannot factorize it.
            block = block.astype(block.dtype.newbyteorder())
        if block.dtype == bool:
            self.labels.update(dict.fromkeys(columns.tolist(), np.array([False, True])))
        self.block_of[columns], self.place[columns] = len(self.blocks), np.arange(len(columns))
        self.blocks.append(block)

    def add_series(self, columns: np.ndarray, series: Iterable[pd.Series]) -> None:
        """Add columns that must be converted one by one, as one block."""
        block = np.empty((self.n_rows, len(columns)), order="F")
        for place, (column, values) in enumerate(zip(columns.tolist(), series, strict=True)):
            block[:, place] = self._convert(column, values)
        self.add_block(columns, block)

    def _convert(self, column: int, values: pd.Series) -> np.ndarray:
        kind = pd.api.types.infer_dtype(values) if values.dtype == object else ""
        if isinstance(values.dtype, pd.PeriodDtype):
            values = values.dt.start_time
        if kind in _NUMBER_OBJECTS or (pd.api.types.is_numeric_dtype(values) and values.dtype.kind != "b"):
            return values.to_numpy(float, na_value=np.nan)
        if kind in _DATE_OBJECTS or values.dtype.kind == "M":
            self.dates.add(column)
            # Not nanoseconds, which end in 2262: databases write 9999-12-31 for "never".
            moments = pd.to_datetime(values, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
            return (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        if kind == "timedelta" or values.dtype.kind == "m":
            return pd.to_timedelta(values).dt.total_seconds().to_numpy(float)
        if kind.startswith("mixed"):
            values = values.astype(str).where(values.notna())
        codes, labels = values.factorize(sort=True)
        self.labels[column] = np.asarray(labels, dtype=object)
        return np.where(codes < 0, np.nan, codes)


def _positions_by(keys: Iterable[Hashable]) -> Iterable[tuple[Any, np.ndarray]]:
    positions: dict[Hashable, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    return ((key, np.array(found)) for key, found in positions.items())


def _from_matrix(matrix: Any, names: pd.Index | None = None) -> Source:
    source = Source(matrix.shape[0], pd.RangeIndex(matrix.shape[1]) if names is None else names)
    source.add_block(np.arange(matrix.shape[1]), matrix)
    return source


def _from_pandas(frame: pd.DataFrame) -> Source:
    if frame.columns.has_duplicates:
        raise ValueError(f"Duplicate column name {frame.columns[frame.columns.duplicated()][0]!r}.")
    names, groups = frame.columns.to_flat_index(), list(_positions_by(frame.dtypes.to_numpy()))
    if groups and all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype, _ in groups):
        return _from_matrix(sparse.csc_array(frame.sparse.to_coo()), names)
    source = Source(len(frame), names)
    for dtype, columns in groups:
        part = frame if len(groups) == 1 else frame.iloc[:, columns]
        if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
            source.add_block(columns, part.to_numpy())
        else:
            source.add_series(columns, (series for _, series in part.items()))
    return source


def _from_narwhals(frame: nw.DataFrame) -> Source:
    source = Source(len(frame), pd.Index(frame.columns))
    for dtype, columns in _positions_by(frame.schema.values()):
        if dtype.is_integer() or dtype.is_float():
            source.add_block(columns, (frame if len(columns) == frame.shape[1] else frame[:, columns]).to_numpy())
        else:
            source.add_series(columns, (as_series(frame[:, column]) for column in columns.tolist()))
    return source


def _as_array(values: Any) -> np.ndarray:
    if np.ma.isMaskedArray(values):
        gap = np.array(np.nan if values.dtype.kind in "iuf" else None)
        return np.where(np.ma.getmaskarray(values), gap, values.data)
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError("The rows have unequal lengths.") from None
    # NumPy would turn the numbers of a mixed list into text.
    return np.asarray(values, dtype=object) if array.dtype.kind == "U" else array


def as_series(values: Any) -> pd.Series:
    """One column of any kind as a pandas series, by position."""
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values).reset_index(drop=True)
    values = nw.from_native(values, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(values, nw.DataFrame) and values.shape[1] == 1:
        return as_series(values[:, 0].to_native()).rename(values.columns[0])
    if isinstance(values, nw.Series):
        plain = values.cast(nw.String) if values.dtype in (nw.Categorical, nw.Enum) else values
        return pd.Series(plain.to_numpy(), name=values.name or None)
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
    if isinstance(X, pd.DataFrame):
        return _from_pandas(X)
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
    shape = source.n_rows, len(source.names)
    if not shape[0]:
        raise ValueError("The table has no rows.")
    if not shape[1]:
        raise ValueError(f"The table has no columns: 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    return source
