"""Read PLINK's binary genotypes."""

import csv
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...execution import map_tiles, spans
from ...report.wording import counted
from ...table import LazyTable
from ..contents import Contents
from ..extras import require
from ..storage import file_set, format_extension, is_compressed
from .samples import SAMPLE_KEY, decode_phenotype, decode_sex

_PHENOTYPE = "phenotype"
_MISSING_CALL = -127
_CALLS_PER_TILE = 1 << 22
_BED_HEADER_BYTES = 3
_LINES_PER_CHUNK = 1 << 14
_CONVERSIONS = {
    ".vcf": "--vcf {name}",
    ".bcf": "--bcf {name}",
    ".bgen": "--bgen {name} ref-first --sample {stem}.sample",
    ".ped": "--pedmap {stem}",
    ".tped": "--tfile {stem}",
    **dict.fromkeys([".pgen", ".pvar"], "--pfile {stem}"),
}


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
            notes += [f"Left out {counted(int(failed.sum()), 'variant')} with {reason}."] if failed.any() else []
        if not is_kept.any():
            raise ValueError("No variant passes the filters.")
        variants = variants[is_kept].reset_index(drop=True)

    names = pd.Index(variants["name"].to_numpy(object), dtype=object)
    fetch = partial(_read_genotypes, bed, np.flatnonzero(is_kept), names)
    return Contents(
        samples[list(SAMPLE_KEY)].assign(**{_PHENOTYPE: decode_phenotype(samples[_PHENOTYPE])}),
        stored=LazyTable(pd.Series(np.dtype(np.int8), names, object), len(samples), fetch),
        on_request=decode_sex(samples["sex"]).to_frame(),
        target=_PHENOTYPE,
        identifiers=SAMPLE_KEY,
        excluded=(_PHENOTYPE,),
        variants=variants,
        notes=tuple(notes),
        is_plink=True,
    )


def refuse_other_genotypes(path: Path) -> None:
    """Say what to give in place of genotypes in another format, a companion file, or the stem that PLINK takes."""
    if not path.exists():
        path = next((file for kind in (".bed", ".pgen") if (file := Path(f"{path}{kind}")).exists()), path)
        if path.suffix == ".bed" and path.exists():
            raise ValueError(f"Give the genotype file, {path.name}.")
    extension, stem = format_extension(path), (path.with_suffix("") if is_compressed(path) else path).stem
    if extension in (".bim", ".fam"):
        raise ValueError(f"Give the genotype file, {stem}.bed.")
    if extension == ".bed" and is_compressed(path):
        raise ValueError("Unpack the .bed, .bim and .fam files first.")
    if extension in _CONVERSIONS:
        source = _CONVERSIONS[extension].format(name=path.name, stem=stem)
        raise ValueError(f"Convert the genotypes to a .bed file first: plink2 --make-bed {source} --out {stem}")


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
