"""All that reaches into Numba's private parts. Raise its bound in pyproject.toml once `tests/kernels` passes."""

import hashlib
import inspect
import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def has_avx512() -> bool:
    """Whether kernels are compiled for 32 registers of 512 bits. Other processors hold a quarter as many vectors."""
    features = numba.config.CPU_FEATURES
    return "+avx512bw" in (get_host_cpu_features() if features is None else features)


@cache
def _digest(file: Path) -> str:
    """Of a module, and of all the kernels' modules that it imports."""
    source = file.read_text("utf-8")
    imports = re.findall(r"^from (\.+)([\w.]+) import", source, re.MULTILINE)
    files = (file.parents[len(dots) - 1].joinpath(*name.split(".")).with_suffix(".py") for dots, name in imports)
    return hashlib.sha256("".join([source, *map(_digest, files)]).encode()).hexdigest()


class KernelCache(FunctionCache):
    """A file per signature, named by all that went into it, so that no upgrade or damage can load the wrong code.

    Numba's own cache watches only a function's own file, while kernels inline helpers from their neighbours. It also
    numbers its files in an index, which two writers or a full disk can leave pointing at other code.
    """

    def _file(self, signature: Any, codegen: Any) -> Path:
        module = Path(inspect.getfile(self._py_func))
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


@contextmanager
def _compiler_enabled() -> Iterator[None]:
    """Suspend NUMBA_DISABLE_JIT. It is meant for the user's own code: vector instructions have no form in Python."""
    with global_compiler_lock:
        was_disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = was_disabled


def cached_dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    """Like `numba.njit(cache=True)`, with a `KernelCache`."""
    with _compiler_enabled():
        dispatcher = numba.njit(**options)(function)
    dispatcher.compile = _compiler_enabled()(dispatcher.compile)
    with suppress(RuntimeError):  # Raised when no cache folder is writable.
        dispatcher._cache = KernelCache(function)
    return dispatcher


def internal_dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    """Like `numba.njit`, without reference counting and without a way to call the function from Python."""
    with _compiler_enabled():
        dispatcher = numba.njit(no_cpython_wrapper=True, _nrt=False, **options)(function)
    find_template, unliteral = dispatcher.get_call_template, numba.types.unliteral
    # Numba would compile the function anew for each constant that it is called with.
    dispatcher.get_call_template = lambda args, keywords: find_template(tuple(map(unliteral, args)), keywords)
    return dispatcher
