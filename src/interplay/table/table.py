"""Typed columns."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..execution import map_tiles
from ..kernels.codes import Codes
from .binning import MAX_BINS, Rule, bin_dense, bin_sparse, default_bins
from .cells import Cells
from .codes import take_columns, with_bytes, with_lists
from .identifiers import names_the_rows
from .target import Target

TYPES = pd.CategoricalDtype(["constant", "identifier", "categorical", "date", "numeric"])


@dataclass(frozen=True)
class Table:
    cells: Cells
    is_numeric: np.ndarray
    is_constant: np.ndarray  # at most one distinct value
    codes: Codes  # Only categorical columns have levels here; `binned` gives them to all.

    @property
    def n_rows(self) -> int:
        return self.cells.n_rows

    @property
    def n_columns(self) -> int:
        return len(self.is_numeric)

    @cached_property
    def names(self) -> pd.Index:
        """Positions, for a table without names."""
        return self.cells.source.names[self.cells.columns]

    @cached_property
    def is_text(self) -> np.ndarray:
        """Text, category and boolean columns, whose levels have no order."""
        return np.isin(self.cells.columns, list(self.cells.source.labels))

    @cached_property
    def is_identifier(self) -> np.ndarray:
        """Columns with a level for nearly every row, and whole numbers that name the rows."""
        mask = names_the_rows(self.codes.levels, self.n_rows - self.codes.gaps)
        numbered = self.cells.source.identifiers
        return mask | np.isin(self.cells.columns, numbered) if numbered else mask

    @cached_property
    def usable(self) -> np.ndarray:
        """Positions of the columns that a selector may judge."""
        return np.flatnonzero(~self.is_constant & ~self.is_identifier)

    def describe_types(self) -> pd.Categorical:
        is_date = np.isin(self.cells.columns, list(self.cells.source.dates))
        conditions = [self.is_constant, self.is_identifier, ~self.is_numeric, is_date]
        kinds = np.select(conditions, np.arange(4, dtype=np.int8), 4)
        return pd.Categorical.from_codes(kinds, dtype=TYPES, validate=False)

    def positions(self, columns: Iterable[Hashable] | Hashable | None) -> np.ndarray:
        """Look up names or positions, or one of them. The result is sorted."""
        return find_positions(self.names, columns)

    def take(self, columns: np.ndarray) -> Table:
        cells = replace(self.cells, columns=self.cells.columns[columns])
        return Table(cells, self.is_numeric[columns], self.is_constant[columns], take_columns(self.codes, columns))

    def binned(self, bins: int | str = "auto", target: Target | None = None) -> Codes:
        """Codes for every column. Numeric ones get `bins` of equal frequency, or "mdl" bins fitted to the target."""
        rule, numeric = self._rule(bins, target), np.flatnonzero(self.is_numeric)
        if not len(numeric):
            return self.codes
        if self.cells.source.is_sparse:
            return with_lists(self.codes, numeric, bin_sparse(self.cells.matrix[:, numeric], rule))

        def fill(dense: np.ndarray) -> np.ndarray:
            def bin_tile(span: tuple[int, int]) -> np.ndarray:
                return bin_dense(self.cells.numbers(numeric[slice(*span)]), rule, dense[slice(*span)])

            return np.concatenate(list(map_tiles(bin_tile, self.cells.tiles(len(numeric)), "Binning")))

        return with_bytes(self.codes, numeric, fill)

    def _rule(self, bins: int | str, target: Target | None) -> Rule:
        if bins == "auto":
            return default_bins(self.n_rows)
        if bins == "mdl":
            if target is None:
                raise ValueError("bins='mdl' needs a target.")
            return target.classes
        if isinstance(bins, Integral) and 2 <= int(bins) <= MAX_BINS:
            return int(bins)
        raise ValueError(f"bins must be 'auto', 'mdl' or a count from 2 to {MAX_BINS}; got {bins!r}.")


def find_positions(names: pd.Index, columns: Iterable[Hashable] | Hashable | None) -> np.ndarray:
    """The sorted positions of columns given by name, by position or as a boolean mask. A name wins over a position."""
    if columns is None:
        return np.empty(0, np.intp)
    wanted: list[Any] = list(columns) if pd.api.types.is_list_like(columns) else [columns]  # type: ignore[arg-type]
    if wanted and all(isinstance(item, bool | np.bool_) for item in wanted):
        if len(wanted) != len(names):
            raise ValueError(f"A mask of columns needs {len(names):,} entries; got {len(wanted):,}.")
        return np.flatnonzero(wanted)
    positions = names.get_indexer(pd.Index(wanted, dtype=object, tupleize_cols=False))
    for index in np.flatnonzero(positions < 0):
        item = wanted[index]
        if not isinstance(item, Integral) or not 0 <= int(item) < len(names):
            raise ValueError(f"Unknown column {item!r}.")
        positions[index] = item
    return np.unique(positions)
