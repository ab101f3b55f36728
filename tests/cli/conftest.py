import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from interplay.cli import main


@pytest.fixture
def table():
    """`outcome` is the parity of `left` and `right`."""
    rng = np.random.default_rng(0)
    left, right = rng.integers(0, 2, (2, 200))
    columns = {
        "patient": [f"P{number:03}" for number in range(200)],
        "left": left,
        "right": np.where(right, "high", "low"),
        "weight": rng.normal(70, 9, 200).round(1),
        "ward": rng.integers(101, 113, 200),
        "children": rng.integers(0, 4, 200),
        "outcome": np.where(left ^ right, "ill", "well"),
    }
    return pd.DataFrame(columns)


@pytest.fixture(autouse=True)
def folder(table, tmp_path, monkeypatch):
    """The working folder, which holds the table as table.csv."""
    monkeypatch.chdir(tmp_path)
    table.to_csv("table.csv", index=False)
    return tmp_path


@pytest.fixture
def run():
    """Run a command line. An exception that would print a traceback fails the test."""

    def invoke(line, code=0, input=None):
        result = CliRunner().invoke(main, line, input=input, catch_exceptions=False, prog_name="interplay")
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture
def run_json(run):
    def invoke(line, **options):
        return json.loads(run(f"{line} --json", **options).stdout, parse_constant=pytest.fail)

    return invoke
