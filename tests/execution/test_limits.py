import pytest

from interplay import config_context
from interplay.execution import limits, refuse_oversized


def test_a_refusal_gives_the_size_the_limit_and_the_ways_out():
    with config_context(max_memory=2e6):
        refuse_oversized(2e6, "The matrix", "Take fewer.")
        with pytest.raises(ValueError, match=r"matrix needs 3.0 GB, and the limit is 2.0 MB. Take fewer.*max_memory"):
            refuse_oversized(3e9, "The matrix", "Take fewer.")


def test_the_default_follows_the_machine_and_can_be_raised():
    refuse_oversized(1e8, "The matrix", "")
    with pytest.raises(ValueError, match=r"1,000,000\.0 GB"):
        refuse_oversized(1e15, "The matrix", "")
    with config_context(max_memory=float("inf")):
        refuse_oversized(1e15, "The matrix", "")


@pytest.mark.parametrize(
    ("own", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/slurm/job_7/step_0", "slurm/job_7/memory.max"),
        ("0::/user.slice/run.scope", "user.slice/run.scope/memory.max"),
        ("5:cpu:/\n4:memory:/slurm/job_7/step_0\n0::/", "memory/slurm/job_7/memory.limit_in_bytes"),
        ("4:memory:/docker/seen_only_by_the_host", "memory/memory.limit_in_bytes"),
    ],
)
@pytest.mark.parametrize(("text", "binds"), [("1000000000\n", True), ("max\n", False)])
def test_the_limit_of_any_enclosing_control_group_counts(own, file, text, binds, tmp_path, monkeypatch):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(text)
    (tmp_path / "own").write_text(own)
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_ALL_GROUPS", tmp_path)
    assert (limits._machine_memory.__wrapped__() == 1e9) == binds
