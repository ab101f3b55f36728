"""A progress bar that appears only once a step has proved slow."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

Item = TypeVar("Item")

_QUIET_SECONDS = 0.5


def with_progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    shown_from = time.monotonic() + _QUIET_SECONDS
    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(label, total=total)
    try:
        for item in items:
            bar.advance(task)
            if time.monotonic() > shown_from:
                bar.start()
            yield item
    finally:
        if bar.live.is_started:
            bar.stop()
