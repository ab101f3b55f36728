"""Write tables and name lists, each in one atomic step."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..execution.atomic import is_stream, replacing, write_text
from ..table.numerals import CODE
from .contents import Contents
from .dataset import Dataset
from .extras import require
from .formats.columnar import to_pandas
from .formats.writers import map_text, write_arff, write_arrow, write_delimited, write_parquet_blocks, write_workbook
from .names import listed, require_distinct
from .storage import StrPath, check_destination, format_extension, is_compressed


class _Format(NamedTuple):
    write: Callable[[pd.DataFrame, Path], None]
    library: str | None = None
    is_delimited: bool = False
    write_blocks: Callable[[Iterator[Any], Path], None] | None = None  # of Arrow tables


def check_table_format(path: StrPath) -> None:
    """Raise unless the extension names a table format that can be written with the installed libraries."""
    _find_format(Path(path))


def write_selection(dataset: Dataset, kept_names: Sequence[str], path: StrPath) -> None:
    """Write the identifiers, the kept columns and the target, with values as they were read."""
    check_destination(path, dataset.inputs)
    names = [*dataset.identifiers.columns, *kept_names, str(dataset.target.name)]
    write_columns(dataset.source, list(dict.fromkeys(names)), path)


def write_columns(source: Contents, names: list[str], path: StrPath) -> None:
    """Write some columns as they were read. Those of a Parquet file pass a block of rows at a time, where they can."""
    table_format = _find_format(Path(path))
    if (
        source.blocks is not None
        and table_format.write_blocks is not None
        and not source.frame.columns.isin(names).any()
        and not is_compressed(Path(path))
    ):
        with replacing(Path(path)) as draft:
            table_format.write_blocks(source.blocks(names), draft)
        return
    if table_format.is_delimited:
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
    return " & ".join(map(_spelled, cell)) if isinstance(cell, tuple | list) else cell


def _spelled(member: object) -> str:
    return ", ".join(map(str, member)) if isinstance(member, tuple) else "" if member is None else str(member)


def _delimited(separator: str) -> _Format:
    def write_blocks(blocks: Iterator[Any], path: Path) -> None:
        write_delimited((to_pandas(block).convert_dtypes() for block in blocks), path, separator)

    return _Format(lambda frame, path: write_delimited([frame], path, separator), None, True, write_blocks)


_FORMATS = {
    ".csv": _delimited(","),
    **dict.fromkeys([".tsv", ".tab", ".txt"], _delimited("\t")),
    ".xlsx": _Format(write_workbook, "xlsxwriter"),
    ".parquet": _Format(partial(write_arrow, write=pd.DataFrame.to_parquet), "pyarrow", False, write_parquet_blocks),
    **dict.fromkeys([".feather", ".arrow"], _Format(partial(write_arrow, write=pd.DataFrame.to_feather), "pyarrow")),
    ".arff": _Format(write_arff),
}
