"""Write a file in one step, so that nobody sees half of it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file to write.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The folder {path.parent} does not exist.")
    _check_access(path.parent)


def _check_access(folder: Path) -> None:
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"The folder {folder} is not writable.")


def make_folder(path: Path) -> Path:
    """Make sure, before the long work, that files can be written there."""
    if path.is_file():
        raise NotADirectoryError(f"{path} is a file; name a folder.")
    path.mkdir(parents=True, exist_ok=True)
    _check_access(path)
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft path, which takes the place of `path` only once it is written in full."""
    check_writable(path)
    # A folder of its own lets the draft bear the final name, which archives record.
    with tempfile.TemporaryDirectory(dir=path.parent.absolute(), prefix=".draft-") as folder:
        draft = Path(folder, path.name)
        try:
            yield draft
        except Exception as error:  # A failed write names no file or the draft, and some libraries wrap the error.
            if code := getattr(error, "errno", None) or getattr(error.__context__, "errno", None):
                raise OSError(code, os.strerror(code), str(path)) from error
            raise
        draft.replace(path)


def write_text(text: str, path: str | os.PathLike[str]) -> None:
    """Write UTF-8 text."""
    with replacing(Path(path)) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
