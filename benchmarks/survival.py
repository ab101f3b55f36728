"""How often the default selector is wrong about a censored time, at alpha = 0.05.

python benchmarks/survival.py [TABLES]
"""

import sys
import warnings

import numpy as np

from interplay import InteractionSelector, NothingSelectedWarning


def censored(log_hazards: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Weibull times, of which `share` are cut short."""
    times = (rng.exponential(size=len(log_hazards)) / np.exp(log_hazards)) ** 0.7
    ends = rng.exponential(size=len(times))
    ends *= np.quantile(times / ends, 1 - share) * 1.0001
    return np.rec.fromarrays([times <= ends, np.minimum(times, ends)])


def outcomes(share: float, seed: int) -> list[bool]:
    rng, selector = np.random.default_rng(seed), InteractionSelector(max_order=3)
    X = np.column_stack([rng.normal(size=(600, 5)), rng.integers(0, 3, (600, 5)), rng.integers(0, 2, (600, 5))])
    pure_pair = 1.5 * (X[:, 10] != X[:, 11])
    return [
        selector.fit(X, censored(np.zeros(600), share, rng)).support_.any(),
        len(selector.fit(X, censored(X[:, 0] + X[:, 5] + X[:, 10], share, rng)).interactions_) > 0,
        selector.support_.sum() > 3,
        (10, 11) in selector.fit(X, censored(pure_pair, share, rng)).interactions_["features"].tolist(),
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore", NothingSelectedWarning)
    n_tables = int(sys.argv[1]) if sys.argv[1:] else 100
    print("censored | kept from noise | false interaction | noise kept beside causes | pure pair found")
    for share in (0, 0.4, 0.8):
        rates = np.mean([outcomes(share, seed) for seed in range(n_tables)], axis=0)
        print(" | ".join(f"{rate:.0%}" for rate in (share, *rates)), flush=True)
