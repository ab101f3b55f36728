"""Keep compiled kernels on disk, so that no upgrade, damage, full disk or second process can load the wrong code."""

import hashlib
import pickle
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_CHECKSUM_BYTES = hashlib.sha256().digest_size


@cache
def _digest(module: str) -> str:
    """Of a module in this folder, and of all that it imports from here."""
    source = Path(__file__).with_name(f"{module}.py").read_text("utf-8")
    imported = map(_digest, re.findall(r"^from \.(\w+) import", source, re.MULTILINE))
    return hashlib.sha256("".join([source, *imported]).encode()).hexdigest()


class KernelCache(FunctionCache):
    """A file per signature, named by all that went into it.

    Numba's own cache watches only a function's own file, while kernels inline helpers from their neighbours. It also
    numbers its files in an index, which two writers or a full disk can leave pointing at other code.
    """

    def _file(self, signature: Any, codegen: Any) -> Path:
        module = self._py_func.__module__.rpartition(".")[2]
        key = self._index_key(signature, codegen), _digest(module), numba.__version__, numba.config.BOUNDSCHECK
        name = f"{self._impl.filename_base}.{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.nbc"
        return Path(self.cache_path, name)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            stored = self._file(signature, target_context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        rtsys.initialize(target_context)  # Numba would also set up its whole compiler, which is slow and not needed.
        return self._impl.rebuild(target_context, pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._impl.check_cachable(compiled):
            code = dumps(self._impl.reduce(compiled))
            with suppress(OSError):  # A full disk costs a recompilation next time, not this result.
                self._file(signature, compiled.codegen).write_bytes(hashlib.sha256(code).digest() + code)
