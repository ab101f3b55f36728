"""Settings that change how work runs, and never its result."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Settings:
    progress: bool = False
    client: Any = None
    checkpoint: Path | None = None
    max_groups: float = 1e13  # days of work for a workstation
    max_memory: float | None = None  # None: a share of the machine's
    threads: int | None = None  # None: every core

    def for_tile(self) -> Settings:
        """Only the limits carry over. A tile that waited for its own pool or cluster could wait for ever."""
        return Settings(max_groups=self.max_groups, max_memory=self.max_memory, threads=1)


_settings = ContextVar("interplay_settings", default=Settings())  # noqa: B039  (frozen)
current_settings = _settings.get


@contextmanager
def using_settings(settings: Settings) -> Iterator[None]:
    token = _settings.set(settings)
    try:
        yield
    finally:
        _settings.reset(token)


def changed_settings(**changes: Any) -> AbstractContextManager[None]:
    return using_settings(replace(_settings.get(), **changes))
