import sys
from itertools import count

import pytest

from interplay import config_context
from interplay.execution import in_turn, map_tiles, progress


@pytest.mark.parametrize(
    ("wanted", "quiet_seconds", "shown"), [(True, -1, True), (True, 1e9, False), (False, -1, False)]
)
def test_a_terminal_gets_a_bar_once_a_step_is_slow(wanted, quiet_seconds, shown, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", quiet_seconds)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with config_context(progress=wanted):
        assert list(map_tiles(abs, [-1, -2], "Counting")) == [1, 2]
    output = capsys.readouterr()
    assert (output.out, "Counting" in output.err) == ("", shown)


@pytest.fixture
def a_second_a_step(monkeypatch):
    monkeypatch.setattr(progress, "monotonic", count().__next__)
    with config_context(progress=True):
        yield


@pytest.mark.parametrize(("steps", "least", "most"), [(4, 0, 0), (60, 5, 12), (36_000, 60, 100)])
def test_a_log_gets_occasional_lines(steps, least, most, a_second_a_step, capsys):
    assert list(in_turn(range(steps), "Stepping")) == list(range(steps))
    assert least <= len(capsys.readouterr().err.splitlines()) <= most


def test_the_time_left_leaves_out_what_an_earlier_run_did(a_second_a_step, capsys):
    list(progress.with_progress(iter(range(100)), 1000, "Scanning", done=900))
    assert capsys.readouterr().err.startswith("Scanning: 90%, about 0:01:35 left\n")
