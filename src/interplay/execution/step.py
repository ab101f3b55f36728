"""A reduction as plain data, which can be sent to a worker or recognised in a checkpoint."""

import hashlib
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .runner import spans

# Batches are many enough to balance the workers and to lose little when killed, and long enough to hide a round trip.
_LEAST_BATCHES, _MOST_TILES_PER_BATCH = 128, 32


@cache
def code_digest() -> str:
    """Of the package's source, since a version number stays the same between releases."""
    sources = sorted(path.read_text("utf-8") for path in Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256("".join(sources).encode()).hexdigest()


@dataclass(frozen=True)
class Step:
    function: Callable[[Any], Any]
    tiles: Sequence[Any]
    merge: Callable[[Any, Any], Any]

    def batches(self) -> list[tuple[int, int]]:
        """Each span of tiles is merged first, and then the spans in order. So every way of running rounds alike."""
        return spans(len(self.tiles), min(len(self.tiles) // _LEAST_BATCHES, _MOST_TILES_PER_BATCH))

    def digest(self) -> str:
        """Of the code, the data, the parameters and the tiles. The pickle is only hashed, never kept."""
        digest = hashlib.sha256(code_digest().encode())
        pickler = pickle.Pickler(SimpleNamespace(write=lambda data: digest.update(pickle.PickleBuffer(data).raw())), 5)
        pickler.fast = True  # Or it would matter which equal values happen to be one object.
        pickler.dump(self)
        return digest.hexdigest()
