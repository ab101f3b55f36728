"""Count the distinct values and gaps of dense columns, and write the categorical ones as bytes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..execution import map_tiles
from ..kernels.codes import MISSING_BYTE, Codes
from ..kernels.encoding import count_ready_levels, encode_few_valued
from .blocks import may_have_rounded
from .cells import Cells
from .codes import dense_codes, lists_from_levels, with_lists
from .lines import FEW_CELLS, as_lines, copy_lines

MAX_CATEGORIES = 10  # A numeric column with at most this many distinct values is categorical.
_MANY = MAX_CATEGORIES + 1
_HEAD = 16  # rows, which mostly tell measurements from small counts


def refuse_infinity(cells: Cells, columns: np.ndarray) -> None:
    if len(columns):
        name = cells.source.names[[cells.columns[columns[0]]]].tolist()[0]
        raise ValueError(f"Column {name!r} holds infinity. Replace it with a number or a missing value.")


class _Tile(NamedTuple):
    """Some columns of one block, and their share of the result."""

    cells: Cells
    columns: np.ndarray
    categorical: np.ndarray  # whatever their values
    dense: np.ndarray
    levels: np.ndarray
    gaps: np.ndarray

    def encode(self) -> dict[int, np.ndarray]:
        """Fill the result. Return the levels of the columns that have too many for a byte."""
        values = self.cells.native(self.columns)
        head = values[:, :_HEAD]
        if values.size >= FEW_CELLS and (values.itemsize == 1 or _are_small_counts(head)):
            self._take_ready_codes(values)
            if len(rest := np.flatnonzero(self.levels < 0)):
                self._code_few_valued(values[rest], rest)
        elif _are_many_valued(head):
            self.levels[:], self.gaps[:] = _MANY, self._count_gaps(values, self.columns)
        else:
            self._code_few_valued(values, np.arange(len(values)))
        wide = {}
        for index in np.flatnonzero(self.categorical & (self.levels > MAX_CATEGORIES)):
            levels, distinct = pd.factorize(values[index], sort=True)
            self.levels[index], self.dense[index] = len(distinct), levels
            if len(distinct) > MISSING_BYTE:
                wide[int(self.columns[index])] = levels.astype(np.int32)
        return wide

    def _count_gaps(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray | int:
        if values.dtype.kind != "f" or (is_finite := np.isfinite(values)).all():
            return 0
        if (is_infinite := np.isinf(values)).any():
            refuse_infinity(self.cells, columns[is_infinite.any(axis=1)])
        return values.shape[1] - is_finite.sum(axis=1, dtype=np.int32)

    def _take_ready_codes(self, values: np.ndarray) -> None:
        """Columns that are not their own codes get -1 levels."""
        copy_lines(values.view(np.uint8) if values.itemsize == 1 else _as_bytes(values), self.dense)
        count_ready_levels(self.dense, MAX_CATEGORIES, self.levels, self.gaps)
        if values.dtype.kind != "f":
            self.levels[self.gaps > 0] = -1  # These are no gaps, but -1 or 255.

    def _code_few_valued(self, values: np.ndarray, here: np.ndarray) -> None:
        if values.itemsize == 1:
            lines = as_lines(values, values.dtype).view(np.int8 if values.dtype.kind == "i" else np.uint8)
        else:
            lines = as_lines(values, float)
            if values.dtype.kind in "iu" and may_have_rounded(lines):
                lines[:] = np.unique(values, return_inverse=True)[1].reshape(lines.shape)
        self.gaps[here] = self._count_gaps(lines, self.columns[here])
        dense, levels = np.empty(lines.shape, np.uint8), np.empty(len(lines), np.intp)
        encode_few_valued(lines, MAX_CATEGORIES, dense, levels)
        self.levels[here], self.dense[here[levels < _MANY]] = levels, dense[levels < _MANY]


def _are_many_valued(head: np.ndarray) -> bool:
    ordered = np.sort(as_lines(head, float), axis=1)
    return bool((np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1) >= MAX_CATEGORIES).all())


def _are_small_counts(head: np.ndarray) -> bool:
    """Whether most columns start like codes."""
    return bool(np.mean((_as_bytes(head) + np.uint8(1) <= MAX_CATEGORIES).all(axis=1)) > 0.5)


def _as_bytes(values: np.ndarray) -> np.ndarray:
    """In the same layout. NaN becomes MISSING_BYTE, and any other value that fits no byte becomes 254."""
    with np.errstate(invalid="ignore"):
        small = np.minimum(values.astype(np.uint8), MISSING_BYTE - 1)
    if (differs := small != values).any():
        small |= differs.view(np.uint8) * np.uint8(MISSING_BYTE - 1)
        small &= ~differs.view(np.uint8)
        small |= np.isnan(values)
    return small


def encode_dense(cells: Cells, categorical: np.ndarray, numeric: np.ndarray) -> Codes:
    """Columns with too many values, unless declared categorical, get MAX_CATEGORIES + 1 levels and no bytes."""
    n_columns = len(cells.columns)
    dense = np.empty((n_columns, cells.n_rows), np.uint8)  # Rows that are never written take no memory.
    levels, gaps = np.empty((2, n_columns), np.intp)
    # A block's columns take neighbouring slots, so that a tile writes straight into `dense`.
    block_of = cells.source.block_of[cells.columns]
    order = np.argsort(block_of, kind="stable")

    def encode_tile(slots: slice) -> dict[int, np.ndarray]:
        columns = order[slots]
        return _Tile(cells, columns, categorical[columns], dense[slots], levels[slots], gaps[slots]).encode()

    tiles, first = [], 0
    for block, width in zip(cells.source.blocks, np.bincount(block_of).tolist(), strict=False):
        tiles += [slice(first + start, first + stop) for start, stop in cells.tiles(width, block.dtype.itemsize)]
        first += width
    wide = {
        column: found for part in map_tiles(encode_tile, tiles, "Reading columns") for column, found in part.items()
    }

    has_bytes = ~numeric[order] & (levels <= np.where(categorical[order], MISSING_BYTE, MAX_CATEGORIES))
    slots, back = _close_up(dense, has_bytes), np.argsort(order)
    codes = dense_codes(dense, levels[back], gaps[back])._replace(slot=slots[back])
    return with_lists(codes, np.array(list(wide)), lists_from_levels(np.array(list(wide.values())))) if wide else codes


def _close_up(dense: np.ndarray, is_used: np.ndarray) -> np.ndarray:
    """Drop the unused rows in place, by moving the last ones into them. Return each row's new place, or -1."""
    n_used, places = int(is_used.sum()), np.where(is_used, np.arange(len(dense)), -1)
    holes, moved = np.flatnonzero(~is_used[:n_used]), n_used + np.flatnonzero(is_used[n_used:])
    dense[holes], places[moved] = dense[moved], holes
    dense.resize((n_used, dense.shape[1]), refcheck=False)
    return places
