"""The processor time of each step after a selection, as a ratio to the default selector's fit on the same table.

python benchmarks/next_steps.py
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from interplay import InteractionFeatures, InteractionSelector, compare, load_selection
from interplay.cli import main


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def measure(n_rows: int, n_columns: int, folder: Path) -> pd.Series:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    signal = X["x0"] + X["x1"] * X["x2"]
    y, times = signal > rng.logistic(size=n_rows), rng.exponential(np.exp(-signal))
    survival = np.rec.fromarrays([times < 1, times.clip(max=1)])
    saved, table, kept = (str(folder / name) for name in ("saved.json", "table.parquet", "kept.parquet"))
    X.to_parquet(table)
    selector = InteractionSelector(max_order=2)
    features = InteractionFeatures(FrozenEstimator(selector))
    calls: dict[str, Callable[[], object]] = {
        "fit": lambda: selector.fit(X, y),
        "InteractionFeatures.fit, beyond selecting": lambda: features.fit(X, y),
        "InteractionFeatures.transform": lambda: features.transform(X),
        "interaction_constraints": selector.interaction_constraints,
        "save": lambda: selector.save(saved),
        "load_selection and transform": lambda: load_selection(saved).transform(X),
        "apply, Parquet to Parquet": lambda: main(["apply", saved, table, "-o", kept], standalone_mode=False),
        "report": selector.report,
        "fit to a censored time": lambda: InteractionSelector(max_order=2).fit(X, survival),
        "the held-out check": lambda: compare(X, y, [selector], scoring="roc_auc"),
    }
    return pd.Series({name: seconds(call) for name, call in calls.items()})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(300, 5, Path(folder))  # to compile and import
        taken = pd.DataFrame(
            {shape: measure(*shape, Path(folder)) for shape in [(1000, 20), (50_000, 30), (500, 3000)]}
        )
    print("Seconds of the fit", taken.loc["fit"].round(2), (taken / taken.loc["fit"]).round(3).to_string(), sep="\n")
