"""Bit planes: one bit per row for each level of each column, laid out so that vector lanes hold different columns."""

from typing import NamedTuple

import numpy as np

from .bits import LINE_BYTES, sum_lines
from .codes import MISSING, Codes, read_column
from .jit import helper, kernel
from .transpose import transpose_bytes
from .vectors import BITS, LANES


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
def pack_shelves(codes: Codes, planes: Planes, strip_bytes: np.ndarray, first: int, last: int) -> None:
    """Fill the bits of some shelves. `strip_bytes` is `planes.bits` seen as (strips, rows, 64) bytes."""
    n_rows = codes.dense.shape[1]
    levels = np.empty(n_rows, np.int32)
    for shelf in range(first, last):
        first_strip = planes.shelf_strips[shelf]
        by_byte = np.zeros((planes.shelf_strips[shelf + 1] - first_strip, LINE_BYTES, n_rows), np.uint8)
        for panel in range(planes.shelf_panels[shelf], planes.shelf_panels[shelf + 1]):
            n_levels = planes.panel_levels[panel]
            for lane in range(LANES):
                column = planes.columns[panel * LANES + lane]
                if column < 0:
                    continue
                read_column(codes, column, levels)
                for plane in range(n_levels - 1 + planes.panel_gaps[panel]):
                    position = planes.panel_at[panel] + plane * LANES + lane
                    level = plane + 1 if plane + 1 < n_levels else MISSING
                    target = by_byte[position // BITS, position % LINE_BYTES]
                    _mark_level(levels, np.int32(level), np.uint8(1 << position % BITS // LINE_BYTES), target)
        for strip in range(len(by_byte)):
            transpose_bytes(by_byte[strip], 0, n_rows, strip_bytes[first_strip + strip])


@helper
def _mark_level(levels: np.ndarray, level: np.int32, bit: np.uint8, target: np.ndarray) -> None:
    for row in range(len(levels)):
        target[row] |= bit if levels[row] == level else np.uint8(0)


@helper
def count_rows(
    planes: Planes, shelf: int, rows: np.ndarray, start: int, stop: int, counts: np.ndarray, at: int
) -> None:
    """Set counts[at + position] to the count of each of a shelf's positions among rows[start:stop]."""
    first = planes.shelf_strips[shelf]
    for strip in range(planes.shelf_strips[shelf + 1] - first):
        width = planes.shelf_width[shelf] - strip * BITS
        sum_lines(planes.bits[first + strip], rows, start, stop, counts, at + strip * BITS, width)
