"""Where variants lie on the genome."""

from collections.abc import Iterable

import pandas as pd

from ..files import Dataset, write_names
from ..files.names import find_names, listed
from ..files.storage import StrPath
from .job import Job


def with_loci(ranking: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Add chromosome and position after each `feature`. A covariate has neither."""
    if dataset.variants is None:
        return ranking
    located = ranking.copy(deep=False)
    for field in ("position", "chromosome"):
        known = dataset.variants.set_index("name")[field].dropna().to_dict()
        values = pd.Series(list(map(known.get, ranking["feature"].tolist())), ranking.index, dtype=object)
        located.insert(ranking.columns.get_loc("feature") + 1, field, values)
    return located


def note_sex_linkage(found: Iterable[str], job: Job) -> None:
    """Genotypes on X and Y reveal sex, so they predict any trait that differs between the sexes."""
    variants, sex = job.dataset.variants, job.dataset.sex
    is_one_sex = sex is not None and sex.nunique() == 1
    if variants is None or is_one_sex or find_names("sex", [*job.covariates, str(job.target.name)]):
        return
    variants = variants[variants["name"].isin(set(found))]
    if linked := variants["name"][variants["sex_chromosome"].notna()].tolist():
        job.note(f"Variants on X or Y may only stand for sex: {listed(linked)}. Make sex a covariate to tell.")


def write_name_list(names: Iterable[str], job: Job, path: StrPath) -> None:
    """Write each name once. With genotypes, write the IDs that PLINK knows, which leaves out covariates."""
    dataset, names = job.dataset, list(names)
    if dataset.variants is not None:
        ids = dataset.variants[dataset.variants["name"].isin(names)].set_index("name")["id"]
        if lost := ids.index[ids.isna()].tolist():
            job.note(f"{path} lacks {listed(lost)}, for want of a unique ID. plink2 --set-all-var-ids gives them one.")
        names = ids.reindex(names).dropna().tolist()
    elif dataset.source.is_plink:  # A .raw file adds the counted allele to each ID.
        others = {*dataset.covariates, *job.covariates, "SEX"}
        names = [name.rpartition("_")[0] or name for name in names if name not in others]
    write_names(dict.fromkeys(names), path)
