"""One study, saved in each of the five formats by the format's own library."""

import gzip
import os

import numpy as np
import pandas as pd
import pgenlib
import pysam
import pytest
from bed_reader import to_bed
from bgen import BgenWriter
from samples import with_gaps

from interplay import find_interactions
from interplay.files import LazyTable, load_dataset, read_table

SAMPLES = [f"s{number}" for number in range(301)]
SEX = 1 + np.arange(len(SAMPLES)) % 2
SITES = [(f"rs{number}", "7" if number < 9 else "X", 100 * (number + 1), "A", "G") for number in range(12)]
CALLS = np.random.default_rng(0).binomial(2, 0.4, (len(SAMPLES), len(SITES)))
TRAIT = 1 + (CALLS[:, 2] + CALLS[:, 7]) % 2
VCF_HEADER = """##fileformat=VCFv4.2
##contig=<ID=7>
##contig=<ID=X>
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=DS,Number=A,Type=Float,Description="Dosage">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT """


def tabbed(lines):
    return "".join(line.replace(" ", "\t") + "\n" for line in lines)


def vcf_text(samples, records):
    return tabbed([VCF_HEADER + " ".join(samples), *records])


def write_bed(path, calls, sites=SITES, sex=0):
    fields = zip(["sid", "chromosome", "bp_position", "allele_2", "allele_1"], zip(*sites, strict=True), strict=True)
    to_bed(path, calls, properties={"iid": SAMPLES, "sex": np.broadcast_to(sex, len(SAMPLES)), **dict(fields)})


def write_pgen(path, calls):
    has_dosages = bool((calls % 1 > 0).any())
    with pgenlib.PgenWriter(os.fsencode(path), *calls.shape, nonref_flags=False, dosage_present=has_dosages) as file:
        for column in np.ascontiguousarray(np.nan_to_num(calls.T, nan=-9)):
            file.append_dosages(column) if has_dosages else file.append_biallelic(column.astype(np.int8))
    sites = [f"{chromosome} {position} {name} {ref} {alt}" for name, chromosome, position, ref, alt in SITES]
    path.with_suffix(".pvar").write_text(tabbed(["##source=test", "#CHROM POS ID REF ALT", *sites]))
    path.with_suffix(".psam").write_text(tabbed(["#IID SEX", *(f"{sample} NA" for sample in SAMPLES)]))


def write_vcf(path, calls):
    has_dosages = (calls % 1 > 0).any()

    def spelled(call):
        genotype = "./." if np.isnan(call) else ["0/0", "1|0", "1/1"][round(call)]
        return f"{genotype}:{'.' if np.isnan(call) else call}" if has_dosages else genotype

    records = [
        f"{chromosome} {position} {name} {ref} {alt} . . . GT{':DS' * int(has_dosages)} {' '.join(map(spelled, row))}"
        for (name, chromosome, position, ref, alt), row in zip(SITES, calls.T, strict=True)
    ]
    text = vcf_text(SAMPLES, records).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


def write_bcf(path, calls):
    write_vcf(path.with_suffix(".vcf"), calls)
    with pysam.VariantFile(path.with_suffix(".vcf")) as text, pysam.VariantFile(path, "wb", header=text.header) as file:
        for record in text:
            file.write(record)


def write_bgen(path, calls):
    with BgenWriter(path, len(SAMPLES), samples=SAMPLES) as file:
        for (name, chromosome, position, *alleles), column in zip(SITES, calls.T, strict=True):
            probabilities = np.maximum(1 - np.abs(column[:, None] - np.arange(3)), 0)
            file.add_variant(name, name, chromosome, position, alleles, probabilities, bit_depth=16)


WRITERS = {
    "bed": write_bed,
    "pgen": write_pgen,
    "vcf": write_vcf,
    "vcf.gz": write_vcf,
    "bcf": write_bcf,
    "bgen": write_bgen,
}


