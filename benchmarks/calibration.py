"""How often the default selector keeps noise, or reports an interaction where effects only add.

python benchmarks/calibration.py [--tables N] [CASE ...]
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from interplay import InteractionSelector, NothingSelectedWarning, datasets


class Case(NamedTuple):
    make: Callable[..., datasets.Problem]
    rows: tuple[int, ...]  # The tables take these sizes in turn.
    columns: int
    parameters: dict[str, Any] = {}  # noqa: RUF012


CASES = {
    **{kind: Case(partial(datasets.make_noise, kind=kind), (50, 200, 1000), 30) for kind in datasets.NULL_KINDS},
    "50_rows": Case(datasets.make_noise, (50,), 1000),
    "screened": Case(datasets.make_noise, (500,), 400, {"effort": "quick"}),
    "populations": Case(datasets.make_populations, (500, 2000, 5000), 30),
    **{
        f"additive_{kind}": Case(partial(datasets.make_additive, kind=kind), (500, 5000, 20_000), 10)
        for kind in ("genotypes", "numbers", "neighbour", "thresholds")
    },
    "tall": Case(datasets.make_noise, (100_000,), 10, {"max_order": 2}),
    "tall_additive": Case(partial(datasets.make_additive, kind="neighbour"), (100_000,), 10, {"max_order": 2}),
}


def errors(case: Case, seed: int) -> tuple[bool, bool]:
    """Whether a column that is no cause was kept, and whether any interaction was reported."""
    warnings.simplefilter("ignore", NothingSelectedWarning)
    problem = case.make(case.rows[seed % len(case.rows)], case.columns, seed=seed)
    selector = InteractionSelector(covariates=list(problem.covariates), **case.parameters).fit(problem.X, problem.y)
    wrong = set(selector.get_feature_names_out()).difference(problem.covariates, *problem.causes)
    return bool(wrong), not selector.interactions_.empty


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="CASE", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--tables", type=int, default=200)
    args = parser.parse_args()
    print("| Case | Rows | Columns | Any false column | Any interaction |\n|---|---|---|---|---|")
    for name in args.names:
        case = CASES[name]
        kept, reported = np.mean(Parallel(-1)(delayed(errors)(case, seed) for seed in range(args.tables)), axis=0)
        rows = ", ".join(f"{count:,}" for count in case.rows)
        print(f"| `{name}` | {rows} | {case.columns:,} | {kept:.1%} | {reported:.1%} |", flush=True)
