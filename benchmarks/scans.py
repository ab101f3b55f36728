"""Time the default search at each order, on one thread: its scan alone, and the whole call.

    python benchmarks/scans.py [--scale F] [--recall N]

Prints a Markdown table, and exits with 1 if the planted set does not come first. With `--recall`, it instead
plants N barely significant sets at orders 4 and 5, and counts those that the exact test passes and the search lists.
"""

import argparse
import math
import sys
from functools import partial
from itertools import product

import numpy as np
from timing import best_time, duration, planted, print_header, print_row, processor_time, scaled, scan_alone, shape_text

from interplay import find_interactions
from interplay.execution import using_threads

SCANS = [((1600, 4000), 2), ((16_000, 2000), 2), ((1600, 400), 3), ((1600, 120), 4), ((1600, 60), 5)]


def report(shape: tuple[int, int], order: int) -> bool:
    X, y, causes = planted("genotypes", *shape, order)
    calls = scan_alone(X, y, order), partial(find_interactions, X, y, order, n_jobs=1)
    with using_threads(1):
        scan, whole = (best_time(call, least_runs=1, clock=processor_time) for call in calls)
    is_right = scan.answer["features"][0] == whole.answer["features"][0] == causes
    rate = f"{math.comb(shape[1], order) / scan.seconds / 1e6:.3g}"
    check = "the planted set comes first" if is_right else "**FAILED**"
    print_row([str(order), shape_text(X), duration(scan.seconds), rate, duration(whole.seconds), check])
    return is_right


def recall(order: int, n_columns: int, test: str, n_tables: int) -> None:
    n_significant = n_listed = 0
    for rng in map(np.random.default_rng, range(n_tables)):
        X, causes = rng.binomial(2, rng.uniform(0.2, 0.5, n_columns), (1600, n_columns)), tuple(range(order))
        signal = np.prod([(own := rng.normal(size=3)[x]) - own.mean() for x in X.T[:order]], axis=0)
        y = rng.logistic(size=1600) < 0.7 * signal / signal.std()
        search = partial(find_interactions, X, y, test=test, n_jobs=1)
        if search(only=[causes])["p_value"][0] * math.comb(n_columns, order) <= 0.05:
            n_significant += 1
            n_listed += causes in search(order, top=5)["features"].tolist()
    print_row([str(order), str(n_columns), test, str(n_significant), str(n_listed)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiplies both sides of the tables")
    parser.add_argument("--recall", type=int, metavar="N")
    arguments = parser.parse_args()
    if arguments.recall:
        print_header("Order", "Columns", "Test", "Significant", "Listed")
        for shape, test in product([(4, 36), (5, 22)], ["any", "boost"]):
            recall(*shape, test, arguments.recall)
        return 0
    print_header("Order", "Genotypes", "One scan", "Million sets a second", "Whole call", "Check")
    verdicts = [report(scaled(shape, arguments.scale), order) for shape, order in SCANS]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
