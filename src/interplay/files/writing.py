"""Write tables and name lists, each in one atomic step."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..execution.atomic import is_stream, replacing, write_text
from ..table.numerals import CODE
from .dataset import Dataset
from .extras import require
from .formats.writers import map_text, write_arff, write_arrow, write_delimited, write_workbook
from .names import listed, require_distinct
from .storage import StrPath, check_destination, format_extension, is_compressed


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
            if written[name].astype("str").str.fullmatch(CODE.pattern).any() and not (typed[name] % 1 > 0).any():
                typed[name] = written[name].astype("str").where(typed[name].notna())
    typed.attrs["free_text"] = source.free_text
    write_frame(typed, path)


def write_frame(frame: pd.DataFrame, path: StrPath) -> None:
    """Write a frame, without its index, in the format that the extension names."""
    table_format = _find_format(Path(path))
    require_distinct(map(str, frame.columns))
    with replacing(Path(path)) as draft:
        table_format.write(map_text(frame.rename(columns=str).reset_index(drop=True), _joined), draft)


def write_names(names: Iterable[str], path: StrPath) -> None:
    """Write one name a line, as `plink --extract` takes them."""
    names = list(names)
    if broken := [name for name in names if "\n" in name or "\r" in name]:
        raise ValueError(f"A list with a name on each line cannot hold {listed(broken)}.")
    write_text("".join(f"{name}\n" for name in names), path)


def _find_format(path: Path) -> _Format:
    table_format = _FORMATS.get(format_extension(path) or (".csv" if is_stream(path) else ""))
    if table_format is None:
        raise ValueError(f"{path.name} must end in one of {', '.join(_FORMATS)}.")
    if is_compressed(path) and not table_format.is_delimited:
        raise ValueError(f"{path.name} cannot be written, because only delimited text can be compressed.")
    if table_format.library is not None:
        require(table_format.library)
    return table_format


def _joined(cell: object) -> object:
    """Spell a group of names as one cell."""
    return " & ".join(map(str, cell)) if isinstance(cell, tuple | list) else cell


_FORMATS = {
    ".csv": _Format(partial(write_delimited, separator=","), is_delimited=True),
    **dict.fromkeys([".tsv", ".tab", ".txt"], _Format(partial(write_delimited, separator="\t"), is_delimited=True)),
    ".xlsx": _Format(write_workbook, "xlsxwriter"),
    ".parquet": _Format(partial(write_arrow, write=pd.DataFrame.to_parquet), "pyarrow"),
    **dict.fromkeys([".feather", ".arrow"], _Format(partial(write_arrow, write=pd.DataFrame.to_feather), "pyarrow")),
    ".arff": _Format(write_arff),
}
