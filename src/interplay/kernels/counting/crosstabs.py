"""Cross one partition of the rows, the *anchor*, with many columns, and sum a term over each table's counts.

With n log n as the term the sums give entropies. The terms are integers, so no sum depends on its order. Only rows
present in both count. For each column, `out` gets the sum over the cells, over the anchor's margin, over the column's
margin, and the number of rows.
"""

import numpy as np

from ..codes import MISSING, Codes, group_rows
from ..jit import helper, inline, kernel
from ..simd.vectors import BITS, LANES
from .planes import Planes, count_rows

CELLS, ANCHOR, COLUMN, ROWS = range(4)


@kernel
def group_anchors(anchors: np.ndarray, n_levels: int, rows: np.ndarray, starts: np.ndarray) -> None:
    """Sort each anchor's rows by level, gaps last, as `group_rows` does for n_levels + 1 cells."""
    cells = np.empty(anchors.shape[1], np.int32)
    for index in range(len(anchors)):
        for row in range(len(cells)):
            cells[row] = n_levels if anchors[index, row] == MISSING else anchors[index, row]
        group_rows(cells, n_levels + 1, starts[index], rows[index])


@kernel
def count_groups(planes: Planes, rows: np.ndarray, starts: np.ndarray, first: int, last: int, out: np.ndarray) -> None:
    """Count the positions of some shelves in each group of rows. `out` is (groups, 512 for each strip)."""
    for shelf in range(first, last):
        for group in range(len(out)):
            at = planes.shelf_strips[shelf] * BITS
            count_rows(planes, shelf, rows, starts[group], starts[group + 1], out[group], at)


@kernel
def sum_counts(planes: Planes, counts: np.ndarray, sizes: np.ndarray, term: np.ndarray, out: np.ndarray) -> None:
    """From `count_groups` for each level of an anchor, and in a last row their total. `out` is (4, lanes), zeroed."""
    for shelf in range(len(planes.shelf_width)):
        at, lane = planes.shelf_strips[shelf] * BITS, planes.shelf_panels[shelf] * LANES
        for level in range(len(sizes) - 1):
            _add_terms(planes, shelf, counts[level, at:], sizes[level], term, out[CELLS, lane:], out[ANCHOR, lane:])
        _add_margin(planes, shelf, counts[-1, at:], sizes[-1], term, out[COLUMN, lane:], out[ROWS, lane:])


@kernel
def cross_planes(
    planes: Planes,
    totals: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    term: np.ndarray,
    first: int,
    last: int,
    out: np.ndarray,
) -> None:
    """Count and sum in one pass, for the lanes of some shelves. `rows` and `starts` are from `group_anchors`.

    `totals` are the counts in all rows. `out` is (4, anchors, lanes), and its last lane is the last of `planes`.
    """
    for shelf in range(first, last):  # Each stays in the cache for all anchors.
        at = planes.shelf_panels[shelf] * LANES + out.shape[2] - len(planes.columns)
        scratch = np.empty((3, planes.shelf_width[shelf] + BITS), np.int32)
        for index in range(len(rows)):
            sums = out[CELLS, index, at:], out[ANCHOR, index, at:], out[COLUMN, index, at:], out[ROWS, index, at:]
            _cross_shelf(planes, shelf, totals, rows[index], starts[index], term, scratch, sums)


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
    """The anchor's commonest level is not counted: it is what the others leave over."""
    counts, margin, rest = scratch[0], scratch[1], scratch[2]
    width, n_levels = planes.shelf_width[shelf], len(starts) - 2
    for kind in range(4):
        for lane in range((planes.shelf_panels[shelf + 1] - planes.shelf_panels[shelf]) * LANES):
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
    _add_terms(planes, shelf, rest, starts[commonest + 1] - starts[commonest], term, sums[CELLS], sums[ANCHOR])
    _add_margin(planes, shelf, margin, starts[n_levels], term, sums[COLUMN], sums[ROWS])


@helper
def _add_margin(
    planes: Planes, shelf: int, counts: np.ndarray, size: int, term: np.ndarray, levels: np.ndarray, rows: np.ndarray
) -> None:
    """As `_add_terms`, but `rows` gets the number of present rows, and not its term."""
    _add_terms(planes, shelf, counts, size, term, levels, rows)
    for panel in range(planes.shelf_panels[shelf], planes.shelf_panels[shelf + 1]):
        gaps = counts[planes.panel_at[panel] + (planes.panel_levels[panel] - 1) * LANES :]
        present, has_gaps = rows[(panel - planes.shelf_panels[shelf]) * LANES :], planes.panel_gaps[panel]
        for lane in range(LANES):
            present[lane] = size - (gaps[lane] if has_gaps else 0)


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
