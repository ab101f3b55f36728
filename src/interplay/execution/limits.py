"""Refuse at once what cannot fit in memory, or would never finish."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from .settings import current_settings

_SHARE = 0.75  # The table and the rest of the machine need room too.
_OWN_GROUPS, _ALL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller, which cgroup v2 does not name
_ALWAYS_FITS = 1 << 26


def _group_limits() -> Iterator[int]:
    """Those of this process's control group and of all above it: SLURM and systemd set them on different levels."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents) if controller in _LIMIT_FILES else ():
            with suppress(OSError, ValueError):  # A level without a limit has no such file, or says "max".
                yield int((_ALL_GROUPS / controller / level / _LIMIT_FILES[controller]).read_text())


@cache
def _machine_memory() -> int:
    import psutil  # Slow to import, and small jobs never ask.

    return min([psutil.virtual_memory().total, *_group_limits()])


def fits_in_memory(n_bytes: float) -> bool:
    """Whether one array of this size is within `max_memory`."""
    return (n_bytes <= _ALWAYS_FITS and current_settings().max_memory is None) or n_bytes <= _limit()


def _limit() -> float:
    return current_settings().max_memory or _SHARE * _machine_memory()


def _size(n_bytes: float) -> str:
    unit, scale = ("GB", 1e9) if n_bytes >= 1e9 else ("MB", 1e6) if n_bytes >= 1e6 else ("kB", 1e3)
    return f"{n_bytes / scale:,.1f} {unit}"


def refuse_oversized(n_bytes: float, what: str, advice: str) -> None:
    """`what` is the subject of a sentence, and `advice` a whole one."""
    if not fits_in_memory(n_bytes):
        raise ValueError(
            f"{what} needs {_size(n_bytes)}, and the limit is {_size(_limit())}. {advice} "
            "config_context(max_memory=...) or --max-memory raises the limit."
        )


def refuse_endless(n_groups: int, order: int, advice: str) -> None:
    limit = min(current_settings().max_groups, 2**62)
    if n_groups > limit:
        raise ValueError(
            f"There are {n_groups:.1e} groups of {order} columns, and the limit is {limit:.1e}. {advice} "
            "config_context(max_groups=...) or --max-groups raises the limit."
        )
