"""Every heavy step is a list of tiles, a pure function and an ordered reduction. This layer runs them."""

from .blas import serial_blas
from .config import config_context
from .limits import fits_in_memory, refuse_endless, refuse_oversized
from .reduction import is_plain_run, reduce_tiles
from .runner import in_turn, map_tiles, run_tiles, spans, using_threads
from .settings import current_settings

__all__ = [
    "config_context",
    "current_settings",
    "fits_in_memory",
    "in_turn",
    "is_plain_run",
    "map_tiles",
    "reduce_tiles",
    "refuse_endless",
    "refuse_oversized",
    "run_tiles",
    "serial_blas",
    "spans",
    "using_threads",
]
