"""Confirm the Relief family against outside programs: ReliefF and RReliefF against Weka, SURF against fast-select.

Needs Java with Debian's `weka`, and `pip install fast-select`. Exits with 1 if any score differs.

    python validation/margins.py [--weka PATH_TO_JAR]
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import fast_select
import numpy as np
from programs import DEBIAN_WEKA_JAR, run_java

from interplay import SURF, MultiSURF, ReliefF, TuRF

WEKA_TOLERANCE = 5e-8  # We sum numeric columns in single precision.
FAST_SELECT_TOLERANCE = 1e-5  # It works in single precision.

# Weka's command line rounds its scores, so call it from Java.
WEKA_DRIVER = """
public class Scores {
    public static void main(String[] args) throws Exception {
        weka.core.Instances data = new weka.core.Instances(new java.io.FileReader(args[0]));
        data.setClassIndex(data.numAttributes() - 1);
        weka.attributeSelection.ReliefFAttributeEval relief = new weka.attributeSelection.ReliefFAttributeEval();
        relief.setNumNeighbours(Integer.parseInt(args[1]));
        relief.buildEvaluator(data);
        for (int column = 0; column < data.classIndex(); column++) System.out.println(relief.evaluateAttribute(column));
    }
}
"""

Comparison = tuple[str, np.ndarray, np.ndarray, float]  # what it is, our scores, theirs, and the tolerance


def sample(n_numeric: int, n_categorical: int, shares: tuple[float, ...] | None) -> tuple[np.ndarray, np.ndarray]:
    """A table whose target has classes of the given shares, or is a number."""
    rng = np.random.default_rng(0)
    X = np.hstack([rng.normal(size=(300, n_numeric)), rng.integers(0, 3, (300, n_categorical))])
    y = X[:, 0] * X[:, 1] + X[:, -1] + rng.normal(size=len(X))
    return X, y if shares is None else np.digitize(y, np.quantile(y, np.cumsum(shares)[:-1]))


def weka_scores(jar: Path, X: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    columns = np.vstack([X.T, y])
    kinds = [
        "numeric" if len(v) > 10 else "{" + ",".join(f"{x:.17g}" for x in v) + "}" for v in map(np.unique, columns)
    ]
    header = ["@relation sample", *(f"@attribute c{j} {kind}" for j, kind in enumerate(kinds)), "@data"]
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "sample.arff")
        np.savetxt(table, columns.T, "%.17g", ",", header="\n".join(header), comments="")
        output = run_java(jar, WEKA_DRIVER, table, str(k))
    return np.array(output.split(), float)


def against_weka(jar: Path) -> Iterator[Comparison]:
    """Every table has numeric columns, so no distances tie: Weka breaks ties by row order."""
    for name, shape, shares, k in [
        ("ReliefF, numbers", (12, 0), (0.5, 0.5), 10),
        ("ReliefF, mixed, one neighbour", (6, 6), (0.5, 0.5), 1),
        ("ReliefF, mixed, four unequal classes", (6, 6), (0.55, 0.25, 0.1, 0.1), 10),
        ("RReliefF, numbers", (12, 0), None, 10),
        ("RReliefF, mixed", (6, 6), None, 25),
    ]:
        X, y = sample(*shape, shares)
        ours = ReliefF(n_neighbors=k, balanced=False).fit(X, y).feature_importances_
        yield name, ours, weka_scores(jar, X, y, k), WEKA_TOLERANCE


def against_fast_select() -> Iterator[Comparison]:
    for kind, shape in {"numbers": (30, 0), "genotypes": (0, 30), "mixed": (15, 15)}.items():
        for shares in ((0.5, 0.5), (0.4, 0.3, 0.3)):
            X, y = sample(*shape, shares)
            for selector, peer in ((SURF, fast_select.SURF), (MultiSURF, fast_select.MultiSURF)):
                for star in (False, True):
                    ours = selector(star=star).fit(X, y).feature_importances_
                    theirs = peer(use_star=star, backend="cpu").fit(X, y).feature_importances_
                    name = f"{selector.__name__}{'*' * star}, {kind}, {len(shares)} classes"
                    yield name, ours, theirs, FAST_SELECT_TOLERANCE
    X, y = sample(30, 0, (0.5, 0.5))
    peer = fast_select.TuRF(fast_select.MultiSURF(backend="cpu"), n_features_to_select=5, pct_remove=0.1).fit(X, y)
    yield (
        "TuRF's kept columns",
        TuRF(MultiSURF(), 5).fit(X, y).get_support(indices=True),
        np.sort(peer.top_features_),
        0,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--weka", type=Path, default=DEBIAN_WEKA_JAR, help="where weka.jar is")
    agreements = []
    for program, comparisons in (
        ("Weka", against_weka(parser.parse_args().weka)),
        ("fast-select", against_fast_select()),
    ):
        for name, ours, theirs, tolerance in comparisons:
            difference = np.abs(ours - theirs).max()
            agreements.append(difference <= tolerance)
            print(f"{program:12}{name:40}{difference:8.1e}  {'agrees' if agreements[-1] else 'DIFFERS'}")
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
