"""Phenotype and covariate files mean the same beside a .bed file and beside its text form."""

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed

from interplay.files import load_dataset

SEXES, CALLS = [1, 2, 0, 1], [0, 1, 2, 1]


@pytest.fixture(params=["bed", "raw"])
def study(request, tmp_path, save):
    def write(families="AABB", individuals="abcd", phenotypes=(2, 1, -9, 0)):
        if request.param == "raw":
            rows = zip(families, individuals, "0000", "0000", SEXES, phenotypes, CALLS, strict=True)
            lines = ["FID IID PAT MAT SEX PHENOTYPE rs1", *(" ".join(map(str, row)) for row in rows)]
            return save("\n".join(lines), "study.raw")
        samples = {"fid": list(families), "iid": list(individuals), "sex": SEXES, "pheno": list(map(str, phenotypes))}
        to_bed(tmp_path / "study.bed", np.array([CALLS], "int8").T, properties=samples | {"sid": ["rs1"]})
        return tmp_path / "study.bed"

    return write


def test_only_genotypes_are_features(study):
    dataset = load_dataset(study())
    assert dataset.names == load_dataset(study(), ignore=["SEX"]).names == ["rs1"]
    np.testing.assert_array_equal(dataset.target, [2, 1, np.nan, np.nan])


def test_sex_as_the_target(study):
    np.testing.assert_array_equal(load_dataset(study(), target="sex").target, [1, 2, np.nan, 1])


@pytest.mark.parametrize(
    "text",
    [
        "B d 1\nA a 2\nA b -9\nB c 0\n",
        "Z z 1\nB d 1\nA a 2\n",
        "FID IID ill\nB d 1\nA a 2\nA b -9\n",
        "#IID\till\nd\t1\na\t2\nb\tNA\n",
        "d 1\na 2\nb -9\n",
        "sample_id,ill\nd,1\na,2\nb,-9\n",
        "eid,ill\nd,1\na,2\nb,\n",
        "FID IID ill\n0 d 1\n0 a 2\n",
    ],
)
def test_styles_of_phenotype_file(study, save, text):
    np.testing.assert_array_equal(load_dataset(study(), target_file=save(text)).target, [2, np.nan, np.nan, 1])


def test_a_study_without_families_joins_on_the_individual(study, save):
    dataset = load_dataset(study(families="0000"), target_file=save("d d 1\na a 2\n"))
    np.testing.assert_array_equal(dataset.target, [2, np.nan, np.nan, 1])


@pytest.mark.parametrize(("header", "column"), [("FID IID", "iid"), ("FID eid", "eid"), ("IID eid", "eid")])
def test_a_named_column_holds_the_individuals(study, save, header, column):
    dataset = load_dataset(study(), target_file=save(f"{header} ill\nX d 1\nY a 2\n"), id_column=column)
    np.testing.assert_array_equal(dataset.target, [2, np.nan, np.nan, 1])


def test_individuals_that_recur_need_their_family(study, save):
    with pytest.raises(ValueError, match="needs the columns FID and IID"):
        load_dataset(study(individuals="abab"), target_file=save("IID ill\na 1\nb 2\n"))


def test_a_failed_join_shows_both_spellings(study, save):
    with pytest.raises(ValueError, match="The file has 'A_a A_a', and the table 'A a', 'A b'"):
        load_dataset(study(), target_file=save("A_a A_a 1\n"))


@pytest.mark.parametrize("method", ["to_csv", "to_excel", "to_parquet"])
@pytest.mark.parametrize("values", [[21.5, -9, 0, 30], ["case", "-9", "control", "case"]])
def test_minus_nine_is_missing_in_every_format(study, tmp_path, method, values):
    path = tmp_path / f"traits.{method.removeprefix('to_').replace('excel', 'xlsx')}"
    getattr(pd.DataFrame({"IID": list("abcd"), "trait": values}), method)(path, index=False)
    target = load_dataset(study(), target_file=path).target
    assert target.dropna().to_dict() == {0: values[0], 2: values[2], 3: values[3]}


def test_zeros_taken_for_missing_are_counted(study, save):
    notes = load_dataset(study(), target_file=save("IID doses\na 0\nb 1\nc 2\nd -9\n")).notes
    assert "As in PLINK, 1 in 'doses' is a control, 2 a case, and 0 missing (1 row)." in notes


def test_own_phenotypes_coded_zero_and_one_are_explained(study):
    assert any("plink --1" in note for note in load_dataset(study(phenotypes=[0, 1, 0, 1])).notes)


def test_columns_beside_the_target_join_when_named(study, save):
    traits = save("IID ill age sex height\nb 1 40 F 160\na 2 -9 M 170\n")
    features = load_dataset(study(), target_file=traits, target="ill", force_features=["AGE,sex"]).features
    assert features.columns.tolist() == ["rs1", "age", "sex"]
    np.testing.assert_array_equal(features["age"], [np.nan, 40, np.nan, np.nan])
    assert features["sex"].tolist()[:2] == ["M", "F"]


def test_some_columns_of_a_covariate_file(study, save):
    covariates = save("FID IID PC1 PC2 Phenotype\nA a 0.1 0.2 2\nA b 0.3 0.4 1\n")
    assert load_dataset(study(), covariate_file=covariates).covariates == ["PC1", "PC2"]
    assert load_dataset(study(), covariate_file=covariates, covariate_columns=["pc2"]).names == ["rs1", "PC2"]
    with pytest.raises(ValueError, match="no covariate file"):
        load_dataset(study(), covariate_columns=["PC1"])
