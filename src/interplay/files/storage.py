"""Move bytes and text between paths and memory."""

import math
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer
from pandas.io.common import get_handle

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
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file to write.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The folder {path.parent} does not exist.")
    if not os.access(path.parent, os.W_OK):
        raise PermissionError(f"The folder {path.parent} is not writable.")
    sources = [file for source in inputs if source is not None for file in file_set(Path(source))]
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        raise ValueError(f"{path} is an input and will not be overwritten; choose another name.")


def file_set(path: Path) -> list[Path]:
    """Return all files that are read with `path`: PLINK's come in threes."""
    if path.suffix.lower() == ".bed":
        return [path, path.with_suffix(".bim"), path.with_suffix(".fam")]
    return [path]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft path, which takes the place of `path` only once it is written in full."""
    check_destination(path)
    # A folder of its own lets the draft bear the final name, which archives record.
    with tempfile.TemporaryDirectory(dir=path.parent.absolute(), prefix=".draft-") as folder:
        draft = Path(folder, path.name)
        yield draft
        draft.replace(path)