@pytest.fixture
def traits(save):
    rows = (f"{sample} {sex} {trait}" for sample, sex, trait in zip(SAMPLES, SEX, TRAIT, strict=True))
    return save(tabbed(["#IID SEX ill", *rows]), "traits.txt")


@pytest.fixture
def load(tmp_path, traits):
    def saved_and_loaded(extension, calls):
        WRITERS[extension](tmp_path / f"study.{extension}", calls)
        return load_dataset(tmp_path / f"study.{extension}", target_file=traits, target="ill", lazy=True)

    return saved_and_loaded


@pytest.mark.parametrize("extension", WRITERS)
def test_the_same_hard_calls_give_the_same_result(load, extension):
    calls = with_gaps(CALLS, 0.02)
    dataset = load(extension, calls)
    assert isinstance(dataset.features, LazyTable)
    np.testing.assert_array_equal(dataset.features.to_pandas(dataset.variants["name"]), calls)
    described = dataset.variants[["name", "chromosome", "position", "other_allele", "counted_allele"]]
    assert list(described.itertuples(index=False, name=None)) == SITES
    assert dataset.variants["sex_chromosome"].notna().tolist() == [False] * 9 + [True] * 3
    assert dataset.sex.tolist() == SEX.tolist()
    found = find_interactions(dataset.features, dataset.target)
    assert found["features"][0] == ("rs2", "rs7")
    pd.testing.assert_frame_equal(found, find_interactions(load("bed", calls).features, TRAIT))


@pytest.mark.parametrize("extension", ["pgen", "vcf", "bcf", "bgen"])
def test_dosages(load, extension):
    dosages = with_gaps(np.random.default_rng(1).uniform(0, 2, CALLS.shape).round(3), 0.02)
    dataset = load(extension, dosages)
    np.testing.assert_allclose(dataset.features.to_pandas(dataset.variants["name"]), dosages, atol=1e-4)


@pytest.mark.parametrize("extension", WRITERS)
def test_a_file_that_is_cut_short_is_refused(tmp_path, extension):
    WRITERS[extension](path := tmp_path / f"study.{extension}", CALLS.astype(float))
    path.write_bytes(path.read_bytes()[:-150])
    with pytest.raises(ValueError, match=f"study.{extension}: "):
        read_table(path)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ("7 5 rs1 A C,T . . . GT 0/1 1/2 2/2", {"rs1:C": [1, 1, 0], "rs1:T": [0, 1, 2]}),
        ("7 5 rs1 A C,T . . . GT:DS 0/1:0.75,0.25 1/2:. ./.", {"rs1:C": [0.75, 1, -1], "rs1:T": [0.25, 1, -1]}),
        ("scaffold_9 5 . A C . . . GT 0/1 0/0 1/1", {"scaffold_9:5": [1, 0, 2]}),
        ("X 5 haploid A C . . . GT 1 0 0/1", {"haploid": [2, 0, 1]}),
        ("7 5 half A C . . . GT:DP 0/.:3 .:4 1/1", {"half": [-1, -1, 2]}),
        ("7 5 same A . . . . GT 0/0 0/0 0/0", {"same": [0, 0, 0]}),
        ("7 5 dosed A C . . . DS 0.5 . 2", {"dosed": [0.5, -1, 2]}),
    ],
)
def test_sites_of_a_vcf_file(save, capfd, record, expected):
    table = read_table(save(vcf_text("abc", [record]), "study.vcf"))
    assert table.drop(columns=["FID", "IID", "phenotype"]).fillna(-1).to_dict("list") == expected
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("name", "pack"), [("study.vcf", bytes), ("study.vcf.gz", gzip.compress)])
def test_blank_lines_may_end_a_vcf_file_but_hide_no_record(tmp_path, name, pack):
    text, path = vcf_text("ab", ["7 5 rs1 A G . . . GT 0/1 1/1"]), tmp_path / name
    for ending in ("\n\n", "\r\n", " \n", "\t\t\n"):
        path.write_bytes(pack(f"{text}{ending}".encode()))
        assert read_table(path).drop(columns=["FID", "IID", "phenotype"]).to_dict("list") == {"rs1": [1, 2]}
    path.write_bytes(pack(f"{text}\n{tabbed(['7 9 rs2 A G . . . GT 0/0 0/1'])}".encode()))
    with pytest.raises(ValueError, match="damaged or cut short at variant 2"):
        read_table(path)


