"""Read Parquet and Feather files."""

from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd

from ...execution import spans
from ...table import LazyTable
from ...table.blocks import may_have_rounded
from ...table.source import as_series
from ..contents import HEAD_ROWS, ROW_NAMES, SAMPLE_NAMES, Contents
from ..extras import require
from ..names import require_distinct

_BUFFER_BYTES = 1 << 18  # Unbuffered, a row group's column is read whole, even for its first rows.
_HEAD_CELLS = 1 << 22  # Each open column holds a page or two, so few tall ones are open at once.


def read_parquet(path: Path, *, transpose: bool = False, lazy: bool = False) -> Contents:
    require("pyarrow")
    if lazy and not transpose and not path.is_dir():
        return _open_parquet(path)
    table = require("pyarrow.parquet").read_table(path.absolute(), use_pandas_metadata=True)
    return _to_contents(_to_pandas(table), transpose)


def read_feather(path: Path, *, transpose: bool = False) -> Contents:
    require("pyarrow")
    return _to_contents(_to_pandas(require("pyarrow.feather").read_table(path.absolute())), transpose)


def _open_parquet(path: Path) -> Contents:
    """Read only the saved index, and leave the columns in the file."""
    file = require("pyarrow.parquet").ParquetFile(path.absolute(), pre_buffer=False, buffer_size=_BUFFER_BYTES)
    schema, n_rows, lock = file.schema_arrow, file.metadata.num_rows, Lock()
    if not n_rows:
        raise ValueError("There are no rows.")
    saved_index = file.read([], use_pandas_metadata=True)
    contents = _to_contents(
        saved_index.to_pandas() if saved_index.schema.pandas_metadata else pd.DataFrame(index=range(n_rows)), False
    )
    names = pd.Index([name for name in schema.names if name not in saved_index.column_names], dtype=object)

    def fetch(positions: np.ndarray) -> pd.DataFrame:
        wanted = names[positions].tolist()
        with lock:
            table = file.read(wanted, use_threads=False)
        return _plain_frame(table.select(wanted))

    def first_rows(wanted: list[str]) -> pd.DataFrame:
        return _plain_frame(next(file.iter_batches(HEAD_ROWS, columns=wanted, use_threads=False)).select(wanted))

    require_distinct(names)
    heads = [first_rows(names[slice(*span)].tolist()) for span in spans(len(names), max(_HEAD_CELLS // n_rows, 16))]
    head = pd.concat([contents.head, *heads], axis=1, join="inner")  # A batch may end with its row group.
    # A gap among the first rows must not make whole numbers pass for floats.
    types = dict(zip(schema.names, schema.types, strict=True))
    is_integer = require("pyarrow").types.is_integer
    dtypes = [
        np.dtype(types[name].to_pandas_dtype()) if is_integer(types[name]) else dtype
        for name, dtype in head.dtypes.iloc[contents.head.shape[1] :].items()
    ]
    return replace(contents, stored=LazyTable(pd.Series(dtypes, names, object), n_rows, fetch), first_rows=head)


def _plain_frame(table: Any) -> pd.DataFrame:
    """Without what pandas noted about the whole file, which takes long to parse if that is wide."""
    return _with_native_types(_to_pandas(table.replace_schema_metadata(None)))


def _to_pandas(table: Any) -> pd.DataFrame:
    """Whole numbers with gaps become floats, unless that would round them."""
    frame = table.to_pandas(use_threads=False)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count and column.type in ("int64", "uint64") and name in frame:
            whole = as_series(column)
            if may_have_rounded(whole.to_numpy(float, na_value=np.nan)):
                frame[name] = whole.array
    return frame


def _to_contents(frame: pd.DataFrame, transpose: bool) -> Contents:
    if transpose:
        if not _has_saved_index(frame):
            frame = frame.set_index(frame.columns[0])
        frame = frame.T.infer_objects().rename_axis(index=SAMPLE_NAMES, columns=None)
    saved_levels = frame.index.nlevels if _has_saved_index(frame) else 0
    if saved_levels == 1 and frame.index.name is None:
        frame = frame.rename_axis(ROW_NAMES)
    frame = frame.reset_index(drop=not saved_levels, allow_duplicates=True).rename(columns=str)
    return Contents(_with_native_types(frame), identifiers=tuple(frame.columns[:saved_levels]))


def _has_saved_index(frame: pd.DataFrame) -> bool:
    return frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex)


def _with_native_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert Arrow's decimals, dates and nested values, which arrive as Python objects."""
    native = {"decimal": "float64", "date": "datetime64[s]", "mixed": "string"}
    kinds = {name: pd.api.types.infer_dtype(frame[name]) for name in frame.columns[frame.dtypes == "object"]}
    conversions = {name: native[kind] for name, kind in kinds.items() if kind in native}
    return frame.astype(conversions) if conversions else frame
