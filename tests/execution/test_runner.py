import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import mixed_table, random_levels
from threadpoolctl import threadpool_info, threadpool_limits
from tile_jobs import PATIENCE

from interplay import FCBF, InteractionSelector, ReliefF, config_context, find_interactions, pairwise
from interplay.execution import map_tiles, run_tiles, runner, serial_blas, spans, using_threads
from interplay.execution.settings import current_settings


@pytest.mark.parametrize("total", [0, 1, 7, 64, 65])
@pytest.mark.parametrize("step", [0, 0.5, 1, 8, 8.9, 100])
def test_spans_cover_the_range_once(total, step):
    pieces = spans(total, step)
    assert [i for span in pieces for i in range(*span)] == list(range(total))
    assert all(1 <= stop - start <= max(step, 1) for start, stop in pieces)


def test_results_come_in_the_order_of_the_tiles():
    second_is_done = threading.Event()

    def work(tile):
        if tile == 0:
            assert second_is_done.wait(PATIENCE)
        if tile == 2:
            second_is_done.set()
        return tile

    with using_threads(2):
        assert list(map_tiles(work, range(50))) == list(range(50))


@pytest.mark.parametrize("n_jobs", [1, None])
def test_one_job_stays_on_the_callers_thread(n_jobs):
    with using_threads(n_jobs):
        assert set(map_tiles(lambda _: threading.get_ident(), range(5))) == {threading.get_ident()}


@pytest.mark.parametrize(
    ("n_jobs", "share", "threads"), [(-1, 99, 8), (-2, 99, 7), (-20, 99, 1), (-1, 2, 2), (3, 2, 3)]
)
def test_threads_are_counted_as_in_scikit_learn_within_joblibs_share(n_jobs, share, threads, monkeypatch):
    monkeypatch.setattr(runner, "_count_cores", lambda: 8)
    monkeypatch.setenv("NUMBA_NUM_THREADS", str(share))
    with using_threads(n_jobs):
        assert current_settings().threads == threads


def test_a_tile_may_run_tiles():
    with using_threads(2):
        assert list(map_tiles(lambda n: sum(map_tiles(abs, range(n))), [3, 4, 5])) == [3, 6, 10]


def fail():
    raise KeyError


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("progress", [False, True])
@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize(("stop", "error"), [(fail, KeyError), (press_ctrl_c, KeyboardInterrupt)])
def test_an_error_or_ctrl_c_drops_the_remaining_tiles(stop, error, n_jobs, progress, ctrl_c_works):
    started = []

    def work(tile):
        started.append(tile)
        if tile == 5:
            stop()

    with using_threads(n_jobs), config_context(progress=progress):
        with pytest.raises(error):
            run_tiles(work, range(10_000))
        assert list(map_tiles(abs, [-1, -2])) == [1, 2]
    assert len(started) < 30


def test_ctrl_c_stops_a_real_scan_within_a_few_tiles(monkeypatch, ctrl_c_works):
    pool, submitted = runner._pool(2, os.getpid()), []

    def submit(*task, submit=pool.submit):
        if len(submitted) == 20:
            submit(press_ctrl_c)
        submitted.append(submit(*task))
        return submitted[-1]

    X = np.random.default_rng(0).integers(0, 3, (200, 500))
    monkeypatch.setattr(pool, "submit", submit)
    with pytest.raises(KeyboardInterrupt):
        find_interactions(X, X[:, 0] > 0, order=4, n_jobs=2)  # thousands of tiles
    assert len(submitted) < 40


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_after_a_fit_and_during_another_can_fit(start_python):
    script = f"""
import os, signal, threading, numpy as np, interplay
from interplay.execution import blas
X = np.random.default_rng(0).integers(0, 3, (300, 2000))
def fit():
    return interplay.InteractionSelector(max_order=2, n_jobs=2).fit(X, X[:, 7]).get_support(indices=True).tolist()
assert fit() == [7]
blas._lock.acquire()  # as another thread's fit does for a moment
threading.Timer(0.1, blas._lock.release).start()
if not (child := os.fork()):
    signal.alarm({PATIENCE} // 2)
    os._exit(fit() != [7])
assert os.waitpid(child, 0)[1] == 0
"""
    process = start_python(script)
    output = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, output


@pytest.mark.parametrize("method", [InteractionSelector, FCBF, ReliefF])
def test_concurrent_fits_do_not_disturb_each_other(method):
    def work(seed):
        importances = method(n_jobs=2).fit(*mixed_table(seed=seed)).feature_importances_
        return importances, pairwise(random_levels(50, [3] * 400, seed), n_jobs=2)

    with ThreadPoolExecutor(4) as pool:
        for seed, found in enumerate(pool.map(work, range(8))):
            for part, expected in zip(found, work(seed), strict=True):
                assert_array_equal(part, expected)


def test_settings_nest_and_are_restored():
    with pytest.raises(KeyError), config_context(progress=True), config_context():
        assert current_settings().progress
        fail()
    assert not current_settings().progress


def test_blas_is_serial_until_the_last_of_overlapping_fits_ends():
    def threads():
        return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    first, second = serial_blas(), serial_blas()
    with threadpool_limits(2, "blas"):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == 1
        second.__exit__(None, None, None)
        assert threads() == 2


@pytest.mark.parametrize("setting", [{"max_groups": 0}, {"max_memory": float("nan")}, {"max_memory": "8GB"}])
def test_a_limit_is_a_positive_number(setting):
    with pytest.raises(ValueError, match="must be a positive number"):
        config_context(**setting).__enter__()
