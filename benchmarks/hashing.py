"""How often, and how quickly, the default selector finds a pure set among too many columns to scan."""

import argparse
import time
import warnings

import numpy as np

from interplay import InteractionSelector, NothingSelectedWarning

N_ROWS, FLIPPED = 1600, 0.1
CASES = [(3, 10_000, "binary"), (3, 3000, "genotypes"), (3, 3000, "numbers"), (4, 2000, "binary"), (5, 300, "binary")]


def parity_table(order: int, n_columns: int, kind: str, seed: int) -> tuple[np.ndarray, np.ndarray, tuple[int, ...]]:
    rng, shape = np.random.default_rng(seed), (N_ROWS, n_columns)
    causes = np.sort(rng.choice(n_columns, order, replace=False))
    if kind == "numbers":
        X = rng.normal(size=shape)
        bits = X[:, causes] > 0
    else:
        X = rng.binomial(1 if kind == "binary" else 2, 0.5, shape).astype(np.int8)
        bits = X[:, causes]
    return X, (bits.sum(axis=1) + (rng.random(N_ROWS) < FLIPPED)) % 2, tuple(causes.tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    warnings.simplefilter("ignore", NothingSelectedWarning)
    print("| Set | Among | Found | Median processor time |\n|---|---|---|---|")
    for order, n_columns, kind in CASES:
        n_found, seconds = 0, []
        for seed in seeds:
            X, y, causes = parity_table(order, n_columns, kind, seed)
            start = time.process_time()
            n_found += causes in InteractionSelector().fit(X, y).interactions_["features"].tolist()
            seconds.append(time.process_time() - start)
        print(
            f"| {order} | {n_columns:,} {kind} | {n_found} of {len(seeds)} | {np.median(seconds):.1f} s |", flush=True
        )


if __name__ == "__main__":
    main()
