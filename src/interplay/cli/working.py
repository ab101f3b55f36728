"""What a user sees while a command computes: warnings, and word of a first compilation."""

import os
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import click
from numba.core import event
from rich.console import Console

from .. import NothingSelectedWarning
from .failures import ExitCode
from .job import Job
from .text import tell


class _CompilationNotice(event.Listener):
    def __init__(self) -> None:
        self._first = Lock()

    def on_start(self, _: event.Event) -> None:
        if self._first.acquire(blocking=False):
            tell("Compiling for this processor. This takes some seconds, and later runs reuse the result.")

    def on_end(self, _: event.Event) -> None:
        """Numba requires this method, but there is nothing to add."""


def _stop_at_once(*_: object) -> None:
    """No file is open yet. An exception would wait for the threads, or get lost inside the compiler."""
    Console(stderr=True).show_cursor()
    os._exit(ExitCode.INTERRUPTED)


@contextmanager
def working(job: Job) -> Iterator[None]:
    """Surround the long computation. Its warnings become notes."""
    previous = signal.signal(signal.SIGINT, _stop_at_once)
    try:
        with (
            event.install_listener("numba:compile", _CompilationNotice()),
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.simplefilter("ignore", NothingSelectedWarning)  # The result says so itself.
            yield
    except TypeError as error:
        # Every other option has its type checked by click.
        if click.get_current_context().params.get("assignments"):
            raise click.UsageError(f"A value given to --set has the wrong type: {error}") from error
        raise
    finally:
        signal.signal(signal.SIGINT, previous)
    for message in dict.fromkeys(" ".join(str(warning.message).split()) for warning in caught):
        job.note(message)
