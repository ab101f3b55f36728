"""Bit planes: one bit per row for each level of each column, laid out so that vector lanes hold different columns."""

from typing import NamedTuple

import numpy as np

from ..codes import MISSING_BYTE, Codes
from ..jit import helper, kernel
from ..simd.bits import LINE_BYTES, sum_lines
from ..simd.transpose import transpose_bytes
from ..simd.vectors import BITS, LANES


class Planes(NamedTuple):
    """A *panel* is 16 columns side by side: 16 positions for each level but the first, then 16 for gaps if it has any.

    The first level is what the others leave over. A *shelf* is a run of panels that fills whole strips, usually one.
    """

    bits: np.ndarray  # uint64, (strips, rows * 8): a line per row
    columns: np.ndarray  # the column in each lane, -1 in spare ones
    panel_at: np.ndarray  # its first position, from the start of its shelf
    panel_levels: np.ndarray
    panel_gaps: np.ndarray  # 0 or 1
    shelf_panels: np.ndarray  # where each shelf's panels start, and where the last ends
    shelf_strips: np.ndarray  # likewise for strips
    shelf_width: np.ndarray  # positions in use


@kernel
def pack_shelves(
    codes: Codes, planes: Planes, strip_bytes: np.ndarray, shelves: tuple[int, int], rows: tuple[int, int]
) -> None:
    """Fill the bits of a range of shelves and of rows. `strip_bytes` is `planes.bits` as (strips, rows, 64) bytes."""
    top, bottom = rows
    scratch = np.empty(bottom - top, np.uint8)
    for shelf in range(shelves[0], shelves[1]):
        first_strip = planes.shelf_strips[shelf]
        by_byte = np.zeros((planes.shelf_strips[shelf + 1] - first_strip, LINE_BYTES, bottom - top), np.uint8)
        for panel in range(planes.shelf_panels[shelf], planes.shelf_panels[shelf + 1]):
            _mark_panel(codes, planes, panel, top, scratch, by_byte)
        for strip in range(len(by_byte)):
            transpose_bytes(by_byte[strip], 0, bottom - top, strip_bytes[first_strip + strip, top:bottom])


@helper
def _mark_panel(codes: Codes, planes: Planes, panel: int, top: int, scratch: np.ndarray, by_byte: np.ndarray) -> None:
    n_levels = planes.panel_levels[panel]
    for lane in range(LANES):
        column = planes.columns[panel * LANES + lane]
        if column < 0:
            break
        if codes.slot[column] >= 0:
            levels = codes.dense[codes.slot[column], top : top + len(scratch)]
        else:
            levels = scratch
            spread_entries(codes, column, top, levels)
        for plane in range(n_levels - 1 + planes.panel_gaps[panel]):
            position = planes.panel_at[panel] + plane * LANES + lane
            level = np.uint8(plane + 1 if plane + 1 < n_levels else MISSING_BYTE)
            bit, target = np.uint8(1 << position % BITS // LINE_BYTES), by_byte[position // BITS, position % LINE_BYTES]
            for row in range(len(levels)):
                target[row] |= bit if levels[row] == level else np.uint8(0)


@helper
def spread_entries(codes: Codes, column: int, top: int, out: np.ndarray) -> None:
    """Write a list's levels as bytes, for the rows from `top` on."""
    for row in range(len(out)):
        out[row] = codes.base[column]
    for entry in range(codes.start[column], codes.stop[column]):
        row = codes.entry_rows[entry] - top
        if 0 <= row < len(out):
            out[row] = codes.entry_levels[entry]  # MISSING wraps around to MISSING_BYTE.


@helper
def count_rows(
    planes: Planes, shelf: int, rows: np.ndarray, start: int, stop: int, counts: np.ndarray, at: int
) -> None:
    """Set counts[at + position] to the count of each of a shelf's positions among rows[start:stop]."""
    first = planes.shelf_strips[shelf]
    for strip in range(planes.shelf_strips[shelf + 1] - first):
        width = planes.shelf_width[shelf] - strip * BITS
        sum_lines(planes.bits[first + strip], rows, start, stop, counts, at + strip * BITS, width)
