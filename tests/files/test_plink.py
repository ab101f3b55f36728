import numpy as np
import pytest
from bed_reader import to_bed

from interplay.files import check_destination, load_dataset, write_selection

# A common variant, a rare one, and one with a missing call.
CALLS = np.array([[0, 2, 1], [1, 2, np.nan], [2, 2, 0], [1, 1, 2]])


@pytest.fixture
def save_bed(tmp_path):
    def write(phenotypes=("1", "2", "0", "-9"), names=("rs1", "rs2", "rs3")):
        samples = {"fid": ["A", "A", "B", "B"], "iid": ["01", "02", "01", "02"], "pheno": phenotypes}
        variants = {"sid": names, "chromosome": ["1", "X", "X"], "bp_position": [10, 20, 20]}
        to_bed(tmp_path / "study.bed", CALLS, properties=samples | variants)
        return tmp_path / "study.bed"

    return write


def test_genotypes_and_variants(save_bed):
    dataset = load_dataset(save_bed())
    np.testing.assert_array_equal(dataset.features, CALLS)
    assert set(dataset.features.dtypes) == {np.dtype("float32")}
    assert dataset.identifiers.iloc[2].to_dict() == {"FID": "B", "IID": "01"}
    assert dataset.variants.iloc[1].tolist() == ["rs2", "X", 20, "A1", "A2", "rs2", "X"]


@pytest.mark.parametrize(
    ("phenotypes", "expected"),
    [(["1", "2", "0", "-9"], [1, 2, np.nan, np.nan]), (["1.5", "0", "NA", "-9"], [1.5, 0, np.nan, np.nan])],
)
def test_missing_phenotypes(save_bed, phenotypes, expected):
    np.testing.assert_array_equal(load_dataset(save_bed(phenotypes)).target, expected)


def test_call_rate_filter_leaves_compact_genotypes(save_bed):
    dataset = load_dataset(save_bed(), min_call_rate=0.8)
    assert dataset.features.dtypes.to_dict() == {"rs1": np.int8, "rs2": np.int8}
    assert "Left out 1 variant with a call rate below 0.8." in dataset.notes


@pytest.mark.parametrize(("least", "names"), [(0.125, ["rs1", "rs2", "rs3"]), (0.5, ["rs1", "rs3"])])
def test_frequency_filter_counts_the_minor_allele_among_calls(save_bed, least, names):
    dataset = load_dataset(save_bed(), min_allele_frequency=least)
    assert dataset.names == dataset.variants["name"].tolist() == names


@pytest.mark.parametrize("option", ["min_allele_frequency", "min_call_rate"])
def test_a_percentage_is_no_share(save_bed, option):
    with pytest.raises(ValueError, match="must be between 0 and"):
        load_dataset(save_bed(), **{option: 5})


def test_unnamed_variants_take_their_position(save_bed):
    assert load_dataset(save_bed(names=["rs1", ".", "."])).names == ["rs1", "X:20", "X:20#2"]


@pytest.mark.parametrize("header", ["", "# by IID\n", "## of May\n#FID IID ill\n", "FID IID ill\n", "#FID IID ill\n"])
def test_phenotype_file_joins_on_family_and_individual(save_bed, save, header):
    dataset = load_dataset(save_bed(), target_file=save(header + "B 01 2\nA  01 1\nA 02 0\nB 02 -9\n", "ill.pheno"))
    np.testing.assert_array_equal(dataset.target, [1, np.nan, 2, np.nan])
    assert dataset.names == ["rs1", "rs2", "rs3"]


def test_a_phenotype_file_coded_zero_and_one_keeps_its_controls(save_bed, save):
    dataset = load_dataset(save_bed(), target_file=save("A 01 0\nA 02 1\nB 01 -9\n", "ill.pheno"))
    np.testing.assert_array_equal(dataset.target, [0, 1, np.nan, np.nan])


def test_covariate_file(save_bed, save):
    dataset = load_dataset(save_bed(), covariate_file=save("FID\tIID\tage\nB\t02\t40\nA\t01\t0\nA\t02\t-9\n", "a.cov"))
    assert dataset.covariates == ["age"]
    np.testing.assert_array_equal(dataset.features["age"], [0, np.nan, np.nan, 40])


def test_genotypes_are_written_as_whole_numbers(save_bed, tmp_path):
    write_selection(load_dataset(save_bed()), ["rs3"], tmp_path / "kept.csv")
    assert (tmp_path / "kept.csv").read_text() == "FID,IID,rs3,phenotype\nA,01,1,1\nA,02,,2\nB,01,0,\nB,02,2,\n"


def test_companion_files_count_as_inputs(save_bed):
    bed = save_bed()
    with pytest.raises(ValueError, match="is an input"):
        check_destination(bed.with_suffix(".fam"), [bed])


def test_a_missing_companion_file_is_named(save_bed):
    bed = save_bed()
    bed.with_suffix(".bim").unlink()
    with pytest.raises(FileNotFoundError, match=r"study\.bim"):
        load_dataset(bed)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("study", r"Give the genotype file, .*study\.bed"),
        ("study.fam", r"Give the genotype file, .*study\.bed"),
        ("study.bed.gz", "Unpack"),
        ("study.tped", "old text formats are not read"),
        ("newer", r"Give the genotype file, .*newer\.pgen"),
    ],
)
def test_other_files_of_a_study_point_to_the_genotypes(save_bed, save, name, message):
    save("", "newer.pgen")
    with pytest.raises(ValueError, match=message):
        load_dataset(save_bed().with_name(name))


@pytest.mark.parametrize(
    "text",
    [
        "FID IID age\nA\t01\t20\nA\t02\t30\n",
        "FID\tIID\tage\nA\t01\t\t20\nA\t02\t\t30\n",
        "FID\tIID\tage\nA 01\t 20\nA\t02 30\n",
        "#FID\tIID\tSID\tage\nA\t01\t0\t20\nA\t02\t0\t30\n",
    ],
)
def test_sample_files_as_plink_2_reads_them(save_bed, save, text):
    dataset = load_dataset(save_bed(), covariate_file=save(text, "a.cov"))
    assert dataset.covariates == ["age"]
    np.testing.assert_array_equal(dataset.features["age"], [20, 30, np.nan, np.nan])


def test_none_is_plinks_missing_category(save_bed, save):
    dataset = load_dataset(save_bed(), target_file=save("#FID IID kind\nA 01 basal\nA 02 NONE\n", "a.pheno"))
    assert dataset.target.notna().tolist() == [True, False, False, False]


@pytest.mark.parametrize("centimorgans", ["", " 0"])
def test_positions_as_plink_reads_them(save_bed, save, centimorgans):
    bed = save_bed()
    save(f"1 a{centimorgans} 1e+05 A C\n1 b{centimorgans} -5 A C\n0 c{centimorgans} 0 G T\n", "study.bim")
    dataset = load_dataset(bed)
    located = dataset.variants[["name", "chromosome", "position"]].fillna("unknown")
    assert located.to_numpy().tolist() == [["a", "1", 100_000], ["c", "unknown", 0]]
    np.testing.assert_array_equal(dataset.features, CALLS[:, [0, 2]])
