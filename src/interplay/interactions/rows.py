"""Notice rows that are not independent: copies of each other, or rows of one customer or patient."""

import numpy as np
import pandas as pd

from ..scan.plan import BY_CHANCE, FEWEST_GROUPS
from ..table import Table, Target
from ..table.identifiers import has_identifier_name

_CELLS_AT_ONCE = 1 << 23
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _hashes(values: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(np.where(values == values, values + 0.0, np.nan).ravel()).reshape(values.shape)


def _entry_hashes(table: Table) -> np.ndarray:
    """Of each value in a sparse table, with its column."""
    matrix = table.cells.matrix
    columns = np.arange(table.n_columns, dtype=np.uint64).repeat(np.diff(matrix.indptr))
    return pd.util.hash_array(_hashes(matrix.data) + columns)


def _repeats(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The rows that another equals in every column, and a key that equal ones share."""
    rows, keys, columns = np.arange(table.n_rows), np.zeros(table.n_rows, np.uint64), table.usable
    if table.cells.source.is_sparse:
        np.add.at(keys, table.cells.matrix.indices, _entry_hashes(table))
        is_repeated = pd.Index(keys).duplicated(keep=False)
        return rows[is_repeated], keys[is_repeated]
    width = 1
    while len(rows) and len(columns):  # Few columns suffice to tell most rows apart.
        for hashes in _hashes(table.cells.numbers(columns[:width])[:, rows]):
            keys = keys * _MIXER + hashes
        is_repeated = pd.Index(keys).duplicated(keep=False)
        rows, keys, columns = rows[is_repeated], keys[is_repeated], columns[width:]
        width = max(min(4 * width, _CELLS_AT_ONCE // table.n_rows), 1)
    return rows, keys


def _log_chances(table: Table, rows: np.ndarray) -> np.ndarray:
    """Of each row's values, if the columns were independent."""
    if table.cells.source.is_sparse:
        values = pd.factorize(_entry_hashes(table))[0]
        log_chances = np.log(np.bincount(values)[values] / table.n_rows)
        return np.bincount(table.cells.matrix.indices, log_chances, table.n_rows)[rows]
    total = np.zeros(len(rows))
    for column in table.usable.tolist():
        levels = pd.factorize(table.cells.numbers([column])[0], use_na_sentinel=False)[0]
        total += np.log(np.bincount(levels)[levels[rows]] / table.n_rows)
        if total.max() < np.log(BY_CHANCE / table.n_rows):
            break
    return total


def copied_rows(table: Table, target: Target) -> np.ndarray:
    """The rows that repeat an earlier one, as oversampling or a careless join makes them.

    Repeats are normal among a few categories, and in a designed experiment. So they count only where the columns would
    seldom give such a row twice, and where such rows also agree on the target far more often than any two rows do.
    """
    rows, keys = _repeats(table)
    if not len(rows):
        return rows
    is_unlikely = _log_chances(table, rows) < np.log(BY_CHANCE / table.n_rows)
    rows, keys = rows[is_unlikely], keys[is_unlikely]
    given = (extra[rows] for extra in (target.values, target.groups, target.weights) if extra is not None)
    is_repeat, is_copy = pd.Index(keys).duplicated(), pd.MultiIndex.from_arrays([keys, *given]).duplicated()
    disagreement = 1.0 if target.is_numeric else 1 - np.sum((np.bincount(target.values) / table.n_rows) ** 2)
    agree = np.count_nonzero(is_repeat & ~is_copy) <= disagreement * np.count_nonzero(is_repeat) / 4
    return rows[is_copy & agree]


def named_identifiers(table: Table, columns: np.ndarray) -> dict[int, np.ndarray]:
    """The columns that are named like `customer_id` and hold text or whole numbers, with each row's level or -1."""
    if table.names.dtype.kind != "O":
        return {}
    named = zip(columns.tolist(), table.names[columns].tolist(), strict=True)
    suspects = (column for column, name in named if has_identifier_name(name))
    read = table.cells.numbers if table.cells.source.is_sparse else table.cells.native  # Floats would merge long ones.
    values = {column: read(np.array([column]))[0] for column in suspects}
    return {column: pd.factorize(own)[0] for column, own in values.items() if not np.nansum(own % 1)}


def likeliest_grouping(identifiers: dict[int, np.ndarray], target: Target) -> tuple[int, np.ndarray] | None:
    """Of those that repeat and have many values, the one whose rows agree most on the target, and each row's group."""
    ranks = pd.Series(target.values).rank().to_numpy() - (len(target.values) + 1) / 2
    groupings = {
        column: np.where(levels < 0, levels.max() + np.cumsum(levels < 0), levels)  # A gap is a group of its own.
        for column, levels in identifiers.items()
        if FEWEST_GROUPS < levels.max() + 1 < np.count_nonzero(levels >= 0)
    }
    return max(groupings.items(), key=lambda item: np.sum(np.bincount(item[1], ranks) ** 2), default=None)
