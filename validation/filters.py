"""Confirm MDL bins, CFS and FOCUS against Weka, and CMIM, JMI and mRMR against praznik.

    python validation/filters.py FOLDER [--weka WEKA_JAR]

FOLDER holds data sets whose files name their target. It needs `java`, and `Rscript` with praznik, on the PATH.
"""

import argparse
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from programs import DEBIAN_WEKA_JAR, run, run_r

from interplay import CFS, CMIM, FOCUS, JMI, MRMR
from interplay.files import load_dataset
from interplay.information.dependence import Dependence
from interplay.table import read_data
from interplay.table.codes import read_levels

N_PICKS = 20
MOST_COLUMNS_FOR_EXHAUSTIVE_SEARCH = 16
PRAZNIK = f"""
for (method in c(praznik::CMIM, praznik::JMI, praznik::MRMR)) {{
  found <- method(X, y, min({N_PICKS}, ncol(X)), threads = 1)
  cat(found$selection - 1, ";", format(found$score, digits = 17), "\\n")
}}
"""

Check = tuple[str, bool, str]  # what, whether it agrees, and how


def similarity_as_in_weka(columns: Dependence, index: int, true_similarity: Any = Dependence.similarity) -> np.ndarray:
    """Weka takes two independent columns for wholly alike. Here they stop just short, being no copies."""
    similarity = true_similarity(columns, index)
    return np.where(similarity < 1e-6, 1 - 1e-9, similarity)


class Comparison:
    """One data set, written out for the other programs."""

    def __init__(self, path: Path, scratch: Path, weka_jar: Path) -> None:
        dataset = load_dataset(path)
        self.X, self.y, self.weka_jar = dataset.features, dataset.target, weka_jar
        self.table, self.target = read_data(self.X, self.y)
        self.columns = np.arange(self.table.n_columns)
        self.arff = scratch / "data.arff"
        self._write_arff()

    def _write_arff(self) -> None:
        table, counts = self.table, [*self.table.codes.levels, self.target.n_classes]
        kinds = ["{" + ",".join(map(str, range(count))) + "}" if count else "numeric" for count in counts]
        cells = np.where(table.is_numeric[:, None], table.cells.numbers(self.columns), self._levels("auto"))
        header = ["@relation data", *(f"@attribute a{j} {kind}" for j, kind in enumerate(kinds)), "@data"]
        rows = np.column_stack([cells.T, self.target.classes])
        np.savetxt(self.arff, rows, "%.17g", ",", header="\n".join(header), comments="")

    def _levels(self, bins: str) -> np.ndarray:
        return read_levels(self.table.binned(bins, self.target), self.columns)

    def _weka(self, name: str, *options: str) -> str:
        return run("java", "-cp", self.weka_jar, f"weka.{name}", "-i", str(self.arff), "-c", "last", *options)

    def _weka_subset(self, evaluator: str, search: str, *options: str) -> tuple[set[int], float]:
        text = self._weka(f"attributeSelection.{evaluator}", "-s", f"weka.attributeSelection.{search}", *options)
        (selected,), (merit,) = re.findall(r"Selected attributes: ([\d,]*)", text), re.findall(r"found: +(\S+)", text)
        return {int(number) - 1 for number in selected.split(",") if number}, float(merit)

    def mdl(self) -> Iterator[Check]:
        if not (numeric := self.table.is_numeric).any():
            return
        lines = self._weka("filters.supervised.attribute.Discretize", "-E").split("@data")[1].split()
        theirs = np.array([line.split(",")[:-1] for line in lines]).T[numeric]
        pairs = zip(self._levels("mdl")[numeric], theirs, strict=True)
        n_equal = sum(np.array_equal(pd.factorize(a)[0], pd.factorize(b)[0]) for a, b in pairs)
        yield "MDL", n_equal == numeric.sum(), f"the same bins in {n_equal} of {numeric.sum()} columns"

    def cfs(self) -> Iterator[Check]:
        theirs, merit = self._weka_subset("CfsSubsetEval", "BestFirst", "-L")
        selector = CFS(locally_predictive=False, alpha=None)
        plain = f"{selector.fit(self.X, self.y).support_.sum()} columns of merit {selector.merit_:.3f}"
        with patch.object(Dependence, "similarity", similarity_as_in_weka):
            ours = set(selector.fit(self.X, self.y).get_support(indices=True).tolist())
        shared = f"{len(ours & theirs)} of its {len(theirs)} columns of merit {merit:.3f}"
        yield "CFS", ours == theirs, f"{shared}; without its quirk, {plain}"

    def focus(self) -> Iterator[Check]:
        if len(self.columns) <= MOST_COLUMNS_FOR_EXHAUSTIVE_SEARCH:
            theirs = len(self._weka_subset("ConsistencySubsetEval", "ExhaustiveSearch")[0])
            ours = FOCUS(alpha=None).fit(self.X, self.y).support_.sum()
            yield "FOCUS", ours == theirs, f"{ours} and {theirs} columns"

    def greedy(self) -> Iterator[Check]:
        """On the same bins. praznik may pick an exact copy, so it gets none."""
        levels = pd.DataFrame([pd.factorize(column)[0] for column in self._levels("auto")[self.table.usable]])
        X = levels.drop_duplicates().to_numpy().T
        count = min(N_PICKS, X.shape[1])
        lines = run_r(PRAZNIK, X, self.target.classes).splitlines()
        for method, line in zip((CMIM, JMI, MRMR), lines, strict=True):
            picks, nats = (np.array(part.split(), float) for part in line.split(";"))
            ours = method(count, categorical_features="all").fit(X, self.target.classes)
            # After a tie, which rounding breaks for praznik, the two searches may part.
            n_same = int(np.cumprod(picks == ours.picks_[: len(picks)]).sum())
            errors = np.abs(ours.scores_[: len(nats)] - nats / math.log(2))[: n_same + 1]
            outcome = f"{n_same} of {len(picks)} picks alike" + (", then a tie" if n_same < len(picks) else "")
            yield method.__name__, errors.max() < 1e-9, f"{outcome}; scores within {errors.max():.0e}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--weka", type=Path, default=DEBIAN_WEKA_JAR, help="default: where Debian's package puts it")
    parser.add_argument("--data", nargs="+", help="only these data sets")
    arguments = parser.parse_args()
    n_failed = 0
    for path in sorted(arguments.folder.iterdir()):
        if arguments.data and path.stem not in arguments.data:
            continue
        with TemporaryDirectory() as scratch:
            comparison = Comparison(path, Path(scratch), arguments.weka)
            for checks in (comparison.mdl, comparison.cfs, comparison.focus, comparison.greedy):
                for name, agrees, detail in checks():
                    print(f"{path.stem:14} {name:6} {'ok' if agrees else 'DIFFERS':8} {detail}", flush=True)
                    n_failed += not agrees
    return int(n_failed > 0)


if __name__ == "__main__":
    sys.exit(main())
