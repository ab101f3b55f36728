"""Find the table among the rows of a file or a sheet: its header, its body, and what only decorates it."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from ...report.wording import counted
from ...table.numerals import MISSING_AMONG_NUMBERS, readings

Header = int | Literal["auto"] | None  # the number of the line with the names, or None if there is no such line

SAMPLE_ROWS = 30
_ROWS_TO_RECUR_IN = 200
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


class Rows(ABC):
    """The rows that are not empty."""

    unit: str  # what `numbers` count
    numbers: list[int]

    @abstractmethod
    def cells(self, position: int) -> list[str]:
        """One row, as text without padding."""

    def __len__(self) -> int:
        return len(self.numbers)

    def place(self, position: int) -> str:
        return f"{self.unit} {self.numbers[position]}"


class Layout(NamedTuple):
    names: list[str]  # empty where the file gives none
    body: range  # positions among the rows
    notes: tuple[str, ...] = ()


def usual_width(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (width > 1, counts[width]), default=1)


def find_header(rows: Rows, header: Header) -> Layout:
    """Take the stated line, or else the first that is no comment and no title."""
    if not rows:
        raise ValueError("The file is empty.")
    if header is None or header is False:
        return Layout([f"column {number + 1}" for number in range(len(rows.cells(0)))], range(len(rows)))
    if header != "auto" and header not in rows.numbers:
        raise ValueError(f"There is no header on {rows.unit} {header!r}. The first is 1, and none means no header.")
    start = _after_titles(rows) if header == "auto" else rows.numbers.index(header)
    notes = (f"Skipped {counted(start, 'row')} above the header on {rows.place(start)}.",) if start else ()
    return Layout(rows.cells(start), range(start + 1, len(rows)), notes)


def _after_titles(rows: Rows) -> int:
    """A title fills at most half as many cells as the table does. A comment as wide as the table is its header."""
    uncommented = (cells for cells in map(rows.cells, range(len(rows))) if not cells[0].startswith("#"))
    width = usual_width(map(len, islice(uncommented, SAMPLE_ROWS))) or len(rows.cells(0))
    numbered = enumerate(map(rows.cells, range(len(rows))))
    candidates = (row for row in numbered if len(row[1]) == width or not row[1][0].startswith("#"))
    # The first cell always counts, because a saved row index has no name.
    filled = {position: 1 + sum(map(bool, cells[1:])) for position, cells in islice(candidates, SAMPLE_ROWS)}
    return next((position for position, count in filled.items() if 2 * count > max(filled.values())), 0)


def find_body(rows: Rows, layout: Layout) -> Layout:
    """Guess whether the header is really data, and whether units and totals enclose the data."""
    names, body, notes = layout
    if not body:
        return layout
    if _holds_data(names, map(rows.cells, body[:_ROWS_TO_RECUR_IN])):
        names, body = [f"column {number + 1}" for number in range(len(names))], range(body.start - 1, body.stop)
        notes += (f"Found no header, since {rows.place(body[0])} holds data. The last column is {names[-1]!r}.",)
    elif _holds_units(rows.cells(body[0]), map(rows.cells, body[1:SAMPLE_ROWS])):
        body, notes = body[1:], (*notes, f"Skipped the units on {rows.place(body[0])}.")
    if len(body) > 1 and _holds_totals(rows.cells(body[-1]), map(rows.cells, body[:-1][-_ROWS_TO_RECUR_IN:])):
        body, notes = body[:-1], (*notes, f"Skipped the totals on {rows.place(body[-1])}.")
    return Layout(names, body, notes)


def _is_word(cell: str) -> bool:
    return cell not in MISSING_AMONG_NUMBERS and not readings(cell)


def _holds_data(cells: list[str], below: Iterable[list[str]]) -> bool:
    """Tell whether the row has numbers, and only words that recur. Numbers that count up, such as years, are names."""
    # The first cell may be an identifier, such as P01.
    judged = list(enumerate(cells))[_is_word(cells[0]) and any(map(str.isdigit, cells[0])) :]
    numbers = [min(found.values()) for _, cell in judged if (found := readings(cell))]
    if not (words := {pair for pair in judged if _is_word(pair[1])}):
        return any(later != earlier + 1 for earlier, later in pairwise(numbers))
    return bool(numbers) and not words.difference(pair for row in below for pair in enumerate(row))


def _holds_units(cells: list[str], below: Iterable[list[str]]) -> bool:
    """Tell whether the row holds nothing but words that stand above numbers."""
    labels = {position for position, cell in enumerate(cells) if cell not in MISSING_AMONG_NUMBERS}
    if not all(_is_word(cells[position]) for position in labels):
        return False
    beneath = {cell for row in below for position, cell in enumerate(row) if position in labels}
    return any(map(readings, beneath)) and not any(map(_is_word, beneath))


def _holds_totals(cells: list[str], above: Iterable[list[str]]) -> bool:
    """Tell whether the row opens with a label such as "Total" that the rows above lack, and goes on with numbers."""
    label, *rest = list(filter(None, cells)) or [""]
    return bool(_TOTAL.fullmatch(label)) and not any(map(_is_word, rest)) and all(label not in row for row in above)
