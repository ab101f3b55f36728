"""Relevance and redundancy, as the information filters see them."""

from functools import cached_property

import numpy as np

from ..kernels.codes import Codes
from ..table import Table, Target
from ..table.codes import take_columns
from .chance import chance_information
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

    def information_in(self, entropies: Entropies) -> np.ndarray:
        return entropies.mutual_information * self._share(entropies)

    def uncertainty_in(self, entropies: Entropies) -> np.ndarray:
        return entropies.symmetric_uncertainty * self._share(entropies)

    @cached_property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    @cached_property
    def _with_target(self) -> Entropies:
        return self.crosstabs.against(self.classes)

    @property
    def n_present(self) -> np.ndarray:
        return self._with_target.rows

    @property
    def varies(self) -> np.ndarray:
        """The mask of columns that binning left more than one level."""
        return self._with_target.column_entropy > 0

    @cached_property
    def information(self) -> np.ndarray:
        """Each column's mutual information with the target."""
        return self.information_in(self._with_target)

    @cached_property
    def relevance(self) -> np.ndarray:
        """r: each column's symmetric uncertainty with the target."""
        return self.uncertainty_in(self._with_target)

    def similarity(self, index: int) -> np.ndarray:
        """s: each column's symmetric uncertainty with one of them."""
        return self.uncertainty_in(self.crosstabs.against(self.crosstabs.levels(index)))

    def by_chance(self, counts: np.ndarray, p: float) -> np.ndarray:
        """The information that each column would exceed with probability `p`, as `chance_information` defines it."""
        return chance_information(self.crosstabs.codes.levels, counts, len(self.classes), p)

    def is_significant(self, alpha: float) -> np.ndarray:
        """The mask of columns that tell about the target, at a family-wise level."""
        return self.information > self.by_chance(np.bincount(self.classes)[None], alpha / max(len(self), 1))
