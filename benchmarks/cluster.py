"""Time a long job on local threads, on as many one-thread Dask workers, and with a checkpoint.

python benchmarks/cluster.py [--job pairs] [--seconds 60] [--workers 2]
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

from distributed import Client, LocalCluster
from timing import duration, planted, print_header, print_row, shape_text, timed_once

from interplay import FAST, ReliefF, config_context, find_interactions


def _pairs(X: Any, y: Any, n_jobs: int) -> bytes:
    return find_interactions(X, y, n_jobs=n_jobs).to_json(double_precision=15).encode()


def _relief(X: Any, y: Any, n_jobs: int) -> bytes:
    return ReliefF(n_jobs=n_jobs).fit(X, y).feature_importances_.tobytes()


def _tree(X: Any, y: Any, n_jobs: int) -> bytes:
    return FAST(threshold=0, alpha=None, n_jobs=n_jobs).fit(X, y).ranking_.tobytes()


# Each job's time grows with the square of the side that is scaled.
_JOBS: dict[str, tuple[Callable[..., bytes], Callable[[float], Any]]] = {
    "pairs": (_pairs, lambda scale: planted("genotypes", 1600, round(40_000 * scale))),
    "relieff": (_relief, lambda scale: planted("numbers", round(20_000 * scale), 500)),
    "tree": (_tree, lambda scale: planted("genotypes", 1600, round(16_000 * scale))),
}


def compare_runs(name: str, seconds: float, client: Client, n_workers: int) -> None:
    run, make_table = _JOBS[name]
    trial = partial(run, *make_table(1)[:2], n_workers)
    with config_context(client=client):  # The kernels compile and load off the clock.
        trial()
    trial()
    X, y, _ = make_table((seconds / timed_once(trial).seconds) ** 0.5)
    job = partial(run, X, y, n_workers)

    local = timed_once(job)
    with config_context(client=client):
        remote = timed_once(job)
    with tempfile.TemporaryDirectory() as folder, config_context(checkpoint=folder):
        recorded = timed_once(job)
    if not local.answer == remote.answer == recorded.answer:
        raise AssertionError(f"The results of {name} differ.")
    share = local.seconds / remote.seconds
    times = [duration(timed.seconds) for timed in (local, recorded, remote)]
    print_row([name, shape_text(X), *times, f"{share:.0%}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", choices=_JOBS, action="append", help="by default all")
    parser.add_argument("--seconds", type=float, default=60, help="about how long a job takes on the threads")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()

    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=options.workers, threads_per_worker=1, dashboard_address=None, **loopback) as cluster,
        Client(cluster) as client,
    ):
        print_header("Job", "Input", "Threads", "With a checkpoint", "Workers", "Workers' share of the speed")
        for name in options.job or _JOBS:
            compare_runs(name, options.seconds, client, options.workers)


if __name__ == "__main__":
    main()
