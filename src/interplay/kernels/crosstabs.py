"""Cross one partition of the rows, the *anchor*, with many columns, and sum a term over each table's counts.

With n log n as the term the sums give entropies. The terms are integers, so no sum depends on its order. Only rows
present in both count. For each column, `out` gets the sum over the cells, over the anchor's margin, over the column's
margin, and the number of rows.
"""

import numpy as np

from .codes import MISSING, Codes, group_rows
from .jit import helper, inline, kernel
from .planes import Planes, count_rows
from .vectors import BITS, LANES

CELLS, ANCHOR, COLUMN, ROWS = range(4)


@kernel
def count_totals(planes: Planes, rows: np.ndarray, first: int, last: int, totals: np.ndarray) -> None:
    """Count every position of some shelves in all `rows`. `totals` has 512 places for each strip."""
    for shelf in range(first, last):
        count_rows(planes, shelf, rows, 0, len(rows), totals, planes.shelf_strips[shelf] * BITS)


@kernel
def cross_planes(
    planes: Planes, totals: np.ndarray, anchors: np.ndarray, term: np.ndarray, first: int, last: int, out: np.ndarray
) -> None:
    """Fill the lanes of some shelves. `out` is (4, anchors, lanes), and its last lane is the last of `planes`."""
    n_levels, most_levels, widest = np.empty(len(anchors), np.intp), 0, 0
    for index in range(len(anchors)):
        n_levels[index] = _count_levels(anchors[index])
        most_levels = max(most_levels, n_levels[index])
    for shelf in range(first, last):
        widest = max(widest, planes.shelf_width[shelf])
    cells, rows = np.empty(anchors.shape[1], np.int32), np.empty(anchors.shape, np.int32)
    starts, counts = np.empty((len(anchors), 4 * most_levels + 5), np.int32), np.empty((3, widest + BITS), np.int32)
    for index in range(len(anchors)):
        _group_anchor(anchors[index], n_levels[index], cells, starts[index], rows[index])
    for shelf in range(first, last):  # Each stays in the cache for all anchors.
        at = planes.shelf_panels[shelf] * LANES + out.shape[2] - len(planes.columns)
        for index in range(len(anchors)):
            sums = out[CELLS, index, at:], out[ANCHOR, index, at:], out[COLUMN, index, at:], out[ROWS, index, at:]
            _cross_shelf(planes, shelf, totals, rows[index], starts[index, : n_levels[index] + 2], term, counts, sums)


@helper
def _group_anchor(anchor: np.ndarray, n_levels: int, cells: np.ndarray, starts: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(anchor)):
        cells[row] = n_levels if anchor[row] == MISSING else anchor[row]
    group_rows(cells, n_levels + 1, starts, rows)


@helper
def _cross_shelf(
    planes: Planes,
    shelf: int,
    totals: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    term: np.ndarray,
    scratch: np.ndarray,
    sums: tuple,
) -> None:
    """The anchor's rows are grouped by level, gaps last. Its commonest level is what the others leave over."""
    counts, margin, rest = scratch[0], scratch[1], scratch[2]
    width, first_panel, n_levels = planes.shelf_width[shelf], planes.shelf_panels[shelf], len(starts) - 2
    for kind in range(4):
        for lane in range((planes.shelf_panels[shelf + 1] - first_panel) * LANES):
            sums[kind][lane] = 0
    count_rows(planes, shelf, rows, starts[n_levels], len(rows), counts, 0)
    in_all_rows = totals[planes.shelf_strips[shelf] * BITS :]
    for position in range(width):
        margin[position] = rest[position] = in_all_rows[position] - counts[position]
    commonest = 0
    for level in range(n_levels):
        if starts[level + 1] - starts[level] > starts[commonest + 1] - starts[commonest]:
            commonest = level
    for level in range(n_levels):
        if level != commonest and starts[level] < starts[level + 1]:
            count_rows(planes, shelf, rows, starts[level], starts[level + 1], counts, 0)
            _add_terms(planes, shelf, counts, starts[level + 1] - starts[level], term, sums[CELLS], sums[ANCHOR])
            for position in range(width):
                rest[position] -= counts[position]
    if n_levels:
        _add_terms(planes, shelf, rest, starts[commonest + 1] - starts[commonest], term, sums[CELLS], sums[ANCHOR])
    _add_terms(planes, shelf, margin, starts[n_levels], term, sums[COLUMN], sums[ROWS])
    for panel in range(first_panel, planes.shelf_panels[shelf + 1]):
        gaps = margin[planes.panel_at[panel] + (planes.panel_levels[panel] - 1) * LANES :]
        present, has_gaps = sums[ROWS][(panel - first_panel) * LANES :], planes.panel_gaps[panel]
        for lane in range(LANES):
            present[lane] = starts[n_levels] - (gaps[lane] if has_gaps else 0)


