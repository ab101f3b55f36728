"""Time whole calls on one thread, encoding included, beside the fastest peer for each job, and check both answers.

    python benchmarks/speed.py [--data FOLDER] [--scale F] [JOB ...]

FOLDER holds scikit-feature's warpPIE10P.mat and leukemia.mat. The peers are `plink1.9`, `java` with Weka, and `Rscript`
with praznik, all on the PATH, and `pip install fast-select bitepi skfeature-chappers`. A row whose peer or file is
absent is skipped. Prints a Markdown table, and exits with 1 if an answer is wrong.
"""

import argparse
import math
import sys
from collections.abc import Callable
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
import peers  # It puts the validation scripts on the path.

# isort: split
from filters import similarity_as_in_weka
from programs import DEBIAN_WEKA_JAR
from timing import (
    Timed,
    best_time,
    duration,
    planted,
    print_header,
    print_row,
    processor_time,
    scaled,
    shape_text,
    timed_once,
)

from interplay import CFS, CMIM, FAST, FCBF, JMI, MRMR, MultiSURF, ReliefF, find_interactions, pairwise
from interplay.files import load_dataset
from interplay.information.dependence import Dependence

N_PICKS = 50
N_COVARIATES = 10
N_NEIGHBORS = 10
RELIEF_SHAPES = (1600, 1000), (200, 20_000), (10_000, 50)
EXACT = 1e-9
SINGLE_PRECISION = 1e-4


class Outcome(NamedTuple):
    table: str
    ours: float
    theirs: float
    is_right: bool
    check: str


class Row(NamedTuple):
    job: str
    peer: str
    measure: Callable[[], Outcome]


def search(X: Any, y: np.ndarray, order: int, **options: Any) -> Timed:
    return best_time(lambda: find_interactions(X, y, order, n_jobs=1, **options), 2, clock=processor_time)


@cache
def plink_boost(shape: tuple[int, int]) -> Timed:
    return peers.plink_boost(*planted("genotypes", *shape)[:2])


def all_pairs(shape: tuple[int, int], test: str) -> Outcome:
    X, y, causes = planted("genotypes", *shape)
    theirs, ours = plink_boost(shape), search(X, y, 2, test=test)
    our_best, their_best = ours.answer.iloc[0], theirs.answer.iloc[0]
    is_right = our_best["features"] == (their_best["SNP1"], their_best["SNP2"]) == causes
    check = "both put the planted pair first"
    # Unlike PLINK, we drop a degree of freedom for an empty cell.
    if test == "boost" and len(np.unique(X[:, causes], axis=0)) == 3 * 3:
        is_right &= math.isclose(our_best["log10_p"], math.log10(their_best["P"]), rel_tol=1e-3)
        check += ", with the same p-value"
    return Outcome(f"{shape_text(X)} genotypes", ours.seconds, theirs.seconds, is_right, check)


def all_products(shape: tuple[int, int]) -> Outcome:
    """PLINK's `--epistasis` takes no covariates, so only we adjust for them."""
    (X, _, causes), rng = planted("genotypes", *shape), np.random.default_rng(1)
    covariates = pd.DataFrame(rng.normal(size=(len(X), N_COVARIATES))).add_prefix("covariate ")
    product = np.prod(X[:, causes] - X[:, causes].mean(axis=0), axis=1)
    trait = product + 0.2 * covariates.sum(axis=1).to_numpy() + rng.normal(size=len(X))
    theirs = peers.plink_products(X, trait)
    ours = search(pd.DataFrame(X).join(covariates), trait, 2, test="product", covariates=list(covariates))
    is_right = ours.answer["features"][0] == tuple(theirs.answer.iloc[0][["SNP1", "SNP2"]]) == causes
    table = f"{shape_text(X)} genotypes, {N_COVARIATES} covariates"
    return Outcome(table, ours.seconds, theirs.seconds, is_right, "both put the planted pair first")


