"""Time the default search at each order, on one thread: its scan alone, and the whole call.

    python benchmarks/scans.py [--scale F]

Prints a Markdown table, and exits with 1 if the planted set does not come first.
"""

import argparse
import math
import sys
from functools import partial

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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiplies both sides of the tables")
    scale = parser.parse_args().scale
    print_header("Order", "Genotypes", "One scan", "Million sets a second", "Whole call", "Check")
    verdicts = [report(scaled(shape, scale), order) for shape, order in SCANS]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
