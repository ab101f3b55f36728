"""Guess each column's type, and code the categorical ones."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..kernels.codes import MISSING, Codes
from .blocks import Source
from .cells import Cells
from .codes import listed_codes
from .identifiers import find_identifiers
from .levels import MAX_CATEGORIES, encode_dense, refuse_infinity
from .source import as_series, read_source
from .table import Table, find_positions
from .target import Target, read_groups, read_target, read_weights, refuse_other_order


def _encode_sparse(cells: Cells) -> Codes:
    """Every distinct value is a level. The entries are sorted by value, so a level is a run of them."""
    matrix = cells.matrix
    values, sizes = matrix.data, np.diff(matrix.indptr)
    filled = np.flatnonzero(sizes)  # Most columns of hashed text are empty.
    firsts, sizes = matrix.indptr[filled], sizes[filled]
    refuse_infinity(cells, filled[np.searchsorted(firsts, np.flatnonzero(np.isinf(values)), "right") - 1])
    is_gap, has_zero = np.isnan(values), sizes < cells.n_rows
    opens_run = np.ones(len(values), bool)
    opens_run[1:] = values[1:] != values[:-1]
    opens_run[firsts] = True
    opens_run &= ~is_gap
    runs = np.add.reduceat(opens_run, firsts, dtype=np.int32)
    rank = np.cumsum(opens_run, dtype=np.int32) - np.repeat(np.cumsum(runs, dtype=np.int32) - runs + 1, sizes)
    rank += np.repeat(has_zero, sizes) & (values > 0)
    rank[is_gap] = MISSING
    base, levels = np.zeros(matrix.shape[1], np.intp), np.ones(matrix.shape[1], np.intp)
    base[filled] = np.add.reduceat(opens_run & (values < 0), firsts, dtype=np.int32) * has_zero
    levels[filled] = runs + has_zero
    return listed_codes(cells.n_rows, matrix.indptr, matrix.indices, rank, base, levels)


def encode(cells: Cells, categorical: np.ndarray, numeric: np.ndarray) -> Table:
    """Columns in neither mask get the guessed type."""
    codes = _encode_sparse(cells) if cells.source.is_sparse else encode_dense(cells, categorical, numeric)
    is_numeric, is_constant = numeric | (~categorical & (codes.levels > MAX_CATEGORIES)), codes.levels < 2
    codes.levels[is_numeric] = 0
    return Table(cells, is_numeric, is_constant, codes)


def take_rows(table: Table, rows: np.ndarray) -> Table:
    """Some of a table's rows. Every column keeps its type."""
    cells = table.cells.take_rows(rows).keep_at_hand(table.is_numeric)
    return encode(cells, ~table.is_numeric, table.is_numeric)


def _declared_types(source: Source, categorical_features: Any) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the columns that are categorical, and numeric, whatever their values."""
    categorical, numeric = np.zeros((2, len(source.names)), bool)
    if isinstance(categorical_features, Mapping):
        for mask, wanted in ((categorical, True), (numeric, False)):
            declared = [column for column, flag in categorical_features.items() if flag == wanted]
            mask[find_positions(source.names, declared)] = True
        source.read_as_numbers(np.flatnonzero(numeric))
    elif not isinstance(categorical_features, str):
        categorical[find_positions(source.names, categorical_features)] = True
        numeric = ~categorical
    elif categorical_features in ("auto", "all"):
        categorical[:] = categorical_features == "all"
    else:
        raise ValueError(f"categorical_features must be 'auto', 'all' or some columns; got {categorical_features!r}.")
    categorical[list(source.labels)] = True
    return categorical, numeric & ~categorical


def _encode_source(source: Source, rows: np.ndarray | None, categorical_features: Any) -> Table:
    categorical, numeric = _declared_types(source, categorical_features)
    table = encode(Cells(source, np.arange(len(source.names)), rows), categorical, numeric)
    # Only a dict calls a column numeric by name; a list merely leaves it out.
    is_guessed = table.is_numeric & ~numeric if isinstance(categorical_features, Mapping) else table.is_numeric
    source.identifiers = find_identifiers(source, is_guessed, table.codes.levels / table.n_rows)
    return table


def read_features(X: Any, categorical_features: Any = "auto") -> Table:
    """Type and code a table that has no target."""
    return _encode_source(read_source(X), None, categorical_features)


def read_data(
    X: Any, y: Any, categorical_features: Any = "auto", task: str = "auto", groups: Any = None, weights: Any = None
) -> tuple[Table, Target]:
    """Type and code a table and its target, leaving out the rows that have none."""
    for name, values in (("y", y), ("groups", groups), ("sample_weight", weights)):
        refuse_other_order(X, values, name)
    source = read_source(X)
    target, present = read_target(y, source.n_rows, task)
    target = replace(target, groups=read_groups(groups, present), weights=read_weights(weights, present))
    return _encode_source(source, np.flatnonzero(present) if target.n_left_out else None, categorical_features), target


def read_separate_columns(columns: tuple[Any, ...], categorical_features: Any = "auto") -> Table:
    if not columns:
        raise ValueError("At least one column is needed.")
    series = [as_series(column) for column in columns]
    if len({len(column) for column in series}) > 1:
        raise ValueError(f"The columns have unequal lengths: {', '.join(str(len(column)) for column in series)}.")
    return read_features(pd.DataFrame(dict(enumerate(series))), categorical_features)
