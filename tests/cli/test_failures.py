import os
import shlex
import signal
import subprocess
import sys
import warnings

import numba
import pytest

from interplay import FCBF
from interplay.cli import main
from interplay.execution import current_settings

SELECT = "select table.csv --target outcome"


def run_python(program, line, **options):
    command = [sys.executable, "-c", f"{program}\nfrom interplay.cli import main\nmain()", *shlex.split(line)]
    return subprocess.run(
        command, text=True, timeout=120, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,y\n", "no rows"),
        ("a,y\n5,1\n2,1\n", "only one value"),
        ("a,y\n5,0\ninf,1\n", "'a' holds infinity"),
        ("a,a,y\n1,2,0\n", "Duplicate column names: 'a'"),
        ("a,b,y\n1,2,0\n3,4,1\n5,1\n", "line 4"),
        ("a,b\n5,0\n2,1\n", "no column 'y'"),
    ],
)
@pytest.mark.parametrize("command", ["select", "interactions", "compare"])
def test_bad_tables(run, command, text, cause):
    result = run(f"{command} - --target y --json", code=1, input=text)
    assert cause in result.stderr.splitlines()[-1]
    assert not result.stdout


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("select absent.csv -t y", 1, "absent.csv: No such file"),
        ("select table.csv", 1, "Name the target"),
        ("select table.csv -t outcom", 1, "did you mean 'outcome'?"),
        (f"{SELECT} --covariates outcome", 1, "not a feature"),
        (f"{SELECT} --numeric right", 1, "read as text"),
        (f"{SELECT} --task regression", 1, "needs a numeric target"),
        (f"{SELECT} --maf 0.1", 1, "does not apply to this format"),
        (f"{SELECT} -m relieff --set n_neighbors=many", 2, "n_neighbors"),
        (f"{SELECT} -m relief-ff", 2, "did you mean 'relieff'?"),
        (f"{SELECT} -m fcbf*", 2, "no starred variant"),
        (f"{SELECT} -m fcbf --effort quick", 2, "--effort does not apply to FCBF"),
        (f"{SELECT} -m fcbf --covariates ward", 2, "--covariates does not apply to FCBF"),
        (f"{SELECT} --set depth=2", 2, "--set depth does not apply"),
        (f"{SELECT} -k 0", 2, "neither a count nor a fraction"),
        (f"{SELECT} --categorical ward --numeric ward", 2, "cannot be both"),
        (f"{SELECT} --output same.csv --summary same.csv", 2, "Two results"),
        ("interactions table.csv -t outcome --min-distance 5", 2, "needs a genotype file"),
        ("interactions table.csv -t outcome --max-groups 2", 1, "raises the limit"),
        ("interactions table.csv -t outcome --min-distance 1cM", 2, "not a distance"),
        (f"{SELECT} --covar ages.txt --covar pcs.txt", 2, "Give one file"),
        (f"{SELECT} --max-memory plenty", 2, "not a positive amount"),
        (f"{SELECT} --checkpoint table.csv", 2, "is a file"),
        (f"{SELECT} --scheduler nonsense://", 1, "no scheduler's address"),
        ("compare table.csv -t outcome -m fcbf,jmi --keep minimal", 2, "--keep does not apply to FCBF or JMI"),
        ("compare table.csv -t outcome --scoring luck", 1, "no score 'luck'"),
    ],
)
def test_bad_options(run, line, code, message):
    assert message in run(line, code=code).stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("option", "message"),
    [("--report table.csv", "is an input"), ("--output kept.pdf", "must end in"), ("--names no/a.txt", "not exist")],
)
def test_destinations_are_checked_before_the_table_is_read(run, option, message):
    assert message in run(f"select table.csv --target unknown {option}", code=1).stderr


def test_a_missing_library_gives_the_install_command(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    assert "pip install xlsxwriter" in run(f"{SELECT} --output kept.xlsx", code=3).stderr


@pytest.mark.parametrize("command", ["", *main.commands])
def test_help_has_examples_and_imports_nothing_heavy(command):
    result = run_python("import sys; sys.modules.update(numpy=None, rich=None)", f"{command} --help")
    assert "Examples:" in result.stdout


def test_a_closed_pipe_is_quiet_and_loses_no_file(folder):
    reader, writer = os.pipe()
    os.close(reader)
    result = run_python("", f"{SELECT} -m fcbf --output kept.csv", stdout=writer)
    os.close(writer)
    assert result.returncode == 141
    assert "Error" not in result.stderr
    assert (folder / "kept.csv").exists()


def test_ctrl_c_during_the_work():
    program = f"import interplay, signal\ninterplay.FCBF.fit = lambda *_: signal.raise_signal({signal.SIGINT:d})"
    result = run_python(program, f"{SELECT} -m fcbf --ignore patient")
    assert (result.returncode, result.stdout, result.stderr) == (130, "", "")


def test_ctrl_c_while_reading(run, monkeypatch):
    monkeypatch.setattr("interplay.cli.job.load_dataset", lambda *_, **__: signal.default_int_handler(0, None))
    assert not run(SELECT, code=130).output


def test_compiling_is_announced_once_and_warnings_become_notes(run, monkeypatch):
    def compile_and_select(self, table, target, select=FCBF._select):
        warnings.warn("Rows are\n  few.", stacklevel=1)
        for argument in (1, 1.5):
            numba.njit(lambda value: value)(argument)
        return select(self, table, target)

    monkeypatch.setattr(FCBF, "_select", compile_and_select)
    result = run(f"{SELECT} -m fcbf --json")
    assert result.stderr.count("Compiling") == 1
    assert "Note: Rows are few." in result.stderr


@pytest.mark.parametrize(
    ("text", "amount"), [("5e14", 5e14), ("16GB", 16e9), ("1.5 g", 1.5e9), ("2MiB", 2**21), ("inf", float("inf"))]
)
def test_limits_take_units(text, amount, run, monkeypatch):
    seen = []
    monkeypatch.setattr("interplay.cli.select.run", lambda **_: seen.append(current_settings()))
    run(f"{SELECT} --max-memory '{text}' --max-groups '{text}'")
    assert (seen[0].max_memory, seen[0].max_groups) == (amount, amount)


@pytest.mark.parametrize(
    "option",
    ["--output a.csv", "--output a.csv.gz", "--output a.xlsx", "--output a.parquet", "--report a.html", "--names a"],
)
def test_a_full_disk_gives_a_clear_error_and_keeps_the_old_file(option, run, folder):
    resource, path = pytest.importorskip("resource"), folder / option.split()[1]
    run(f"{SELECT} -m jmi -k 3 {option}")
    before, files, limits = path.read_bytes(), set(folder.iterdir()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8, limits[1]))  # Writes now fail part way, as on a full disk.
    try:
        result = run(f"{SELECT} -m jmi -k 4 {option}", code=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.stderr.splitlines()[-1] == f"Error: {path.name}: File too large."
    assert (path.read_bytes(), set(folder.iterdir())) == (before, files)