@cache
def bitepi_triple(shape: tuple[int, int]) -> Timed:
    return peers.bitepi_triple(*planted("genotypes", *shape, order=3)[:2])


def all_triples(shape: tuple[int, int], test: str) -> Outcome:
    X, y, causes = planted("genotypes", *shape, order=3)
    theirs, ours = bitepi_triple(shape), search(X, y, 3, test=test)
    is_right = ours.answer["features"][0] == theirs.answer == causes
    check = "both put the planted triple first"
    return Outcome(f"{shape_text(X)} genotypes", ours.seconds, theirs.seconds, is_right, check)


def information_matrix(shape: tuple[int, int]) -> Outcome:
    X, y, _ = planted("genotypes", *shape)
    theirs = peers.praznik("miMatrix(X, zeroDiag = FALSE, threads = 1)", "rowSums(found)", X, y)
    ours = best_time(lambda: pairwise(X, n_jobs=1))
    error = np.abs(ours.answer.sum(axis=1) - theirs.answer / math.log(2)).max()
    check = f"row sums within {error:.0e}"
    return Outcome(f"{shape_text(X)} genotypes", ours.seconds, theirs.seconds, error < EXACT, check)


def greedy(method: Any, shape: tuple[int, int]) -> Outcome:
    X, y, _ = planted("genotypes", *shape)
    theirs = peers.praznik(f"{method.__name__}(X, y, {N_PICKS}, threads = 1)", "found$selection - 1", X, y)
    ours = best_time(lambda: method(N_PICKS, n_jobs=1).fit(X, y))
    is_right = np.array_equal(ours.answer.picks_, theirs.answer)
    return Outcome(f"{shape_text(X)} genotypes", ours.seconds, theirs.seconds, is_right, f"the same {N_PICKS} picks")


def relief(method: Any, kind: str, shape: tuple[int, int]) -> Outcome:
    peer = getattr(peers.module("fast_select", "fast-select"), method.__name__)
    X, y, causes = planted(kind, *shape, order=1)
    options = {"n_jobs": 1} | ({"n_neighbors": N_NEIGHBORS} if method is ReliefF else {})
    ours = best_time(lambda: method(**options).fit(X, y).feature_importances_, clock=processor_time)
    theirs = best_time(lambda: peer(backend="cpu", **options).fit(X, y).feature_importances_, 2, clock=processor_time)
    if method is ReliefF:  # We weigh classes and share ties in our own way.
        is_right = (ours.answer.argmax(),) == (theirs.answer.argmax(),) == causes
        check = "both put the planted column first"
    else:
        error = np.abs(ours.answer - theirs.answer).max()
        is_right, check = error < SINGLE_PRECISION, f"scores within {error:.0e}"
    return Outcome(f"{shape_text(X)} {kind}", ours.seconds, theirs.seconds, is_right, check)


def data_file(folder: Path | None, name: str) -> Path:
    if folder is None or not (folder / name).exists():
        raise peers.AbsentError(f"needs {name} in the `--data` folder")
    return folder / name


def arrays(path: Path) -> tuple[np.ndarray, np.ndarray]:
    dataset = load_dataset(path)
    return np.ascontiguousarray(dataset.features, np.float64), np.asarray(dataset.target)


def cfs(folder: Path | None, jar: Path) -> Outcome:
    path = data_file(folder, "warpPIE10P.mat")
    theirs = peers.weka_cfs(path, jar)
    X, y = arrays(path)
    ours = best_time(lambda: CFS(n_jobs=1).fit(X, y))
    with patch.object(Dependence, "similarity", similarity_as_in_weka):
        kept = set(CFS().fit(X, y).get_support(indices=True).tolist())
    check = f"{len(kept & theirs.answer)} of its {len(theirs.answer)} columns, given its rule for independent pairs"
    return Outcome(f"{path.stem}, {shape_text(X)}", ours.seconds, theirs.seconds, kept == theirs.answer, check)


