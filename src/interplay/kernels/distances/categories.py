"""Count the categorical columns in which two rows are both present and differ."""

import numpy as np

from ..codes import MISSING_BYTE
from ..counting.planes import Planes, count_rows
from ..jit import kernel
from ..simd.bits import LINE_BYTES, sum_lines
from ..simd.vectors import BITS, LANES, load, splat, store
from .neighbours import Sets

_COLUMNS_PER_PASS = 1024  # Their lines of one strip stay in the cache.


@kernel
def pack_differences(dense: np.ndarray, slots: np.ndarray, first_lines: np.ndarray, strip_bytes: np.ndarray) -> None:
    """Give each level of each column a line with a bit for every row that has another level."""
    for column in range(len(slots)):
        stored = dense[slots[column]]
        for level in range(first_lines[column + 1] - first_lines[column]):
            own, gap = np.uint8(level), np.uint8(MISSING_BYTE)
            for start in range(0, len(stored), LINE_BYTES):
                line, bit = (
                    strip_bytes[start // BITS, first_lines[column] + level],
                    np.uint8(1 << start // LINE_BYTES % 8),
                )
                values = stored[start : start + LINE_BYTES]
                for byte in range(len(values)):
                    line[byte] |= bit if (values[byte] != own) & (values[byte] != gap) else np.uint8(0)


@kernel
def add_category_distances(
    dense: np.ndarray,
    slots: np.ndarray,
    first_lines: np.ndarray,
    strips: np.ndarray,
    rows: np.ndarray,
    first: int,
    out: np.ndarray,
) -> None:
    """Add the distances from `rows` to the rows from `first` on, or from a little earlier. Line 0 must be empty."""
    lines, counts = np.empty((len(rows), _COLUMNS_PER_PASS + LANES), np.int32), np.empty(BITS, np.int32)
    for start in range(0, len(slots), _COLUMNS_PER_PASS):
        n_lines = min(_COLUMNS_PER_PASS, len(slots) - start)
        for column in range(n_lines):
            stored, first_line = dense[slots[start + column]], first_lines[start + column]
            for index in range(len(rows)):
                level = stored[np.uint64(rows[index])]
                lines[index, column] = 0 if level == MISSING_BYTE else first_line + level
        for strip in range(first // BITS, len(strips)):
            width = min(BITS, dense.shape[1] - strip * BITS)
            for index in range(len(rows)):
                sum_lines(strips[strip], lines[index], 0, n_lines, counts, 0, width)
                distances = out[index, strip * BITS :]
                for other in range(width):
                    distances[other] += counts[other]


@kernel
def add_category_differences(planes: Planes, sets: Sets, out: np.ndarray) -> None:
    """Add each pair's weights to out[channel, lane] for the columns where it differs."""
    zero, one = splat(np.int32(0)), splat(np.int32(1))
    itself = np.empty(1, np.int32)
    for shelf in range(len(planes.shelf_width)):
        first, last = planes.shelf_panels[shelf], planes.shelf_panels[shelf + 1]
        room = planes.shelf_width[shelf] + BITS
        own, counts, differing = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
        itself[0] = -1
        for index in range(len(sets.rows)):
            start, stop = sets.starts[index], sets.starts[index + 1]
            if start == stop:
                continue
            if itself[0] != sets.rows[index]:
                itself[0] = sets.rows[index]
                count_rows(planes, shelf, itself, 0, 1, own, 0)
            count_rows(planes, shelf, sets.members, start, stop, counts, 0)
            for panel in range(first, last):
                at, n_planes = planes.panel_at[panel], planes.panel_levels[panel] - 1
                present, in_first_level, past_first_level, total = splat(np.int32(stop - start)), one, zero, zero
                if planes.panel_gaps[panel]:
                    present -= load(counts, at + n_planes * LANES)
                    in_first_level -= load(own, at + n_planes * LANES)
                for plane in range(n_planes):
                    in_level, count = load(own, at + plane * LANES), load(counts, at + plane * LANES)
                    total += (zero - in_level) & (present - count)
                    in_first_level -= in_level
                    past_first_level += count
                store(differing, (panel - first) * LANES, total + ((zero - in_first_level) & past_first_level))
            for channel in range(len(out)):
                weight, sums = sets.weights[index, channel], out[channel, first * LANES : last * LANES]
                if weight:
                    for lane in range(len(sums)):
                        sums[lane] += weight * differing[lane]
