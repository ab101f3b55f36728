"""Read PLINK 1's .bed files, and the lists of variants and samples beside them."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from ...report.wording import counted
from ..extras import require
from ..storage import file_set
from .samples import FAM_FIELDS, decode_phenotype
from .study import SITE_FIELDS, Study

_BIM_FIELDS = ["chromosome", "id", "centimorgans", "position", "counted_allele", "other_allele"]
_MISSING_CALL = -127
_BED_HEADER_BYTES = 3
_LINES_PER_CHUNK = 1 << 14


def read_bed(path: Path) -> Study:
    """A genotype is the number of copies of the variant's first allele."""
    bed, bim, fam = file_set(path)
    bed.stat()  # If all are missing, name the one that was asked for.
    with bim.open("rb") as file:
        sites = read_sites(file, bim.name)
    samples = read_fam(fam)
    size, expected = path.stat().st_size, _BED_HEADER_BYTES + len(sites) * -(-len(samples) // 4)
    if size != expected:
        raise ValueError(
            f"The file has {counted(size, 'byte')}, but the {counted(len(samples), 'sample')} of its .fam file and the "
            f"{counted(len(sites), 'variant')} of its .bim file need {expected:,}. One of the three is cut short, or "
            "belongs to another study."
        )
    bed = require("bed_reader").open_bed(path.absolute(), iid_count=len(samples), sid_count=len(sites), num_threads=1)

    def read(wanted: np.ndarray, _alleles: np.ndarray) -> np.ndarray:
        calls = bed.read(np.s_[:, wanted], dtype="int8")
        if calls.min() == _MISSING_CALL:
            is_missing, calls = calls == _MISSING_CALL, calls.astype(np.float32)
            np.copyto(calls, np.nan, where=is_missing)
        return calls

    # The file has room for only two alleles, so a comma is part of a name.
    return Study(samples, sites.assign(counted_allele=sites["counted_allele"].str.replace(",", ";")), read, np.int8)


def _read_fields(file: IO[bytes], name: str, fields: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Yield the first fields of each line, some rows at a time: as text, a genome's take hundreds of MB."""
    options = {"usecols": range(len(fields)), "dtype": object, "na_filter": False, "quoting": csv.QUOTE_NONE}
    try:
        with pd.read_csv(file, sep=r"\s+", header=None, chunksize=_LINES_PER_CHUNK, **options) as chunks:
            for chunk in chunks:
                if (is_short := chunk.iloc[:, -1].eq("")).any():
                    raise ValueError(f"Row {is_short.idxmax() + 1:,} has fewer.")
                yield chunk.set_axis(fields, axis=1)
    except ValueError as error:
        raise ValueError(f"{name} must be text with {len(fields)} fields a line. {error}") from error


def read_fam(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        samples = pd.concat(_read_fields(file, path.name, FAM_FIELDS)).astype(str)
    return samples.assign(phenotype=decode_phenotype(samples["phenotype"])).drop(columns=["PAT", "MAT"])


def read_sites(file: IO[bytes], name: str, fields: Sequence[str] = ()) -> pd.DataFrame:
    """Read lines of these fields, or else of a .bim file's, which may lack the centimorgans."""
    if not fields:
        fields = _BIM_FIELDS if len(file.readline().split()) != 5 else [*_BIM_FIELDS[:2], *_BIM_FIELDS[3:]]
        file.seek(0)

    def located(chunk: pd.DataFrame) -> pd.DataFrame:
        positions = pd.to_numeric(chunk["position"], errors="coerce")  # R writes 100000 as 1e+05.
        if (is_bad := positions % 1 != 0).any():
            raise ValueError(
                f"{name} has a position that is not a whole number: {chunk['position'][is_bad].iloc[0]!r}."
            )
        return chunk[SITE_FIELDS].astype("str").assign(position=positions.astype("int64"))

    return pd.concat(map(located, _read_fields(file, name, fields)), ignore_index=True)
