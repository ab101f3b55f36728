"""Write a frame in each format. A value that a format cannot hold is kept as text or refused, and never altered."""

import datetime as dt
import gzip
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import nullcontext
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...report.wording import clip
from ..extras import require
from ..text.delimited import FORMULA

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS = 1_048_576, 16_384, 32_767
_SHEET_DIGITS, _FLOAT_WHOLE_NUMBERS = 10**15, 2**53
_SHEET_DATES = dt.datetime(1900, 3, 1), dt.datetime(9999, 12, 31, 23, 59, 59)  # Excel believes in 29 February 1900.
_JAVA_DATES = dt.datetime(1582, 10, 15), dt.datetime.max  # Earlier ones would be taken as Julian.
_SHEET_STYLES = {
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.date: "yyyy-mm-dd",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}
# pandas compresses the other kinds itself, but would need a library for the first, and not know the second.
_OPENERS: dict[str, Callable] = {".zst": zstd.open, ".bgz": gzip.open}
_ARFF_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def _cells(column: pd.Series) -> list[Any]:
    """Python's own objects, and None for a gap."""
    cells = column.astype(object).where(column.notna(), None).tolist()
    return [cell.tolist() if isinstance(cell, np.generic | np.ndarray) else cell for cell in cells]


def map_text(frame: pd.DataFrame, change: Callable[[object], object]) -> pd.DataFrame:
    """Change the cells of the columns that may hold text. Those that this leaves the same keep their type."""
    changed = frame.copy(deep=False)
    for name, column in frame.select_dtypes(include=["object", "string", "category"]).items():
        cells = column.tolist()
        others = list(map(change, cells))
        if any(map(operator.is_not, others, cells, strict=True)):
            changed[name] = pd.Series(others, frame.index, object)
    return changed


def _defused(cell: object) -> object:
    """Put the apostrophe that marks text in a spreadsheet before anything that it would run."""
    if isinstance(cell, np.ndarray):
        return str(cell.tolist())  # An array would print only its ends.
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def write_delimited(blocks: Iterable[pd.DataFrame], path: Path, separator: str) -> None:
    opener = _OPENERS.get(path.suffix.lower())
    with opener(path, "wb") if opener else nullcontext(path) as destination:
        for number, block in enumerate(blocks):
            text, mode = map_text(block, _defused).rename(columns=_defused), "a" if number else "w"
            text.to_csv(destination, sep=separator, index=False, lineterminator="\n", header=not number, mode=mode)


def write_parquet_blocks(blocks: Iterator[Any], path: Path) -> None:
    first = next(blocks)
    with require("pyarrow.parquet").ParquetWriter(path, first.schema.remove_metadata()) as writer:
        for block in chain([first], blocks):
            writer.write_table(block)


def write_arrow(frame: pd.DataFrame, path: Path, write: Callable[[pd.DataFrame, Path], None]) -> None:
    """A column has one type, so one that mixes several is written as text."""
    arrow, typed = require("pyarrow"), frame.copy(deep=False)
    for name in frame.columns[frame.dtypes == "object"]:
        try:
            arrow.array(frame[name], from_pandas=True)
        except arrow.ArrowException, OverflowError:
            typed[name] = frame[name].astype("str")
    write(typed, path)


def _is_exact_float(cell: object, whole_limit: int) -> bool:
    if isinstance(cell, Decimal):
        return Decimal(repr(float(cell))) == cell and abs(cell) < whole_limit
    return isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < whole_limit)


def _is_plain_time(cell: Any, span: tuple[dt.datetime, dt.datetime]) -> bool:
    """Tell whether it is a date or a time in whole milliseconds, without a zone and within the span."""
    if isinstance(cell, dt.timedelta):
        return cell >= dt.timedelta(0) and not cell % dt.timedelta(milliseconds=1)
    if not isinstance(cell, dt.date | dt.time) or getattr(cell, "tzinfo", None):
        return False
    is_coarse = not (getattr(cell, "microsecond", 0) % 1000 or getattr(cell, "nanosecond", 0))
    return is_coarse and (isinstance(cell, dt.time) or span[0] <= pd.Timestamp(cell) <= span[1])


