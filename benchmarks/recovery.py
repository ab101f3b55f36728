"""How often the default selector returns exactly the true columns of the tables in `interplay.datasets`.

python benchmarks/recovery.py [--seeds N]
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np

from interplay import InteractionSelector, NothingSelectedWarning, datasets

PROBLEMS = {
    **{
        f"parity of {order}": partial(datasets.make_parity, n_columns=m, order=order)
        for order, m in ((2, 3000), (3, 400), (4, 60))
    },
    "checkerboard": datasets.make_checkerboard,
    "correlated blocks": datasets.make_correlated_blocks,
    "heavy tails": datasets.make_heavy_tails,
    "mostly zero": datasets.make_mostly_zero,
    "many levels": datasets.make_many_levels,
    "identifiers": datasets.make_identifiers,
    "weak beside strong": datasets.make_weak_beside_strong,
    "staircase, past the budget": datasets.make_staircase,
    "parity of 3, past the budget": partial(datasets.make_parity, n_columns=2000, order=3),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    warnings.simplefilter("ignore", NothingSelectedWarning)
    print("| Table | Shape | Mean F1 | Exact | Median fit |\n|---|---|---|---|---|")
    for name, make in PROBLEMS.items():
        scores, seconds = [], []
        for seed in seeds:
            problem = make(seed=seed)
            start = time.perf_counter()
            selector = InteractionSelector().fit(problem.X, problem.y)
            seconds.append(time.perf_counter() - start)
            scores.append(problem.f1(selector.get_feature_names_out()))
        shape, exact = "{:,} × {:,}".format(*problem.X.shape), f"{scores.count(1.0)} of {len(scores)}"
        print(f"| {name} | {shape} | {np.mean(scores):.2f} | {exact} | {np.median(seconds):.1f} s |", flush=True)
