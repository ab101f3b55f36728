"""What every reader returns: a file's columns, and what the file says about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

ROW_NAMES = "row"
SAMPLE_NAMES = "sample"


def decode_categories(codes: np.ndarray, levels: Sequence[str]) -> pd.Categorical:
    """Turn positions in `levels`, with NaN for a gap, into categories."""
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), levels)


@dataclass(frozen=True, eq=False)
class SparseColumns:
    """Named columns of a sparse matrix. Those in `levels` hold positions in a list of categories."""

    matrix: sparse.csc_array
    names: pd.Index
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def select(self, names: Sequence[str]) -> sparse.csc_array:
        return self.matrix[:, self.names.get_indexer(names)]

    def column(self, name: str) -> np.ndarray | pd.Categorical:
        position = self.names.get_loc(name)
        stored = slice(*self.matrix.indptr[position : position + 2])
        values = np.zeros(self.matrix.shape[0], self.matrix.dtype)
        values[self.matrix.indices[stored]] = self.matrix.data[stored]
        return decode_categories(values, self.levels[name]) if name in self.levels else values

    def to_frame(self) -> pd.DataFrame:
        """Return a frame of sparse columns."""
        # In pandas 3.0, DataFrame.sparse.from_spmatrix turns the zeros of a float matrix into missing cells.
        fill_values = {name: levels[0] for name, levels in self.levels.items()}
        columns = {
            name: pd.arrays.SparseArray(np.asarray(self.column(name)), fill_value=fill_values.get(name, 0))
            for name in self.names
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

    @property
    def names(self) -> list[str]:
        return ([] if self.sparse is None else self.sparse.names.tolist()) + self.frame.columns.tolist()

    def take(self, names: Sequence[str]) -> pd.DataFrame:
        """Return some columns, dense and typed."""
        if self.sparse is None:
            return self.frame[list(names)]
        columns = {name: self.frame[name] if name in self.frame else self.sparse.column(name) for name in names}
        return pd.DataFrame(columns, index=self.frame.index)

    def as_written(self, names: Sequence[str]) -> pd.DataFrame:
        """Return some columns as the file spells them."""
        if self.spelling is not None and names:
            return self.spelling(names)
        # Whole numbers that gaps have turned into floats lose their ".0" again.
        return self.take(names).convert_dtypes()

    def require_readable(self, names: Sequence[str]) -> None:
        for name in names:
            if name in self.faults:
                raise ValueError(self.faults[name])
