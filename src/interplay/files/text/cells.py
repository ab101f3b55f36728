"""Name the columns of a file or a sheet, and give types to those that hold text."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api.extensions import take

from ...report.wording import clip
from ...table.numerals import MISSING_AMONG_NUMBERS, read_numerals
from ..contents import ROW_NAMES, Contents
from ..names import listed, repeated
from .dates import looks_like_date, read_dates
from .layout import Layout


def tidy(text: str) -> str:
    """Remove the differences that nobody can see: padding, no-break spaces, and how accents are stored."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def complete_names(layout: Layout) -> list[str]:
    if not layout.body:
        raise ValueError("There is a header but no rows.")
    names = [tidy(name) or f"column {number}" for number, name in enumerate(layout.names, start=1)]
    if duplicates := repeated(names):
        raise ValueError(
            f"Duplicate column names: {listed(duplicates)}. If the file has no header, give --header none."
        )
    return names if layout.names[0] or ROW_NAMES in names else [ROW_NAMES, *names[1:]]


@dataclass
class TypeParser:
    """Reads columns of text as numbers or dates, and remembers why some stayed text."""

    place: Callable[[int], str]  # of each row of the body
    has_types: bool = False
    decimal_mark: str | None = None
    faults: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def convert(self, name: str, cells: np.ndarray) -> np.ndarray | None:
        """Return the values of some objects, among which None is a gap, or None if they stay as they are."""
        codes, labels = pd.factorize(cells)

        def describe(label: int) -> str:
            return f"{clip(str(labels[label]))!r} in column {name!r} ({self.place(int(np.argmax(codes == label)))})"

        if not self.has_types and all(label in MISSING_AMONG_NUMBERS or looks_like_date(label) for label in labels):
            dates, doubtful, doubt = read_dates([None if text in MISSING_AMONG_NUMBERS else text for text in labels])
            if doubtful is not None:
                self.faults[name] = f"{describe(doubtful)} {doubt}; write YYYY-MM-DD."
            return None if dates is None else take(dates, codes, allow_fill=True)
        counts = np.bincount(codes[codes >= 0])
        found = read_numerals(labels, counts, has_types=self.has_types, decimal_mark=self.decimal_mark)
        if found.doubtful is None:
            return None if found.numbers is None else take(found.numbers, codes, allow_fill=True)
        if found.is_fault:
            self.faults[name] = f"{describe(found.doubtful)} {found.doubt}; correct it or leave the cell empty."
        else:
            self.notes.append(f"{describe(found.doubtful)} {found.doubt}, so the column is read as text.")
        return None

    def contents(self, frame: pd.DataFrame, given_names: Sequence[str], notes: Sequence[str]) -> Contents:
        """Drop the columns that have neither a name nor a value. A first column without a name holds row names."""
        unnamed = [name for name, given in zip(frame.columns, given_names, strict=True) if not given]
        empty = [name for name in unnamed if frame[name].isna().all()]
        row_names = () if given_names[0] or frame.columns[0] in empty else (frame.columns[0],)
        return Contents(
            frame.drop(columns=empty), identifiers=row_names, notes=(*notes, *self.notes), faults=self.faults
        )
