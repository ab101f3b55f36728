"""Find the table among a file's rows: its header, its body, and what only decorates it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .cells import MISSING, tidy
from .contents import SAMPLE_NAMES
from .names import counted
from .numerals import is_number
from .rows import CELL_BREAK, SAMPLE_ROWS, Row, usual_width

_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Column names, empty where the file gives none, above rows of that width."""

    header: list[str]
    body: list[Row]
    notes: tuple[str, ...] = ()


def find_layout(rows: Sequence[Row]) -> Layout:
    if not rows:
        raise ValueError("The file is empty.")
    start = _header_position(rows)
    header, body = [tidy(name) for name in rows[start].cells], list(rows[start + 1 :])
    if not body:
        raise ValueError("There is a header but no rows.")
    header = _fit_header(header, body)
    for row in body:
        if row.width != len(header):
            raise ValueError(f"There are {counted(len(header), 'column')}, but {row.place} has {row.width:,}.")
    notes = (f"Skipped {counted(start, 'row')} above the header on {rows[start].place}.",) if start else ()
    return Layout(header, body, notes)


def without_units_and_totals(layout: Layout) -> Layout:
    body, notes = layout.body, layout.notes
    if _holds_units(body[0], body[1:SAMPLE_ROWS]):
        body, notes = body[1:], (*notes, f"Skipped the units on {body[0].place}.")
    if _holds_totals(body[-1], body[:-1]):
        body, notes = body[:-1], (*notes, f"Skipped the totals on {body[-1].place}.")
    return replace(layout, body=body, notes=notes)


def transposed(layout: Layout) -> Layout:
    """Turn a table with a row per feature, named in its first column, into one with a row per sample."""
    names, *samples = zip(layout.header, *(row.cells for row in layout.body), strict=True)
    body = [Row.from_cells(f"column {number}", cells) for number, cells in enumerate(samples, start=2)]
    return Layout([SAMPLE_NAMES, *map(tidy, names[1:])], [row for row in body if row.is_filled], layout.notes)


def _header_position(rows: Sequence[Row]) -> int:
    """Pass over comments, and over titles, which fill at most half as many cells as the table does."""
    width = usual_width([row for row in rows if not row.text.startswith("#")] or rows)
    candidates = [position for position, row in enumerate(rows) if row.width == width or not row.text.startswith("#")][
        :SAMPLE_ROWS
    ]
    # The first cell always counts, because a saved row index has no name.
    filled = {position: 1 + sum(map(bool, rows[position].cells[1:])) for position in candidates}
    fullest = max(filled.values())
    return next(position for position, count in filled.items() if 2 * count > fullest)


def _fit_header(header: list[str], body: Sequence[Row]) -> list[str]:
    """Allow for a separator at the end of the header or the rows alone, and for R's unnamed row names."""
    width = usual_width(body)
    if width == len(header) + 1 and all(row.width != len(header) for row in body):
        return [*header, ""] if all(row.text.rstrip(" ").endswith(CELL_BREAK) for row in body) else ["", *header]
    return header if any(header[width:]) else header[:width]


def _holds_units(row: Row, below: Sequence[Row]) -> bool:
    """Tell whether the row holds nothing but text that stands above numbers."""
    labels = {position: cell for position, cell in enumerate(row.cells) if cell not in MISSING}
    if len(labels) < 2 or not below or any(map(is_number, labels.values())):
        return False
    columns = list(zip(*(other.cells for other in below), strict=True))
    beneath = [cell for position in labels for cell in columns[position] if cell not in MISSING]
    return bool(beneath) and all(map(is_number, beneath))


def _holds_totals(row: Row, above: Sequence[Row]) -> bool:
    """Tell whether the row opens with a label such as "Total" that no other row has, and goes on with numbers."""
    label, *rest = filter(None, row.cells)
    if not above or not _TOTAL.fullmatch(label) or not all(map(is_number, rest)):
        return False
    position = row.cells.index(label)
    return all(other.text.split(CELL_BREAK, position + 1)[position].strip() != label for other in above)
