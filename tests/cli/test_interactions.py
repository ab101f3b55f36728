import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed

INTERACTIONS = "interactions table.csv --target outcome"


@pytest.fixture
def study():
    """Six linked variants, rs0 to rs5, interact strongly with each other; rs6 and rs9 weakly, across chromosomes."""
    rng = np.random.default_rng(0)
    calls = rng.integers(0, 2, (1000, 12))
    calls[:, :6] = calls[:, [0, 1] * 3]
    calls[:, 11] = rng.random(1000) < 0.02
    risk = 0.1 + 0.5 * (calls[:, 0] ^ calls[:, 1]) + 0.3 * (calls[:, 6] ^ calls[:, 9])
    samples = {"fid": range(1000), "iid": range(1000), "pheno": 1 + (rng.random(1000) < risk)}
    variants = {
        "sid": [f"rs{number}" for number in range(12)],
        "chromosome": ["1"] * 9 + ["X"] * 3,
        "bp_position": [10, 20, 30, 40, 50, 60, 5000, 6000, 7000, 5000, 6000, 7000],
    }
    to_bed("study.bed", calls.astype("int8"), properties=samples | variants)


def test_the_best_pair_comes_first(run):
    lines = run(f"{INTERACTIONS} --top 3 --output pairs.csv").stdout.splitlines()
    assert "Of the best 3 groups of 2 columns, 1 is significant" in lines[1]
    assert lines[-3].strip().startswith("left & right")
    assert pd.read_csv("pairs.csv")["features"][0] == "left & right"


def test_order_and_candidates(run_json):
    groups = run_json(f"{INTERACTIONS} --order 3 --candidates WARD --rank-by synergy")["interactions"]
    assert len(groups) == 6
    assert all(len(group["features"]) == 3 and "ward" in group["features"] for group in groups)


def test_too_few_columns_for_a_group(run):
    assert "no group of 5 columns" in run(f"{INTERACTIONS} --order 5 --ignore ward").stdout


def test_near_pairs_do_not_crowd_out_far_ones(run_json, study, folder):
    assert run_json("interactions study.bed --top 1")["interactions"][0]["position"] == [10, 20]
    (best,) = run_json("interactions study.bed --top 1 --min-distance 100 --names pair.txt")["interactions"]
    assert (best["features"], best["chromosome"], best["position"]) == (["rs6", "rs9"], ["1", "X"], [5000, 5000])
    assert (folder / "pair.txt").read_text() == "rs6\nrs9\n"


def test_the_unadjusted_test_keeps_the_distance_too(run_json, study):
    (best,) = run_json("interactions study.bed --top 1 --min-distance 100 --test boost")["interactions"]
    assert best["features"] == ["rs6", "rs9"]


def test_selected_variants_carry_their_place(run_json, study, folder):
    (folder / "study.cov").write_text("FID IID age\n" + "".join(f"{n} {n} {n % 47}\n" for n in range(1000)))
    document = run_json("select study.bed --covariate-file study.cov --maf 0.05 --names kept.txt")
    places = {row["feature"]: (row["chromosome"], row["position"]) for row in document["ranking"]}
    assert (places["rs9"], places["age"]) == (("X", 5000), (None, None))
    assert "rs11" not in places
    assert (folder / "kept.txt").read_text().split() == [name for name in document["selected"] if name != "age"]


@pytest.fixture
def sex_linked():
    """Males are more often ill, and have no heterozygous call on X."""
    rng = np.random.default_rng(0)
    is_male, calls = rng.random(600) < 0.5, rng.integers(0, 3, (600, 4), dtype="int8")
    calls[is_male, 3] &= 2
    samples = {"sex": 2 - is_male, "pheno": 1 + (rng.random(600) < 0.2 + 0.6 * is_male)}
    to_bed("study.bed", calls, properties=samples | {"chromosome": ["1", "2", "3", "23"]})


def test_a_variant_that_stands_for_sex(run_json, sex_linked, folder):
    assert run_json("select study.bed")["selected"] == ["sex"]
    fam = pd.read_csv("study.fam", sep=r"\s+", header=None)
    fam[4] = 0
    fam.to_csv("study.fam", sep=" ", header=False, index=False)
    unknown = run_json("select study.bed")
    assert unknown["selected"] == ["sid4"]
    assert "may only stand for sex: 'sid4'" in unknown["notes"][-1]


def test_pairs_with_sex(run_json, sex_linked):
    groups = run_json("interactions study.bed --candidates sex")["interactions"]
    assert sorted(group["features"] for group in groups) == [[f"sid{number}", "sex"] for number in range(1, 5)]


def test_plinks_names_for_options(run_json, study, folder):
    rows = "".join(f"{n} {n} {1 + n % 2} {n % 47} {n % 3}\n" for n in range(1000))
    (folder / "all.txt").write_text(f"FID IID ill age site\n{rows}")
    document = run_json(
        "interactions study.bed --pheno all.txt --pheno-name ill --covar all.txt --covar-name age --min-distance 2kb"
    )
    parameters = document["parameters"]
    assert (document["input"]["target"], parameters["covariates"], parameters["min_distance"]) == ("ill", ["age"], 2000)


def test_variants_on_an_unknown_chromosome_are_near_to_none(run_json, study, folder):
    bim = folder / "study.bim"
    bim.write_text("".join(f"0{line[1:]}" for line in bim.read_text().splitlines(keepends=True)))
    best = run_json("interactions study.bed --min-distance 1Mb")["interactions"][0]
    assert set(best["features"]) <= {f"rs{number}" for number in range(6)}


def test_a_variant_without_an_id_is_left_out_of_the_name_list_with_a_note(run, study, folder):
    bim = folder / "study.bim"
    bim.write_text(bim.read_text().replace("rs6", "."))
    result = run("interactions study.bed --min-distance 1Mb --top 1 --names kept.txt")
    assert "kept.txt lacks '1:5000', for want of a unique ID" in result.stderr
    assert (folder / "kept.txt").read_text() == "rs9\n"
