"""The one place that sets Numba's options."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba import config, njit, types
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _digest(module: str) -> str:
    """Of a module in this folder, and of all that it imports from here."""
    source = Path(__file__).with_name(f"{module}.py").read_text("utf-8")
    imported = map(_digest, re.findall(r"^from \.(\w+) import", source, re.MULTILINE))
    return hashlib.sha256("".join([source, *imported]).encode()).hexdigest()


class _KernelCache(FunctionCache):
    """Numba watches only a function's own file, but kernels inline helpers from their neighbours."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple:
        module = self._py_func.__module__.rpartition(".")[2]
        return *super()._index_key(signature, codegen), _digest(module), config.BOUNDSCHECK

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs a recompilation next time, not this result.
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # Raised when no cache folder is writable.
        dispatcher._cache = _KernelCache(function)
    return dispatcher


def _internal(function: Function, **options: bool) -> Function:
    dispatcher = njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS, **options)(function)
    find_template = dispatcher.get_call_template
    # Numba would compile the function anew for each constant that it is called with.
    dispatcher.get_call_template = lambda args, keywords: find_template(tuple(map(types.unliteral, args)), keywords)
    return dispatcher


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates nothing: it skips reference counting."""
    return _internal(function)


def inline(function: Function) -> Function:
    """Compile a helper into its callers, so that vectors stay in registers and constants unroll its loops."""
    return _internal(function, forceinline=True)
