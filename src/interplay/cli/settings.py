"""Turn the options that say how to run into the library's settings."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..execution import config_context
from .text import tell


@contextmanager
def applied(scheduler: str | None, **settings: Any) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(config_context(progress=True, **settings))
        if scheduler is not None:
            from ..execution.cluster import connect  # Dask is optional.

            client = stack.enter_context(connect(scheduler))
            if not client.nthreads():
                tell(f"The scheduler at {scheduler} has no workers yet. The work starts when one joins.")
            stack.enter_context(config_context(client=client))
        yield
