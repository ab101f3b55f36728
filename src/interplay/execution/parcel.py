"""Carry an object between processes, so that its arrays arrive as the kernels want them."""

import pickle
import threading
from typing import Any, Self

import numpy as np

from ..kernels.simd.vectors import aligned_zeros
from .step import code_digest


class Parcel:
    """Dask passes the contents on as bytes, and they are unpickled only where they are used, and once."""

    def __init__(self, code: str, outline: bytes, buffers: list[np.ndarray]) -> None:
        self._code, self._outline, self._buffers = code, outline, buffers
        self._lock = threading.Lock()
        self._contents: Any = None

    @classmethod
    def wrap(cls, contents: Any) -> Self:
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(contents, 5, buffer_callback=buffers.append)
        return cls(code_digest(), outline, [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers])

    def open(self) -> Any:
        if self._code != code_digest():
            raise ImportError("A worker has another version of interplay. Install the same one on every machine.")
        with self._lock:
            if self._contents is None:
                self._buffers = list(map(_aligned_copy, self._buffers))
                self._contents = pickle.loads(self._outline, buffers=self._buffers)
        return self._contents

    def __reduce__(self) -> tuple:
        return type(self), (self._code, self._outline, self._buffers)

    def __sizeof__(self) -> int:
        """Dask plans its transfers by this."""
        return len(self._outline) + sum(map(len, self._buffers))


def _aligned_copy(buffer: np.ndarray) -> np.ndarray:
    copy = aligned_zeros(len(buffer), np.uint8)
    copy[:] = buffer
    return copy
