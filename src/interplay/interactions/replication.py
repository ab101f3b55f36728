"""Test the sets of an earlier result again, in other rows."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..table import Table


class Replication(NamedTuple):
    sets: Sequence[Sequence[Hashable]]
    effects: Sequence[float] | None = None  # as they were found before, in this table's terms
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, table: Table, only: Any) -> Replication:
        if not isinstance(only, pd.DataFrame):
            return cls(list(only))
        if (genome := table.cells.source.genome) is not None:
            return genome.replication(table, only)
        return cls(only["features"].tolist(), only["effect"].tolist() if "effect" in only else None)

    def compare(self, table: Table, frame: pd.DataFrame) -> pd.DataFrame:
        """Add each set's earlier effect, and whether the new one has its sign."""
        if self.effects is None:
            return frame
        effects = {tuple(table.positions(members)): own for members, own in zip(self.sets, self.effects, strict=True)}
        earlier = np.array([effects[tuple(table.positions(members))] for members in frame["features"]], float)
        agreement = np.sign(earlier) * np.sign(frame["effect"])
        return frame.assign(earlier_effect=earlier, same_sign=(agreement > 0).astype("boolean").mask(agreement.isna()))
