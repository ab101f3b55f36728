"""Find the table among a file's rows: its header, its body, and what only decorates it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from ...report.wording import counted
from ..contents import SAMPLE_NAMES
from .cells import MISSING_AMONG_NUMBERS, tidy
from .numerals import is_number, readings
from .rows import CELL_BREAK, SAMPLE_ROWS, Row, Rows, usual_width, widths

_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_ROWS_TO_RECUR_IN = 200


@dataclass(frozen=True)
class Layout:
    """Column names, empty where the file gives none, above rows of that width."""

    header: list[str]
    header_number: int
    body: Rows
    notes: tuple[str, ...] = ()


def find_layout(rows: Rows) -> Layout:
    if not rows:
        raise ValueError("The file is empty.")
    row_widths = widths(rows.texts)
    start = _header_position(rows, row_widths)
    body, body_widths = rows.part(start + 1), row_widths[start + 1 :]
    if not body:
        raise ValueError("There is a header but no rows.")
    header = _fit_header([tidy(name) for name in rows[start].cells], body, body_widths)
    if set(body_widths) != {len(header)}:
        row, width = next(pair for pair in zip(body, body_widths, strict=True) if pair[1] != len(header))
        raise ValueError(f"The header has {counted(len(header), 'column')}, but {row.place} has {width:,}.")
    notes = (f"Skipped {counted(start, 'row')} above the header on {rows[start].place}.",) if start else ()
    return Layout(header, rows.numbers[start], body, notes)


def with_names(layout: Layout) -> Layout:
    """Number the columns of a table whose first row is data, and no header."""
    header, body = layout.header, layout.body
    if not _holds_data(header, body.part(stop=_ROWS_TO_RECUR_IN)):
        return layout
    body = replace(body, numbers=[layout.header_number, *body.numbers], texts=[CELL_BREAK.join(header), *body.texts])
    names = [f"column {number}" for number in range(1, len(header) + 1)]
    note = f"Found no header, since {body[0].place} holds data. The columns are named 'column 1' to {names[-1]!r}."
    return replace(layout, header=names, body=body, notes=(*layout.notes, note))


def without_units_and_totals(layout: Layout) -> Layout:
    body, notes = layout.body, layout.notes
    if _holds_units(body[0], body.part(1, SAMPLE_ROWS)):
        body, notes = body.part(1), (*notes, f"Skipped the units on {body[0].place}.")
    if _holds_totals(body[-1], body.part(stop=-1)):
        body, notes = body.part(stop=-1), (*notes, f"Skipped the totals on {body[-1].place}.")
    return replace(layout, body=body, notes=notes)


def transposed(layout: Layout) -> Layout:
    """Turn a table with a row per feature, named in its first column, into one with a row per sample."""
    names, *samples = zip(layout.header, *(row.cells for row in layout.body), strict=True)
    body = Rows.from_cells("column", enumerate(samples, start=2))
    return Layout([SAMPLE_NAMES, *map(tidy, names[1:])], 1, body, layout.notes)


def _header_position(rows: Rows, row_widths: Sequence[int]) -> int:
    """Pass over comments, and over titles, which fill at most half as many cells as the table does."""
    is_comment = [text[0] == "#" for text in rows.texts]
    width = usual_width(
        [width for width, skipped in zip(row_widths, is_comment, strict=True) if not skipped] or row_widths
    )
    candidates = (
        position for position in range(len(rows)) if row_widths[position] == width or not is_comment[position]
    )
    # The first cell always counts, because a saved row index has no name.
    filled = {position: 1 + sum(map(bool, rows[position].cells[1:])) for position in islice(candidates, SAMPLE_ROWS)}
    fullest = max(filled.values())
    return next(position for position, count in filled.items() if 2 * count > fullest)


def _fit_header(header: list[str], body: Rows, body_widths: Sequence[int]) -> list[str]:
    """Allow for a separator at the end of the header or the rows alone, and for R's unnamed row names."""
    width = usual_width(body_widths)
    if width == len(header) + 1 and len(header) not in body_widths:
        return [*header, ""] if all(text.rstrip(" ").endswith(CELL_BREAK) for text in body.texts) else ["", *header]
    return header if any(header[width:]) else header[:width]


def _holds_data(cells: Sequence[str], below: Rows) -> bool:
    """Tell whether each cell is a number or recurs in its column. Numbers that count up, such as years, are names."""
    # The first cell may be an identifier, such as P01.
    judged = range(not is_number(cells[0]) and any(map(str.isdigit, cells[0])), len(cells))
    words = (position for position in judged if not _suits_numbers(cells[position]))
    if (first := next(words, None)) is None:
        numbers = [min(found.values()) for position in judged if (found := readings(cells[position]))]
        return any(later != earlier + 1 for earlier, later in pairwise(numbers))
    # A header shows by its first name, which spares splitting the rows of a wide table.
    if not _all_recur(cells, [first], below) or not _all_recur(cells, positions := [first, *words], below):
        return False
    # Two files laid end to end repeat their header, but its names stand above numbers.
    beneath = below[0].cells
    return not any(is_number(beneath[position]) for position in positions)


def _suits_numbers(cell: str) -> bool:
    return cell in MISSING_AMONG_NUMBERS or is_number(cell)


def _all_recur(cells: Sequence[str], positions: list[int], below: Rows) -> bool:
    for text in below.texts:
        others = text.split(CELL_BREAK, positions[-1] + 1)
        if not (positions := [position for position in positions if tidy(others[position]) != cells[position]]):
            return True
    return False


def _holds_units(row: Row, below: Rows) -> bool:
    """Tell whether the row holds nothing but text that stands above numbers."""
    labels = {position: cell for position, cell in enumerate(row.cells) if cell not in MISSING_AMONG_NUMBERS}
    if len(labels) < 2 or not below or any(map(is_number, labels.values())):
        return False
    columns = list(zip(*(other.cells for other in below), strict=True))
    beneath = [cell for position in labels for cell in columns[position] if cell not in MISSING_AMONG_NUMBERS]
    return bool(beneath) and all(map(is_number, beneath))


def _holds_totals(row: Row, above: Rows) -> bool:
    """Tell whether the row opens with a label such as "Total" that no other row has, and goes on with numbers."""
    label, *rest = filter(None, row.cells)
    if not above or not _TOTAL.fullmatch(label) or not all(map(_suits_numbers, rest)):
        return False
    position = row.cells.index(label)
    return all(text.split(CELL_BREAK, position + 1)[position].strip() != label for text in above.texts)
