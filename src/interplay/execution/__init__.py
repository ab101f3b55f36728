"""Every heavy step is a list of tiles, a pure function and an ordered reduction. This layer runs them."""

from .config import config_context
from .runner import in_turn, map_tiles, run_tiles, spans, using_threads

__all__ = ["config_context", "in_turn", "map_tiles", "run_tiles", "spans", "using_threads"]
