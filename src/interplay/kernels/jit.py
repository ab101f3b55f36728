"""The one place that sets Numba's options."""

from collections.abc import Callable
from typing import Any

from .internals import cached_dispatcher, internal_dispatcher

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return cached_dispatcher(function, **_OPTIONS)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, and that neither allocates nor returns an array.

    It skips reference counting.
    """
    return internal_dispatcher(function, **_OPTIONS)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into its callers, so that vectors stay in registers and constants unroll its loops."""
    return internal_dispatcher(function, forceinline=True, **_OPTIONS)
