"""Run the outside programs that validation and the benchmarks share: Weka and praznik."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

DEBIAN_WEKA_JAR = Path("/usr/share/java/weka.jar")

_PRAZNIK_PREAMBLE = """
table <- read.csv(commandArgs(TRUE)[1], header = FALSE, colClasses = "factor")
X <- table[-ncol(table)]
y <- table[[ncol(table)]]
"""


def run(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def run_java(jar: Path, source: str, *arguments: str | Path) -> str:
    with TemporaryDirectory() as folder:
        (driver := Path(folder, "Driver.java")).write_text(source)
        return run("java", "-cp", jar, driver, *arguments)


def run_r(source: str, levels: np.ndarray, classes: np.ndarray) -> str:
    """The source finds the table as factors in `X` and `y`."""
    with TemporaryDirectory() as folder:
        np.savetxt(table := Path(folder, "levels.csv"), np.column_stack([levels, classes]), "%d", ",")
        (script := Path(folder, "driver.R")).write_text(_PRAZNIK_PREAMBLE + source)
        return run("Rscript", script, table)
