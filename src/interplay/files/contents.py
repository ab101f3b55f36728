"""What every reader returns: a file's columns, and what the file says about them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..table import LazyTable
from ..table.identifiers import has_identifier_name, is_identifier, names_the_rows, rise_by_one
from ..table.objects import as_text
from ..table.source import read_source

HEAD_ROWS = 20
ROW_NAMES = "row"
SAMPLE_NAMES = "sample"


def is_text(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) or pd.api.types.is_string_dtype(dtype)


def decode_categories(codes: np.ndarray, levels: Sequence[str]) -> pd.Categorical:
    """Turn positions in `levels`, with NaN for a gap, into categories."""
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), levels)


@dataclass(frozen=True, eq=False)
class SparseColumns:
    """Named columns of a sparse matrix. Those in `levels` hold positions in a list of categories."""

    matrix: sparse.csc_array
    names: pd.Index
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def without(self, names: Collection[str]) -> sparse.csc_array:
        return self.matrix[:, np.flatnonzero(~self.names.isin(names))]

    def select(self, names: Sequence[str]) -> dict[str, np.ndarray | pd.Categorical]:
        """Return some columns, dense. Looking names up one by one would build a hash table of millions."""
        positions = np.flatnonzero(self.names.isin(names)).tolist()
        return {self.names[position]: self._column(position) for position in positions}

    def _column(self, position: int) -> np.ndarray | pd.Categorical:
        name = self.names[position]
        stored = slice(*self.matrix.indptr[position : position + 2])
        values = np.zeros(self.matrix.shape[0], self.matrix.dtype)
        values[self.matrix.indices[stored]] = self.matrix.data[stored]
        return decode_categories(values, self.levels[name]) if name in self.levels else values

    def to_frame(self) -> pd.DataFrame:
        """Return a frame of sparse columns."""
        # In pandas 3.0, DataFrame.sparse.from_spmatrix turns the zeros of a float matrix into missing cells.
        fill_values = {name: levels[0] for name, levels in self.levels.items()}
        columns = {
            name: pd.arrays.SparseArray(np.asarray(self._column(position)), fill_value=fill_values.get(name, 0))
            for position, name in enumerate(self.names)
        }
        return pd.DataFrame(columns, copy=False)


@dataclass(frozen=True, eq=False)
class Contents:
    """A file's columns, with the roles that its format gives them."""

    frame: pd.DataFrame
    sparse: SparseColumns | None = None
    target: str | None = None
    identifiers: tuple[str, ...] = ()
    # Columns that are never features, even when they are not the target.
    excluded: tuple[str, ...] = ()
    variants: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    # Why a column could not be read. This matters only if the column is used.
    faults: Mapping[str, str] = field(default_factory=dict)
    # Fetches the original text of some columns, in formats that have any.
    spelling: Callable[[Sequence[str]], pd.DataFrame] | None = None
    # Columns that stay in the file. One in `frame` hides its namesake here.
    stored: LazyTable | None = None
    # Yields some stored columns as Arrow tables, a block of rows at a time, in formats that can.
    blocks: Callable[[list[str]], Iterator[Any]] | None = None
    # The first rows of the columns that may be identifiers, where these are not all in `frame`.
    first_rows: pd.DataFrame | None = None
    # Columns that join the table only when a user names them.
    on_request: pd.DataFrame | None = None
    # Columns of text that the format tells apart from categories.
    free_text: tuple[str, ...] = ()
    # Whether files that join this one follow PLINK's conventions.
    is_plink: bool = False

    @cached_property
    def names(self) -> list[str]:
        own = self.frame.columns.tolist()
        if self.stored is not None:
            return self.stored.columns[~self.stored.columns.isin(own)].tolist() + own
        return own if self.sparse is None else self.sparse.names.tolist() + own

    @cached_property
    def head(self) -> pd.DataFrame:
        if self.first_rows is None:
            return self.frame.head(HEAD_ROWS)
        joined = self.frame.head(len(self.first_rows)).drop(columns=self.first_rows.columns, errors="ignore")
        return pd.concat([self.first_rows, joined], axis=1)

    def column(self, name: str) -> pd.Series:
        return self.frame[name] if name in self.frame else self.take([name])[name]

    def text_columns(self) -> Iterator[pd.Series]:
        """Yield the columns of text or categories, reading one at a time."""
        for name in self.head.select_dtypes(include=["object", "string", "category"]).columns:
            column = self.column(name)
            is_unhashable = column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed")
            yield as_text(column).rename(name) if is_unhashable else column

    def take(self, names: Sequence[str]) -> pd.DataFrame:
        """Return some columns, dense and typed."""
        if self.sparse is not None:
            columns = self.sparse.select([name for name in names if name not in self.frame])
            return pd.DataFrame({name: self.frame.get(name, columns.get(name)) for name in names}, self.frame.index)
        if self.stored is None:
            return self.frame[list(names)]
        own = set(self.frame.columns)
        fetched = self.stored.to_pandas([name for name in names if name not in own])
        return pd.concat([self.frame, fetched], axis=1)[list(names)]

    def lazily(self, without: Collection[str]) -> LazyTable:
        """Return all but some columns of a stored table, unread."""
        stored, own = self.stored, self.frame.drop(columns=list(without), errors="ignore")
        assert stored is not None
        kept = np.flatnonzero(~stored.columns.isin([*without, *own.columns]))
        names = pd.Index(np.append(stored.columns[kept], own.columns), dtype=object)

        def fetch(positions: np.ndarray) -> pd.DataFrame:
            return stored.fetch(kept[positions]) if positions.max() < len(kept) else self.take(names[positions])

        dtypes = np.append(stored.dtypes.to_numpy()[kept], own.dtypes)
        return LazyTable(pd.Series(dtypes, names, object), len(own), fetch)

    def as_written(self, names: Sequence[str]) -> pd.DataFrame:
        """Return some columns as the file spells them."""
        if self.spelling is not None and names:
            return self.spelling(names)
        # Whole numbers that gaps have turned into floats lose their ".0" again.
        return self.take(names).convert_dtypes()

    def require_readable(self, names: Sequence[str]) -> None:
        for name in names if self.faults else ():
            if name in self.faults:
                raise ValueError(self.faults[name])


def find_identifiers(contents: Contents) -> list[str]:
    """Return the columns that the format calls identifiers, and those that a selector would, in the file's order."""
    names, faulty = contents.head.columns.tolist(), contents.faults
    texts = {text.name for text in contents.text_columns() if names_the_rows(text.nunique(), text.count())}
    # Measurements that a fault has left as text are distinct too.
    suspects = texts.difference(faulty).union(find_counters(contents), filter(has_identifier_name, names))
    columns = {name: contents.take([name]).astype({name: "category"} if name in faulty else {}) for name in suspects}
    found = {name for name, column in columns.items() if is_identifier(read_source(column), 0)}
    return [name for name in names if name in found or name in contents.identifiers]


def find_counters(contents: Contents) -> list[str]:
    """Return the columns that rise by one a row. They may be row numbers as well as days or years."""
    numbers = contents.head.select_dtypes(include=["integer", "floating"], exclude="timedelta")
    top = numbers.to_numpy(float, na_value=np.nan).T
    rising = numbers.columns[rise_by_one(top)] if len(contents.frame) > HEAD_ROWS else []
    return [name for name in rising if rise_by_one(contents.column(name).to_numpy(float, na_value=np.nan))]
