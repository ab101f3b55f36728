"""Settings that change how work runs, and never its result."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Settings:
    progress: bool = False
    max_groups: float = 1e13  # days of work for a workstation
    max_memory: float | None = None  # None: a share of the machine's
    threads: int | None = None  # None: every core


_settings = ContextVar("interplay_settings", default=Settings())  # noqa: B039  (frozen)
current_settings = _settings.get


@contextmanager
def changed_settings(**changes: Any) -> Iterator[None]:
    token = _settings.set(replace(_settings.get(), **changes))
    try:
        yield
    finally:
        _settings.reset(token)


@contextmanager
def config_context(
    *, progress: bool | None = None, max_groups: float | None = None, max_memory: float | None = None
) -> Iterator[None]:
    """Change how the work inside a `with` block runs. No setting changes a result.

    Parameters
    ----------
    progress : bool, optional
        Show a bar with the time left, on standard error, for steps that take a while.
    max_groups : float, optional
        The largest scan to start. A larger one is refused at once. The default is 1e13 groups.
    max_memory : float, optional
        The largest matrix to build, in bytes. The default is three quarters of the machine's memory.
    """
    given = {"progress": progress, "max_groups": max_groups, "max_memory": max_memory}
    with changed_settings(**{name: value for name, value in given.items() if value is not None}):
        yield
