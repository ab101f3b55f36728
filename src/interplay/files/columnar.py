"""Read Parquet and Feather files."""

from pathlib import Path

import pandas as pd

from .contents import ROW_NAMES, SAMPLE_NAMES, Contents
from .extras import require


def read_parquet(path: Path, *, transpose: bool = False) -> Contents:
    require("pyarrow")
    return _to_contents(pd.read_parquet(path.absolute()), transpose)


def read_feather(path: Path, *, transpose: bool = False) -> Contents:
    require("pyarrow")
    return _to_contents(pd.read_feather(path.absolute()), transpose)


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
