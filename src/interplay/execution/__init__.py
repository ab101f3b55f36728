"""Every heavy step is a list of tiles, a pure function and an ordered reduction. This layer runs them."""

from .config import config_context, current_settings
from .runner import in_turn, limited_blas, map_tiles, run_tiles, spans, using_threads

__all__ = [
    "config_context",
    "current_settings",
    "in_turn",
    "limited_blas",
    "map_tiles",
    "run_tiles",
    "spans",
    "using_threads",
]
