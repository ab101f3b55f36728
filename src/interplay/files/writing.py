"""Write tables and name lists, each in one atomic step."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..execution.atomic import replacing, write_text
from .dataset import Dataset
from .extras import require
from .formats.weka import write_arff
from .identifiers import is_zero_padded
from .storage import StrPath, check_destination, format_extension, is_compressed

# Without a function, a link or another sheet, a leading sign is harmless: "-1.5" and "+/-" stay as they are.
_FORMULA = re.compile(r"\s*(=.|[-+@].*[(|!])", re.DOTALL)
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
_MOST_EXACT_DIGITS = 15


class _Format(NamedTuple):
    write: Callable[[pd.DataFrame, Path], None]
    library: str | None = None
    is_delimited: bool = False


def check_table_format(path: StrPath) -> None:
    """Raise unless the extension names a table format that can be written with the installed libraries."""
    _find_format(Path(path))


def write_selection(dataset: Dataset, kept_names: Sequence[str], path: StrPath) -> None:
    """Write the identifiers, the kept columns and the target, with values as they were read."""
    check_destination(path, dataset.inputs)
    names = list(dict.fromkeys([*dataset.identifiers.columns, *kept_names, str(dataset.target.name)]))
    source = dataset.source
    if _find_format(Path(path)).is_delimited:
        write_frame(source.as_written(names), path)
        return
    typed = source.take(names).copy(deep=False)
    if source.spelling is not None:
        written = source.as_written(names)
        for name in typed.select_dtypes(include="number").columns:
            if _is_code(written[name]):
                typed[name] = written[name].astype("string").where(typed[name].notna())
    write_frame(typed, path)


def write_frame(frame: pd.DataFrame, path: StrPath) -> None:
    """Write a frame, without its index, in the format that the extension names."""
    table_format = _find_format(Path(path))
    with replacing(Path(path)) as draft:
        table_format.write(_map_text(frame.rename(columns=str).reset_index(drop=True), _joined), draft)


def write_names(names: Iterable[str], path: StrPath) -> None:
    """Write one name a line, as `plink --extract` takes them."""
    write_text("".join(f"{name}\n" for name in names), path)


def _find_format(path: Path) -> _Format:
    table_format = _FORMATS.get(format_extension(path))
    if table_format is None:
        raise ValueError(f"{path.name} must end in one of {', '.join(_FORMATS)}.")
    if is_compressed(path) and not table_format.is_delimited:
        raise ValueError(f"{path.name} cannot be written, because only delimited text can be compressed.")
    if table_format.library is not None:
        require(table_format.library)
    if path.suffix.lower() == ".zst":
        require("zstandard")
    return table_format


def _is_code(spelling: pd.Series) -> bool:
    """Tell whether storing these digits as numbers would lose some of them."""
    is_long = spelling.astype("string").str.fullmatch(rf"\d{{{_MOST_EXACT_DIGITS + 1},}}").any()
    return bool(is_long) or is_zero_padded(spelling)


def _map_text(frame: pd.DataFrame, change: Callable[[object], object]) -> pd.DataFrame:
    changed = frame.copy(deep=False)
    for name, column in frame.select_dtypes(include=["object", "string", "category"]).items():
        changed[name] = column.map(change, na_action="ignore")
    return changed


def _joined(cell: object) -> object:
    """Spell a group of names as one cell."""
    return " & ".join(map(str, cell)) if isinstance(cell, tuple | list) else cell


def _defused(cell: object) -> object:
    """Put the apostrophe that marks text in a spreadsheet before anything that it would run."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _write_delimited(frame: pd.DataFrame, path: Path, separator: str) -> None:
    _map_text(frame, _defused).rename(columns=_defused).to_csv(path, sep=separator, index=False, lineterminator="\n")


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise ValueError("The table is too large for a sheet; write CSV or Parquet.")
    # Sheets know no time zones.
    local = {name: column.dt.tz_localize(None) for name, column in frame.select_dtypes(include="datetimetz").items()}
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        sheet = writer.book.add_worksheet("Table")
        # Left to itself, xlsxwriter makes formulas and links of some strings.
        sheet.add_write_handler(str, _write_text_cell)
        frame.assign(**local).to_excel(writer, sheet_name=sheet.name, index=False, freeze_panes=(1, 0))


def _write_text_cell(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    return sheet.write_string(row, column, text, *style) if text else 0


_FORMATS = {
    ".csv": _Format(partial(_write_delimited, separator=","), is_delimited=True),
    **dict.fromkeys([".tsv", ".tab", ".txt"], _Format(partial(_write_delimited, separator="\t"), is_delimited=True)),
    ".xlsx": _Format(_write_workbook, "xlsxwriter"),
    ".parquet": _Format(pd.DataFrame.to_parquet, "pyarrow"),
    ".feather": _Format(pd.DataFrame.to_feather, "pyarrow"),
    ".arff": _Format(write_arff, "arff"),
}