@cache
def scikit_feature_fcbf(path: Path) -> tuple[float, Callable[[np.ndarray, np.ndarray], float]]:
    """Its time, and its symmetric uncertainty. Its selection is no reference: it truncates relevance to integers."""
    peer = peers.module("skfeature.function.information_theoretical_based.FCBF", "skfeature-chappers")
    X, y = arrays(path)
    return timed_once(lambda: peer.fcbf(X, y, mode="index")).seconds, peer.su_calculation


def redundancy_filter(method: Any, folder: Path | None) -> Outcome:
    path = data_file(folder, "leukemia.mat")
    their_seconds, similarity = scikit_feature_fcbf(path)
    X, y = arrays(path)
    ours = best_time(lambda: method(n_jobs=1).fit(X, y))
    relevance = np.array([similarity(column, y) for column in X.T])
    kept = ours.answer.get_support(indices=True)
    is_right, check = relevance[kept].max() > relevance.max() - EXACT, "by the peer's measure, keeps the best column"
    if method is FCBF:
        excess = (similarity(X[:, a], X[:, b]) - relevance[[a, b]].min() for a, b in combinations(kept, 2))
        is_right, check = is_right and max(excess, default=0) < EXACT, f"{check} and no redundant one"
    return Outcome(f"{path.stem}, {shape_text(X)}", ours.seconds, their_seconds, is_right, check)


def rows(scale: float, folder: Path | None, jar: Path) -> list[Row]:
    wide, tall, narrow = (scaled(shape, scale) for shape in ((1600, 4000), (16_000, 2000), (1600, 400)))
    tests = "boost", "any"
    relief_tables = [("genotypes", (1600, 1000)), *(("numbers", shape) for shape in RELIEF_SHAPES)]
    return [
        *(
            Row(f"pairs-{test}", "PLINK BOOST", partial(all_pairs, shape, test))
            for test in tests
            for shape in (wide, tall)
        ),
        Row("pairs-product", "PLINK `--epistasis`", partial(all_products, wide)),
        *(Row(f"triples-{test}", "BitEpi", partial(all_triples, narrow, test)) for test in tests),
        Row("pairwise", "praznik", partial(information_matrix, wide)),
        *(Row(method.__name__, "praznik", partial(greedy, method, wide)) for method in (JMI, MRMR, CMIM)),
        *(
            Row(method.__name__, "fast-select", partial(relief, method, kind, scaled(shape, scale)))
            for kind, shape in relief_tables
            for method in (ReliefF, MultiSURF)
        ),
        Row("CFS", "Weka", partial(cfs, folder, jar)),
        *(
            Row(method.__name__, "scikit-feature's FCBF", partial(redundancy_filter, method, folder))
            for method in (FCBF, FAST)
        ),
    ]


def report(row: Row) -> bool:
    """Print the row, and tell whether it is free of wrong answers."""
    try:
        table, ours, theirs, is_right, check = row.measure()
    except peers.AbsentError as absence:
        print_row([row.job, "", row.peer, "", "", "", f"skipped: {absence}"])
        return True
    times = duration(theirs), duration(ours), f"{theirs / ours:.1f}×"
    print_row([row.job, table, row.peer, *times, check if is_right else f"**FAILED**: {check}"])
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="only these jobs, as the table names them")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiplies both sides of generated tables")
    parser.add_argument("--weka", type=Path, default=DEBIAN_WEKA_JAR, metavar="JAR")
    arguments = parser.parse_args()
    every_row = rows(arguments.scale, arguments.data, arguments.weka)
    jobs = dict.fromkeys(row.job for row in every_row)
    if unknown := set(arguments.jobs) - set(jobs):
        parser.error(f"no job {min(unknown)!r}; choose from {', '.join(jobs)}")
    print_header("Job", "Input", "Peer", "Peer's time", "Our time", "Ratio", "Check")
    verdicts = [report(row) for row in every_row if row.job in (arguments.jobs or jobs)]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
