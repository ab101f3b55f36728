import numpy as np
import pandas as pd
import pytest
from cohorts import linked, product, write_study

from interplay import InteractionSelector
from interplay.files import load_dataset
from interplay.files.groups import read_groups


def cohort(seed, sign=1):
    rng = np.random.default_rng(seed)
    calls = linked(rng)
    return calls, 0.6 * calls[:, 17] + product(calls, 2, 27) + sign * product(calls, 42, 67) + rng.normal(size=1000)


@pytest.mark.parametrize("earlier", ["pairs.tsv", "pairs.csv", "pairs.json"])
def test_replication_aligns_alleles(run, run_json, folder, earlier):
    write_study("first.bed", *cohort(0))
    if earlier.endswith("json"):
        (folder / earlier).write_text(run("interactions first.bed --top 3 --json").stdout)
    else:
        run(f"interactions first.bed --top 3 --output {earlier}")
    calls, trait = cohort(1, sign=-1)
    calls[:, 2] = 2 - calls[:, 2]
    alleles = {"allele_1": ["A"] * 80, "allele_2": ["G"] * 80, "sid": [f"rs{number}" for number in range(80)]}
    alleles["allele_1"][2], alleles["allele_2"][2], alleles["sid"][27] = "C", "T", "renamed"
    write_study("second.bed", calls, trait, **alleles)
    document = run_json(f"interactions second.bed --only {earlier}")
    rows = {tuple(row["features"]): row for row in document["interactions"]}
    flipped, opposite = rows["rs2", "renamed"], rows["rs42", "rs67"]
    assert (flipped["same_sign"], opposite["same_sign"], len(rows)) == (True, False, 3)
    assert flipped["earlier_effect"] == pytest.approx(-1, abs=0.2)
    assert opposite["p_adjusted"] == pytest.approx(3 * opposite["p_value"], rel=1e-9, abs=0)
    assert "other allele of 'rs2'" in " ".join(document["notes"])


def test_a_pair_that_cannot_be_matched_is_named(run, folder):
    write_study("study.bed", *cohort(0))
    (folder / "pairs.csv").write_text(
        "features,counted_allele,other_allele\n"
        "rs2 & rs27,A & A,G & G\nrs42 & rs67,A & A,G & C\nrs1 & rs99,A & A,G & G\n"
    )
    result = run("interactions study.bed --only pairs.csv")
    assert "Of the 1 group from pairs.csv, 1 is significant" in result.stdout
    assert "other alleles: 'rs67', 'rs99'" in result.stderr
    assert "input" in run("interactions study.bed --only pairs.csv --output pairs.csv", code=1).stderr
    assert "lists no groups" in run("interactions study.bed --only table.csv", code=1).stderr


def test_a_plain_table_has_replication_and_a_page(run, folder):
    run("interactions table.csv --target outcome --top 2 --output pairs.csv")
    run("interactions table.csv --target outcome --only pairs.csv --output again.csv --report page.html")
    assert pd.read_csv("again.csv")["same_sign"][0]
    assert "has 1 interacting pair" in " ".join((folder / "page.html").read_text().split())


@pytest.mark.parametrize("command", ["select --max-order 2", "interactions"])
def test_the_page_of_a_study(run, folder, command):
    calls, trait = cohort(0)
    names = [f"<i>{number}" for number in range(80)]
    write_study("study.bed", calls, trait, sid=names, fid=range(1000), iid=range(1000))
    (folder / "study.cov").write_text("FID IID age\n" + "".join(f"{n} {n} {n % 47}\n" for n in range(1000)))
    shown = run(f"{command} study.bed --covar study.cov --report page.html").stdout
    page = " ".join((folder / "page.html").read_text().split())
    assert "Stand-ins for '<i>2'" in shown
    assert "has 1 locus and 2 interacting pairs" in page
    assert "adjusts for 1 covariate: age" in page
    assert all(part in page for part in ("Manhattan plot", "λ = ", "Map of pairs", "<th>GA</th>", "&lt;i&gt;27"))
    assert "<i>" not in page


def test_the_pairs_that_plink_wrote_can_be_tested(run_json, folder):
    write_study("study.bed", *cohort(0))
    (folder / "plink.epi.qt").write_text("CHR1 SNP1 CHR2 SNP2     BETA_INT \n   1  rs2    2 rs27         1.02 \n")
    (pair,) = run_json("interactions study.bed --only plink.epi.qt")["interactions"]
    assert pair["features"] == ["rs2", "rs27"]


def test_a_replication_shows_both_odds_ratios(run):
    calls, trait = cohort(0)
    write_study("study.bed", calls, 1 + (trait > np.median(trait)))
    run("interactions study.bed --top 1 --output pairs.csv")
    heading, row = run("interactions study.bed --only pairs.csv").stdout.partition("Groups\n")[2].splitlines()[:2]
    assert heading.endswith("earlier odds ratio  same sign")
    assert float(row.split()[-2]) == pytest.approx(pd.read_csv("pairs.csv")["odds_ratio"][0], rel=0.01)


def test_possible_tags_are_written_after_the_other_pairs(run):
    rng = np.random.default_rng(0)
    calls, haplotypes = linked(rng), rng.choice(4, (2, 1000), p=[0.35, 0.15, 0.15, 0.35])
    calls[:, 0], calls[:, 1] = (haplotypes % 2).sum(axis=0), (haplotypes // 2).sum(axis=0)
    write_study("study.bed", calls, 3 * (haplotypes == 3).sum(axis=0) + rng.normal(size=1000))
    run("interactions study.bed --top 2 --output pairs.csv")
    written = pd.read_csv("pairs.csv")
    assert (written["possible_tag"].tolist(), written["features"][2]) == ([False, False, True], "rs0 & rs1")
    assert "may only tag" in run("interactions study.bed --only pairs.csv --output again.csv").stdout


def test_the_page_of_a_study_warns_of_a_leak():
    calls, trait = cohort(0)
    write_study("study.bed", calls, trait)
    study = load_dataset("study.bed")
    page = InteractionSelector(max_order=1).fit(study.features.assign(later=trait), study.target).report().html
    assert "Manhattan plot" in page
    assert "Check this first.</strong> later gives the target away" in " ".join(page.split())


def test_a_list_of_groups_may_have_been_edited_by_hand(folder):
    def read(text):
        (folder / "pairs.csv").write_text(text)
        return read_groups(folder / "pairs.csv").to_dict("list")

    assert read("features\na & b\n") == {"features": [["a", "b"]]}
    assert read("features\ndose & age\nage & body mass\n") == {"features": [["dose", "age"], ["age", "body mass"]]}
    edited = "Our pairs,,\nFeatures,Counted Allele,Effect\na & b,A & T,-0.5\nTotal,,-0.5\n"
    assert read(edited) == {"features": [["a", "b"]], "counted_allele": [["A", "T"]], "effect": [-0.5]}
    with pytest.raises(ValueError, match="'about 1' is not a number"):
        read("features,effect\na & b,2\na & c,about 1\n")
