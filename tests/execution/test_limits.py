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


@pytest.mark.parametrize(("text", "binds"), [("1000000000\n", True), ("max\n", False)])
def test_a_containers_limit_counts(text, binds, tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text(text)
    monkeypatch.setattr(limits, "_CONTAINER_LIMITS", [tmp_path / "memory.max"])
    assert (limits._machine_memory.__wrapped__() == 1e9) == binds
