"""Read PLINK 2's .pgen files, with the .pvar and .psam files beside them."""

import io
import os
from pathlib import Path
from threading import Lock

import numpy as np
import pandas as pd

from ..extras import require
from ..storage import file_set, read_bytes, read_text
from .plink import read_fam, read_sites
from .samples import decode_phenotype, read_sample_file, without_missing_codes
from .study import Study

_PVAR_FIELDS = {"#CHROM": "chromosome", "POS": "position", "ID": "id", "REF": "other_allele", "ALT": "counted_allele"}
_MISSING_CALL = -9


def read_pgen(path: Path) -> Study:
    """A genotype is the dosage of an alternative allele."""
    pgenlib, (_, pvar, psam) = require("pgenlib"), file_set(path)
    sites, samples = _read_pvar(pvar), _read_psam(psam)
    n_alleles = sites["counted_allele"].str.count(",").to_numpy() + 2
    offsets = np.append(0, n_alleles.cumsum()).astype(np.uintp) if (n_alleles > 2).any() else None
    try:
        reader = pgenlib.PgenReader(os.fsencode(path), len(samples), len(sites), allele_idx_offsets=offsets)
    except RuntimeError as error:
        raise ValueError(
            f"The file is damaged, or {pvar.name} or {psam.name} belongs to another study. {error}"
        ) from error
    lock = Lock()

    def read(wanted: np.ndarray, alleles: np.ndarray) -> np.ndarray:
        dosages = np.empty((len(wanted), len(samples)), np.float32)
        with lock:
            for row, site, allele in zip(dosages, wanted.tolist(), alleles.tolist(), strict=True):
                reader.read_dosages(site, row, allele)
        dosages[dosages == _MISSING_CALL] = np.nan
        return dosages.T

    return Study(samples, sites, read)


def _read_pvar(path: Path) -> pd.DataFrame:
    """Without a header, the lines are those of a .bim file."""
    with path.open("rb") if path.suffix == ".pvar" else io.BytesIO(read_bytes(path)) as file:
        header = next((line for line in iter(file.readline, b"") if not line.startswith(b"##")), b"").decode().split()
        if header[:1] != ["#CHROM"]:
            file.seek(0)
            return read_sites(file, path.name)
        if absent := [name for name in _PVAR_FIELDS if name not in header]:
            raise ValueError(f"{path.name} has no column {absent[0]}.")
        needed = header[: max(map(header.index, _PVAR_FIELDS)) + 1]
        return read_sites(file, path.name, [_PVAR_FIELDS.get(name, name) for name in needed])


def _read_psam(path: Path) -> pd.DataFrame:
    """Without a header, the lines are those of a .fam file."""
    if not read_text(path).startswith("#"):
        return read_fam(path)
    contents = without_missing_codes(read_sample_file(path, "phenotype", ()))
    contents.require_readable(contents.names)
    key = [name for name in ("FID", "IID") if name in contents.names]
    others = contents.frame.drop(columns=[*key, "SID", "PAT", "MAT"], errors="ignore").rename(columns={"SEX": "sex"})
    decoded = {name: decode_phenotype(column) for name, column in others.select_dtypes("number").items()}
    return pd.concat([contents.as_written(key), others.assign(**decoded)], axis=1)
