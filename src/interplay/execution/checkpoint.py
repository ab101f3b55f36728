"""Keep the merged result of a step's first batches in one file. docs/scale.md describes the format."""

import hashlib
import io
import json
import sys
import warnings
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from .atomic import replacing

FORMAT_VERSION = 1

_SHARE_AT_RISK, _SECONDS_AT_RISK = 0.02, 60
_BYTES_PER_SECOND = 2e7  # A large result is written less often.


class Checkpoint:
    def __init__(self, folder: Path, digest: str, label: str, n_batches: int) -> None:
        self._folder, self._path = folder, folder / f"{digest[:32]}-0.npz"
        self._header = {"version": FORMAT_VERSION, "step": digest, "label": label, "batches": n_batches}
        self._digest, self._n_batches = digest, n_batches
        self._saved, self._saved_at, self._saved_bytes = 0, monotonic(), 0
        self._has_warned = False

    def resume(self) -> tuple[int, Any]:
        """How many batches are done, and their merged result. A file that is not this step's is passed over."""
        for number in count():
            self._path = self._folder / f"{self._digest[:32]}-{number}.npz"
            if not self._path.exists():
                break
            stored = io.BytesIO(self._path.read_bytes())
            try:
                with np.load(stored, allow_pickle=False) as archive:
                    header = json.loads(archive["header"].item())
                    if header["version"] == FORMAT_VERSION and header["step"] == self._digest:
                        result = _read_result(archive, header)
                        self._saved = header["done"]
                        return self._saved, result
            except Exception:  # Damage takes many forms, and the cure for all is to compute again.
                break
        return 0, None

    def record(self, done: int, result: Any) -> None:
        """Write if enough work is at risk. A full disk costs the next run time, but not this one its result."""
        seconds = monotonic() - self._saved_at
        is_due = done - self._saved >= _SHARE_AT_RISK * self._n_batches or seconds >= _SECONDS_AT_RISK
        if done < self._n_batches and not (is_due and seconds >= self._saved_bytes / _BYTES_PER_SECOND):
            return
        arrays: list[np.ndarray] = []
        header = {**self._header, "done": done, "layout": _flatten(result, arrays)}
        header["checksum"] = _checksum(header, arrays)
        try:
            with replacing(self._path) as draft:
                np.savez(draft, *arrays, header=json.dumps(header).encode())
        except OSError as error:
            if not self._has_warned:
                warnings.warn(f"The work goes on, but no checkpoint could be written: {error}", stacklevel=1)
            self._has_warned = True
        self._saved, self._saved_at, self._saved_bytes = done, monotonic(), sum(array.nbytes for array in arrays)


def _read_result(archive: Any, header: dict[str, Any]) -> Any:
    arrays = [archive[f"arr_{number}"] for number in range(len(archive.files) - 1)]
    if header.pop("checksum") != _checksum(header, arrays):
        raise ValueError("The checksum differs.")
    return _rebuild(header["layout"], arrays)


def _checksum(header: dict[str, Any], arrays: list[np.ndarray]) -> str:
    described = [header, [[array.dtype.str, array.shape] for array in arrays]]
    checksum = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
    for array in arrays:
        checksum.update(array.ravel().data)
    return checksum.hexdigest()


def _flatten(result: Any, arrays: list[np.ndarray]) -> Any:
    """Append the result's arrays, and return its layout, in which each stands as its position."""
    if isinstance(result, tuple):
        kind = f"{type(result).__module__}:{type(result).__name__}"
        return {"type": kind, "items": [_flatten(item, arrays) for item in result]}
    arrays.append(np.asarray(result))
    if arrays[-1].dtype.kind not in "biuf":
        raise TypeError(f"A checkpoint holds only numeric arrays and tuples of them; got {type(result).__name__}.")
    return len(arrays) - 1


def _rebuild(layout: Any, arrays: list[np.ndarray]) -> Any:
    """A file can name only a kind of tuple that is already loaded, and none of that type's code runs."""
    if isinstance(layout, int):
        return arrays[layout][()]
    module, _, name = layout["type"].partition(":")
    return tuple.__new__(vars(sys.modules[module])[name], [_rebuild(item, arrays) for item in layout["items"]])
