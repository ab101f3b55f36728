"""Map a function over tiles, on threads, in order."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from numbers import Integral

from joblib import cpu_count

from .progress import with_progress
from .settings import changed_settings, current_settings, using_settings

_QUEUED_PER_THREAD = 3  # Bounds the results held, and the work left to drop on Ctrl-C.
_count_cores = cache(cpu_count)


def _available_threads() -> int:
    """Every core, unless joblib has given this worker process a smaller share."""
    return min(_count_cores(), int(os.environ.get("NUMBA_NUM_THREADS", _count_cores())))


def using_threads(n_jobs: int | None) -> AbstractContextManager[None]:
    """Run the tiles inside a `with` block on `n_jobs` threads, counted as in scikit-learn."""
    if n_jobs is None:
        n_jobs = 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of threads, or -1 for all cores; got {n_jobs!r}.")
    threads = n_jobs if n_jobs > 0 else max(_available_threads() + 1 + n_jobs, 1)
    return changed_settings(threads=threads)


def spans(total: int, step: float) -> list[tuple[int, int]]:
    """Cut range(total) into nearly equal (start, stop) pieces of at most `step`, and at least one, each."""
    pieces = -(-total // max(int(step), 1))
    return [(total * piece // pieces, total * (piece + 1) // pieces) for piece in range(pieces)]


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One per process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix="interplay")


def _map_on_threads[Tile, Result](
    function: Callable[[Tile], Result], tiles: Sequence[Tile], threads: int
) -> Iterator[Result]:
    settings = current_settings().for_tile()

    def run(tile: Tile) -> Result:
        with using_settings(settings):
            return function(tile)

    pool = _pool(threads, os.getpid())
    pending: deque[Future[Result]] = deque()
    try:
        for tile in tiles:
            pending.append(pool.submit(run, tile))
            if len(pending) > threads * _QUEUED_PER_THREAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def map_locally[Tile, Result](function: Callable[[Tile], Result], tiles: Sequence[Tile]) -> Iterator[Result]:
    threads = current_settings().threads or _available_threads()
    return _map_on_threads(function, tiles, threads) if min(threads, len(tiles)) > 1 else map(function, tiles)


def map_tiles[Tile, Result](
    function: Callable[[Tile], Result], tiles: Sequence[Tile], label: str = "Working"
) -> Iterator[Result]:
    """Yield each tile's result, in the order of the tiles.

    Cut tiles by the shape of the job alone, so that the thread count changes no sum, and keep each under about a tenth
    of a second, because Ctrl-C takes effect between tiles.
    """
    return with_progress(map_locally(function, tiles), len(tiles), label)


def in_turn[Tile](steps: Sequence[Tile], label: str) -> Iterator[Tile]:
    """Yield steps that each depend on the last, showing their progress."""
    return with_progress(iter(steps), len(steps), label)


def run_tiles[Tile](function: Callable[[Tile], object], tiles: Sequence[Tile], label: str = "Working") -> None:
    """Run tiles that each fill their own part of an array."""
    deque(map_tiles(function, tiles, label), maxlen=0)
