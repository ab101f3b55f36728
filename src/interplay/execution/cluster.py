"""Run a step's batches on a Dask cluster."""

import pickle
import sys
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import reduce
from typing import Any, Self

import numpy as np

try:
    import dask
    import distributed
except ImportError as error:
    raise ImportError("A cluster needs Dask: pip install 'dask[distributed]'") from error

from ..kernels.simd.vectors import aligned_zeros
from .blas import serial_blas
from .settings import current_settings, using_settings
from .step import Step, code_digest

# Dask spreads tasks over all workers, wherever their data lies, only if there are over twice as many as threads.
_TASKS_PER_THREAD = 3
_MOST_BYTES_WAITING = 1 << 28  # of results that arrived before their turn
_MOST_SHARE_AHEAD = 0.05
_CONNECT_SECONDS = 10


class Payload:
    """An object on its way between processes, whose arrays arrive aligned as the kernels want them.

    Dask passes it on as bytes, which are unpickled only where they are used, and once.
    """

    def __init__(self, code: str, outline: bytes, buffers: list[np.ndarray]) -> None:
        self._code, self._outline, self._buffers = code, outline, buffers
        self._lock = threading.Lock()
        self._contents: Any = None

    @classmethod
    def wrap(cls, contents: Any) -> Self:
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(contents, 5, buffer_callback=buffers.append)
        return cls(code_digest(), outline, [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers])

    def open(self) -> Any:
        if self._code != code_digest():
            raise ImportError("A worker has another version of interplay. Install the same one on every machine.")
        with self._lock:
            if self._contents is None:
                self._buffers = list(map(_aligned_copy, self._buffers))
                self._contents = pickle.loads(self._outline, buffers=self._buffers)
        return self._contents

    def __reduce__(self) -> tuple:
        return type(self), (self._code, self._outline, self._buffers)

    def __sizeof__(self) -> int:
        """Dask plans its transfers by this."""
        return len(self._outline) + sum(map(len, self._buffers))


def _aligned_copy(buffer: np.ndarray) -> np.ndarray:
    copy = aligned_zeros(len(buffer), np.uint8)
    copy[:] = buffer
    return copy


def connect(address: str) -> distributed.Client:
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise ConnectionError(f"No Dask scheduler answers at {address}.") from error
    except ValueError as error:
        raise ValueError(f"{address!r} is no scheduler's address, such as tcp://host:8786.") from error


def check_client(client: Any) -> None:
    if not isinstance(client, distributed.Client) or client.asynchronous:
        raise TypeError(f"client must be a synchronous distributed.Client; got {client!r}.")
    if client.status != "running":
        raise ConnectionError(f"The Dask client is not connected: its status is {client.status!r}.")


def merge_on_cluster(client: distributed.Client, step: Step, batches: list[tuple[int, int]]) -> Iterator[Any]:
    """Yield each batch's merged result, in order. Only a few tasks per thread exist at a time."""
    check_client(client)
    name = f"interplay-{uuid.uuid4().hex}"
    running: dict[distributed.Future, int] = {}
    waiting: dict[int, Payload] = {}
    arrivals, n_sent = distributed.as_completed(loop=client.loop), 0
    with _clear_errors(client), _shared(client, Payload.wrap((step, current_settings().for_tile()))) as shared:
        try:
            for turn in range(len(batches)):
                while turn not in waiting:
                    new = range(n_sent, min(n_sent + _room(client, len(running), waiting, len(batches)), len(batches)))
                    keys, spans = [(name, number) for number in new], batches[new.start : new.stop]
                    futures = client.map(_merge_batch, [shared] * len(new), spans, key=keys, fifo_timeout="0 ms")
                    running.update(zip(futures, new, strict=True))
                    arrivals.update(futures)
                    n_sent += len(new)
                    finished = arrivals.next_batch()
                    waiting.update(zip(map(running.pop, finished), client.gather(finished), strict=True))
                yield waiting.pop(turn).open()
        finally:
            for future in running:
                future.release()


def _room(client: distributed.Client, n_running: int, waiting: dict[int, Payload], n_batches: int) -> int:
    """How many tasks to add. Workers come and go, so they are counted anew."""
    if sum(map(sys.getsizeof, waiting.values())) > _MOST_BYTES_WAITING:
        return 0
    window = _TASKS_PER_THREAD * max(sum(client.nthreads().values()), 1)
    if current_settings().checkpoint:  # It cannot record what runs ahead of a slow worker.
        window = min(window, max(window, int(_MOST_SHARE_AHEAD * n_batches)) - len(waiting))
    return max(window - n_running, 0)


@contextmanager
def _shared(client: distributed.Client, payload: Payload) -> Iterator[distributed.Future]:
    """As a task's result, because scattered data is lost with the workers that hold it, while a task is run again."""
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
        future = client.submit(_keep, payload, key=(f"interplay-table-{uuid.uuid4().hex}", 0))
    try:
        yield future
    finally:
        future.release()


@contextmanager
def _clear_errors(client: distributed.Client) -> Iterator[None]:
    address = client.scheduler.address
    try:
        yield
    except distributed.KilledWorker as error:
        raise ChildProcessError("The workers die on this job again and again. Do they have enough memory?") from error
    except Exception as error:
        if isinstance(error, CancelledError | distributed.comm.CommClosedError) or client.status != "running":
            raise ConnectionError(f"The Dask scheduler at {address} went away, or cancelled the work.") from error
        raise


def _keep(payload: Payload) -> Payload:
    return payload


def _merge_batch(payload: Payload, batch: tuple[int, int]) -> Payload:
    step, settings = payload.open()
    with using_settings(settings), serial_blas():
        return Payload.wrap(reduce(step.merge, map(step.function, step.tiles[slice(*batch)])))
