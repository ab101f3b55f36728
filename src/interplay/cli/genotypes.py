"""Where variants lie on the genome."""

from collections.abc import Callable, Iterable
from itertools import combinations

import pandas as pd

from ..files import Dataset, write_names
from ..files.storage import StrPath

_SPARE_GROUPS = 5_000  # Testing this many more costs little beside a second scan.


def with_loci(frame: pd.DataFrame, column: str, dataset: Dataset) -> pd.DataFrame:
    """Add chromosome and position after `column`, which holds names or groups of them. A covariate has neither."""
    if dataset.variants is None:
        return frame
    cells, located = frame[column].tolist(), frame.copy(deep=False)
    named = {name for cell in cells for name in (cell if isinstance(cell, tuple) else [cell])}
    variants = dataset.variants[dataset.variants["name"].isin(named)]
    for field in ("position", "chromosome"):
        known = dict(zip(variants["name"].tolist(), variants[field].tolist(), strict=True))
        values = [tuple(map(known.get, cell)) if isinstance(cell, tuple) else known.get(cell) for cell in cells]
        located.insert(frame.columns.get_loc(column) + 1, field, pd.Series(values, frame.index, dtype=object))
    return located


def far_apart(search: Callable[[int], pd.DataFrame], top: int, min_distance: int) -> pd.DataFrame:
    """The best `top` groups without near variants. Linked ones can fill any list, so it grows until enough remain."""
    wanted = top + _SPARE_GROUPS
    while True:
        groups = search(wanted)
        loci = map(zip, groups["chromosome"], groups["position"])
        far = groups.loc[[_are_apart(members, min_distance) for members in loci]]
        if len(far) >= top or len(groups) < wanted:
            return far.head(top).reset_index(drop=True)
        wanted *= 10


def _are_apart(loci: Iterable[tuple[str, int]], min_distance: int) -> bool:
    return all(
        chromosome != other_chromosome or abs(position - other_position) >= min_distance
        for (chromosome, position), (other_chromosome, other_position) in combinations(loci, 2)
    )


def write_name_list(names: Iterable[str], dataset: Dataset, path: StrPath) -> None:
    """Write each name once. With genotypes, leave out covariates, which PLINK would not know."""
    known = set(dataset.names if dataset.variants is None else dataset.variants["name"])
    write_names([name for name in dict.fromkeys(names) if name in known], path)
