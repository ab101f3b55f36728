"""Guess each column's type, and code the categorical ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..execution import run_tiles
from ..kernels.codes import MISSING, Codes
from ..kernels.encoding import encode_few_valued
from .cells import Cells
from .codes import codes_from_levels, dense_codes, listed_codes, with_columns
from .source import Source, as_series, read_source
from .table import Table, find_positions
from .target import Target, read_target

MAX_CATEGORIES = 10  # A numeric column with at most this many distinct values is categorical.


def _refuse_infinity(cells: Cells, columns: np.ndarray) -> None:
    if len(columns):
        name = cells.source.names[[cells.columns[columns[0]]]].tolist()[0]
        raise ValueError(f"Column {name!r} holds infinity. Replace it with a number or a missing value.")


def _distinct_floats(cells: Cells, columns: np.ndarray) -> np.ndarray:
    """Integer columns as floats in the same order. Past 2⁵³, as in hashes, neighbours would round to one value."""
    values = cells.numbers(columns)
    if max(values.max(), -values.min()) >= 2**53:
        values[:] = np.unique(cells.native(columns), return_inverse=True)[1].reshape(values.shape)
    return values


def _encode_dense(cells: Cells, categorical: np.ndarray) -> Codes:
    """Columns with too many values, unless declared categorical, get MAX_CATEGORIES + 1 levels and no usable bytes."""
    n_columns = len(cells.columns)
    dense = np.empty((n_columns, cells.n_rows), np.uint8)
    levels, gaps = np.empty(n_columns, np.intp), np.zeros(n_columns, np.intp)
    # A block's columns take neighbouring slots, so that a tile writes straight into `dense`.
    block_of = cells.source.block_of[cells.columns]
    order = np.argsort(block_of, kind="stable")

    def encode_tile(tile: tuple[slice, np.dtype]) -> None:
        slots, dtype = tile
        if dtype.itemsize == 1:
            values = cells.native(order[slots]).view(np.int8 if dtype.kind == "i" else np.uint8)
        elif dtype.kind in "iu":
            values = _distinct_floats(cells, order[slots])
        elif not np.isfinite(values := cells.numbers(order[slots])).all():
            _refuse_infinity(cells, order[slots][np.isinf(values).any(axis=1)])
            gaps[slots] = np.isnan(values).sum(axis=1)
        encode_few_valued(values, MAX_CATEGORIES, dense[slots], levels[slots])

    tiles, first = [], 0
    for block, width in zip(cells.source.blocks, np.bincount(block_of), strict=False):
        spans = cells.tiles(width, 1 if block.itemsize == 1 else 8)
        tiles += [(slice(first + start, first + stop), block.dtype) for start, stop in spans]
        first += width
    run_tiles(encode_tile, tiles, "Reading columns")
    slot = np.argsort(order)
    codes = dense_codes(dense, levels[slot], gaps[slot])._replace(slot=slot)
    many = np.flatnonzero(categorical & (codes.levels > MAX_CATEGORIES))
    if not len(many):
        return codes
    factors = [pd.factorize(cells.native(column)[0], sort=True)[0].astype(np.int32) for column in many[:, None]]
    return with_columns(codes, many, codes_from_levels(np.array(factors)))


def _encode_sparse(cells: Cells) -> Codes:
    """Every distinct value is a level. The entries are sorted by value, so a level is a run of them."""
    matrix = cells.matrix
    values, starts, n_columns = matrix.data, matrix.indptr, matrix.shape[1]
    column_of = np.repeat(np.arange(n_columns), np.diff(starts))
    _refuse_infinity(cells, column_of[np.isinf(values)])
    is_gap, has_zero = np.isnan(values), np.diff(starts) < cells.n_rows
    opens_run = ~is_gap
    opens_run[1:] &= (values[1:] != values[:-1]) | (column_of[1:] != column_of[:-1])
    runs = np.bincount(column_of[opens_run], minlength=n_columns)
    rank = np.cumsum(opens_run) - 1 - (np.cumsum(runs) - runs)[column_of] + (has_zero[column_of] & (values > 0))
    base = np.bincount(column_of[opens_run & (values < 0)], minlength=n_columns) * has_zero
    return listed_codes(cells.n_rows, starts, matrix.indices, np.where(is_gap, MISSING, rank), base, runs + has_zero)


def encode(cells: Cells, categorical: np.ndarray, numeric: np.ndarray) -> Table:
    """Columns in neither mask get the guessed type."""
    codes = _encode_sparse(cells) if cells.source.is_sparse else _encode_dense(cells, categorical)
    is_numeric = numeric | (~categorical & (codes.levels > MAX_CATEGORIES))
    return Table(cells, is_numeric, codes.levels < 2, codes._replace(levels=np.where(is_numeric, 0, codes.levels)))


def take_rows(table: Table, rows: np.ndarray) -> Table:
    """Some of a table's rows. Every column keeps its type."""
    return encode(table.cells.take_rows(rows), ~table.is_numeric, table.is_numeric)


def _declared_types(source: Source, categorical_features: Any) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the columns that are categorical, and numeric, whatever their values."""
    categorical, numeric = np.zeros((2, len(source.names)), bool)
    if isinstance(categorical_features, Mapping):
        for mask, wanted in ((categorical, True), (numeric, False)):
            declared = [column for column, flag in categorical_features.items() if flag == wanted]
            mask[find_positions(source.names, declared)] = True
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
    return encode(Cells(source, np.arange(len(source.names)), rows), *_declared_types(source, categorical_features))


def read_features(X: Any, categorical_features: Any = "auto") -> Table:
    """Type and code a table that has no target."""
    return _encode_source(read_source(X), None, categorical_features)


def read_data(X: Any, y: Any, categorical_features: Any = "auto", task: str = "auto") -> tuple[Table, Target]:
    """Type and code a table and its target, leaving out the rows that have none."""
    source = read_source(X)
    target, present = read_target(y, source.n_rows, task)
    return _encode_source(source, np.flatnonzero(present) if target.n_left_out else None, categorical_features), target


def read_separate_columns(columns: tuple[Any, ...], categorical_features: Any = "auto") -> Table:
    if not columns:
        raise ValueError("At least one column is needed.")
    series = [as_series(column) for column in columns]
    if len({len(column) for column in series}) > 1:
        raise ValueError(f"The columns have unequal lengths: {', '.join(str(len(column)) for column in series)}.")
    return read_features(pd.DataFrame(dict(enumerate(series))), categorical_features)
