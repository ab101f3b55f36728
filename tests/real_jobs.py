"""One small job for each step that can run on a cluster, with results that compare bit for bit."""

import numpy as np
import pandas as pd
from scipy import sparse

import interplay


def _table(kind, n_columns):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (300, n_columns)).astype(float)
    y = (X[:, 1] + X[:, 4] + (rng.random(300) < 0.1)) % 3
    if kind == "sparse":
        return sparse.csr_array(X * (rng.random(X.shape) < 0.1)), y
    X[:, 5::2] += rng.normal(size=X[:, 5::2].shape)
    X[rng.random(X.shape) < 0.01] = np.nan
    return pd.DataFrame(X).add_prefix("x").assign(town=rng.choice(["north", "south"], 300)), y


def _importances(name, **parameters):
    return lambda X, y, n_jobs: getattr(interplay, name)(n_jobs=n_jobs, **parameters).fit(X, y).feature_importances_


def _tree(X, y, n_jobs):
    return interplay.FAST(threshold=0, alpha=None, n_jobs=n_jobs).fit(X, y).ranking_


def _groups(X, y, n_jobs):
    return interplay.find_interactions(X, y, order=3, n_jobs=n_jobs)["log10_p"]


def _compare(X, y, n_jobs):
    scores = interplay.compare(X, y, [interplay.JMI(2, n_jobs=n_jobs)], cv=2, n_jobs=n_jobs)
    return scores[["score", "spread", "columns", "stability"]]


_METHODS = {
    "groups": (_groups, 100),
    "default": (_importances("InteractionSelector", max_order=3), 60),
    "relieff": (_importances("ReliefF"), 200),
    "surf": (_importances("SURF"), 200),
    "turf": (_importances("TuRF"), 30),
    "tree": (_tree, 1500),
    "compare": (_compare, 8),
}
JOBS = [(method, kind) for method in _METHODS for kind in ("mixed", "sparse")]


def run_job(method, kind, n_jobs):
    run, n_columns = _METHODS[method]
    return np.asarray(run(*_table(kind, n_columns), n_jobs)).tobytes()
