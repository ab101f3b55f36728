"""Cut delimited text into rows, whichever separator it uses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, Self

# With ASCII's own separators in place of the file's, a row needs no quoting and no string per cell.
CELL_BREAK = "\x1f"
ROW_BREAK = "\x1e"
SAMPLE_ROWS = 30

# In order of precedence: decimal commas can make a semicolon table look like a comma table too.
_SEPARATORS = "\t;,|"
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_FILLED = re.compile(r"\S")

# Tried with the wrong separator, a wide row is one cell, far over the default limit.
csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    """One row of text cells, with its place in the file, such as "line 3"."""

    place: str
    text: str

    @classmethod
    def from_cells(cls, place: str, cells: Iterable[str]) -> Self:
        return cls(place, CELL_BREAK.join(cells))

    @property
    def cells(self) -> list[str]:
        return [cell.strip() for cell in self.text.split(CELL_BREAK)]

    @property
    def width(self) -> int:
        return self.text.count(CELL_BREAK) + 1

    @property
    def is_filled(self) -> bool:
        return _FILLED.search(self.text) is not None


def split_rows(text: str) -> list[Row]:
    """Return the rows of `text` that are not empty."""
    declared = _DECLARED_SEPARATOR.match(text)
    # NULs pad the cells of fixed-width exports.
    body = text[declared.end() if declared else 0 :].replace("\0", "")
    lines = io.StringIO(body, newline=None).readlines()
    rows = list(_split(lines, declared[1] if declared else _find_separator(lines)))
    if rows and rows[-1].text.endswith(ROW_BREAK):
        raise ValueError(f"The quote on {rows[-1].place} is never closed.")
    return rows


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(row.width for row in rows)
    return max(widths, key=lambda width: (width > 1, widths[width]), default=1)


def _find_separator(lines: Sequence[str]) -> str:
    """Choose the separator that gives most rows the same width, or else spaces."""
    # A long preamble must not outvote the table, so the sample starts after it.
    start = next((number for number, line in enumerate(lines) if not line.startswith("#")), 0)

    def regularity(separator: str) -> float:
        rows = list(islice(_split(lines[start:], separator), SAMPLE_ROWS))
        width = usual_width(rows)
        return sum(row.width == width for row in rows) / len(rows) if width > 1 else 0

    shares = {separator: regularity(separator) for separator in _SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= min(0.5, regularity(" ")) else " "


def _split(lines: Sequence[str], separator: str) -> Iterator[Row]:
    spaced = (" ".join(line.split()) for line in lines) if separator == " " else lines
    # The last line is a marker, which only a quote that is never closed can draw into a cell.
    numbered = enumerate(chain(spaced, [ROW_BREAK]), start=1)
    for number, line in numbered:
        place = f"line {number}"
        if '"' in line:
            following = chain([line], (later for _, later in numbered))
            row = Row.from_cells(place, next(csv.reader(following, delimiter=separator, skipinitialspace=True)))
        else:
            row = Row(place, line.removesuffix("\n").replace(separator, CELL_BREAK))
        if row.is_filled:
            yield row
