"""The real methods, on workers and from checkpoints."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from real_jobs import JOBS, run_job
from tile_jobs import PATIENCE

from interplay import config_context
from interplay.cli import main
from interplay.execution import reduction

EXAMPLE = Path(__file__).parents[2] / "examples" / "patients.csv"


@pytest.fixture(autouse=True)
def every_step_counts_as_large(monkeypatch):
    monkeypatch.setattr(reduction, "_LEAST_TILES_TO_SEND", 1)
    monkeypatch.setattr(reduction, "_LEAST_TILES_TO_RECORD", 1)


def n_executed(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_workers_change_no_bit_and_another_process_finds_their_checkpoints(workers, tmp_path, start_python):
    for job in JOBS:
        expected, n_tasks, n_files = run_job(*job, n_jobs=2), n_executed(workers), len(list(tmp_path.iterdir()))
        with config_context(client=workers, checkpoint=tmp_path):
            assert run_job(*job, n_jobs=2) == expected, job
        assert n_executed(workers) > n_tasks, job
        assert len(list(tmp_path.iterdir())) > n_files, job
        with config_context(checkpoint=tmp_path):
            assert run_job(*job, n_jobs=1) == expected, job

    script = f"""
import interplay, real_jobs
from interplay.execution.checkpoint import Checkpoint
interplay.execution.reduction._LEAST_TILES_TO_RECORD = 1
del Checkpoint.record  # Any step that is computed again now fails.
with interplay.config_context(checkpoint={str(tmp_path)!r}):
    for job in {JOBS}:
        print(job)
        real_jobs.run_job(*job, n_jobs=3)
"""
    process = start_python(script, PYTHONHASHSEED="7")
    output = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, output


def test_the_command_line_reaches_the_cluster_and_the_folder(workers, tmp_path):
    def run(*options):
        result = CliRunner().invoke(main, ["select", str(EXAMPLE), "-t", "responded", "--json", *options])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    n_tasks = n_executed(workers)
    assert run("--scheduler", workers.scheduler.address, "--checkpoint", str(tmp_path)) == run()
    assert n_executed(workers) > n_tasks
    assert list(tmp_path.iterdir())
