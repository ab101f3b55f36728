"""Cross one partition of the rows, the *anchor*, with many columns, and sum a term over each table's counts.

With n log n as the term the sums give entropies. The terms are integers, so no sum depends on its order. Only rows
present in both count. For each column, `out` gets the sum over the cells, over the anchor's margin, over the column's
margin, and the number of rows.
"""

import numpy as np

from .codes import MISSING, Codes, group_rows
from .jit import helper, kernel
from .planes import Planes, count_rows
from .vectors import BITS, LANES

CELLS, ANCHOR, COLUMN, ROWS = range(4)


@helper
def _add_level_terms(
    planes: Planes, shelf: int, counts: np.ndarray, size: int, term: np.ndarray, levels: np.ndarray, rows: np.ndarray
) -> None:
    """From the counts in a set of `size` rows, add each lane's terms over its levels and for its present rows."""
    for panel in range(planes.shelf_panels[shelf], planes.shelf_panels[shelf + 1]):
        n_planes, has_gaps = planes.panel_levels[panel] - 1, planes.panel_gaps[panel]
        for lane in range(LANES):
            at = planes.panel_at[panel] + lane
            present = size - counts[np.uint64(at + n_planes * LANES)] if has_gaps else size
            rest, total = present, 0
            for plane in range(n_planes):
                count = counts[np.uint64(at + plane * LANES)]
                total += term[np.uint64(count)]
                rest -= count
            place = np.uint64(panel * LANES + lane)
            levels[place] += total + term[np.uint64(rest)]
            rows[place] += term[np.uint64(present)]


@kernel
def cross_planes(planes: Planes, anchors: np.ndarray, term: np.ndarray, first: int, last: int, out: np.ndarray) -> None:
    """Fill out[:, anchor, lane] for the lanes of some shelves. It must start as zeros."""
    cells, rows = np.empty(anchors.shape[1], np.int32), np.empty(anchors.shape[1], np.int32)
    for index in range(len(anchors)):
        anchor = anchors[index]
        n_levels = _count_levels(anchor)
        for row in range(len(anchor)):
            cells[row] = n_levels if anchor[row] == MISSING else anchor[row]
        starts = np.empty(4 * (n_levels + 1) + 1, np.int32)
        group_rows(cells, n_levels + 1, starts, rows)
        for shelf in range(first, last):
            width = planes.shelf_width[shelf]
            counts, margin = np.empty(width + BITS, np.int32), np.zeros(width, np.int32)
            for level in range(n_levels):
                start, stop = starts[level], starts[level + 1]
                count_rows(planes, shelf, rows, start, stop, counts, 0)
                _add_level_terms(planes, shelf, counts, stop - start, term, out[CELLS, index], out[ANCHOR, index])
                for position in range(width):
                    margin[position] += counts[position]
            _add_level_terms(planes, shelf, margin, starts[n_levels], term, out[COLUMN, index], out[ROWS, index])
            for panel in range(planes.shelf_panels[shelf], planes.shelf_panels[shelf + 1]):
                gaps_at = planes.panel_at[panel] + (planes.panel_levels[panel] - 1) * LANES
                for lane in range(LANES):
                    gaps = margin[gaps_at + lane] if planes.panel_gaps[panel] else 0
                    out[ROWS, index, panel * LANES + lane] = starts[n_levels] - gaps


@kernel
def cross_lists(
    codes: Codes, columns: np.ndarray, anchors: np.ndarray, term: np.ndarray, at: int, out: np.ndarray
) -> None:
    """Fill out[:, anchor, at + i] for each listed column, at a cost in proportion to its entries."""
    for index in range(len(anchors)):
        anchor = anchors[index]
        counts = np.zeros((3, _count_levels(anchor) + 1), np.int64)
        sizes, n_present, anchor_terms = counts[0], 0, 0
        for level in anchor:
            if level != MISSING:
                anchor_terms += term[sizes[level] + 1] - term[sizes[level]]
                sizes[level] += 1
                n_present += 1
        for place in range(len(columns)):
            sums = _cross_list(codes, columns[place], anchor, term, counts, anchor_terms, n_present)
            for kind in range(4):
                out[kind, index, at + place] = sums[kind]


@helper
def _cross_list(
    codes: Codes, column: int, anchor: np.ndarray, term: np.ndarray, counts: np.ndarray, anchor_terms: int, rows: int
) -> tuple[int, int, int, int]:
    """Every row starts in the column's base level, and each entry moves its row out."""
    sizes, moved, in_run = counts[0], counts[1], counts[2]
    start, stop = codes.start[column], codes.stop[column]
    cell_terms, level_terms, in_base = anchor_terms, 0, rows
    while start < stop:
        end, level, size = start, codes.entry_levels[start], 0
        while end < stop and codes.entry_levels[end] == level:
            cell = anchor[codes.entry_rows[end]]
            end += 1
            if cell == MISSING or level == codes.base[column]:
                continue
            cell_terms += term[sizes[cell] - moved[cell] - 1] - term[sizes[cell] - moved[cell]]
            if level == MISSING:
                anchor_terms += term[sizes[cell] - in_run[cell] - 1] - term[sizes[cell] - in_run[cell]]
            else:
                cell_terms += term[in_run[cell] + 1] - term[in_run[cell]]
            moved[cell] += 1
            in_run[cell] += 1
            size += 1
        _clear(in_run, anchor, codes.entry_rows[start:end])
        in_base -= size
        rows -= size if level == MISSING else 0
        level_terms += 0 if level == MISSING else term[size]
        start = end
    _clear(moved, anchor, codes.entry_rows[codes.start[column] : stop])
    return cell_terms, anchor_terms, level_terms + term[in_base], rows


@helper
def _count_levels(anchor: np.ndarray) -> int:
    highest = np.int32(MISSING)
    for row in range(len(anchor)):
        highest = max(highest, anchor[row])
    return int(highest) + 1


@helper
def _clear(counts: np.ndarray, anchor: np.ndarray, rows: np.ndarray) -> None:
    for row in rows:
        counts[anchor[row]] = 0  # MISSING wraps around to a spare count.
