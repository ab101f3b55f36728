"""Show the time left, once a step has proved slow: as a bar on a terminal, and as occasional lines in a log."""

import sys
from collections.abc import Iterator
from datetime import timedelta
from time import monotonic

from .settings import current_settings

_QUIET_SECONDS = 0.5
_LOG_SECONDS = 5, 600  # the least and the most between lines


def with_progress[Item](items: Iterator[Item], total: int, label: str, done: int = 0) -> Iterator[Item]:
    """`done` of the `total` were finished by an earlier run, and are not among the items."""
    if not current_settings().progress or total < 2:
        return items
    return (_with_bar if sys.stderr.isatty() else _with_lines)(items, total, label, done)


def _with_bar[Item](items: Iterator[Item], total: int, label: str, done: int) -> Iterator[Item]:
    from rich.console import Console  # rich is slow to import
    from rich.progress import Progress

    shown_from = monotonic() + _QUIET_SECONDS
    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(label, total=total, completed=done)
    try:
        for item in items:
            yield item
            bar.advance(task)
            if monotonic() > shown_from:
                bar.start()
    finally:
        if bar.live.is_started:
            bar.stop()


def _with_lines[Item](items: Iterator[Item], total: int, label: str, done: int) -> Iterator[Item]:
    least, most = _LOG_SECONDS
    start, due = monotonic(), float(least)
    for count, item in enumerate(items, 1):
        yield item
        if (seconds := monotonic() - start) >= due and done + count < total:
            left = timedelta(seconds=round(seconds / count * (total - done - count)))
            print(f"{label}: {100 * (done + count) // total}%, about {left} left", file=sys.stderr, flush=True)
            due = seconds + min(max(seconds / 4, least), most)
