"""Find the separator and the rows of delimited text. The text itself stays as it is, for pandas to parse."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from .layout import SAMPLE_ROWS, Rows, usual_width

# In order of precedence: decimal commas can make a semicolon table look like a comma table too.
_SEPARATORS = "\t;,|"
BLANKS = " \t"  # As a separator, any run of either.
_IN_QUOTES = r'(?:[^"]++|"")*+'
_WELL_QUOTED = re.compile(rf'(?:[^"]++|(?<![^\s;,|])"{_IN_QUOTES}"(?![^\s;,|]))*+')
_PREAMBLE = re.compile(r"(?:#[^\r\n]*+[\r\n]++)*+")


class Lines(Rows):
    """The rows of a text that are not empty, or the first `most` of them. A quoted cell may span lines."""

    unit = "line"

    def __init__(self, text: str, separator: str, most: int | None = None, start: int = 0) -> None:
        self.separator, self._gap = separator, f"[{separator}]" + "++" * (separator == BLANKS)
        found = dict(islice(self._find_rows(text, start, must_close=most is None), most))
        self.numbers, self.texts = list(found), list(found.values())

    def _find_rows(self, text: str, start: int, must_close: bool) -> Iterator[tuple[int, str]]:
        cell = rf' *+(?:"{_IN_QUOTES}(?:"|(\Z)))?+[^{self.separator}\r\n]*+'
        row = re.compile(rf'([^"\r\n]*+|{cell}(?:{self._gap}{cell})*+)(?:\r\n?|\n|\Z)')
        is_empty, number = re.compile(rf'(?:[\s{self.separator}]++|""(?!"))*+').fullmatch, 1
        for match in row.finditer(text, start):
            line, *unclosed = match.groups()
            if must_close and "" in unclosed:
                raise ValueError(f"The quote on line {number} is never closed.")
            if not is_empty(line):
                yield number, line
            number += 1 + line.count("\n")

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        return re.compile(rf' *+(?:"({_IN_QUOTES})")?([^{self.separator}]*+){self._gap}')

    def cells(self, position: int) -> list[str]:
        line = self.texts[position].strip(BLANKS if self.separator == BLANKS else "")
        if '"' not in line:
            return list(map(str.strip, re.split(self._gap, line)))
        return [
            (quoted.replace('""', '"') + rest).strip() for quoted, rest in self._cell.findall(line + self.separator)
        ]

    def widths(self) -> list[int]:
        return [len(self.cells(position)) for position in range(len(self))]


def split_lines(text: str) -> Lines:
    text = text.replace("\0", "")  # NULs pad the cells of fixed-width exports.
    # R's write.table escapes a quote with a backslash, where everyone else doubles it.
    if (
        '\\"' in text
        and not _WELL_QUOTED.fullmatch(text)
        and _WELL_QUOTED.fullmatch(doubled := text.replace('\\"', '""'))
    ):
        text = doubled
    return Lines(text, find_separator(text))


def find_separator(text: str) -> str:
    """Choose the separator that gives most rows the same width, or else blanks."""
    start = next(_PREAMBLE.finditer(text)).end()  # Many comments must not outvote the table.

    def regularity(separator: str) -> float:
        widths = Lines(text, separator, SAMPLE_ROWS, start if start < len(text) else 0).widths()
        return widths.count(width) / len(widths) if (width := usual_width(widths)) > 1 else 0

    shares = {separator: regularity(separator) for separator in _SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.5 or shares[best] >= regularity(BLANKS) else BLANKS
