"""Build, read and rearrange `Codes`."""

import numpy as np

from ..kernels.codes import MISSING, MISSING_BYTE, Codes, read_columns

_PER_COLUMN = ("slot", "start", "stop", "base", "levels", "gaps")


def dense_codes(dense: np.ndarray, levels: np.ndarray, gaps: np.ndarray) -> Codes:
    nothing, no_entries = np.zeros(len(dense), np.intp), np.empty(0, np.int32)
    return Codes(dense, no_entries, no_entries, np.arange(len(dense)), nothing, nothing, nothing, levels, gaps)


def listed_codes(
    n_rows: int, starts: np.ndarray, rows: np.ndarray, entry_levels: np.ndarray, base: np.ndarray, levels: np.ndarray
) -> Codes:
    """From columns that lie end to end, each with its entries grouped by level."""
    starts = starts.astype(np.intp)
    gaps = np.diff(np.searchsorted(np.flatnonzero(entry_levels == MISSING), starts))
    entries = rows.astype(np.int32), entry_levels.astype(np.int32)
    per_column = np.full(len(base), -1), starts[:-1], starts[1:], base.astype(np.intp), levels.astype(np.intp), gaps
    return Codes(np.empty((0, n_rows), np.uint8), *entries, *per_column)


def codes_from_levels(matrix: np.ndarray) -> Codes:
    """From level numbers, (columns, rows), with MISSING for a gap."""
    levels = matrix.max(axis=1, initial=MISSING).astype(np.intp) + 1
    codes = dense_codes(matrix.astype(np.uint8, order="C"), levels, np.count_nonzero(matrix == MISSING, axis=1))
    wide = np.flatnonzero(levels > MISSING_BYTE)
    if not len(wide):
        return codes
    n_rows, rows = matrix.shape[1], np.argsort(matrix[wide], axis=1)
    by_level = np.take_along_axis(matrix[wide], rows, axis=1)
    starts = np.arange(len(wide) + 1) * n_rows
    return with_columns(
        codes, wide, listed_codes(n_rows, starts, rows.ravel(), by_level.ravel(), 0 * wide, levels[wide])
    )


def read_levels(codes: Codes, columns: np.ndarray | list[int] | tuple[int, ...]) -> np.ndarray:
    """Level numbers, (columns, rows), with MISSING for a gap."""
    out = np.empty((len(columns), codes.dense.shape[1]), np.int32)
    read_columns(codes, np.array(columns, np.intp), out)
    return out


def take_columns(codes: Codes, columns: np.ndarray) -> Codes:
    """Some of the columns, sharing their cells with the original."""
    return codes._replace(**{name: getattr(codes, name)[columns] for name in _PER_COLUMN})


def with_columns(codes: Codes, columns: np.ndarray, new: Codes) -> Codes:
    """A copy in which `new` stands for the given columns, which are in rising order."""
    if len(columns) == len(codes.slot):
        return new
    if not len(columns):
        return codes
    kept = codes.slot >= 0
    kept[columns] = False
    dense = np.empty((kept.sum() + len(new.dense), codes.dense.shape[1]), np.uint8)
    dense[: len(new.dense)] = new.dense
    np.take(codes.dense, codes.slot[kept], axis=0, out=dense[len(new.dense) :], mode="clip")
    fields = {name: getattr(codes, name).copy() for name in _PER_COLUMN}
    fields["slot"][kept] = np.arange(len(new.dense), len(dense))
    for name, values in fields.items():
        values[columns] = getattr(new, name) + (len(codes.entry_rows) if name in ("start", "stop") else 0)
    rows, levels = np.append(codes.entry_rows, new.entry_rows), np.append(codes.entry_levels, new.entry_levels)
    return Codes(dense, rows, levels, **fields)


def pool_rare_levels(codes: Codes, most: int) -> Codes:
    """In columns with over `most` levels, merge the rarest into one. Levels that are equally rare stay together."""
    columns = np.flatnonzero(codes.levels > most)
    if not len(columns):
        return codes
    matrix = read_levels(codes, columns)
    for levels in matrix:
        counts = np.bincount(levels[levels != MISSING], minlength=most)
        common = counts > np.sort(counts)[-most]
        if not common.any():  # All equally common: merge neighbours, or nothing would be left.
            merged = np.arange(len(counts)) * most // len(counts)
        else:
            merged = np.where(common, np.cumsum(common) - 1, common.sum())
        levels[:] = np.append(merged, MISSING)[levels]
    return with_columns(codes, columns, codes_from_levels(matrix))
