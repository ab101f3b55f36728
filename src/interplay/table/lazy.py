"""A table that stays in its files."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..execution import spans
from .blocks import Source, as_floats, holds_numbers, may_have_rounded, positions_by
from .stored import PIECE_BYTES, StoredBlock


@dataclass(frozen=True, eq=False, repr=False)
class LazyTable:
    """Named columns that are read when they are needed. Every selector and measure takes one in place of a frame.

    Attributes
    ----------
    dtypes : Series
        Each column's type, by name. Whole numbers that have gaps are read as floats, or as nullable integers.
    n_rows : int
    fetch : callable
        Reads the columns at some positions, as a frame.
    genome : optional
        Where the variants lie, if a genotype file gave the table.
    """

    dtypes: pd.Series
    n_rows: int
    fetch: Callable[[np.ndarray], pd.DataFrame]
    genome: Any = None

    @property
    def columns(self) -> pd.Index:
        return self.dtypes.index

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, len(self.dtypes)

    def __len__(self) -> int:
        return self.n_rows

    def __getitem__(self, rows: Any) -> LazyTable:
        """Some rows, by positions, a mask or a slice, still unread. This is how scikit-learn cuts its folds."""
        picked = np.arange(self.n_rows)[rows]
        if picked.ndim != 1:
            raise TypeError("A LazyTable is indexed by a list, a mask or a slice of rows; to_pandas reads columns.")
        return LazyTable(self.dtypes, len(picked), partial(_fetch_rows, self, picked), self.genome)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self.to_pandas().to_numpy(dtype)

    def __reduce__(self) -> tuple:
        """Another process may not see this one's files, so it gets the values."""
        return LazyTable, (self.dtypes, self.n_rows, partial(self.to_pandas().take, axis=1), self.genome)

    def __repr__(self) -> str:
        return f"<LazyTable of {self.n_rows:,} rows and {len(self.dtypes):,} columns>"

    def to_pandas(self, columns: Sequence[Hashable] | None = None) -> pd.DataFrame:
        """Read the named columns, or all, into memory."""
        names = self.columns if columns is None else pd.Index(columns, dtype=object)
        if not len(names):
            return pd.DataFrame(index=range(self.n_rows))
        positions = self.columns.get_indexer(names)
        if (positions < 0).any():
            raise ValueError(f"Unknown column {names[positions.argmin()]!r}.")
        return self.fetch(positions)


def _fetch_rows(table: LazyTable, rows: np.ndarray, positions: np.ndarray) -> pd.DataFrame:
    """A few columns at a time, since each is read whole."""
    pieces = (positions[slice(*span)] for span in spans(len(positions), PIECE_BYTES // (8 * table.n_rows)))
    return pd.concat([table.fetch(piece).iloc[rows].reset_index(drop=True) for piece in pieces], axis=1)


def source_from_lazy(table: LazyTable) -> Source:
    source = Source(table.n_rows, table.columns)
    for dtype, columns in positions_by(table.dtypes.to_numpy()):
        if holds_numbers(dtype) and dtype.kind in "iuf":
            floats = np.result_type(dtype, np.float32)  # A file's whole numbers may turn out to have gaps.
            read = partial(_read_floats, table, columns, floats)
            source.add_block(columns, StoredBlock((table.n_rows, len(columns)), floats, read))
        else:
            source.store_series(columns, (table.fetch(column).iloc[:, 0] for column in columns[:, None]))
    return source


def _read_floats(table: LazyTable, columns: np.ndarray, dtype: np.dtype, places: np.ndarray) -> np.ndarray:
    frame = table.fetch(columns[places])
    declared = table.dtypes.iloc[columns[0]]
    if declared.kind == "f" or declared.itemsize < 8:
        return frame.to_numpy(dtype).T
    values = frame.to_numpy(dtype, na_value=np.nan).T
    return np.array([as_floats(series) for _, series in frame.items()]) if may_have_rounded(values) else values
