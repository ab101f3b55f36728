"""Reduce tiles to one result: on threads or on a cluster, and from a checkpoint if there is one."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import islice
from typing import Any

from .checkpoint import Checkpoint
from .progress import with_progress
from .runner import map_locally
from .settings import current_settings
from .step import Step

# A fit may take hundreds of small steps, none worth a round trip or a hash.
_LEAST_TILES_TO_SEND, _LEAST_TILES_TO_RECORD = 8, 2


def is_plain_run() -> bool:
    """Whether every tile will run in this process, so that work shared by them all is worth doing beforehand."""
    return current_settings().client is None and current_settings().checkpoint is None


def reduce_tiles[Tile, Result](
    function: Callable[[Tile], Result],
    tiles: Sequence[Tile],
    merge: Callable[[Result, Result], Result],
    label: str,
    *,
    large_tiles: bool = False,
) -> Result:
    """Merge the results of at least one tile, in order, grouped by the number of tiles alone.

    `function` and `merge` are pure, and hold only picklable data that is the same in every run: its hash names the
    checkpoint. A result is a numeric array, or a tuple or named tuple of results. `merge` may overwrite its first
    argument. `large_tiles` are whole fits, which share out their own work and so run here one at a time.
    """
    settings, step = current_settings(), Step(function, tiles, merge)
    batches = step.batches()

    checkpoint = None
    if settings.checkpoint and (large_tiles or len(tiles) >= _LEAST_TILES_TO_RECORD):
        checkpoint = Checkpoint(settings.checkpoint, step.digest(), label, len(batches))
    total: Any
    done, total = checkpoint.resume() if checkpoint else (0, None)
    if done == len(batches):
        return total

    if settings.client is not None and (large_tiles or len(tiles) >= _LEAST_TILES_TO_SEND):
        from .cluster import merge_on_cluster  # Dask is optional.

        parts = merge_on_cluster(settings.client, step, batches[done:])
    else:
        parts = _merge_locally(step, batches[done:], map if large_tiles else map_locally)
    for part in with_progress(parts, len(batches), label, done):
        total = merge(total, part) if done else part
        done += 1
        if checkpoint:
            checkpoint.record(done, total)
    return total


def _merge_locally(step: Step, batches: list[tuple[int, int]], mapper: Callable[..., Iterator[Any]]) -> Iterator[Any]:
    """Threads take single tiles, so that batches cost no balance and do not delay Ctrl-C."""
    results = mapper(step.function, step.tiles[batches[0][0] :])
    return (reduce(step.merge, islice(results, stop - start)) for start, stop in batches)
