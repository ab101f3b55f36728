"""How often the default selector and `find_interactions` report a column or a group that is not real, by its size.

python benchmarks/calibration.py [--tables N] [--jobs N] [CASE ...]
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from messy import MESSY, Draw
from numpy.random import Generator

from interplay import InteractionSelector, datasets, find_interactions

ALPHA = 0.05
ORDERS = 1, 2, 3, 4, 5


class Case(NamedTuple):
    make: Callable[[Generator], Draw]
    max_order: int = max(ORDERS)
    effort: str = "normal"
    max_scanned: int = max(ORDERS)  # `find_interactions` is exhaustive, so wide tables stop early.


def clean(make: Callable[..., datasets.Problem], rows: tuple[int, ...], n_columns: int, **options: Any) -> Case:
    """Tables from `interplay.datasets`, of any of these lengths."""

    def draw(rng: Generator) -> Draw:
        problem = make(rng.choice(rows), n_columns, seed=rng.integers(2**32))
        return Draw(problem.X, problem.y, list(set().union(*problem.causes)), problem.covariates)

    return Case(draw, **options)


CASES = {
    **{make.__name__: Case(make) for make in MESSY},
    **{
        f"noise_{kind}": clean(partial(datasets.make_noise, kind=kind), (50, 200, 1000), 10)
        for kind in datasets.NULL_KINDS
    },
    "populations": clean(datasets.make_populations, (500, 2000, 5000), 10),
    **{
        f"additive_{kind}": clean(partial(datasets.make_additive, kind=kind), (500, 5000, 20_000), 10)
        for kind in ("genotypes", "numbers", "neighbour", "thresholds")
    },
    "wide": clean(datasets.make_noise, (50,), 1000, max_scanned=2),
    "screened": clean(datasets.make_noise, (500,), 400, effort="quick", max_scanned=2),
    "tall": clean(datasets.make_noise, (100_000,), 10, max_order=2, max_scanned=2),
    "tall_additive": clean(
        partial(datasets.make_additive, kind="neighbour"), (100_000,), 10, max_order=2, max_scanned=2
    ),
}


def false_alarms(case: Case, seed: int) -> list[float]:
    """The selector's at any order and at each, then those of `find_interactions`. NaN is an order not searched."""
    warnings.simplefilter("ignore")
    X, y, causes, covariates, weights = case.make(np.random.default_rng(seed))
    selector = InteractionSelector(
        alpha=ALPHA, max_order=case.max_order, effort=case.effort, covariates=list(covariates)
    )
    summary = selector.fit(X, y, sample_weight=weights).summary()
    sets = [group for group in selector.interactions_["features"] if set(group) - set(covariates)]
    # Beside real causes, the likely columns are guesses that `alpha` does not cover.
    claimed = set(summary.index[summary["confirmed" if causes else "kept"]])
    sizes = {len(group) for group in sets} | ({1} if claimed.difference(causes, covariates, *sets) else set())

    def scan(order: int) -> bool:
        found = find_interactions(X, y, order, top=1, covariates=list(covariates), sample_weight=weights)
        return bool((found["p_adjusted"] <= ALPHA).any())

    return [
        bool(sizes),
        *(order in sizes if order <= case.max_order else np.nan for order in ORDERS),
        *(scan(order) if order <= case.max_scanned else np.nan for order in ORDERS[1:]),
    ]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="CASE", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    heads = ["Selector, any", *(f"Size {order}" for order in ORDERS), *(f"Scan of {order}" for order in ORDERS[1:])]
    print_row("Case", *heads)
    print_row("---", *["---:"] * len(heads))
    for name in args.names:
        alarms = Parallel(args.jobs)(delayed(false_alarms)(CASES[name], seed) for seed in range(args.tables))
        print_row(f"`{name}`", *("" if np.isnan(count) else int(count) for count in np.sum(alarms, axis=0)))
