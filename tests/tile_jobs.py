"""Small jobs for `reduce_tiles` that other processes can import. They log their work, and can kill a process."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from interplay.execution import current_settings, reduce_tiles, using_threads

PATIENCE = 120  # Seconds after which a wait is a deadlock.
LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},  # Dask serves its health page even with no dashboard.
}


def start_cluster(n_workers, **options):
    import dask
    from distributed import LocalCluster

    # On a busy machine a killed worker takes longer to come back than Dask waits for it.
    dask.config.set({"distributed.deploy.lost-worker-timeout": PATIENCE})
    # Left on, Dask's memory manager drops an idle worker's copy of a table, and sends it again.
    dask.config.set({"distributed.scheduler.active-memory-manager.start": False})
    return LocalCluster(n_workers=n_workers, threads_per_worker=1, silence_logs=50, **LOOPBACK, **options)


class Sums(NamedTuple):
    total: np.ndarray  # whose rounding depends on the grouping
    tiles: np.ndarray


def merge(first, second):
    return Sums(np.add(first.total, second.total, out=first.total), np.append(first.tiles, second.tiles))


@dataclass
class LoggedJob:
    folder: Path
    n_tiles: int = 300
    seed: int = 0

    def __post_init__(self):
        # Python 3.13 pickles a path as the pieces that it was joined from, so equal jobs would hash differently.
        self.folder = Path(str(self.folder))

    def compute(self, tile):
        with (self.folder / "log").open("a") as log:
            log.write(f"{tile} {os.getpid()}\n")
        if (order := self.folder / f"kill-at-{tile}").exists():
            victim = int(order.read_text() or os.getpid())
            order.unlink()
            os.kill(victim, signal.SIGKILL)
        rng = np.random.default_rng([self.seed, tile])
        return Sums(rng.lognormal(0, 5, 20), np.array([tile]))

    def run(self, threads=1):
        """The result, in a form that compares bit for bit."""
        with using_threads(threads):
            sums = reduce_tiles(self.compute, range(self.n_tiles), merge, "Summing")
        assert sums.tiles.tolist() == list(range(self.n_tiles))
        return sums.total.tobytes()

    def kill_at(self, tile, victim=""):
        """Once. By default the victim is the process that computes the tile."""
        (self.folder / f"kill-at-{tile}").write_text(str(victim))

    def work(self):
        """The process of each tile computed since the last call."""
        log = self.folder / "log"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return [int(line.split()[1]) for line in lines]


def describe_array(array, _):
    return np.array([[os.getpid(), array.ctypes.data, array.flags.f_contiguous, not array.flags.writeable]])


def report_settings(_):
    return np.array([current_settings().threads, current_settings().max_groups])
