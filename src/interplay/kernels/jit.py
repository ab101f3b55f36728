"""The one place that sets Numba's options."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit, types

from .cache import KernelCache

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # Raised when no cache folder is writable.
        dispatcher._cache = KernelCache(function)
    return dispatcher


def _internal[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    dispatcher = njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS, **options)(function)
    find_template = dispatcher.get_call_template
    # Numba would compile the function anew for each constant that it is called with.
    dispatcher.get_call_template = lambda args, keywords: find_template(tuple(map(types.unliteral, args)), keywords)
    return dispatcher


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, and that neither allocates nor returns an array.

    It skips reference counting.
    """
    return _internal(function)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into its callers, so that vectors stay in registers and constants unroll its loops."""
    return _internal(function, forceinline=True)
