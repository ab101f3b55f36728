import os
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import distributed
import numpy as np
import pytest
from tile_jobs import LOOPBACK, PATIENCE, LoggedJob, describe_array, report_settings, start_cluster

from interplay import config_context
from interplay.execution import cluster, reduce_tiles, using_threads


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def run_on(client, job):
    with config_context(client=client):
        return job.run()


def n_tasks(client):
    return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


@pytest.fixture
def client(workers):
    workers.wait_for_workers(2, PATIENCE)
    yield workers
    wait_until(lambda: not n_tasks(workers))


@pytest.mark.parametrize("n_tiles", [9, 300])
def test_workers_do_each_tile_once_and_change_no_bit(n_tiles, client, tmp_path):
    job = LoggedJob(tmp_path, n_tiles)
    found, work = run_on(client, job), job.work()
    assert found == job.run(threads=2)
    assert len(work) == n_tiles
    assert os.getpid() not in work
    assert n_tiles < 100 or len(set(work)) == 2


def test_a_small_step_stays_here(client, tmp_path):
    job = LoggedJob(tmp_path, 3)
    run_on(client, job)
    assert job.work() == [os.getpid()] * 3


def test_the_table_arrives_once_per_worker_as_the_kernels_want_it(client):
    table = np.asfortranarray(np.ones((1500, 1000)))
    table.flags.writeable = False
    with config_context(client=client):
        found = reduce_tiles(partial(describe_array, table), range(100), partial(np.append, axis=0), "")
    (process, address, *flags), rows = found.T, np.unique(found, axis=0)
    assert len(rows) == len(set(process)) == 2
    assert not (address % 64).any()
    assert np.all(flags)


def test_a_worker_has_one_thread_and_the_callers_limits(client):
    with config_context(client=client, max_groups=7), using_threads(4):
        assert reduce_tiles(report_settings, range(9), np.maximum, "").tolist() == [1, 7]


def test_a_tiles_error_reaches_the_caller(client):
    with config_context(client=client), pytest.raises(ValueError, match="invalid literal"):
        reduce_tiles(int, ["1", "one", *"2" * 50], max, "")


def test_ctrl_c_leaves_nothing_on_the_cluster(client, tmp_path, ctrl_c_works):
    def press_ctrl_c():
        wait_until((tmp_path / "log").exists)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        run_on(client, LoggedJob(tmp_path, 10**6))
    wait_until(lambda: not n_tasks(client))


def test_a_worker_with_other_code_is_refused(client, job, monkeypatch):
    monkeypatch.setattr(cluster, "code_digest", lambda: "another")
    with pytest.raises(ImportError, match="another version of interplay"):
        run_on(client, job)


@pytest.mark.parametrize("tile", [0, 150])
def test_killing_a_worker_changes_nothing(tile, client, job):
    expected = job.run()
    job.kill_at(tile)
    assert run_on(client, job) == expected
    assert not list(job.folder.glob("kill-at-*"))


def test_killing_the_only_worker_that_holds_the_data_changes_nothing(job):
    expected = job.run()
    job.work()
    job.kill_at(150)
    with start_cluster(1) as started, distributed.Client(started, set_as_default=False) as client:
        assert run_on(client, job) == expected
    work = job.work()
    assert len(set(work)) == 2
    assert len(work) < 1.1 * job.n_tiles


def test_workers_that_join_late_take_part_and_the_graph_stays_small(tmp_path):
    def has_taken_part(n_workers):
        assert n_tasks(client) < 30
        return sum(worker.state.executed_count > 2 for worker in started.workers.values()) == n_workers

    with start_cluster(0, processes=False) as started, ThreadPoolExecutor() as pool:
        with distributed.Client(started, set_as_default=False) as client:
            endless = pool.submit(run_on, client, LoggedJob(tmp_path, 10**6))
            wait_until(lambda: n_tasks(client))
            for n_workers in (1, 2):
                started.scale(n_workers)
                wait_until(partial(has_taken_part, n_workers))
        with pytest.raises(ConnectionError):
            endless.result(PATIENCE)


def test_killing_the_client_and_resuming_redoes_little(client, tmp_path, start_python):
    job = LoggedJob(tmp_path, 1000)
    expected = job.run()
    job.work()
    script = f"""
from pathlib import *
import distributed, interplay, tile_jobs
input()
client = distributed.Client({client.scheduler.address!r})
with interplay.config_context(client=client, checkpoint={str(tmp_path / "saved")!r}):
    tile_jobs.{job!r}.run()
"""
    process = start_python(script)
    job.kill_at(600, process.pid)
    process.communicate("\n", PATIENCE)
    assert process.returncode == -signal.SIGKILL
    wait_until(lambda: not n_tasks(client))
    with config_context(checkpoint=tmp_path / "saved"):
        assert job.run(threads=2) == expected
    assert job.n_tiles < len(job.work()) < 1.1 * job.n_tiles


def test_a_scheduler_that_dies_gives_a_clear_error(job, start_python):
    script = f"""
import distributed
started = distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **{LOOPBACK})
print(started.scheduler_address, flush=True)
input()
"""
    scheduler = start_python(script)
    job.kill_at(150)
    address = scheduler.stdout.readline().strip()
    with cluster.connect(address) as client, pytest.raises(ConnectionError, match=f"{address} went away"):
        run_on(client, job)


def test_an_unreachable_scheduler_gives_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved, pytest.raises(ConnectionError, match="No Dask scheduler answers at"):
        reserved.bind(("127.0.0.1", 0))
        cluster.connect(f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_a_wrong_or_closed_client_is_refused_before_the_work(client):
    with pytest.raises(TypeError, match=r"distributed\.Client"):
        config_context(client=client.scheduler.address).__enter__()
    closed = cluster.connect(client.scheduler.address)
    closed.close()
    with pytest.raises(ConnectionError, match="not connected"):
        config_context(client=closed).__enter__()


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, cluster.__name__)
    with pytest.raises(ImportError, match="pip install"):
        config_context(client=object()).__enter__()
