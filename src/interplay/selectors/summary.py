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
    def of(cls, table: Table, target: Target | None) -> Reading:
        described = "no target" if target is None else f"{target.name}: {target.describe()}"
        n_left_out = 0 if target is None else target.n_left_out
        return cls(table.names, table.describe_types(), table.codes.gaps, table.n_rows, n_left_out, described)

    def renamed(self, names: Sequence[Hashable] | None) -> Reading:
        if names is not None and len(names) != len(self.names):
            raise ValueError(f"Expected a name for each of {len(self.names):,} columns; got {len(names):,}.")
        return self if names is None else replace(self, names=pd.Index(names))


def _partners(groups: list[tuple[int, ...]], names: pd.Index) -> np.ndarray:
    """For each column, a tuple of the names of those that share a group with it."""
    partners = np.empty(len(names), object)
    partners.fill(())
    for group in groups:
        for column in group:
            others = names[[j for j in group if j != column]]
            partners[column] = tuple(dict.fromkeys([*partners[column], *others]))
    return partners


def _worded(selection: Selection, representatives: np.ndarray, partners: np.ndarray) -> pd.Index:
    """Fill in the verdicts. Millions of columns share a few, so each is worded once."""
    grouped = [column for group in selection.groups for column in group]
    subject = selection.representatives + 1  # Columns with the same verdict and subject get the same words.
    subject[grouped] = np.add(grouped, len(subject) + 1)
    which = pd.factorize(pd.factorize(selection.verdicts)[0] * (2 * len(subject) + 1) + subject)[0]
    examples = np.empty(which.max() + 1, np.intp)
    examples[which] = np.arange(len(which))
    texts = [
        selection.verdicts[j].format(representative=representatives[j], partners=", ".join(map(str, partners[j])))
        for j in examples.tolist()
    ]
    return pd.Index(texts).take(which)


def summarise(reading: Reading, selection: Selection, ranking: np.ndarray) -> pd.DataFrame:
    partners = _partners(selection.groups, reading.names)
    leaders, led_by = np.unique(selection.representatives, return_inverse=True)
    representatives = np.where(leaders < 0, np.array(None), reading.names[leaders].astype(object))[led_by]
    frame = pd.DataFrame(
        {
            "kept": selection.kept,
            "verdict": _worded(selection, representatives, partners),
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
