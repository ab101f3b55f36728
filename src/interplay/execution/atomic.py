"""Write a file in one step, so that nobody sees half of it, and leave all else about the destination as it was."""

import os
import secrets
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def _own_stream(path: Path) -> int | None:
    """The descriptor, if `path` is where this process prints. Replacing it would undo the shell's `>>`."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe or a device, which is written into and never replaced."""
    return path.exists() and not path.is_dir() and (not path.is_file() or _own_stream(path) is not None)


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file to write.")
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(f"{path} is not writable.")
    if not is_stream(path):
        folder = (path.resolve() if path.is_symlink() else path).parent
        if not folder.is_dir():
            raise FileNotFoundError(f"The folder {folder} does not exist.")
        _check_access(folder)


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
def _draft_folder(parent: Path) -> Iterator[Path]:
    """A private folder that goes afterwards, even on SIGTERM, which by default ends Python with no clean-up."""
    folder = parent / f".draft-{secrets.token_hex(8)}"

    def terminate(*_: object) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

    is_main = threading.current_thread() is threading.main_thread()
    if takes_signal := is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, terminate)
    try:
        folder.mkdir(0o700)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if takes_signal:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _copy_permissions(old: Path, draft: Path) -> None:
    status = old.stat()
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)) if hasattr(os, "chown") else ():
        with suppress(PermissionError):  # Only the superuser may give a file away.
            os.chown(draft, owner, group)
    shutil.copystat(old, draft)  # Unlike copymode, this takes access lists along.
    draft.touch()


def _pour(draft: Path, path: Path) -> None:
    descriptor = _own_stream(path)
    with draft.open("rb") as source, open(descriptor or path, "wb", closefd=not descriptor) as stream:
        shutil.copyfileobj(source, stream)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft path, whose content reaches `path`, or the file it links to, only once it is written in full."""
    check_writable(path)
    is_poured, file = is_stream(path), path.resolve()
    # A folder of its own lets the draft bear the final name, which archives record.
    with _draft_folder(Path(tempfile.gettempdir()) if is_poured else file.parent) as folder:
        draft = folder / path.name
        try:
            yield draft
            if is_poured:
                _pour(draft, path)
                return
            if file.exists():
                _copy_permissions(file, draft)
            draft.replace(file)
        except Exception as error:  # A failed write names no file or the draft, and some libraries wrap the error.
            if code := getattr(error, "errno", None) or getattr(error.__context__, "errno", None):
                raise OSError(code, os.strerror(code), str(path)) from error
            raise


def write_text(text: str, path: str | os.PathLike[str]) -> None:
    """Write UTF-8 text."""
    with replacing(Path(path)) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