@helper
def _add_terms(
    planes: Planes, shelf: int, counts: np.ndarray, size: int, term: np.ndarray, levels: np.ndarray, rows: np.ndarray
) -> None:
    """From the counts in a set of `size` rows, add each lane's terms over its levels and for its present rows."""
    for panel in range(planes.shelf_panels[shelf], planes.shelf_panels[shelf + 1]):
        n_planes, has_gaps = planes.panel_levels[panel] - 1, planes.panel_gaps[panel]
        at, place = planes.panel_at[panel], (panel - planes.shelf_panels[shelf]) * LANES
        if n_planes == 2 and not has_gaps:  # Genotypes are worth a copy of the loop that the compiler unrolls.
            _add_panel_terms(counts[at:], 2, 0, size, term, levels[place:], rows[place:])
        else:
            _add_panel_terms(counts[at:], n_planes, has_gaps, size, term, levels[place:], rows[place:])


@inline
def _add_panel_terms(
    counts: np.ndarray, n_planes: int, has_gaps: int, size: int, term: np.ndarray, levels: np.ndarray, rows: np.ndarray
) -> None:
    for lane in range(LANES):
        present = size - counts[np.uint64(n_planes * LANES + lane)] if has_gaps else size
        rest, total = present, 0
        for plane in range(n_planes):
            count = counts[np.uint64(plane * LANES + lane)]
            total += term[np.uint64(count)]
            rest -= count
        levels[lane] += total + term[np.uint64(rest)]
        rows[lane] += term[np.uint64(present)]


@kernel
def cross_lists(
    codes: Codes, columns: np.ndarray, anchors: np.ndarray, term: np.ndarray, at: int, out: np.ndarray
) -> None:
    """Fill out[:, anchor, at + i] for each listed column, at a cost in proportion to its entries."""
    for index in range(len(anchors)):
        counts = np.zeros((3, _count_levels(anchors[index]) + 1), np.int64)
        _cross_lists(codes, columns, anchors[index], term, counts, out[:, index, at:])


@helper
def _cross_lists(
    codes: Codes, columns: np.ndarray, anchor: np.ndarray, term: np.ndarray, counts: np.ndarray, out: np.ndarray
) -> None:
    sizes, n_present, anchor_terms = counts[0], 0, 0
    for level in anchor:
        sizes[level] += 1
    for size in sizes[:-1]:  # The last is of gaps.
        anchor_terms += term[size]
        n_present += size
    for place in range(len(columns)):
        sums = _cross_list(codes, columns[place], anchor, term, counts, anchor_terms, n_present)
        for kind in range(4):
            out[kind, place] = sums[kind]


@inline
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
        _clear(in_run, anchor, codes.entry_rows, start, end)
        in_base -= size
        rows -= size if level == MISSING else 0
        level_terms += 0 if level == MISSING else term[size]
        start = end
    _clear(moved, anchor, codes.entry_rows, codes.start[column], stop)
    return cell_terms, anchor_terms, level_terms + term[in_base], rows


@helper
def _count_levels(anchor: np.ndarray) -> int:
    highest = np.int32(MISSING)
    for row in range(len(anchor)):
        highest = max(highest, anchor[row])
    return int(highest) + 1


@inline
def _clear(counts: np.ndarray, anchor: np.ndarray, rows: np.ndarray, start: int, stop: int) -> None:
    for entry in range(start, stop):
        counts[anchor[rows[entry]]] = 0  # MISSING wraps around to a spare count.
