import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client
from tile_jobs import LoggedJob, start_cluster


@pytest.fixture(scope="module")
def workers():
    """A client of two one-thread processes."""
    with start_cluster(2) as started, Client(started, set_as_default=False) as client:
        yield client


@pytest.fixture
def job(tmp_path):
    return LoggedJob(tmp_path)


@pytest.fixture
def start_python():
    """Start a script that can import the tests' helpers. None outlives the test."""
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]))
    started = []

    def start(script, **variables):
        environment = {**os.environ, "PYTHONPATH": path, **variables}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([sys.executable, "-c", script], env=environment, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def ctrl_c_works():
    """A background job starts with it ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)
