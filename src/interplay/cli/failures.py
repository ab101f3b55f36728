"""End with a one-line message and a meaningful exit code, in place of a traceback."""

import atexit
import gc
import os
import sys
from enum import IntEnum
from typing import Any, NoReturn

import click

from .text import printable, tell

_OBJECTS_PER_COLLECTION = 50_000


class ExitCode(IntEnum):
    """Click itself exits with 2 for a wrong command line. The last two are the shell's codes for those signals."""

    BAD_INPUT = 1
    MISSING_RESOURCE = 3
    INTERRUPTED = 130
    CLOSED_PIPE = 141


class Program(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as the whole process. Searching the imported modules for garbage would take a quarter of a short run."""
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(printable(error.format_message()), error.ctx) from None
        except KeyboardInterrupt:
            sys.exit(ExitCode.INTERRUPTED)
        except BrokenPipeError:
            # Python flushes standard output on exit, and would complain again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(ExitCode.CLOSED_PIPE)
        except (ConnectionError, ChildProcessError) as error:
            _fail(str(error), ExitCode.MISSING_RESOURCE)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), ExitCode.BAD_INPUT)
        except ValueError as error:
            _fail(str(error), ExitCode.BAD_INPUT)
        except ImportError as error:
            _fail(str(error), ExitCode.MISSING_RESOURCE)
        except MemoryError:
            _fail("There is not enough memory for this table.", ExitCode.MISSING_RESOURCE)


def _fail(message: str, code: ExitCode) -> NoReturn:
    tell(f"Error: {message}")
    sys.exit(code)
