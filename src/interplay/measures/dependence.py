"""Relevance and redundancy, as the information filters see them."""

from functools import cached_property

import numpy as np

from ..kernels.codes import Codes
from ..table import Table, Target
from ..table.codes import take_columns
from .crosstabs import Crosstabs, Entropies


class Dependence:
    """Some binned columns and the classes of the target.

    A measure is taken on the rows where its columns are present, and then scaled by their share of all rows, as in
    C4.5. Otherwise a column with three known cells could look perfect.
    """

    def __init__(self, codes: Codes, classes: np.ndarray, columns: np.ndarray) -> None:
        self._codes, self.classes = codes, classes
        self.columns = columns  # their positions in the table; every result is in this order
        self.crosstabs = Crosstabs(take_columns(codes, columns))

    @classmethod
    def of(cls, table: Table, target: Target, bins: int | str) -> "Dependence":
        """Of all columns but constants and identifiers."""
        return cls(table.binned(bins, target), target.classes, table.usable)

    def __len__(self) -> int:
        return len(self.columns)

    def take(self, which: np.ndarray) -> "Dependence":
        return Dependence(self._codes, self.classes, self.columns[which])

    def _share(self, entropies: Entropies) -> np.ndarray:
        return entropies.rows / len(self.classes)

    def information_with(self, anchor: np.ndarray) -> np.ndarray:
        """Each column's mutual information with an anchor, a level per row."""
        entropies = self.crosstabs.against(anchor)
        return entropies.mutual_information * self._share(entropies)

    def uncertainty_with(self, anchor: np.ndarray) -> np.ndarray:
        """Each column's symmetric uncertainty with an anchor, a level per row."""
        entropies = self.crosstabs.against(anchor)
        return entropies.symmetric_uncertainty * self._share(entropies)

    @cached_property
    def relevance(self) -> np.ndarray:
        """r: each column's symmetric uncertainty with the target."""
        return self.uncertainty_with(self.classes)

    def similarity(self, index: int) -> np.ndarray:
        """s: each column's symmetric uncertainty with one of them."""
        return self.uncertainty_with(self.crosstabs.levels(index))
