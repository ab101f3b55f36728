"""Give types to the columns that a plain parser leaves as text."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, take

from ...report.wording import clip
from .dates import date_readings, looks_like_date
from .numerals import Readings, evident_decimal_mark, readings
from .rows import Rows

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", *_SPREADSHEET_ERRORS})
# Among words these can be categories, such as a DNA strand.
MISSING_AMONG_NUMBERS = MISSING | {".", "-", "–", "—", "na", "NAN"}
# Up to this many whole numbers may be codes that share a column with words, as chromosomes do.
_MOST_CODES = 30
_MOST_STRAY_SHARE = 0.1


@dataclass
class TypedColumns:
    """Columns after typing, and why some of them stayed text."""

    columns: dict[str, ExtensionArray | np.ndarray] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Column:
    name: str
    codes: np.ndarray  # each row's position in `texts`, or -1 for a gap
    texts: list[str]  # distinct, in the order of the rows
    rows: Rows

    def describe(self, text: str) -> str:
        row = self.rows[int(np.argmax(self.codes == self.texts.index(text)))]
        return f"{clip(text)!r} in column {self.name!r} ({row.place})"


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
    dates = {word for word in words if word and looks_like_date(word)}
    numbers = {word: found for word in words if word and word not in dates and (found := readings(word))}
    is_value = np.array([word in numbers or word in dates for word in words])
    as_text = pd.Series(words).array
    among_values = np.array([None if word in MISSING_AMONG_NUMBERS else word for word in words], dtype=object)

    typed = TypedColumns()
    for name, column_codes, has_values in zip(text.columns, codes, is_value[codes].any(axis=1), strict=True):
        values = None
        if has_values:
            places, texts = pd.factorize(among_values[column_codes])
            column = _Column(name, places, texts.tolist(), rows)
            try:
                is_dated = dates.issuperset(column.texts)
                values = _read_dates(column) if is_dated else _read_numbers(column, numbers, decimal_mark)
            except _MixedColumnError as mixture:
                typed.notes.append(str(mixture))
            except ValueError as fault:
                typed.faults[name] = str(fault)
        typed.columns[name] = as_text.take(column_codes) if values is None else take(values, places, allow_fill=True)
    return typed


def _read_numbers(column: _Column, numbers: Mapping[str, Readings], file_mark: str | None) -> np.ndarray | None:
    """The number that each of the column's texts stands for, or None for a column of words."""
    found = {text: numbers[text] for text in column.texts if text in numbers}
    if len(found) < len(column.texts):
        _refuse_strays(column, found)
        return None
    mark = evident_decimal_mark(found.values()) or file_mark
    values = []
    for text, reading in found.items():
        options = {reading[mark]} if mark in reading else set(reading.values())
        if len(options) > 1:
            low, high = sorted(options, key=abs)
            raise ValueError(f"{column.describe(text)} could be {low:g} or {high:g}; write it in one of these ways.")
        values.append(options.pop())
    return np.array(values)


def _refuse_strays(column: _Column, numbers: Mapping[str, Readings]) -> None:
    """Raise if the column holds more numbers than words."""
    counts = np.bincount(column.codes[column.codes >= 0])
    is_stray = np.array([text not in numbers for text in column.texts])
    n_strays, n_cells = counts[is_stray].sum(), counts.sum()
    if 2 * n_strays >= n_cells:
        return
    stray = column.describe(column.texts[is_stray.argmax()])
    has_fractions = any(value % 1 for reading in numbers.values() for value in reading.values())
    if (has_fractions or len(numbers) > _MOST_CODES) and n_strays <= max(1, _MOST_STRAY_SHARE * n_cells):
        raise ValueError(f"{stray} is not a number; correct it or leave the cell empty.")
    raise _MixedColumnError(f"{stray} is not a number, so the column is read as text.")


def _read_dates(column: _Column) -> np.ndarray | None:
    found = date_readings(column.texts)
    if len(found) > 1:
        doubtful = column.texts[int(np.argmax(found[0] != found[1]))]
        raise ValueError(f"{column.describe(doubtful)} could have the day or the month first; write YYYY-MM-DD.")
    return found[0].to_numpy() if found else None
