"""`interplay apply`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from pandas.testing import assert_frame_equal

from interplay.files.formats import columnar


@pytest.fixture
def saved(run):
    Path("saved.json").write_text(run("select table.csv -t outcome --json -o first.csv").stdout)


def test_the_same_file_gives_what_select_wrote(saved, run):
    run("apply saved.json table.csv -o again.csv")
    assert Path("again.csv").read_text() == Path("first.csv").read_text()


def test_order_extra_columns_and_the_target_do_not_matter(saved, run, table):
    table.iloc[:3, ::-1].drop(columns="outcome").assign(note=["a", "b", "c"]).to_excel("new.xlsx", index=False)
    run("apply saved.json new.xlsx -o kept.csv")
    assert_frame_equal(pd.read_csv("kept.csv"), table[["patient", "left", "right"]].head(3))


def test_a_missing_column_is_named_and_nothing_is_overwritten(saved, run, table):
    table.drop(columns="right").to_csv("new.csv", index=False)
    assert "lacks 'right'" in run("apply saved.json new.csv -o kept.csv", code=1).stderr
    assert not Path("kept.csv").exists()
    run("apply saved.json table.csv -o table.csv", code=1)
    assert "no saved selection" in run("apply table.csv table.csv -o kept.csv", code=1).stderr


@pytest.mark.parametrize("output", ["kept.csv", "kept.csv.gz", "kept.parquet"])
@pytest.mark.parametrize("parts", [None, ["children"]])
def test_parquet_passes_in_blocks(output, parts, saved, run, table, monkeypatch):
    monkeypatch.setattr(columnar, "_BLOCK_CELLS", 100)
    table = table.assign(left=table.left.astype("Int64").where(table.index < 190))
    table.to_parquet("new.parquet", partition_cols=parts)
    run(f"apply saved.json new.parquet -o {output}")
    kept = (pd.read_parquet if output.endswith("parquet") else pd.read_csv)(output)
    expected = table[["patient", "left", "right", "outcome"]].astype({"left": float})
    assert_frame_equal(kept.sort_values("patient", ignore_index=True), expected)


def test_genotypes_are_counted_by_the_saved_allele(run):
    calls = np.random.default_rng(0).integers(0, 3, (200, 3)).astype(float)
    people = {"iid": [f"s{row}" for row in range(200)], "sid": ["rs1", "rs2", "rs3"]}
    status = {"pheno": np.where(calls[:, 1] + np.arange(200) % 2 > 1, "2", "1").tolist()}
    to_bed("old.bed", calls, {**people, **status, "allele_1": list("AAA"), "allele_2": list("GGG")})
    to_bed("swapped.bed", 2 - calls, {**people, "allele_1": list("GGG"), "allele_2": list("AAA")})
    to_bed("other.bed", calls, {**people, "allele_1": list("TTT"), "allele_2": list("GGG")})
    Path("saved.json").write_text(run("select old.bed --json").stdout)
    assert "counts were reversed" in run("apply saved.json swapped.bed -o kept.csv").stderr
    assert pd.read_csv("kept.csv")["rs2"].tolist() == calls[:, 1].tolist()
    assert "alleles of 'rs2'" in run("apply saved.json other.bed -o kept.csv", code=1).stderr
