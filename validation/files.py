"""Confirm the readers and writers against the formats' own programs.

    python validation/files.py [ARFF_FILE ...]

It needs Debian's weka, r-base-core, libreoffice-calc, plink1.9, plink2 and bcftools. Each ARFF file given is also
compared, cell by cell, with what Weka reads.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from programs import DEBIAN_WEKA_JAR, run, run_java

from interplay import find_interactions
from interplay.files import load_dataset, read_table, write_frame, write_selection

Checks = Iterator[tuple[str, bool]]

TABLE = pd.DataFrame(
    {
        "patient's note": ['5" nail', "a, b", "50% {off}", "é\\n 漢", "=1+1"],
        "dose": [1.005, -2.5e-9, np.nan, 1e5, 0.125],
        "user": [str(1234567890123456789 + row) for row in range(5)],
        "seen": pd.to_datetime(["1815-12-10", "2024-02-29 13:45:10", None, "1968-01-01", "9999-12-31"], format="mixed"),
        "class": pd.Categorical(["z", "a", "z", None, "a"], ["z", "unused", "a"]),
    }
)
WEKA = """
import java.nio.file.*;
import java.util.*;
import weka.core.*;
public class Driver {
    public static void main(String[] files) throws Exception {
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        Instances data = new Instances(Files.newBufferedReader(Path.of(files[0])));
        System.out.println(data.equalHeaders(new Instances(Files.newBufferedReader(Path.of(files[1])))));
        for (int column = 0; column < data.numAttributes(); column++)
            for (int row = 0; row < data.numInstances(); row++) {
                Instance cells = data.instance(row);
                boolean isText = !cells.isMissing(column) && !data.attribute(column).isNumeric();
                System.out.println(
                    isText ? "x" + HexFormat.of().formatHex(cells.stringValue(column).getBytes("UTF-8"))
                           : cells.value(column));
            }
    }
}
"""
R_WRITERS = ["write.csv(t, f)", "write.csv2(t, f)", "write.table(t, f)", r'write.table(t, f, sep = "\t", na = "")']


def cells(table: pd.DataFrame) -> list[object]:
    """Column by column, with None for a gap, and dates in milliseconds as Weka has them."""
    flat = (None if pd.isna(cell) else cell for _, column in table.items() for cell in column.tolist())
    return [1000 * cell.timestamp() if isinstance(cell, pd.Timestamp) else cell for cell in flat]


def read_by_weka(path: Path, source: Path) -> tuple[bool, list[object]]:
    """Whether the file's header is compatible with the source's, and its cells."""
    is_compatible, *lines = run_java(DEBIAN_WEKA_JAR, WEKA, path, source).splitlines()
    values = [
        bytes.fromhex(line[1:]).decode() if line[0] == "x" else None if line == "NaN" else float(line) for line in lines
    ]
    return is_compatible == "true", values


def weka(folder: Path) -> Checks:
    write_frame(TABLE, ours := folder / "ours.arff")
    yield "Weka reads our ARFF", read_by_weka(ours, ours)[1] == cells(TABLE)
    for source in map(Path, sys.argv[1:]):
        expected, dataset = read_by_weka(source, source)[1], load_dataset(source)
        yield f"We read {source.name} as Weka does", cells(read_table(source)) == expected
        write_selection(dataset, dataset.names, ours)
        yield f"Weka takes our copy of {source.name} for it", read_by_weka(ours, source) == (True, expected)


def r(folder: Path) -> Checks:
    table, ours, theirs = TABLE[["patient's note", "dose", "class"]].head(4), folder / "ours.csv", folder / "r.txt"
    write_frame(table, ours)
    for writer in R_WRITERS:
        script = f'Sys.setlocale("LC_ALL", "C.UTF-8"); f <- "{theirs}"; t <- read.csv("{ours}", na.strings = "")'
        (folder / "driver.R").write_text(f"{script}; {writer}")
        run("Rscript", folder / "driver.R")
        yield f"Our CSV, through R's {writer}", cells(read_table(theirs).drop(columns="row")) == cells(table)


def libreoffice(folder: Path) -> Checks:
    write_frame(TABLE, ours := folder / "ours.xlsx")
    for extension in ("xlsx", "xls", "ods"):
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        run("soffice", profile, "--headless", "--convert-to", extension, "--outdir", folder / "saved", ours)
        again = read_table(folder / "saved" / f"ours.{extension}")
        yield f"Our workbook, saved by LibreOffice as .{extension}", cells(again) == cells(TABLE)


def plink(folder: Path) -> Checks:
    stem, plink2 = folder / "study", ("plink2", "--seed", "1", "--out", folder / "study")
    run("plink1.9", "--dummy", "500", "60", "0.02", "acgt", "--seed", "1", "--make-bed", "--out", stem)
    for export in (["--make-pgen"], ["--export", "vcf", "bgz"], ["--export", "bgen-1.2", "ref-first"]):
        run(*plink2, "--bfile", stem, *export)
    run("bcftools", "view", "-Ob", "-o", f"{stem}.bcf", f"{stem}.vcf.gz")
    run("plink1.9", "--bfile", stem, "--keep-allele-order", "--recode", "A", "--out", stem)
    raw = pd.read_csv(f"{stem}.raw", sep=" ")
    raw[["FID", "IID", "PHENOTYPE"]].to_csv(traits := folder / "traits.txt", sep=" ", index=False)
    expected = find_interactions(raw.iloc[:, 6:], raw["PHENOTYPE"])["p_value"]
    for extension in ("bed", "pgen", "vcf.gz", "bcf", "bgen"):
        study = load_dataset(f"{stem}.{extension}", target_file=traits)
        names = study.variants["name"] + "_" + study.variants["counted_allele"]
        is_same = np.array_equal(study.features, raw[names], equal_nan=True)
        found = find_interactions(study.features, study.target)["p_value"]
        yield (
            f"The .{extension} file gives the calls of --recode A, and their p-values",
            is_same and found.equals(expected),
        )

    run(*plink2, "--dummy", "500", "60", "0.02", "acgt", "dosage-freq=0.9", "--make-pgen")
    for export in (["vcf", "bgz", "vcf-dosage=DS"], ["bgen-1.2", "ref-first"], ["A"]):
        run(*plink2, "--pfile", stem, "--export", *export)
    dosages = 2 - pd.read_csv(f"{stem}.raw", sep="\t").iloc[:, 6:]  # PLINK 2 counts the reference allele.
    for extension in ("pgen", "vcf.gz", "bgen"):
        found = read_table(f"{stem}.{extension}").filter(like="snp")
        yield f"The .{extension} file gives PLINK 2's dosages", np.allclose(found, dosages, atol=1e-3, equal_nan=True)


if __name__ == "__main__":
    n_failed = 0
    for program in (plink, r, libreoffice, weka):
        with TemporaryDirectory() as scratch:
            for claim, holds in program(Path(scratch)):
                print("agrees " if holds else "DIFFERS", claim, flush=True)
                n_failed += not holds
    sys.exit(bool(n_failed))
