"""Read PLINK's binary genotypes, and the phenotype and covariate files that go with them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..report.wording import counted
from .contents import Contents
from .delimited import read_rows
from .extras import require
from .rows import CELL_BREAK, split_rows
from .storage import file_set, read_text

SAMPLE_KEY = ("FID", "IID")
_PHENOTYPE = "phenotype"
_MISSING_CALL = -127
_MISSING_VALUE = -9
_VARIANTS_PER_BLOCK = 4096


def read_bed(path: Path, *, min_allele_frequency: float = 0, min_call_rate: float = 0) -> Contents:
    """Read each genotype as the number of copies of the variant's first allele."""
    if not 0 <= min_allele_frequency <= 0.5:
        raise ValueError(f"The least allele frequency must be between 0 and 0.5, not {min_allele_frequency}.")
    if not 0 <= min_call_rate <= 1:
        raise ValueError(f"The least call rate must be between 0 and 1, not {min_call_rate}.")
    _, bim, fam = file_set(path)
    variants = _read_variants(bim)
    samples = _read_fields(fam, {0: "FID", 1: "IID", 5: _PHENOTYPE})
    samples[_PHENOTYPE] = decode_phenotype(samples[_PHENOTYPE])
    with require("bed_reader").open_bed(path, iid_count=len(samples), sid_count=len(variants)) as bed:
        calls = bed.read(dtype="int8")

    call_rate, frequency = _call_rate_and_minor_frequency(calls)
    filters = {
        f"a call rate below {min_call_rate:g}": call_rate < min_call_rate,
        f"a minor allele frequency below {min_allele_frequency:g}": frequency < min_allele_frequency,
    }
    kept = ~np.any(list(filters.values()), axis=0)
    if not kept.any():
        raise ValueError("No variant passes the filters.")
    if not kept.all():
        calls, variants = calls[:, kept], variants[kept].reset_index(drop=True)
    if call_rate[kept].min() < 1:
        calls = np.where(calls == _MISSING_CALL, np.float32("nan"), calls)

    genotypes = pd.DataFrame(calls, columns=variants["name"].tolist(), copy=False)
    return Contents(
        pd.concat([samples[list(SAMPLE_KEY)], genotypes, samples[_PHENOTYPE]], axis=1),
        target=_PHENOTYPE,
        identifiers=SAMPLE_KEY,
        excluded=(_PHENOTYPE,),
        variants=variants,
        notes=tuple(
            f"Left out {counted(failed.sum(), 'variant')} with {reason}."
            for reason, failed in filters.items()
            if failed.any()
        ),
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


def _read_fields(path: Path, names: dict[int, str]) -> pd.DataFrame:
    fields = pd.read_csv(path.absolute(), sep=r"\s+", header=None, usecols=list(names), dtype=str, na_filter=False)
    return fields.rename(columns=names)


def _read_variants(path: Path) -> pd.DataFrame:
    variants = _read_fields(path, {0: "chromosome", 1: "name", 3: "position"})
    # Files converted from VCF call every unnamed variant ".".
    unclear = variants["name"].duplicated(keep=False) | variants["name"].eq(".")
    names = variants["name"].mask(unclear, variants["chromosome"] + ":" + variants["position"])
    copy_number = names.groupby(names).cumcount() + 1
    variants["name"] = names.mask(copy_number > 1, names + "#" + copy_number.astype(str))
    return variants[["name", "chromosome", "position"]].astype({"position": "int64"})


def _call_rate_and_minor_frequency(calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Blocks keep the temporary arrays small.
    blocks = [calls[:, start : start + _VARIANTS_PER_BLOCK] for start in range(0, calls.shape[1], _VARIANTS_PER_BLOCK)]
    called = np.concatenate([(block != _MISSING_CALL).sum(axis=0) for block in blocks])
    copies = np.concatenate([block.clip(min=0).sum(axis=0) for block in blocks])
    return called / len(calls), np.minimum(copies, 2 * called - copies) / np.maximum(2 * called, 1)
