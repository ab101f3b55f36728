"""Blocks of numbers that stay on disk, and are fetched a few columns at a time."""

import mmap
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from tempfile import SpooledTemporaryFile, TemporaryFile
from threading import Lock
from typing import NamedTuple

import numpy as np

from ..execution import in_turn, spans
from .lines import as_lines, as_slice

PIECE_BYTES = 1 << 25  # The most of a stored table to hold at once, unless one column is larger.
_BAND_BYTES = 1 << 14  # Of each row of a mapped file: whole pages, so that none is read twice.


@dataclass(frozen=True)
class StoredBlock:
    """Stands for a 2-D array that is not in memory."""

    shape: tuple[int, int]
    dtype: np.dtype
    read: Callable[[np.ndarray], np.ndarray]  # some whole columns, as (columns, rows); threads may call it at once

    def pieces(self, columns: np.ndarray) -> list[np.ndarray]:
        """Sets of columns that are small enough to read."""
        step = PIECE_BYTES // (self.shape[0] * self.dtype.itemsize)
        return [columns[start:stop] for start, stop in spans(len(columns), step)]

    def take(self, columns: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        """Some columns of some rows, or of all, as (columns, rows)."""
        if rows is None:
            return self.read(columns)
        return np.concatenate([self.read(piece).take(rows, axis=1) for piece in self.pieces(columns)])

    def sample(self, columns: np.ndarray, rows: np.ndarray) -> Sample:
        """Copy these rows of some columns, which are in rising order, to where they are quick to read."""
        scratch = Scratch(len(columns), self.dtype)
        for piece in in_turn(self.pieces(np.arange(len(columns))), "Sampling rows"):
            scratch.append(piece, self.take(columns[piece], rows))
        return Sample(scratch.block(), columns)

    def __reduce__(self) -> tuple:
        """Another process may not see this one's files, so it gets the values."""
        return StoredBlock, (self.shape, self.dtype, partial(np.take, self.read(np.arange(self.shape[1])), axis=0))


class Sample(NamedTuple):
    """Some rows of a copy of part of a stored block."""

    copy: StoredBlock
    columns: np.ndarray  # of the original, in rising order
    rows: np.ndarray | None = None  # of the copy; None: all

    def take_rows(self, rows: np.ndarray) -> Sample:
        return self._replace(rows=rows if self.rows is None else self.rows[rows])

    def read(self, columns: np.ndarray) -> np.ndarray:
        return self.copy.take(self.columns.searchsorted(columns), self.rows)


class ScratchFile:
    """Bytes in a temporary file, which stays in memory while it is small and goes when this object does."""

    def __init__(self) -> None:
        self._file, self._lock = SpooledTemporaryFile(PIECE_BYTES), Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, values: np.ndarray) -> int:
        """Write a C-ordered array, and return where it starts."""
        with self._lock:
            offset = self._file.seek(0, 2)
            self._file.write(values.reshape(-1).data)
        return offset

    def read_into(self, out: np.ndarray, offset: int) -> np.ndarray:
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(out.reshape(-1).data)
        return out


class Scratch:
    """Takes a table in pieces, such as runs of rows, and gives it back by column.

    A *band* is a set of columns that always arrive together, their rows in order.
    """

    def __init__(self, n_columns: int, dtype: np.dtype) -> None:
        self._file, self._dtype = ScratchFile(), dtype.newbyteorder("=")
        self._band_of, self._place = np.full(n_columns, -1), np.zeros(n_columns, np.intp)
        self._bands: list[list[tuple[int, int]]] = []  # each piece's offset and rows

    def append(self, columns: np.ndarray, values: np.ndarray) -> None:
        """Add the next rows of a band, as (columns, rows)."""
        if not values.size:
            return
        if self._band_of[columns[0]] < 0:
            self._band_of[columns], self._place[columns] = len(self._bands), np.arange(len(columns))
            self._bands.append([])
        offset = self._file.append(as_lines(values, self._dtype))
        self._bands[self._band_of[columns[0]]].append((offset, values.shape[1]))

    @property
    def n_rows(self) -> int:
        return sum(n_rows for _, n_rows in self._bands[0]) if self._bands else 0

    def block(self) -> StoredBlock:
        return StoredBlock((self.n_rows, len(self._place)), self._dtype, self._read)

    def _read(self, columns: np.ndarray) -> np.ndarray:
        out = np.empty((len(columns), self.n_rows), self._dtype)
        bands, places = self._band_of[columns], self._place[columns]
        # Neighbours in a band lie end to end in each of its pieces.
        edges = [0, *(np.flatnonzero((np.diff(bands) != 0) | (np.diff(places) != 1)) + 1).tolist(), len(columns)]
        for start, stop in pairwise(edges):
            row = 0
            for offset, n_rows in self._bands[bands[start]]:
                piece = np.empty((stop - start, n_rows), self._dtype)
                at = offset + int(places[start]) * n_rows * piece.itemsize
                out[start:stop, row : row + n_rows] = self._file.read_into(piece, at)
                row += n_rows
        return out


def mapped_block(array: np.ndarray) -> StoredBlock | None:
    """A block for a large memory-mapped array, whose pages would count as memory if they stayed mapped."""
    if array.nbytes <= PIECE_BYTES or _find_mapping(array) is None:
        return None
    if array.strides[0] == array.itemsize:
        read = partial(_read_mapped, array)
        return StoredBlock((len(array), array.shape[1]), array.dtype.newbyteorder("="), read)
    # Every page holds many columns, so each column would cost a reading of the whole file.
    scratch, width = Scratch(array.shape[1], array.dtype), min(array.shape[1], _BAND_BYTES // array.itemsize)
    row_spans = spans(len(array), PIECE_BYTES // (width * array.itemsize))
    pieces = [(band, rows) for band in spans(array.shape[1], width) for rows in row_spans]
    for band, rows in in_turn(pieces, "Reading rows"):
        scratch.append(np.arange(*band), array[slice(*rows), slice(*band)].T)
        let_go(array)
    return scratch.block()


def on_disk(array: np.ndarray) -> np.ndarray:
    """A copy in a temporary file, which takes memory only from being read until `let_go`."""
    with TemporaryFile() as file:
        array.tofile(file)
        file.flush()
        return np.asarray(np.memmap(file, array.dtype, "r+", shape=array.shape))


def let_go(array: np.ndarray) -> None:
    """Give back the pages of an array that a file holds. Any other array is left alone."""
    if (mapping := _find_mapping(array)) is not None and hasattr(mmap, "MADV_DONTNEED"):  # Windows has no such call.
        mapping.madvise(mmap.MADV_DONTNEED)


def _find_mapping(array: np.ndarray) -> mmap.mmap | None:
    """Not that of a copy-on-write array, whose changes would go with its pages."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    is_shared = isinstance(array, np.memmap) and array.mode != "c"
    return array.base if is_shared and isinstance(array.base, mmap.mmap) else None


def _read_mapped(array: np.ndarray, columns: np.ndarray) -> np.ndarray:
    values = as_lines(array.T[as_slice(columns)], array.dtype.newbyteorder("="))
    let_go(array)
    return values
