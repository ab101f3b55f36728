"""How time and memory grow at ten times the rows, and at ten times the columns.

    python benchmarks/growth.py [NAME ...]

Times are of one warm call. Memory is the peak of what the call allocates, beyond the table.
"""

import sys
import tracemalloc
import warnings

from cliffs import call
from timing import duration, planted, print_header, print_row, timed_once

import interplay
from interplay.methods import method_names

USUAL_SHAPE = (1000, 500)
SHAPES = {"GFlip": (200, 30), "GeneticSelector": (200, 30), "HybridSelector": (200, 100), "TuRF": (500, 200)}


def cost(method: str, n_rows: int, n_columns: int) -> tuple[float, int]:
    """Half of the columns are genotypes, and half numbers."""
    X, y, _ = planted("numbers", n_rows, n_columns, order=1)
    X[:, ::2] = X[:, ::2].round().clip(-1, 1)
    tracemalloc.start()
    call(method, X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return timed_once(lambda: call(method, X, y)).seconds, peak


def main() -> None:
    warnings.simplefilter("ignore", interplay.NothingSelectedWarning)
    print_header("Method", "Input", "Time", "Memory", "10× rows: time, memory", "10× columns: time, memory")
    for method in sys.argv[1:] or ["relevance", "find_interactions", *method_names().values()]:
        n_rows, n_columns = SHAPES.get(method, USUAL_SHAPE)
        cost(method, n_rows, n_columns)  # It compiles.
        seconds, peak = cost(method, n_rows, n_columns)
        larger = cost(method, 10 * n_rows, n_columns), cost(method, n_rows, 10 * n_columns)
        ratios = [f"{more_seconds / seconds:.1f}×, {more / peak:.1f}×" for more_seconds, more in larger]
        print_row([f"`{method}`", f"{n_rows:,} × {n_columns:,}", duration(seconds), f"{peak / 1e6:.1f} MB", *ratios])


if __name__ == "__main__":
    main()
