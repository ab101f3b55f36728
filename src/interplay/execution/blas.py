"""Keep BLAS's own threads out of the way of ours."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock, _limit, _holders = threading.Lock(), ExitStack(), set[object]()

if hasattr(os, "register_at_fork"):  # A child would wait for ever on a lock that one of its parent's threads held.
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


@contextmanager
def serial_blas() -> Iterator[None]:
    """On many small products its threads mostly wait for each other, and on a busy machine forty times as long.

    The limit is for the whole process, so the first of several concurrent fits sets it and the last lifts it.
    """
    holder = object()
    try:
        with _lock:
            if not _holders:
                _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            _holders.add(holder)
        yield
    finally:
        with _lock:
            _holders.discard(holder)
            if not _holders:
                _limit.close()
