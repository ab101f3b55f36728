"""Move bytes and text between paths and memory."""

import math
import os
import sys
from collections.abc import Iterable
from pathlib import Path

import charset_normalizer
from pandas.io.common import get_handle

from ..execution.atomic import check_writable

StrPath = str | os.PathLike[str]

STANDARD_INPUT = Path("-")
_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip", ".zst")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def format_extension(path: Path) -> str:
    """Return the extension that names the format: ".csv" for "table.CSV.gz"."""
    return (Path(path.stem) if is_compressed(path) else path).suffix.lower()


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSIONS


def read_bytes(path: Path) -> bytes:
    if path == STANDARD_INPUT:
        return sys.stdin.buffer.read()
    # An absolute path is never taken for a URL.
    with get_handle(path.absolute(), "rb", compression="infer", is_text=False) as opened:
        return opened.handle.read()


def read_text(path: Path) -> str:
    # Ranked by how natural they look, short tables of symbols come out garbled. So the first valid encoding wins.
    valid = charset_normalizer.from_bytes(read_bytes(path), cp_isolation=_ENCODINGS, threshold=math.inf)
    if not valid:
        raise ValueError("This is not text in UTF-8, UTF-16 or Windows-1252.")
    return str(min(valid, key=lambda match: _ENCODINGS.index(match.encoding)))


def check_destination(path: StrPath, inputs: Iterable[StrPath | None] = ()) -> None:
    """Raise unless a file can be written at `path` without replacing one of `inputs`."""
    path = Path(path)
    check_writable(path)
    sources = [file for source in inputs if source is not None for file in file_set(Path(source))]
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        raise ValueError(f"{path} is an input and will not be overwritten; choose another name.")


def file_set(path: Path) -> list[Path]:
    """Return all files that are read with `path`: PLINK's come in threes."""
    if path.suffix.lower() == ".bed":
        return [path, path.with_suffix(".bim"), path.with_suffix(".fam")]
    return [path]
