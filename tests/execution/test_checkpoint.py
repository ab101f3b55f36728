import errno
import io
import json
import operator
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tile_jobs import PATIENCE, LoggedJob, Sums

from interplay import config_context
from interplay.execution import checkpoint, reduce_tiles, step, using_threads
from interplay.execution.checkpoint import Checkpoint
from interplay.execution.step import Step


@pytest.fixture
def folder(tmp_path):
    with config_context(checkpoint=tmp_path / "new" / "folder"):
        yield tmp_path / "new" / "folder"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def rewritten(path, **changes):
    """A sound archive with another header."""
    with np.load(path) as archive:
        header = json.dumps(json.loads(archive["header"].item()) | changes).encode()
        np.savez(stored := io.BytesIO(), **{**archive, "header": header})
    return stored.getvalue()


@pytest.mark.parametrize("n_tiles", [2, 50, 257, 5000])
def test_threads_and_checkpoints_change_no_bit(n_tiles, tmp_path):
    job = LoggedJob(tmp_path, n_tiles)
    expected = job.run()
    with config_context(checkpoint=tmp_path):
        assert job.run(threads=3) == expected
        job.work()
        assert job.run() == expected
    assert not job.work()


@pytest.mark.parametrize(("n_tiles", "threads"), [(20, 1), (200, 2), (3000, 2)])
def test_a_killed_run_goes_on_where_it_stopped(n_tiles, threads, tmp_path, start_python):
    job = LoggedJob(tmp_path, n_tiles)
    expected = job.run()
    job.work()
    job.kill_at(n_tiles * 2 // 3)
    script = f"""
from pathlib import *
import interplay, tile_jobs
with interplay.config_context(checkpoint={str(tmp_path / "saved")!r}):
    tile_jobs.{job!r}.run({threads})
"""
    assert start_python(script).wait(PATIENCE) == -signal.SIGKILL
    with config_context(checkpoint=tmp_path / "saved"):
        assert job.run(threads=3) == expected
    assert n_tiles < len(job.work()) < 1.1 * n_tiles
    assert len(list((tmp_path / "saved").glob("*.npz"))) == 1


def test_a_fit_records_each_step_but_its_tiny_ones(folder, tmp_path):
    jobs = [LoggedJob(tmp_path, n_tiles, seed) for seed, n_tiles in enumerate([1, 1, 9, 1, 2, 1])]
    for work in (15, 4):
        with using_threads(1):
            for job in jobs:
                job.run()
        assert len(jobs[0].work()) == work
    assert len(contents(folder)) == 2


@pytest.mark.parametrize(("size", "least", "most"), [(1, 30, 51), (1_000_000, 2, 2)])
def test_writing_is_rare_and_rarer_for_large_results(size, least, most, tmp_path, monkeypatch):
    writes, now = [], [0.0]
    monkeypatch.setattr(np, "savez", lambda path, *_, **__: writes.append(path.touch()))
    monkeypatch.setattr(checkpoint, "monotonic", lambda: now[0])
    record = Checkpoint(tmp_path, "0" * 64, "", 1000).record
    for done in range(1, 1001):
        now[0] += 1e-4
        record(done, np.zeros(size))
    assert least <= len(writes) <= most


def test_jobs_share_a_folder_at_once_and_leave_other_files_alone(job, tmp_path):
    def run(job):
        with config_context(checkpoint=tmp_path / "saved"):
            return job.run()

    jobs = [job, job, replace(job, seed=1), replace(job, n_tiles=299)]
    expected = [job.run() for job in jobs]
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved" / "notes.npz").write_text("mine")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, jobs)) == expected
    job.work()
    assert list(map(run, jobs)) == expected
    assert not job.work()
    assert len(contents(tmp_path / "saved")) == 4
    assert contents(tmp_path / "saved")["notes.npz"] == b"mine"


def test_the_hash_follows_the_contents_the_tiles_and_the_code(monkeypatch):
    def digest(values, tiles=((0, 1), (1, 2)), other=None):
        return Step(partial(np.take, values, other), tiles, np.add).digest()

    large = np.zeros((300, 300))
    changed = large.copy()
    changed[200, 7] = 1
    assert digest(large, other=large) == digest(large, other=large.copy())
    variants = [large, changed, changed.T, changed[::2], large[::2], large.ravel(), large.view(np.int64)]
    digests = [*map(digest, variants), digest(large, ((0, 2),))]
    monkeypatch.setattr(step, "code_digest", lambda: "newer")
    assert len({*digests, digest(large)}) == len(digests) + 1


def test_no_damage_gives_a_wrong_result(folder, tmp_path):
    job = LoggedJob(tmp_path, 2)
    expected = job.run()
    ((name, sound),) = contents(folder).items()
    flipped = [sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :] for at in range(0, len(sound), 7)]
    for damaged in [b"", b"text", sound[:100], sound[:-1], rewritten(folder / name, done=1), *flipped]:
        (folder / name).write_bytes(damaged)
        assert job.run() == expected
        job.work()
        assert job.run() == expected
        assert not job.work()
    assert list(contents(folder)) == [name]


def test_a_pickle_in_a_checkpoint_is_not_loaded(folder, job, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    expected = job.run()
    (path,) = folder.iterdir()
    np.savez(path, header=np.array(Trap()))
    assert job.run() == expected
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("change", [{"version": 2}, {"step": "another"}])
def test_a_newer_or_foreign_file_under_the_same_name_is_neither_used_nor_destroyed(change, folder, job):
    expected = job.run()
    (path,) = folder.iterdir()
    path.write_bytes(foreign := rewritten(path, **change))
    for work in (job.n_tiles, 0):
        job.work()
        assert job.run() == expected
        assert len(job.work()) == work
    assert path.read_bytes() == foreign


def test_a_full_disk_loses_no_result_and_leaves_no_half_file(folder, job, monkeypatch):
    def fill_the_disk(path, *_, **__):
        path.write_bytes(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="no checkpoint.*No space left") as caught:
        patch.setattr(np, "savez", fill_the_disk)
        found = job.run()
    assert (len(caught), contents(folder)) == (1, {})
    assert found == job.run()


def test_an_unusable_folder_is_refused_before_the_work(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError, match="name a folder"):
        config_context(checkpoint=tmp_path / "file").__enter__()
    monkeypatch.setattr(os, "access", lambda *_: False)  # A mode would not stop the superuser.
    with pytest.raises(PermissionError, match="not writable"):
        config_context(checkpoint=tmp_path).__enter__()


def test_a_result_that_would_need_a_pickle_is_refused(folder):
    with pytest.raises(TypeError, match="only numeric arrays"):
        reduce_tiles(dict.fromkeys, ["ab", "cd"], operator.or_, "")


def test_version_1_of_the_format_is_read_and_written(tmp_path):
    pinned, digest = Path(__file__).with_name("checkpoint-version-1"), "0123456789abcdef" * 4
    done, result = Checkpoint(pinned, digest, "Summing", 5).resume()
    sums, flags = result
    assert (done, type(result), type(sums)) == (3, tuple, Sums)
    assert_array_equal(sums.total, np.array([[0.5, np.nan], [2, -np.inf]], np.float32), strict=True)
    assert_array_equal(sums.tiles, np.empty((0, 2), np.int64), strict=True)
    assert flags.tolist() == [True, False]

    Checkpoint(tmp_path, digest, "Summing", 5).record(done, result)
    (old,) = pinned.iterdir()
    with np.load(old) as before, np.load(tmp_path / old.name) as now:
        assert (now.files, now["header"]) == (before.files, before["header"])
