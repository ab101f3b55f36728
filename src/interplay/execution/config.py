"""Check a user's settings, and apply them to a block of code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any

from .atomic import make_folder
from .settings import changed_settings


@contextmanager
def config_context(
    *,
    progress: bool | None = None,
    client: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    max_groups: float | None = None,
    max_memory: float | None = None,
) -> Iterator[None]:
    """Change how the work inside a `with` block runs. No setting changes a result.

    Parameters
    ----------
    progress : bool, optional
        Show the time left on standard error, for steps that take a while: as a bar, or in a log as occasional lines.
    client : distributed.Client, optional
        Run the group scans, the Relief family, the feature tree and `compare` on this Dask cluster.
    checkpoint : path, optional
        Record the progress of those same steps in this folder, so that a killed run goes on where it stopped.
    max_groups : float, optional
        The largest scan to start. A larger one is refused at once. The default is 1e13 groups.
    max_memory : float, optional
        The largest matrix to build, in bytes. The default is three quarters of the machine's memory.
    """
    limits = {"max_groups": max_groups, "max_memory": max_memory}
    for name, limit in limits.items():
        if limit is not None and not (isinstance(limit, Real) and float(limit) > 0):
            raise ValueError(f"{name} must be a positive number; got {limit!r}.")
    if client is not None:
        from .cluster import check_client  # Dask is optional.

        check_client(client)
    folder = None if checkpoint is None else make_folder(Path(checkpoint).expanduser().absolute())
    given = {"progress": progress, "client": client, "checkpoint": folder, **limits}
    with changed_settings(**{name: value for name, value in given.items() if value is not None}):
        yield
