"""Choose the reader that a file's extension names."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from .contents import Contents
from .formats.columnar import read_feather, read_parquet
from .formats.matrices import read_matlab, read_svmlight
from .formats.orange import read_tab
from .formats.weka import read_arff
from .formats.workbook import read_workbook
from .genotypes.plink import read_bed
from .names import require_distinct
from .storage import STANDARD_INPUT, StrPath, format_extension
from .text.delimited import read_delimited

_READERS: dict[str, Callable[..., Contents]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".feather", ".arrow"], read_feather),
    **dict.fromkeys([".svm", ".svmlight", ".libsvm"], read_svmlight),
    ".arff": read_arff,
    ".bed": read_bed,
    ".mat": read_matlab,
    ".tab": read_tab,
}


def read_table(path: StrPath, *, sheet: str | None = None, transpose: bool = False) -> pd.DataFrame:
    """Read a table in the format that its extension names, with numbers, dates and text told apart.

    Parameters
    ----------
    path
        Delimited text ("-" is standard input), a workbook, Parquet, Feather, ARFF, MATLAB, svmlight or PLINK's
        .bed. Sparse formats give sparse columns.
    sheet
        The name of a workbook's sheet. By default the largest is read.
    transpose
        Whether the file has a row per feature, named in the first column.
    """
    contents = read_contents(Path(path), sheet=sheet, transpose=transpose)
    contents.require_readable(contents.names)
    if contents.stored is not None:
        return contents.take([*contents.identifiers, *contents.stored.columns, *contents.excluded])
    if contents.sparse is None:
        return contents.frame
    return pd.concat([contents.sparse.to_frame(), contents.frame], axis=1)


def read_contents(path: Path, *, lazy: bool = False, **options: object) -> Contents:
    """Read a file, refusing options that its format has no use for. With `lazy`, columns may stay in the file."""
    reader = _READERS.get(format_extension(path), read_delimited)
    given, known = {name: value for name, value in options.items() if value}, inspect.signature(reader).parameters
    with reading(path):
        if unused := sorted(given.keys() - known.keys()):
            raise ValueError(f"The option {unused[0]!r} does not apply to this format.")
        contents = reader(path, **given, **({"lazy": lazy} if "lazy" in known else {}))
        stored = contents.stored
        require_distinct([*contents.frame.columns.tolist(), *([] if stored is None else stored.columns.tolist())])
        if len(contents.frame) == 0:
            raise ValueError("There are no rows.")
    # Damage may show only when a column is read.
    return contents if stored is None else replace(contents, stored=replace(stored, fetch=reading(path)(stored.fetch)))


def is_delimited(path: Path) -> bool:
    return format_extension(path) not in _READERS


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever is wrong with a file as a ValueError that names it."""
    try:
        if path.is_file() and path.stat().st_size == 0:
            raise ValueError("The file is empty.")
        yield
    except ImportError, MemoryError, FileNotFoundError, IsADirectoryError, PermissionError:
        raise
    # Each format's library has exceptions of its own for a damaged file.
    except Exception as error:
        raise ValueError(f"{'Standard input' if path == STANDARD_INPUT else path.name}: {error}") from error
