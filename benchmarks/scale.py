"""Run the largest jobs, each in a process of its own, and report wall time and peak memory.

    python benchmarks/scale.py FOLDER [--scale F] [CASE ...]

The cases are `genome`, `text`, `parquet` and `rows`. FOLDER takes 4.3 GB of generated files, which later runs reuse.
Each answer is checked against planted causes. Needs the `all` extra, and Linux for the memory figures.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from timing import duration, planted, print_header, print_row, timed_once

import interplay

GB = 1e9
BLOCK = 10_000
WORDS_PER_ROW = 100


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call in a new process, so that this one stays small: its children inherit its peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def class_from(logits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (rng.logistic(size=len(logits)) < logits).astype(int)


def pure_pair(n_columns: int) -> list[int]:
    return [n_columns // 7, 5 * n_columns // 7]


def write_genome(path: Path, n_rows: int, n_columns: int) -> None:
    """Minor allele frequencies from 5% to 50%, 1% of the calls missing, and a pair with no effects of its own."""
    from bed_reader import to_bed

    rng, calls = np.random.default_rng(0), np.empty((n_columns, n_rows), np.int8)
    frequencies = rng.uniform(0.05, 0.5, (n_columns, 1))
    frequencies[pure_pair(n_columns)] = 0.5
    for start in range(0, n_columns, BLOCK):
        block = calls[start : start + BLOCK]
        block[:] = (rng.random((2, *block.shape), np.float32) < frequencies[start : start + BLOCK]).sum(axis=0)
    a, b = calls[pure_pair(n_columns)] == 1
    y = class_from(np.where(a ^ b, 0.5, -0.5), rng)
    for start in range(0, n_columns, BLOCK):
        block = calls[start : start + BLOCK]
        block[rng.random(block.shape, np.float32) < 0.01] = -127
    to_bed(path, calls.T, properties={"sid": [f"x{j}" for j in range(n_columns)], "pheno": (y + 1).astype(str)})


def write_parquet(path: Path, n_rows: int, n_columns: int) -> None:
    """Two main effects, a pure pair, and a near-copy of the first column."""
    import pyarrow as pa
    from pyarrow import parquet

    rng, names = np.random.default_rng(0), [f"x{j}" for j in range(n_columns)]

    def row_group(size: int) -> pa.Table:
        X = rng.standard_normal((n_columns, size))
        X[-1] = X[0] + 0.1 * X[-1]
        a, b = X[pure_pair(n_columns)]
        return pa.table([*X, class_from(X[0] + 0.3 * X[1] + 0.5 * a * b, rng)], [*names, "y"])

    sizes = np.diff([*range(0, n_rows, 1 << 20), n_rows])  # pyarrow's default
    with parquet.ParquetWriter(path, row_group(1).schema) as writer:
        for size in sizes:
            writer.write_table(row_group(size))


def word_counts(n_rows: int, n_columns: int, use: str) -> tuple[sparse.csr_array, np.ndarray]:
    """Words that are equally common, or follow Zipf's law, and four common ones: two main effects and a pure pair."""
    rng = np.random.default_rng(0)
    draws = rng.random((n_rows, WORDS_PER_ROW))
    words = (n_columns * draws if use == "uniform" else n_columns**draws - 1).astype(int)
    causes = np.array([n_columns // 2, n_columns // 3, *pure_pair(n_columns)])
    present = rng.random((n_rows, len(causes))) < [0.2, 0.2, 0.5, 0.5]
    rows, which = np.nonzero(present)
    places = np.append(np.arange(n_rows).repeat(WORDS_PER_ROW), rows), np.append(words, causes[which])
    X = sparse.csr_array((np.ones(len(places[0])), places), (n_rows, n_columns))
    return X, class_from(present[:, :2] @ [1.5, -1.5] + np.where(present[:, 2] ^ present[:, 3], 1, -1), rng)


def peak_bytes(usage: Any) -> float:
    return 1024 * usage.ru_maxrss


def fit(method: str, X: Any, y: np.ndarray, causes: list[int]) -> tuple[float, float, str]:
    seconds, selector = timed_once(lambda: getattr(interplay, method)().fit(X, y))
    found = f"{selector.support_[causes].sum()} of {len(causes)} causes among {selector.support_.sum():,} kept"
    return seconds, peak_bytes(resource.getrusage(resource.RUSAGE_SELF)), found


def fit_words(method: str, n_rows: int, n_columns: int, use: str) -> tuple[float, float, str]:
    return fit(method, *word_counts(n_rows, n_columns, use), [n_columns // 2, n_columns // 3, *pure_pair(n_columns)])


def fit_numbers(method: str, n_rows: int, n_columns: int) -> tuple[float, float, str]:
    X, y, causes = planted("numbers", n_rows, n_columns, order=1)
    return fit(method, X, y, list(causes))


def command(*arguments: str | Path) -> tuple[float, float, dict]:
    def run() -> tuple[float, dict]:
        process = subprocess.Popen([sys.executable, "-m", "interplay", *arguments, "--json"], stdout=subprocess.PIPE)
        document = json.load(process.stdout)
        return peak_bytes(os.wait4(process.pid, 0)[2]), document

    seconds, (peak, document) = timed_once(run)
    return seconds, peak, document


def show(job: str, table: str, outcome: tuple[float, float, str]) -> None:
    seconds, peak, found = outcome
    time = f"{seconds / 60:.1f} min" if seconds > 200 else duration(seconds)
    print_row([job, table, time, f"{peak / GB:.2f} GB", found])


def made(path: Path, write: Callable[[Path, int, int], None], n_rows: int, n_columns: int) -> Path:
    path = path.with_stem(f"{path.stem}-{n_rows}-{n_columns}")
    if not path.exists():
        apart(write, path, n_rows, n_columns)
    return path


def genome(folder: Path, scale: float) -> None:
    n_rows, n_columns = 2000, round(500_000 * scale)
    seconds, peak, document = command("interactions", made(folder / "genome.bed", write_genome, n_rows, n_columns))
    is_first = document["interactions"][0]["features"] == [f"x{j}" for j in pure_pair(n_columns)]
    found = f"the planted pair is {'first' if is_first else '**not first**'}"
    show("`interplay interactions`", f"{n_rows:,} × {n_columns:,} `.bed`, 1% missing", (seconds, peak, found))


def text(_: Path, scale: float) -> None:
    n_rows, n_columns = 16_000, round(3_000_000 * scale)
    for use in ("uniform", "Zipf"):
        for method in ("FAST", "ReliefF", "InteractionSelector"):
            outcome = apart(fit_words, method, n_rows, n_columns, use)
            show(f"`{method}`", f"{n_rows:,} × {n_columns:,} sparse, {use}", outcome)


def tall_parquet(folder: Path, scale: float) -> None:
    n_rows, n_columns = round(5_000_000 * scale), 100
    path = made(folder / "tall.parquet", write_parquet, n_rows, n_columns)
    seconds, peak, document = command("select", path, "--target", "y")
    causes, kept = {f"x{j}" for j in (0, 1, *pure_pair(n_columns))}, document["selected"]
    found = f"{len(causes.intersection(kept))} of {len(causes)} causes among {len(kept)} kept"
    show("`interplay select`", f"{n_rows:,} × {n_columns} Parquet", (seconds, peak, found))


def rows(_: Path, scale: float) -> None:
    n_rows = round(80_000 * scale)
    show("`MultiSURF`", f"{n_rows:,} × 20 numbers", apart(fit_numbers, "MultiSURF", n_rows, 20))


def main() -> None:
    cases = {"genome": genome, "text": text, "parquet": tall_parquet, "rows": rows}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="only these cases")
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiplies each table's long side")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.cases) - set(cases):
        parser.error(f"no case {min(unknown)!r}; choose from {', '.join(cases)}")
    print_header("Job", "Input", "Time", "Peak memory", "Answer")
    for case in arguments.cases or cases:
        cases[case](arguments.folder, arguments.scale)


if __name__ == "__main__":
    main()
