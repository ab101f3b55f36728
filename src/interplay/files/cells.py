"""Give types to the columns that a plain parser leaves as text."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from .dates import date_readings, looks_like_date
from .numerals import evident_decimal_mark, readings
from .rows import Rows

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", *_SPREADSHEET_ERRORS})
# Among words these can be categories, such as a DNA strand.
_MISSING_AMONG_NUMBERS = frozenset({".", "-", "–", "—", "na", "NAN"})
# Up to this many whole numbers may be codes that share a column with words, as chromosomes do.
_MOST_CODES = 30
_MOST_STRAY_SHARE = 0.1


@dataclass
class TypedColumns:
    """Columns after typing, and why some of them stayed text."""

    columns: dict[str, pd.api.extensions.ExtensionArray | np.ndarray] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Column:
    name: str
    cells: pd.Series  # Filled cells only, indexed by their position in `rows`.
    rows: Rows

    def describe(self, text: str) -> str:
        return f"{text!r} in column {self.name!r} ({self.rows[self.cells.eq(text).idxmax()].place})"


class _MixedColumnError(ValueError):
    """Numbers and words share a column in a way that suits categories."""


def tidy(text: str) -> str:
    """Remove the differences that nobody can see: padding, no-break spaces, and how accents are stored."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def type_columns(text: pd.DataFrame, rows: Rows, decimal_mark: str | None) -> TypedColumns:
    """Tidy text columns, and convert those that hold numbers or dates."""
    # Each distinct text is examined once, however many cells hold it. The code of a gap, -1, picks the last entry.
    codes, distinct = pd.factorize(text.to_numpy(dtype=object).ravel(order="F"))
    codes = codes.reshape(text.shape[::-1])
    words = [None if word in MISSING else word for word in (tidy(str(cell)) for cell in distinct)] + [None]
    numbers = {word: found for word in words if word and (found := readings(word))}
    is_value = np.array([word is not None and (word in numbers or looks_like_date(word)) for word in words])
    vocabulary = pd.Series(words).array

    typed = TypedColumns()
    for name, column_codes, has_values in zip(text.columns, codes, is_value[codes].any(axis=1), strict=True):
        typed.columns[name] = vocabulary.take(column_codes)
        if not has_values:
            continue
        cells = pd.Series(typed.columns[name])
        try:
            if values := _read_values(_Column(name, cells.dropna(), rows), numbers, decimal_mark):
                typed.columns[name] = cells.map(values).to_numpy()
        except _MixedColumnError as mixture:
            typed.notes.append(str(mixture))
        except ValueError as fault:
            typed.faults[name] = str(fault)
    return typed


def _read_values(column: _Column, numbers: Mapping[str, dict[str, float]], decimal_mark: str | None) -> dict:
    """Map the column's texts to numbers or dates. The map is empty for a column of words."""
    cells = [cell for cell in column.cells.tolist() if cell not in _MISSING_AMONG_NUMBERS]
    if all(map(looks_like_date, cells)):
        return _read_dates(column, list(dict.fromkeys(cells)))
    found = {cell: numbers[cell] for cell in cells if cell in numbers}
    strays = [cell for cell in cells if cell not in found]
    if not strays:
        return _read_numbers(column, found, decimal_mark)
    if 2 * len(strays) >= len(cells):
        return {}
    has_fractions = any(value % 1 for reading in found.values() for value in reading.values())
    if (has_fractions or len(found) > _MOST_CODES) and len(strays) <= max(1, _MOST_STRAY_SHARE * len(cells)):
        raise ValueError(f"{column.describe(strays[0])} is not a number; correct it or leave the cell empty.")
    raise _MixedColumnError(f"{column.describe(strays[0])} is not a number, so the column is read as text.")


def _read_numbers(column: _Column, found: Mapping[str, dict[str, float]], file_mark: str | None) -> dict[str, float]:
    mark = evident_decimal_mark(found) or file_mark
    values = {}
    for text, reading in found.items():
        options = {reading[mark]} if mark in reading else set(reading.values())
        if len(options) > 1:
            low, high = sorted(options, key=abs)
            raise ValueError(f"{column.describe(text)} could be {low:g} or {high:g}; write it in one of these ways.")
        values[text] = options.pop()
    return values


def _read_dates(column: _Column, texts: Sequence[str]) -> dict[str, pd.Timestamp]:
    found = date_readings(texts)
    if len(found) > 1:
        doubtful = texts[int(np.argmax(found[0] != found[1]))]
        raise ValueError(f"{column.describe(doubtful)} could have the day or the month first; write YYYY-MM-DD.")
    return dict(zip(texts, found[0], strict=True)) if found else {}
