import os
import signal
import stat
import subprocess
import sys

import pytest

from interplay.execution.atomic import write_text

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Modes, pipes and signals are those of POSIX.")


def run(script, *arguments, **options):
    imports = "import os, pathlib, sys; from interplay.execution.atomic import replacing, write_text\n"
    return subprocess.run([sys.executable, "-c", imports + script, *arguments], timeout=120, **options)


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_an_existing_file_keeps_its_permissions_but_not_its_age(tmp_path, mode):
    path = tmp_path / "private.csv"
    path.touch()
    path.chmod(mode)
    os.utime(path, (0, 0))
    write_text("new", path)
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)
    assert path.stat().st_mtime > 0
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_followed(tmp_path, exists):
    file, link = tmp_path / "file", tmp_path / "link"
    link.symlink_to(file)
    if exists:
        file.write_text("old")
    write_text("new", link)
    assert link.is_symlink()
    assert file.read_text() == "new"


def test_a_pipe_is_written_into(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_text("through", pipe)
        assert reader.read() == "through"
    assert pipe.is_fifo()


def test_standard_output_is_added_to(tmp_path):
    log = tmp_path / "log"
    log.write_text("before ")
    with log.open("a") as output:
        run("write_text('result ', '/dev/stdout'); print('after')", stdout=output)
    assert log.read_text() == "before result after\n"


def test_termination_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    script = "with replacing(pathlib.Path(sys.argv[1])) as draft: draft.write_text('half'); os.kill(os.getpid(), 15)"
    assert run(script, path).returncode == -signal.SIGTERM
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