class _AllDigits(float):
    """xlsxwriter prints 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def write_workbook(frame: pd.DataFrame, path: Path) -> None:
    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise ValueError("The table is too large for a sheet; write CSV or Parquet.")
    book = require("xlsxwriter").Workbook(path)
    sheet, styles = (
        book.add_worksheet("Table"),
        {kind: book.add_format({"num_format": code}) for kind, code in _SHEET_STYLES.items()},
    )
    sheet.freeze_panes(1, 0)
    for position, (name, column) in enumerate(frame.items()):
        cells = _cells(column)
        # Long identifiers and their shorter neighbours stay of one type.
        as_text = any(isinstance(cell, int | Decimal) and not _is_exact_float(cell, _SHEET_DIGITS) for cell in cells)
        for row, cell in enumerate([name, *cells]):
            if isinstance(cell, bool):
                sheet.write_boolean(row, position, cell)
            elif not as_text and _is_exact_float(cell, _SHEET_DIGITS) and math.isfinite(cell):
                sheet.write_number(row, position, _AllDigits(cell))
            elif _is_plain_time(cell, _SHEET_DATES):
                style = next(style for kind, style in styles.items() if isinstance(cell, kind))
                sheet.write_datetime(row, position, cell, style)
            elif len(text := "" if cell is None else str(cell)) > _SHEET_CHARACTERS:
                raise ValueError(
                    f"{clip(text)!r} in column {clip(name)!r} is too long for a sheet; write CSV or Parquet."
                )
            elif text:
                sheet.write_string(row, position, text)
    book.close()


def _arff_text(text: str) -> str:
    return text if re.fullmatch(r"[\w.+-]+", text, re.ASCII) else f"'{text.translate(_ARFF_ESCAPES)}'"


def _arff_column(column: pd.Series, is_free_text: bool) -> tuple[str, list[str]]:
    """Return the attribute's type and its values. Categories keep their order, which Weka's models depend on."""
    cells, is_category = _cells(column), isinstance(column.dtype, pd.CategoricalDtype)
    present = [cell for cell in cells if cell is not None]
    spell: Callable[[Any], str] = lambda cell: _arff_text(str(cell))  # noqa: E731
    if is_free_text:
        kind = "string"
    elif not is_category and all(
        type(cell) is not bool and _is_exact_float(cell, _FLOAT_WHOLE_NUMBERS) for cell in present
    ):
        kind, spell = "numeric", lambda cell: str(cell).replace("inf", "Infinity").removesuffix(".0")
    elif not is_category and all(isinstance(cell, dt.date) and _is_plain_time(cell, _JAVA_DATES) for cell in present):
        has_fractions = any(getattr(cell, "microsecond", 0) for cell in present)
        kind = "date \"yyyy-MM-dd'T'HH:mm:ss.SSS\"" if has_fractions else "date"
        spell = lambda cell: pd.Timestamp(cell).isoformat(timespec="milliseconds" if has_fractions else "seconds")  # noqa: E731
    else:
        levels = column.cat.categories.tolist() if is_category else present
        kind = "{" + ",".join(dict.fromkeys(map(spell, levels))) + "}"
    return kind, ["?" if cell is None else spell(cell) for cell in cells]


def write_arff(frame: pd.DataFrame, path: Path) -> None:
    """Text is nominal, except in the columns that `frame.attrs["free_text"]` names."""
    columns = {name: _arff_column(column, name in frame.attrs.get("free_text", ())) for name, column in frame.items()}
    header = [f"@attribute {_arff_text(name)} {kind}" for name, (kind, _) in columns.items()]
    rows = map(",".join, zip(*(values for _, values in columns.values()), strict=True))
    path.write_text("\n".join([f"@relation {_arff_text(path.stem)}", *header, "@data", *rows, ""]), encoding="utf-8")
