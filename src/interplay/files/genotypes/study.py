"""What all genotype formats have in common: a column per allele that is counted, left in the file until needed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...execution import map_tiles, spans
from ...report.wording import counted
from ...table import LazyTable
from ..contents import Contents
from .samples import sample_contents

SITE_FIELDS = ["id", "chromosome", "position", "counted_allele", "other_allele"]
_UNKNOWN_CHROMOSOMES = ["0", ".", ""]
_CALLS_PER_TILE = 1 << 22


@dataclass(frozen=True)
class Study:
    """What the reader of a genotype format returns."""

    samples: pd.DataFrame  # FID, IID, sex, and any other columns, of which the first is the phenotype
    sites: pd.DataFrame  # SITE_FIELDS. A site with several alternative alleles lists them with commas.
    # Given sites and the number of an alternative allele of each, from 1: its copies, a row per sample, NaN for a gap.
    read: Callable[[np.ndarray, np.ndarray], np.ndarray]
    dtype: Any = np.float32


def study_contents(study: Study, min_allele_frequency: float = 0, min_call_rate: float = 0) -> Contents:
    if not 0 <= min_allele_frequency <= 0.5:
        raise ValueError(f"The least allele frequency must be between 0 and 0.5, not {min_allele_frequency}.")
    if not 0 <= min_call_rate <= 1:
        raise ValueError(f"The least call rate must be between 0 and 1, not {min_call_rate}.")
    if study.samples.empty or study.sites.empty:
        raise ValueError(f"There are no {'samples' if study.samples.empty else 'variants'}.")
    variants, notes = _variants(study.sites)
    sites = variants.index.to_numpy()
    alleles = np.arange(len(sites)) - sites.searchsorted(sites) + 1
    failures = {"a negative position": variants["position"].to_numpy() < 0}
    if min_allele_frequency or min_call_rate:
        call_rate, frequency = _call_rate_and_minor_frequency(study, sites, alleles)
        failures[f"a call rate below {min_call_rate:g}"] = call_rate < min_call_rate
        failures[f"a minor allele frequency below {min_allele_frequency:g}"] = frequency < min_allele_frequency
    notes += [
        f"Left out {counted(int(mask.sum()), 'variant')} with {why}." for why, mask in failures.items() if mask.any()
    ]
    if not len(kept := np.flatnonzero(~np.any(list(failures.values()), axis=0))):
        raise ValueError("No variant passes the filters.")
    variants = variants.iloc[kept].reset_index(drop=True)
    names = pd.Index(variants["name"].to_numpy(object), dtype=object)

    def fetch(positions: np.ndarray) -> pd.DataFrame:
        calls = study.read(sites[kept[positions]], alleles[kept[positions]])
        return pd.DataFrame(calls, columns=names[positions], copy=False)

    stored = LazyTable(pd.Series(np.dtype(study.dtype), names, object), len(study.samples), fetch)
    return replace(sample_contents(study.samples), stored=stored, variants=variants, notes=tuple(notes))


def _variants(sites: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return a named row for each alternative allele. The index is the site's position in the file."""
    variants, notes = sites[["id", *SITE_FIELDS[1:], "id"]].set_axis(["name", *SITE_FIELDS[1:], "id"], axis=1), []
    if (unclear := sites["id"].duplicated(keep=False) | sites["id"].isin([".", ""])).any():
        loci = sites["chromosome"][unclear] + ":" + sites["position"][unclear].astype(str)
        variants = variants.assign(name=sites["id"].mask(unclear, loci), id=sites["id"].mask(unclear))
    if (is_split := sites["counted_allele"].str.contains(",", regex=False)).any():
        variants = variants.assign(counted_allele=sites["counted_allele"].str.split(",")).explode("counted_allele")
        suffixed = variants["name"] + ":" + variants["counted_allele"]
        variants["name"] = np.where(is_split[variants.index], suffixed, variants["name"])
        notes.append(
            f"Split {counted(int(is_split.sum()), 'multiallelic site')} into a variant per alternative allele."
        )
    if unclear.any() or is_split.any():
        names = variants["name"]
        copy_number = names.groupby(names.to_numpy(), sort=False).cumcount() + 1
        variants["name"] = np.where(copy_number > 1, names + "#" + copy_number.astype(str), names)
    variants["chromosome"] = variants["chromosome"].mask(variants["chromosome"].isin(_UNKNOWN_CHROMOSOMES))
    return variants.astype(dict.fromkeys(variants.columns.drop("position"), "str")), notes


def _call_rate_and_minor_frequency(study: Study, sites: np.ndarray, alleles: np.ndarray) -> tuple[np.ndarray, ...]:
    def count(span: tuple[int, int]) -> np.ndarray:
        calls = study.read(sites[slice(*span)], alleles[slice(*span)])
        return np.array([np.count_nonzero(calls == calls, axis=0), np.nansum(calls, axis=0, dtype=float)])

    n_samples = len(study.samples)
    called, copies = np.hstack(
        list(map_tiles(count, spans(len(sites), _CALLS_PER_TILE // n_samples), "Counting alleles"))
    )
    return called / n_samples, np.minimum(copies, 2 * called - copies) / np.maximum(2 * called, 1)
