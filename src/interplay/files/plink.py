"""Read PLINK's binary genotypes, and the phenotype and covariate files that go with them."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..execution import map_tiles, spans
from ..report.wording import counted
from ..table import LazyTable
from .contents import Contents
from .delimited import read_rows
from .extras import require
from .rows import CELL_BREAK, split_rows
from .storage import file_set, read_text

SAMPLE_KEY = ("FID", "IID")
_PHENOTYPE = "phenotype"
_MISSING_CALL = -127
_MISSING_VALUE = -9
_CALLS_PER_TILE = 1 << 22
_BED_HEADER_BYTES = 3
_LINES_PER_CHUNK = 1 << 14
_RAW_HEADER = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]


def read_bed(path: Path, *, min_allele_frequency: float = 0, min_call_rate: float = 0) -> Contents:
    """Leave the genotypes in the file. Each is read as the number of copies of the variant's first allele."""
    if not 0 <= min_allele_frequency <= 0.5:
        raise ValueError(f"The least allele frequency must be between 0 and 0.5, not {min_allele_frequency}.")
    if not 0 <= min_call_rate <= 1:
        raise ValueError(f"The least call rate must be between 0 and 1, not {min_call_rate}.")
    _, bim, fam = file_set(path)
    variants = _read_variants(bim)
    samples = _read_samples(fam)
    _check_size(path, len(samples), len(variants))
    bed = require("bed_reader").open_bed(
        path.absolute(), iid_count=len(samples), sid_count=len(variants), num_threads=1
    )

    is_kept, notes = np.ones(len(variants), bool), []
    if min_allele_frequency or min_call_rate:
        call_rate, frequency = _call_rate_and_minor_frequency(bed)
        for reason, failed in (
            (f"a call rate below {min_call_rate:g}", call_rate < min_call_rate),
            (f"a minor allele frequency below {min_allele_frequency:g}", frequency < min_allele_frequency),
        ):
            is_kept &= ~failed
            notes += [f"Left out {counted(failed.sum(), 'variant')} with {reason}."] if failed.any() else []
        if not is_kept.any():
            raise ValueError("No variant passes the filters.")
        variants = variants[is_kept].reset_index(drop=True)

    names = pd.Index(variants["name"].to_numpy(object), dtype=object)
    fetch = partial(_read_genotypes, bed, np.flatnonzero(is_kept), names)
    return Contents(
        samples[list(SAMPLE_KEY)].assign(**{_PHENOTYPE: decode_phenotype(samples[_PHENOTYPE])}),
        stored=LazyTable(pd.Series(np.dtype(np.int8), names, object), len(samples), fetch),
        on_request=_decode_sex(samples["sex"]).to_frame(),
        target=_PHENOTYPE,
        identifiers=SAMPLE_KEY,
        excluded=(_PHENOTYPE,),
        variants=variants,
        notes=tuple(notes),
    )


