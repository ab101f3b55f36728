"""How often the default selector ranks every cause above every noise column, on the public ReBATE benchmark.

    python benchmarks/gametes.py FOLDER

FOLDER has a subfolder of tab-separated tables per setting, from EpistasisLab/rebate-benchmark. The target is `Class`.
Noise columns are named N0, N1 and so on; in a multiplexer, the data bits R_* must rank below the address bits.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np

from interplay import InteractionSelector, NothingSelectedWarning, read_table


def is_solved(path: Path) -> bool:
    table = read_table(path)
    X = table.drop(columns="Class").sample(frac=1, axis=1, random_state=0)  # The files list the causes last.
    importances = InteractionSelector().fit(X, table["Class"]).feature_importances_
    is_cause = ~X.columns.str.match(r"N\d|R_\d")
    return bool(importances[is_cause].min() > importances[~is_cause].max())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    warnings.simplefilter("ignore", NothingSelectedWarning)
    settings = sorted(path for path in parser.parse_args().folder.iterdir() if path.is_dir())
    shares = {path.name: np.mean([is_solved(file) for file in path.glob("*.txt*")]) for path in settings}
    for name, share in shares.items():
        if share < 1:
            print(f"{name}: {share:.0%}")
    print(f"Solved {np.mean(list(shares.values())):.1%} over {len(shares)} settings")
