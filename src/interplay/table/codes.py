"""Build, read and rearrange `Codes`."""

from collections.abc import Callable

import numpy as np

from ..kernels.codes import MISSING, MISSING_BYTE, Codes, read_columns

_PER_COLUMN = ("slot", "start", "stop", "base", "levels", "gaps")
_MOST_COPIED_BYTES = 1 << 27
_BYTES_PER_ENTRY = 8


def dense_codes(dense: np.ndarray, levels: np.ndarray, gaps: np.ndarray) -> Codes:
    nothing, no_entries = np.zeros(len(levels), np.intp), np.empty(0, np.int32)
    return Codes(dense, no_entries, no_entries, np.arange(len(levels)), nothing, nothing, nothing, levels, gaps)


def listed_codes(
    n_rows: int, starts: np.ndarray, rows: np.ndarray, entry_levels: np.ndarray, base: np.ndarray, levels: np.ndarray
) -> Codes:
    """From columns that lie end to end, each with its entries grouped by level."""
    starts = starts.astype(np.intp)
    gaps = np.bincount(np.searchsorted(starts[1:], np.flatnonzero(entry_levels == MISSING), "right"), None, len(base))
    entries = rows.astype(np.int32), entry_levels.astype(np.int32)
    base, levels = np.asarray(base, np.intp), np.asarray(levels, np.intp)
    per_column = np.full(len(base), -1), starts[:-1], starts[1:], base, levels, gaps
    return Codes(np.empty((0, n_rows), np.uint8), *entries, *per_column)


def lists_from_levels(matrix: np.ndarray) -> Codes:
    """From level numbers, (columns, rows), with MISSING for a gap. Every cell becomes an entry."""
    (n_columns, n_rows), rows = matrix.shape, np.argsort(matrix, axis=1)
    by_level, starts = np.take_along_axis(matrix, rows, axis=1), np.arange(n_columns + 1) * n_rows
    return listed_codes(n_rows, starts, rows.ravel(), by_level.ravel(), 0 * starts[1:], _count_levels(matrix))


def _count_levels(matrix: np.ndarray) -> np.ndarray:
    return matrix.max(axis=1, initial=MISSING).astype(np.intp) + 1


def codes_from_levels(matrix: np.ndarray) -> Codes:
    """From level numbers, (columns, rows), with MISSING for a gap."""
    levels = _count_levels(matrix)
    codes = dense_codes(matrix.astype(np.uint8, order="C"), levels, np.count_nonzero(matrix == MISSING, axis=1))
    wide = np.flatnonzero(levels > MISSING_BYTE)
    return with_lists(codes, wide, lists_from_levels(matrix[wide])) if len(wide) else codes


def read_levels(codes: Codes, columns: np.ndarray | list[int] | tuple[int, ...]) -> np.ndarray:
    """Level numbers, (columns, rows), with MISSING for a gap."""
    out = np.empty((len(columns), codes.dense.shape[1]), np.int32)
    read_columns(codes, np.array(columns, np.intp), out)
    return out


def take_columns(codes: Codes, columns: np.ndarray) -> Codes:
    """Some of the columns, sharing their cells with the original."""
    return codes._replace(**{name: getattr(codes, name)[columns] for name in _PER_COLUMN})


def _put(values: np.ndarray, columns: np.ndarray, new: np.ndarray | int) -> np.ndarray:
    """A changed copy, or the original if nothing changes: there may be millions of columns."""
    if (values[columns] == new).all():
        return values
    changed = values.copy()
    changed[columns] = new
    return changed


def with_lists(codes: Codes, columns: np.ndarray, lists: Codes) -> Codes:
    """Codes in which `lists` stand for the given columns. They share their bytes with the original."""
    lists = lists._replace(start=lists.start + len(codes.entry_rows), stop=lists.stop + len(codes.entry_rows))
    fields = {name: _put(getattr(codes, name), columns, getattr(lists, name)) for name in _PER_COLUMN}
    rows, levels = np.append(codes.entry_rows, lists.entry_rows), np.append(codes.entry_levels, lists.entry_levels)
    return Codes(codes.dense, rows, levels, **fields)


def with_bytes(codes: Codes, columns: np.ndarray, fill: Callable[[np.ndarray], np.ndarray]) -> Codes:
    """Codes in which the given columns have new levels, and the same gaps.

    `fill` writes their bytes, (columns, rows), and returns how many levels each has. A few columns beside very many
    become lists instead, such as a covariate beside a genome, whose bytes are too many to copy.
    """
    n_rows, n_new, is_kept = codes.dense.shape[1], len(columns), codes.slot >= 0
    is_kept[columns] = False
    kept = np.flatnonzero(is_kept)
    if len(kept) > max(_MOST_COPIED_BYTES / n_rows, _BYTES_PER_ENTRY * n_new):
        dense = np.empty((n_new, n_rows), np.uint8)
        levels = fill(dense)
        return with_lists(codes, columns, lists_from_levels(widen(dense))._replace(levels=levels))
    dense = np.empty((n_new + len(kept), n_rows), np.uint8)
    levels = _put(codes.levels, columns, fill(dense[:n_new]))
    np.take(codes.dense, codes.slot[kept], axis=0, out=dense[n_new:], mode="clip")
    slot = _put(codes.slot, np.append(columns, kept), np.arange(len(dense)))
    unlisted = {name: _put(getattr(codes, name), columns, 0) for name in ("start", "stop", "base")}
    return codes._replace(dense=dense, slot=slot, levels=levels, **unlisted)


def widen(dense: np.ndarray) -> np.ndarray:
    """Bytes as level numbers, with MISSING for a gap."""
    return np.where(dense == MISSING_BYTE, np.int32(MISSING), dense)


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
    if most > MISSING_BYTE:
        return with_lists(codes, columns, lists_from_levels(matrix))

    def fill(dense: np.ndarray) -> np.ndarray:
        dense[:] = matrix
        return _count_levels(matrix)

    return with_bytes(codes, columns, fill)
