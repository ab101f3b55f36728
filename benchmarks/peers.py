"""Time the outside programs. Writing their input is never on the clock."""

import importlib
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import numpy as np
import pandas as pd
from timing import Timed, processor_time, timed_once

# The validation scripts know how to drive Weka and praznik.
sys.path.append(str(Path(__file__).parents[1] / "validation"))
from filters import Comparison
from programs import run, run_java, run_r

_BED_MAGIC = b"\x6c\x1b\x01"
_BED_CODES = np.array([0b11, 0b10, 0b00], np.uint8)
_BITEPI_CHI_SQUARE = 100  # Chance seldom reaches this, so BitEpi spends no time on writing.

# Its own process, because its native code prints.
_BITEPI_DRIVER = """
import os, sys, bitepi, numpy as np
folder, least_purity = sys.argv[1], float(sys.argv[2])
X, y = np.load(folder + "/X.npy"), np.load(folder + "/y.npy")
rows = [f"r{i}" for i in range(len(y))]
genotypes = [["column", *rows], *([j, *column] for j, column in enumerate(X.T.tolist()))]
search = bitepi.Epistasis(genotypes, list(zip(rows, y.tolist())), folder)
start = sum(os.times()[:4])
found = search.compute_epistasis(p3=least_purity, threads=1)["p3"]
found.assign(seconds=sum(os.times()[:4]) - start).to_csv(folder + "/found.csv", index=False)
"""

_PRAZNIK_DRIVER = """
invisible(loadNamespace("praznik"))
times <- c()
while (length(times) < 10 && sum(times) < 2) {{
  start <- Sys.time()
  found <- praznik::{call}
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}}
cat(min(times), format({answer}, digits = 17))
"""

_WEKA_DRIVER = """
import weka.attributeSelection.*;

public class Subset {
    public static void main(String[] args) throws Exception {
        weka.core.Instances data = new weka.core.Instances(new java.io.FileReader(args[0]));
        data.setClassIndex(data.numAttributes() - 1);
        long start = System.nanoTime();
        CfsSubsetEval cfs = new CfsSubsetEval();
        cfs.buildEvaluator(data);
        int[] columns = cfs.postProcess(new BestFirst().search(cfs, data));
        System.out.println((System.nanoTime() - start) / 1e9);
        for (int column : columns) System.out.println(column);
    }
}
"""


class AbsentError(Exception):
    """A peer or a data file is not on this machine."""


def program(name: str) -> str:
    if (path := shutil.which(name)) is None:
        raise AbsentError(f"`{name}` is not on the PATH")
    return path


def module(name: str, package: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise AbsentError(f"needs `pip install {package}`") from error


def _write_bed(stem: Path, X: np.ndarray, y: np.ndarray) -> None:
    codes = np.pad(_BED_CODES[X.T], ((0, 0), (0, -len(X) % 4)))
    packed = codes[:, 0::4] | codes[:, 1::4] << 2 | codes[:, 2::4] << 4 | codes[:, 3::4] << 6
    stem.with_suffix(".bed").write_bytes(_BED_MAGIC + packed.tobytes())
    stem.with_suffix(".bim").write_text("".join(f"1 {j} 0 {j + 1} A C\n" for j in range(X.shape[1])))
    stem.with_suffix(".fam").write_text("".join(f"r{i} r{i} 0 0 1 {label + 1}\n" for i, label in enumerate(y)))


def _plink(X: np.ndarray, y: np.ndarray, options: str, suffix: str) -> Timed:
    """The pairs that PLINK reports, best first. It has no clock, so this is the whole process."""
    plink = program("plink1.9")
    with TemporaryDirectory() as folder:
        _write_bed(stem := Path(folder, "table"), X, y)
        command = (plink, "--bfile", stem, *options.split(), "--threads", "1", "--out", stem)
        seconds = timed_once(lambda: run(*command), processor_time).seconds
        return Timed(seconds, pd.read_csv(stem.with_suffix(suffix), sep=r"\s+").sort_values("P"))


def plink_boost(X: np.ndarray, y: np.ndarray) -> Timed:
    return min((_plink(X, y, "--fast-epistasis boost", ".epi.cc") for _ in range(2)), key=lambda timed: timed.seconds)


def plink_products(X: np.ndarray, trait: np.ndarray) -> Timed:
    return _plink(X, trait, "--epistasis", ".epi.qt")


def bitepi_triple(X: np.ndarray, y: np.ndarray) -> Timed:
    """The purest triple. Purity is the cheaper of BitEpi's two measures."""
    module("bitepi", "bitepi")
    share = y.mean()
    least_purity = 1 - 2 * share * (1 - share) * (1 - _BITEPI_CHI_SQUARE / len(y))
    with TemporaryDirectory() as folder:
        np.save(Path(folder, "X.npy"), X)
        np.save(Path(folder, "y.npy"), y)
        run(sys.executable, "-c", _BITEPI_DRIVER, folder, str(least_purity))
        found = pd.read_csv(Path(folder, "found.csv"))
    best = found.loc[found.iloc[:, 0].idxmax()]
    return Timed(best["seconds"], tuple(sorted(int(best[f"SNP_{letter}"]) for letter in "ABC")))


def praznik(call: str, answer: str, X: np.ndarray, y: np.ndarray) -> Timed:
    """R times the call on a table that is already factors. `answer` is an R vector of numbers, made from `found`."""
    if subprocess.run([program("Rscript"), "-e", "library(praznik)"], capture_output=True).returncode:
        raise AbsentError("R lacks praznik")
    seconds, *numbers = run_r(_PRAZNIK_DRIVER.format(call=call, answer=answer), X, y).split()
    return Timed(float(seconds), np.array(numbers, float))


def weka_cfs(path: Path, jar: Path) -> Timed:
    """The columns that CFS keeps. Java times the binning and the search, on a table that is already in memory."""
    program("java")
    if not jar.exists():
        raise AbsentError(f"Weka is not at {jar}")
    with TemporaryDirectory() as folder:
        seconds, *columns = run_java(jar, _WEKA_DRIVER, Comparison(path, Path(folder), jar).arff).split()
    return Timed(float(seconds), set(map(int, columns)))
