"""Confirm the size of an interaction against PLINK, and that its interval covers the truth.

    python validation/epistasis.py [RUNS]

It needs Debian's plink1.9.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from bed_reader import to_bed
from programs import run
from scipy.special import expit, ndtri

from interplay import find_interactions
from interplay.files import load_dataset

N_SAMPLES, N_VARIANTS, EFFECT, PAIR = 2000, 10, 0.5, ("sid1", "sid2")
TOLERANCE, COVERAGE, PLINK_RUNS = 0.02, (0.93, 0.97), 20


def simulate(seed: int, is_binary: bool) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    calls = rng.binomial(2, rng.uniform(0.2, 0.4, N_VARIANTS), (N_SAMPLES, N_VARIANTS)).astype(float)
    signal = 0.2 * calls[:, 0] - 0.3 * calls[:, 1] + EFFECT * calls[:, 0] * calls[:, 1] - 0.2
    trait = 1 + (rng.random(N_SAMPLES) < expit(signal)) if is_binary else signal + rng.normal(size=N_SAMPLES)
    calls[rng.random(calls.shape) < 0.02] = np.nan
    return pd.DataFrame(calls).rename(columns=lambda number: f"sid{number + 1}"), trait


def gap_to_plink(seed: int, is_binary: bool, folder: Path) -> float:
    (calls, trait), stem = simulate(seed, is_binary), folder / "study"
    places = {"chromosome": list(map(str, range(1, N_VARIANTS + 1))), "bp_position": [1] * N_VARIANTS}
    to_bed(stem.with_suffix(".bed"), calls.to_numpy(copy=True), {"pheno": trait, **places})
    run(
        "plink1.9",
        "--bfile",
        stem,
        "--epistasis",
        "--epi1",
        "1",
        "--allow-no-sex",
        "--keep-allele-order",
        "--out",
        stem,
    )
    table = pd.read_csv(stem.with_suffix(".epi.cc" if is_binary else ".epi.qt"), sep=r"\s+", index_col=["SNP1", "SNP2"])
    theirs = np.log(table["OR_INT"][PAIR]) if is_binary else table["BETA_INT"][PAIR]
    study = load_dataset(stem.with_suffix(".bed"))
    ours = (
        find_interactions(study.features, study.target, test="product").set_index("features")["effect"].to_dict()[PAIR]
    )
    return abs(ours / theirs - 1)


def covers(seed: int, is_binary: bool) -> bool:
    row = find_interactions(*simulate(seed, is_binary), only=[PAIR], test="product").iloc[0]
    return abs(row["effect"] - EFFECT) <= ndtri(0.975) * row["std_error"]


def main(n_runs: int = 1000) -> bool:
    is_right = True
    for name, is_binary in {"a quantitative trait": False, "cases and controls": True}.items():
        with TemporaryDirectory() as folder:
            gap = max(gap_to_plink(seed, is_binary, Path(folder)) for seed in range(PLINK_RUNS))
        coverage = np.mean([covers(seed, is_binary) for seed in range(n_runs)])
        print(f"{name}: at most {gap:.2%} from PLINK in {PLINK_RUNS} runs; covered in {coverage:.1%} of {n_runs:,}")
        is_right &= bool(gap <= TOLERANCE and COVERAGE[0] <= coverage <= COVERAGE[1])
    return is_right


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