def test_a_multiallelic_site_in_pgen_and_bgen(tmp_path):
    pairs = np.array([[0, 1], [1, 2], [2, 2]], np.int32)
    with pgenlib.PgenWriter(os.fsencode(tmp_path / "a.pgen"), 3, 1, nonref_flags=False, allele_ct_limit=3) as file:
        file.append_alleles(pairs.ravel(), allele_ct=3)
    (tmp_path / "a.pvar").write_text(tabbed(["#CHROM POS ID REF ALT", "7 5 rs1 A C,T"]))
    (tmp_path / "a.psam").write_text(tabbed(["#IID", *"abc"]))
    with BgenWriter(tmp_path / "a.bgen", 3, samples=list("abc")) as file:
        file.add_variant("rs1", "rs1", "7", 5, list("ACT"), np.eye(6)[[1, 4, 5]])
    for name in ("a.pgen", "a.bgen"):
        assert read_table(tmp_path / name).filter(like="rs1").to_dict("list") == {
            "rs1:C": [1, 1, 0],
            "rs1:T": [0, 1, 2],
        }


def test_haploid_samples_in_bgen_give_whole_copies(tmp_path):
    probabilities, ploidy = np.array([[0, 1, np.nan], [0.5, 0.5, np.nan], [0, 1, 0]]), np.array([1, 1, 2], np.uint8)
    with BgenWriter(tmp_path / "a.bgen", 3, samples=list("abc")) as file:
        file.add_variant("rs1", "rs1", "X", 5, list("AC"), probabilities, ploidy=ploidy, bit_depth=16)
    assert read_table(tmp_path / "a.bgen")["rs1"].tolist() == [2, 1, 1]


def test_a_sample_file_beside_bgen_gives_sex_and_phenotype(tmp_path, save):
    write_bgen(tmp_path / "study.bgen", CALLS.astype(float))
    rows = (f"{name} {name} 0 {sex} {trait - 1}\n" for name, sex, trait in zip(SAMPLES, SEX, TRAIT, strict=True))
    save("ID_1 ID_2 missing sex ill\n0 0 0 D B\n" + "".join(rows), "study.sample")
    dataset = load_dataset(tmp_path / "study.bgen")
    assert (dataset.sex.tolist(), dataset.target.tolist()) == (SEX.tolist(), (TRAIT - 1).tolist())


@pytest.mark.parametrize(
    ("last", "males_have_one", "sex", "expected"),
    [
        ("26", True, SEX, ["X", "Y"]),
        ("26", True, 0, ["X", "Y"]),
        ("26", False, SEX, []),  # sheep, without their sex chromosomes
        ("29", True, 0, []),
        ("chrX", True, 0, ["X"]),
        ("Z", True, 0, []),
    ],
)
def test_23_and_24_are_x_and_y_only_in_a_species_with_22_autosomes(
    tmp_path, traits, last, males_have_one, sex, expected
):
    chromosomes = ["1"] * 5 + ["23"] * 5 + ["24", last]
    calls = np.where((SEX[:, None] == 1) & (CALLS == 1) & males_have_one, 2, CALLS)
    sites = [(site[0], chromosome, *site[2:]) for site, chromosome in zip(SITES, chromosomes, strict=True)]
    write_bed(tmp_path / "study.bed", calls, sites, sex)
    traits.write_text(traits.read_text().replace("SEX", "other"))
    dataset = load_dataset(tmp_path / "study.bed", target_file=traits, target="ill")
    assert dataset.variants["sex_chromosome"].dropna().unique().tolist() == expected
    assert dataset.variants["chromosome"].tolist() == chromosomes
