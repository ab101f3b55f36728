"""Where variants lie on the genome."""

from collections.abc import Callable, Iterable
from itertools import combinations

import pandas as pd

from ..files import Dataset, write_names
from ..files.names import find_names, listed
from ..files.storage import StrPath
from .job import Job

_SPARE_GROUPS = 5_000  # Testing this many more costs little beside a second scan.


def with_loci(frame: pd.DataFrame, column: str, dataset: Dataset) -> pd.DataFrame:
    """Add chromosome and position after `column`, which holds names or groups of them. A covariate has neither."""
    if dataset.variants is None:
        return frame
    cells, located = frame[column].tolist(), frame.copy(deep=False)
    named = {name for cell in cells for name in (cell if isinstance(cell, tuple) else [cell])}
    variants = dataset.variants[dataset.variants["name"].isin(named)]
    for field in ("position", "chromosome"):
        known = variants.set_index("name")[field].dropna().to_dict()
        values = [tuple(map(known.get, cell)) if isinstance(cell, tuple) else known.get(cell) for cell in cells]
        located.insert(frame.columns.get_loc(column) + 1, field, pd.Series(values, frame.index, dtype=object))
    return located


def far_apart(search: Callable[[int], pd.DataFrame], top: int, min_distance: int) -> pd.DataFrame:
    """The best `top` groups without near variants. Linked ones can fill any list, so it grows until enough remain."""
    wanted = top + _SPARE_GROUPS
    while True:
        groups = search(wanted)
        loci = map(zip, groups["chromosome"], groups["position"], strict=True)
        far = groups.loc[[_are_apart(members, min_distance) for members in loci]]
        if len(far) >= top or len(groups) < wanted:
            return far.head(top).reset_index(drop=True)
        wanted *= 10


def _are_apart(loci: Iterable[tuple[str, int]], min_distance: int) -> bool:
    """A variant on an unknown chromosome is near to none."""
    return all(
        chromosome is None or chromosome != other_chromosome or abs(position - other_position) >= min_distance
        for (chromosome, position), (other_chromosome, other_position) in combinations(loci, 2)
    )


def note_sex_linkage(found: Iterable[str], job: Job) -> None:
    """Genotypes on X and Y reveal sex, so they predict any trait that differs between the sexes."""
    variants = job.dataset.variants
    if variants is None or find_names("sex", [*job.covariates, str(job.target.name)]):
        return
    variants = variants[variants["name"].isin(set(found))]
    if linked := variants["name"][variants["sex_chromosome"].notna()].tolist():
        job.note(f"Variants on X or Y may only stand for sex: {listed(linked)}. --covariates sex adjusts for it.")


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
