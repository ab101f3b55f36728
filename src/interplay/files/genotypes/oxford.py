"""Read BGEN files, with the .sample file beside them."""

from functools import cache
from itertools import combinations_with_replacement
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd

from ..extras import require
from ..storage import file_set, read_text
from ..text.delimited import read_body
from ..text.layout import Layout
from ..text.lines import BLANKS, Lines
from .study import SITE_FIELDS, Study

# As in a .pgen file. Probabilities are fractions of an odd number, so that a half would give 1.00002 copies.
_STEPS_PER_COPY = 2**14


def read_bgen(path: Path) -> Study:
    """A genotype is the expected number of copies of an allele other than the first."""
    path.stat()  # The library's error for an absent file is not Python's.
    file, listing, lock = require("bgen").BgenReader(path.absolute()), file_set(path)[1], Lock()
    if not listing.exists() and not file.header.has_sample_ids:
        raise ValueError(f"The file does not name its samples, so it needs {listing.name} beside it.")
    samples = _read_samples(listing) if listing.exists() else pd.DataFrame({"IID": file.samples}, dtype="str")
    if len(samples) != file.header.nsamples:
        raise ValueError(f"The file has {file.header.nsamples:,} samples, but {listing.name} has {len(samples):,}.")
    sites = [(site.rsid, site.chrom, site.pos, ",".join(site.alleles[1:]) or ".", site.alleles[0]) for site in file]
    if len(sites) != file.header.nvariants:
        raise ValueError(f"The file is cut short after {len(sites):,} of {file.header.nvariants:,} variants.")

    def read(wanted: np.ndarray, alleles: np.ndarray) -> np.ndarray:
        dosages = np.empty((len(wanted), len(samples)), np.float32)
        with lock:
            for row, site, allele in zip(dosages, wanted.tolist(), alleles.tolist(), strict=True):
                row[:] = _dosages(file[site], allele)
        return (np.round(dosages * _STEPS_PER_COPY) / _STEPS_PER_COPY).T

    return Study(samples, pd.DataFrame(sites, columns=SITE_FIELDS), read)


def _dosages(site: Any, allele: int) -> np.ndarray:
    """Copies out of two, whatever a sample's ploidy."""
    ploidies, n_alleles = site.ploidy, len(site.alleles)
    if n_alleles == 2 and not site.is_phased and (ploidies == 2).all():
        return site.alt_dosage
    probabilities, dosages = site.probabilities, np.full(len(ploidies), np.nan)
    for ploidy in np.unique(ploidies[ploidies > 0]).tolist():
        copies = _copies(n_alleles, ploidy, site.is_phased, allele)
        dosages[ploidies == ploidy] = probabilities[ploidies == ploidy, : len(copies)] @ copies * (2 / ploidy)
    return dosages


@cache
def _copies(n_alleles: int, ploidy: int, is_phased: bool, allele: int) -> np.ndarray:
    """The allele's copies in each outcome that has a probability: each haplotype's alleles, or else the genotypes."""
    if is_phased:
        return np.tile(np.arange(n_alleles) == allele, ploidy).astype(float)
    genotypes = sorted(combinations_with_replacement(range(n_alleles), ploidy), key=lambda genotype: genotype[::-1])
    return np.array([genotype.count(allele) for genotype in genotypes], float)


def _read_samples(path: Path) -> pd.DataFrame:
    """Below the names is a line of types: 0 for identifiers, D and C for covariates, B and P for phenotypes."""
    lines = Lines(read_text(path), BLANKS)
    if len(lines) < 3 or len(lines.cells(0)) != len(lines.cells(1)) or lines.cells(1)[0] != "0":
        raise ValueError(f"{path.name} needs a line of names, a line of types, and then the samples.")
    names, types = lines.cells(0), lines.cells(1)
    key = ["FID", "IID"] if types[1:2] == ["0"] and names[1].lower() != "missing" else ["IID"]
    names = [*key, *("sex" if name.lower() == "sex" else name for name in names[len(key) :])]
    contents = read_body(lines, Layout(names, range(2, len(lines))), {"NA"}, range(len(key)))
    contents.require_readable(names)
    phenotypes, covariates = (
        [name for name, kind in zip(names, types, strict=True) if kind in kinds] for kinds in ("BP", "CD")
    )
    samples = contents.frame[[*key, *phenotypes, *covariates]].assign(**contents.as_written(key))
    if not phenotypes and "phenotype" not in samples:  # A covariate must not pass for one.
        samples.insert(len(key), "phenotype", np.nan)
    return samples