def _check_size(path: Path, n_samples: int, n_variants: int) -> None:
    size, expected = path.stat().st_size, _BED_HEADER_BYTES + n_variants * -(-n_samples // 4)
    if size != expected:
        raise ValueError(
            f"The file has {counted(size, 'byte')}, but the {counted(n_samples, 'sample')} of its .fam file and the "
            f"{counted(n_variants, 'variant')} of its .bim file need {expected:,}. One of the three is cut short, or "
            "belongs to another study."
        )


def _read_genotypes(bed: Any, in_file: np.ndarray, names: pd.Index, positions: np.ndarray) -> pd.DataFrame:
    calls = bed.read(np.s_[:, in_file[positions]], dtype="int8")
    if calls.min() == _MISSING_CALL:
        is_missing, calls = calls == _MISSING_CALL, calls.astype(np.float32)
        np.copyto(calls, np.nan, where=is_missing)
    return pd.DataFrame(calls, columns=names[positions], copy=False)


def with_raw_roles(contents: Contents) -> Contents:
    """Recognise the text that `plink --recode A` writes, whose first six columns are those of a .fam file."""
    frame = contents.frame
    if frame.columns[: len(_RAW_HEADER)].tolist() != _RAW_HEADER:
        return contents
    *identifiers, sex, phenotype = _RAW_HEADER
    return replace(
        contents,
        frame=frame.drop(columns=sex).assign(**{phenotype: decode_phenotype(frame[phenotype])}),
        on_request=_decode_sex(frame[sex]).to_frame(),
        target=phenotype,
        identifiers=tuple(identifiers),
        excluded=(phenotype,),
    )


def read_sample_file(path: Path, stem: str) -> Contents:
    """Read a phenotype or covariate file. Without a header, its values are named `stem` 1, 2 and so on."""
    rows = split_rows(read_text(path))
    if rows:
        header = [name.removeprefix("#") for name in rows[0].cells]
        if "IID" in map(str.upper, header):
            rows.texts[0] = CELL_BREAK.join(header)
        else:
            names = [*SAMPLE_KEY, *(f"{stem}{number}" for number in range(1, len(header) - 1))]
            rows = replace(rows, numbers=[0, *rows.numbers], texts=[CELL_BREAK.join(names), *rows.texts])
    contents = read_rows(rows)
    return replace(contents, frame=contents.frame.replace(_MISSING_VALUE, np.nan))


def decode_phenotype(values: pd.Series) -> pd.Series:
    """Blank -9, and also 0 where the only other values are 1 (control) and 2 (case)."""
    numbers = pd.to_numeric(values, errors="coerce").replace(_MISSING_VALUE, np.nan)
    return numbers.replace(0, np.nan) if numbers.dropna().isin([0, 1, 2]).all() else numbers


def _decode_sex(values: pd.Series) -> pd.Series:
    """1 is male and 2 female. Anything else is unknown."""
    numbers = pd.to_numeric(values, errors="coerce")
    return numbers.where(numbers.isin([1, 2]))


def _read_fields(path: Path) -> Iterator[pd.DataFrame]:
    """Yield the six fields of a .bim or .fam file, some rows at a time: as text, a genome's take hundreds of MB."""
    options = {"usecols": range(6), "dtype": object, "na_filter": False, "quoting": csv.QUOTE_NONE}
    try:
        with pd.read_csv(path.absolute(), sep=r"\s+", header=None, chunksize=_LINES_PER_CHUNK, **options) as chunks:
            for fields in chunks:
                if (is_short := fields[5].eq("")).any():
                    raise ValueError(f"Row {is_short.idxmax() + 1:,} has fewer.")
                yield fields
    except ValueError as error:
        raise ValueError(f"{path.name} must be text with six fields a line. {error}") from error


def _read_samples(path: Path) -> pd.DataFrame:
    return (
        pd.concat(_read_fields(path))
        .set_axis(["FID", "IID", "father", "mother", "sex", _PHENOTYPE], axis=1)
        .astype(str)
    )


def _locate(fields: pd.DataFrame, path: Path) -> pd.DataFrame:
    try:
        positions = fields[3].astype("int64")
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{path.name} has a position that is not a whole number: {error}") from error
    return pd.DataFrame({"name": fields[1], "chromosome": fields[0], "position": positions})


def _read_variants(path: Path) -> pd.DataFrame:
    variants = pd.concat([_locate(fields, path) for fields in _read_fields(path)], ignore_index=True)
    # Files converted from VCF call every unnamed variant ".".
    if (unclear := variants["name"].duplicated(keep=False) | variants["name"].eq(".")).any():
        loci = variants["chromosome"][unclear] + ":" + variants["position"][unclear].astype(str)
        names = variants["name"].mask(unclear, loci)
        copy_number = names.groupby(names, sort=False).cumcount() + 1
        variants["name"] = names.mask(copy_number > 1, names + "#" + copy_number.astype(str))
    return variants


def _call_rate_and_minor_frequency(bed: Any) -> tuple[np.ndarray, np.ndarray]:
    def count(span: tuple[int, int]) -> np.ndarray:
        calls = bed.read(np.s_[:, slice(*span)], dtype="int8")
        missing = (calls == _MISSING_CALL).sum(axis=0, dtype=np.int32).astype(np.int64)
        return np.array([len(calls) - missing, calls.sum(axis=0, dtype=np.int64) - _MISSING_CALL * missing])

    tiles = spans(bed.sid_count, _CALLS_PER_TILE // bed.iid_count)
    called, copies = np.hstack(list(map_tiles(count, tiles, "Counting alleles")))
    return called / bed.iid_count, np.minimum(copies, 2 * called - copies) / np.maximum(2 * called, 1)
