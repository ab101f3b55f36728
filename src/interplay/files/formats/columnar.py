"""Read Parquet and Arrow files. Every column keeps its type."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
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

_Read = Callable[[list[str]], Any]  # some columns, as an Arrow table

_BUFFER_BYTES = 1 << 18  # Unbuffered, a row group's column is read whole, even for its first rows.
_HEAD_CELLS = 1 << 22  # Each open column holds a page or two, so few tall ones are open at once.
_BLOCK_CELLS = 1 << 21
_FLOAT_DIGITS = 15
_SPARK_TIMES = {"coerce_int96_timestamp_unit": "us"}  # As nanoseconds, 9999-12-31 would wrap round to 1816.


def read_parquet(path: Path, *, transpose: bool = False, lazy: bool = False) -> Contents:
    """Read a file, or a folder of them. A subfolder such as `year=2024` gives a column."""
    if path.is_dir():
        module = require("pyarrow.dataset")
        folder = module.dataset(path.absolute(), format=module.ParquetFileFormat(**_SPARK_TIMES), partitioning="hive")
        contents = _contents(
            folder.schema,
            folder.count_rows(),
            folder.to_table,
            lambda names: folder.head(HEAD_ROWS, names),
            transpose,
            lazy,
        )
        return _with_blocks(contents, partial(folder.to_batches, batch_readahead=1, fragment_readahead=1))
    options, lock = {"pre_buffer": False, "buffer_size": _BUFFER_BYTES, **_SPARK_TIMES}, Lock()
    file = require("pyarrow.parquet").ParquetFile(path.absolute(), **options)

    def read(names: list[str]) -> Any:
        with lock:
            return file.read(names, use_threads=not lazy)

    def read_head(names: list[str]) -> Any:
        return next(file.iter_batches(HEAD_ROWS, columns=names, use_threads=False))

    contents = _contents(file.schema_arrow, file.metadata.num_rows, read, read_head, transpose, lazy)
    return _with_blocks(contents, file.iter_batches)


def _with_blocks(contents: Contents, batches: Callable[..., Iterator[Any]]) -> Contents:
    def blocks(names: list[str]) -> Iterator[Any]:
        for batch in batches(columns=names, batch_size=max(_BLOCK_CELLS // len(names), 1)):
            yield require("pyarrow").Table.from_batches([batch]).select(names)

    return contents if contents.stored is None else replace(contents, blocks=blocks)


def read_feather(path: Path, *, transpose: bool = False, lazy: bool = False) -> Contents:
    """Read either of Arrow's layouts: the file, which Feather is, or the stream."""
    stream = require("pyarrow").memory_map(str(path))
    is_file = stream.read_at(4, 0) in (b"ARRO", b"FEA1")
    table = (
        require("pyarrow.feather").read_table(stream)
        if is_file
        else require("pyarrow.ipc").open_stream(stream).read_all()
    )
    return _contents(table.schema, len(table), table.select, table.slice(0, HEAD_ROWS).select, transpose, lazy)


def _contents(schema: Any, n_rows: int, read: _Read, read_head: _Read, transpose: bool, lazy: bool) -> Contents:
    if not n_rows:
        raise ValueError("There are no rows.")
    require_distinct(schema.names)
    saved = (schema.pandas_metadata or {}).get("index_columns", [])
    index, names = (
        _saved_index(saved, schema.names, n_rows, read),
        pd.Index([n for n in schema.names if n not in saved], dtype=object),
    )

    def fetch(positions: np.ndarray, read: _Read = read) -> pd.DataFrame:
        wanted = names[positions].tolist()
        return to_pandas(read(wanted).select(wanted))

    if transpose or not lazy:
        frame = pd.concat([index, fetch(np.arange(len(names)))], axis=1)
        if not transpose:
            return Contents(frame, identifiers=tuple(index.columns))
        frame = frame.set_index(frame.columns[0]).T.infer_objects().rename_axis(index=SAMPLE_NAMES, columns=None)
        return Contents(frame.reset_index(allow_duplicates=True).rename(columns=str), identifiers=(SAMPLE_NAMES,))
    heads = [fetch(np.arange(*span), read_head) for span in spans(len(names), max(_HEAD_CELLS // n_rows, 16))]
    head = pd.concat([index.head(HEAD_ROWS), *heads], axis=1, join="inner")  # A batch may end with its row group.
    # A gap among the first rows must not make whole numbers pass for floats.
    types, is_integer = dict(zip(schema.names, schema.types, strict=True)), require("pyarrow").types.is_integer
    dtypes = [
        np.dtype(types[name].to_pandas_dtype()) if is_integer(types[name]) else dtype
        for name, dtype in head.dtypes.iloc[index.shape[1] :].items()
    ]
    stored = LazyTable(pd.Series(dtypes, names, object), n_rows, fetch)
    return Contents(index, identifiers=tuple(index.columns), stored=stored, first_rows=head)


def _saved_index(saved: list, names: list[str], n_rows: int, read: _Read) -> pd.DataFrame:
    """Return the index that pandas saved. Its note may be stale, after another program dropped rows or columns."""
    index = pd.DataFrame(index=range(n_rows))
    for level in saved:
        if level in names:
            is_unnamed = level == "__index_level_0__" and ROW_NAMES not in names
            index[ROW_NAMES if is_unnamed else level] = to_pandas(read([level]))[level]
        elif isinstance(level, dict) and level["name"] not in (None, *names):
            numbers = range(level["start"], level["stop"], level["step"])
            if len(numbers) == n_rows:
                index[str(level["name"])] = numbers
    return index


def to_pandas(table: Any) -> pd.DataFrame:
    """Decimals, and whole numbers with gaps, become floats unless that could round them."""
    # What pandas noted about the whole file takes long to parse if that is wide.
    frame = table.replace_schema_metadata(None).to_pandas(use_threads=False, date_as_object=False)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if getattr(column.type, "precision", np.inf) <= _FLOAT_DIGITS:
            frame[name] = frame[name].astype(float)
        elif column.null_count and column.type in ("int64", "uint64") and may_have_rounded(frame[name].to_numpy()):
            frame[name] = as_series(require("pyarrow").chunked_array(column)).array
    return frame
