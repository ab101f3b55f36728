"""A user's table as blocks of numbers, without copying what already is numbers."""

import datetime
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .numerals import are_plain_numbers
from .objects import as_text, seconds_of_day, spelled_numbers
from .stored import Scratch, StoredBlock, mapped_block

EXACT_FLOATS = 2**53  # Past this, as in hashes, neighbouring whole numbers round to one float.
_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "integer-na", "decimal", "empty"}
_DATE_OBJECTS = {"datetime", "datetime64", "date"}


@dataclass
class Source:
    """Column j is blocks[block_of[j]][:, place[j]]. Text stands there as an index into labels[j], a date as seconds."""

    n_rows: int
    names: pd.Index  # positions, for a table without names
    blocks: list[Any] = field(default_factory=list)  # 2-D arrays and stored blocks, or one sparse matrix
    labels: dict[int, np.ndarray] = field(default_factory=dict)
    dates: set[int] = field(default_factory=set)
    identifiers: list[int] = field(default_factory=list)  # those that their levels alone do not give away
    genome: Any = None  # where the variants lie, if a genotype file gave the table

    def __post_init__(self) -> None:
        self.block_of = np.zeros(len(self.names), np.intp)
        self.place = np.zeros(len(self.names), np.intp)

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.blocks[0])

    def add_block(self, columns: np.ndarray, block: Any) -> None:
        if block.dtype.kind == "c":
            raise ValueError("Complex data not supported.")
        if isinstance(block, np.ndarray):
            # pandas cannot factorize swapped bytes.
            block = mapped_block(block) or block.astype(block.dtype.newbyteorder("="), copy=False)
        if block.dtype == bool:
            self.labels.update(dict.fromkeys(columns.tolist(), np.array([False, True])))
        if not sparse.issparse(block):  # That is only ever read whole, and may have millions of columns.
            self.block_of[columns], self.place[columns] = len(self.blocks), np.arange(len(columns))
        self.blocks.append(block)

    def add_series(self, columns: np.ndarray, series: Iterable[pd.Series]) -> None:
        """Add columns that must be converted one by one, as one block."""
        block = np.empty((self.n_rows, len(columns)), order="F")
        for place, (column, values) in enumerate(zip(columns.tolist(), series, strict=True)):
            block[:, place] = self._convert(column, values)
        self.add_block(columns, block)

    def store_series(self, columns: np.ndarray, series: Iterable[pd.Series]) -> None:
        """Likewise, but with only one of them in memory at a time."""
        scratch = Scratch(len(columns), np.dtype(float))
        for place, (column, values) in enumerate(zip(columns.tolist(), series, strict=True)):
            scratch.append(np.array([place]), self._convert(column, values)[None])
        self.add_block(columns, scratch.block())

    def read_as_numbers(self, columns: np.ndarray) -> None:
        """Of these columns, turn those into numbers that are digits stored as text."""
        for column in columns.tolist():
            if column in self.labels and are_plain_numbers(self.labels[column]):
                block, place = self.blocks[self.block_of[column]], self.place[[column]]
                codes = block.read(place).T if isinstance(block, StoredBlock) else block[:, place]
                numbers = np.append(self.labels.pop(column).astype(float), np.nan)
                self.add_block(np.array([column]), numbers[np.nan_to_num(codes, nan=-1).astype(int)])

    def _convert(self, column: int, values: pd.Series) -> np.ndarray:
        if _is_beyond_pandas(values.dtype):
            values = pd.Series(values.tolist(), dtype=object)
        kind = pd.api.types.infer_dtype(values) if values.dtype == object else ""
        if isinstance(values.dtype, pd.PeriodDtype):
            values = values.dt.start_time
        if kind in _NUMBER_OBJECTS or (pd.api.types.is_numeric_dtype(values) and values.dtype.kind != "b"):
            return as_floats(values)
        if kind in _DATE_OBJECTS or values.dtype.kind == "M":
            self.dates.add(column)
            # Not nanoseconds, which end in 2262: databases write 9999-12-31 for "never".
            moments = values.astype("datetime64[us, UTC]") if kind else pd.to_datetime(values, utc=True)
            moments = moments.dt.tz_localize(None).to_numpy("datetime64[us]")
            return (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        if kind == "timedelta" or values.dtype.kind == "m":
            return pd.to_timedelta(values).dt.total_seconds().to_numpy(float)
        if kind == "time":
            return seconds_of_day(values)
        codes, distinct = (as_text(values) if kind.startswith("mixed") else values).factorize(sort=True)
        labels = np.asarray(distinct, dtype=object)
        may_spell = kind.startswith("mixed") or kind == "string" or values.dtype.type is str
        if may_spell and (numbers := spelled_numbers(values, codes, self.names[column])) is not None:
            return numbers
        self.labels[column] = labels
        return np.where(codes < 0, np.nan, codes)


def _is_beyond_pandas(dtype: Any) -> bool:
    """Arrow types that pandas holds, but cannot compute with."""
    if not isinstance(dtype, pd.ArrowDtype):
        return False
    return str(dtype.pyarrow_dtype).endswith("_view") or dtype.type in (list, dict, datetime.time)


def may_have_rounded(floats: np.ndarray) -> bool:
    """Whether whole numbers that became these floats may have lost digits."""
    return bool(floats.size and max(np.fmax.reduce(floats, None), -np.fmin.reduce(floats, None)) >= EXACT_FLOATS)


def as_floats(values: pd.Series) -> np.ndarray:
    """Numbers as floats, with NaN for a gap. Those that would round to one float get neighbouring ones instead."""
    floats = values.to_numpy(float, na_value=np.nan)
    if values.dtype.kind == "f" or not may_have_rounded(floats):
        return floats
    ranks, distinct = values.factorize(sort=True)
    steps, rising = _count_from_zero(np.asarray(distinct, float).view(np.int64)), np.arange(len(distinct))
    apart = _count_from_zero(np.maximum.accumulate(steps - rising) + rising).view(float)
    return np.append(apart, np.nan)[ranks]


def _count_from_zero(bits: np.ndarray) -> np.ndarray:
    """Turn the bits of floats into their signed count of steps from zero, or back."""
    return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)


def holds_numbers(dtype: Any) -> bool:
    """Whether columns of this pandas type make a block as they are."""
    return isinstance(dtype, np.dtype) and dtype.kind in "biufc"


def positions_by(keys: Iterable[Hashable]) -> list[tuple[Any, np.ndarray]]:
    """Each distinct key, such as a dtype, with the positions that have it."""
    positions: dict[Hashable, list[np.ndarray]] = {}
    stop = 0
    for key, run in groupby(keys):  # A wide table has few runs, and hashing a dtype is slow.
        start, stop = stop, stop + len(list(run))
        positions.setdefault(key, []).append(np.arange(start, stop))
    return [(key, np.concatenate(runs)) for key, runs in positions.items()]


def distinct_names(columns: pd.Index) -> pd.Index:
    if columns.has_duplicates:
        raise ValueError(f"Duplicate column name {columns[columns.duplicated()][0]!r}.")
    return columns.to_flat_index()
