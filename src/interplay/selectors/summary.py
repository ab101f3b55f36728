"""A fitted selector's account of itself, which holds none of the training data."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..table import Table, Target
from .selection import Selection


@dataclass(frozen=True)
class Reading:
    """How the data was read."""

    names: pd.Index
    types: pd.Categorical
    missing: np.ndarray
    n_rows: int
    n_left_out: int
    target: str

    @classmethod
    def of(cls, table: Table, target: Target | None) -> "Reading":
        described = "no target" if target is None else f"{target.name}: {target.describe()}"
        n_left_out = 0 if target is None else target.n_left_out
        return cls(table.names, table.describe_types(), table.codes.gaps, table.n_rows, n_left_out, described)

    def renamed(self, names: Sequence[Hashable] | None) -> "Reading":
        if names is not None and len(names) != len(self.names):
            raise ValueError(f"Expected a name for each of {len(self.names):,} columns; got {len(names):,}.")
        return self if names is None else replace(self, names=pd.Index(names))


def summarise(reading: Reading, selection: Selection, ranking: np.ndarray) -> pd.DataFrame:
    names = reading.names.tolist()
    partners: list[tuple] = [()] * len(names)
    for group in selection.groups:
        for column in group:
            partners[column] += tuple(names[j] for j in group if j != column and names[j] not in partners[column])
    representatives = [None if column < 0 else names[column] for column in selection.representatives.tolist()]
    verdicts = [
        verdict.format(representative=representative, partners=", ".join(map(str, others)))
        if "{" in verdict
        else verdict
        for verdict, representative, others in zip(selection.verdicts, representatives, partners, strict=True)
    ]
    frame = pd.DataFrame(
        {
            "kept": selection.kept,
            "verdict": verdicts,
            "rank": ranking,
            "importance": selection.importances,
            **selection.scores,
            "partners": pd.Series(partners, dtype=object),
            "representative": pd.Series(representatives, dtype=object),
            "type": reading.types,
            "missing": reading.missing,
        }
    )
    frame.index, frame.columns.name = reading.names.rename("feature"), reading.target
    frame.attrs.update(target=reading.target, rows=reading.n_rows, rows_left_out=reading.n_left_out)
    return frame
