"""Cut delimited text into rows, whichever separator it uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat
from typing import NamedTuple, Self

# With ASCII's own separators in place of the file's, a row needs no quoting and no string per cell.
CELL_BREAK = "\x1f"
ROW_BREAK = "\x1e"
SAMPLE_ROWS = 30

# In order of precedence: decimal commas can make a semicolon table look like a comma table too.
_SEPARATORS = "\t;,|"
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)

# Tried with the wrong separator, a wide row is one cell, far over the default limit.
csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    """One row of text cells, with its place in the file, such as "line 3"."""

    place: str
    text: str

    @property
    def cells(self) -> list[str]:
        return list(map(str.strip, self.text.split(CELL_BREAK)))


@dataclass(frozen=True)
class Rows:
    """The rows that are not empty. Two plain lists, since an object for each row makes a tall file slow."""

    unit: str  # what `numbers` count: lines of a file, or rows or columns of a sheet
    numbers: list[int]
    texts: list[str]

    @classmethod
    def from_cells(cls, unit: str, numbered: Iterable[tuple[int, Iterable[str]]]) -> Self:
        texts = ((number, CELL_BREAK.join(map(_without_breaks, cells))) for number, cells in numbered)
        return cls.from_texts(unit, ((number, text) for number, text in texts if text.strip()))

    @classmethod
    def from_texts(cls, unit: str, numbered: Iterable[tuple[int, str]]) -> Self:
        texts = dict(numbered)
        return cls(unit, list(texts), list(texts.values()))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, position: int) -> Row:
        return Row(f"{self.unit} {self.numbers[position]}", self.texts[position])

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    def part(self, start: int = 0, stop: int | None = None, step: int = 1) -> Self:
        return replace(self, numbers=self.numbers[start:stop:step], texts=self.texts[start:stop:step])


def split_rows(text: str) -> Rows:
    declared = _DECLARED_SEPARATOR.match(text)
    body = _without_breaks(text[declared.end() if declared else 0 :])
    lines = (body.replace("\r\n", "\n").replace("\r", "\n") if "\r" in body else body).split("\n")
    rows = Rows.from_texts("line", _split(lines, declared[1] if declared else _find_separator(lines)))
    if rows and rows[-1].text.rstrip("\n").endswith(ROW_BREAK):
        raise ValueError(f"The quote on {rows[-1].place} is never closed.")
    return rows


def _without_breaks(text: str) -> str:
    """Remove what would cut a cell or a row short. NULs pad the cells of fixed-width exports."""
    return text.replace("\0", "").replace(CELL_BREAK, " ").replace(ROW_BREAK, " ")


def widths(texts: Iterable[str]) -> list[int]:
    return [breaks + 1 for breaks in map(str.count, texts, repeat(CELL_BREAK))]


def usual_width(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (width > 1, counts[width]), default=1)


def _find_separator(lines: Sequence[str]) -> str:
    """Choose the separator that gives most rows the same width, or else spaces."""
    # A long preamble must not outvote the table, so the sample starts after it.
    start = next((number for number, line in enumerate(lines) if not line.startswith("#")), 0)

    def regularity(separator: str) -> float:
        found = widths(text for _, text in islice(_split(islice(lines, start, None), separator), SAMPLE_ROWS))
        width = usual_width(found)
        return found.count(width) / len(found) if width > 1 else 0

    shares = {separator: regularity(separator) for separator in _SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= min(0.5, regularity(" ")) else " "


def _split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, str]]:
    """Yield the first line's number and the text of each row that is not empty."""
    spaced = (" ".join(line.split()) for line in lines) if separator == " " else lines
    # The last line is a marker, which only a quote that is never closed can draw into a cell.
    numbered = enumerate(chain(spaced, [ROW_BREAK]), start=1)
    # One reader serves all rows with quotes. It is handed a row's first line, and draws any further ones itself.
    first: list[str] = []
    following = (f"{line}\n" for _, line in numbered)
    quoted = csv.reader(
        iter(lambda: first.pop() if first else next(following, ""), ""), delimiter=separator, skipinitialspace=True
    )
    for number, line in numbered:
        if '"' in line:
            first.append(f"{line}\n")
            text = CELL_BREAK.join(next(quoted))
        else:
            text = line.replace(separator, CELL_BREAK)
        if text.strip():  # Both breaks count as space.
            yield number, text
