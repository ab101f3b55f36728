"""Move bytes and text between paths and memory."""

import bz2
import gzip
import io
import lzma
import math
import os
import sys
import zipfile
from collections.abc import Callable, Iterable
from compression import zstd
from pathlib import Path

import charset_normalizer

from ..execution.atomic import check_writable

StrPath = str | os.PathLike[str]

STANDARD_INPUT = Path("-")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def _unzip(packed: bytes) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(packed))
    # A Mac adds a folder of metadata to every archive.
    members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(members) != 1:
        raise ValueError(f"The archive holds {len(members):,} files instead of one.")
    return archive.read(members[0])


_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zip": _unzip,
    ".zst": zstd.decompress,
    ".bgz": gzip.decompress,
}
_COMPANIONS = {".bed": (".bim", ".fam"), ".pgen": (".pvar", ".psam"), ".bgen": (".sample",)}


def format_extension(path: Path) -> str:
    """Return the extension that names the format: ".csv" for "table.CSV.gz"."""
    return (Path(path.stem) if is_compressed(path) else path).suffix.lower()


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _DECOMPRESSORS


def read_bytes(path: Path) -> bytes:
    if path == STANDARD_INPUT:
        return sys.stdin.buffer.read()
    return _DECOMPRESSORS.get(path.suffix.lower(), bytes)(path.read_bytes())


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
    """Return all files that are read with `path`. PLINK 2 may have compressed its list of variants."""
    companions = (path.with_suffix(suffix) for suffix in _COMPANIONS.get(path.suffix.lower(), ()))
    found = [packed if not file.exists() and (packed := Path(f"{file}.zst")).exists() else file for file in companions]
    return [path, *found, *(path.rglob("*") if path.is_dir() else ())]
