"""Find the near-copies of a column."""

from functools import cache, cached_property

import numpy as np

from ...measures.crosstabs import Crosstabs
from ...table.codes import take_columns
from .search import Search

_BINS = 4
ALIKE = 0.5  # symmetric uncertainty: a correlation of about 0.93, or yes-or-no columns that agree in 89% of rows
_FEWEST_SHARED_ROWS = 20


class Copies:
    def __init__(self, search: Search) -> None:
        self._search = search
        self.likeness = cache(self._likeness)

    @cached_property
    def _crosstabs(self) -> Crosstabs:
        return Crosstabs(take_columns(self._search.binned(_BINS), self._search.columns))

    def _likeness(self, column: int) -> dict[int, float]:
        """The symmetric uncertainty of each near-copy with the column."""
        columns, table = self._search.columns, self._search.table
        entropies = self._crosstabs.against(self._crosstabs.levels(int(np.searchsorted(columns, column))))
        similarity = entropies.symmetric_uncertainty
        is_copy = (
            (similarity >= ALIKE) & (entropies.rows >= min(_FEWEST_SHARED_ROWS, table.n_rows)) & (columns != column)
        )
        return dict(zip(columns[is_copy].tolist(), similarity[is_copy].tolist(), strict=True))

    def representatives(self, kept: np.ndarray) -> np.ndarray:
        """For every column of the table, the kept one that it is or most resembles, or -1."""
        representatives, best = np.full(self._search.table.n_columns, -1), np.zeros(self._search.table.n_columns)
        for column in kept.tolist():
            for copy, similarity in self.likeness(column).items():
                if similarity > best[copy]:
                    representatives[copy], best[copy] = column, similarity
        representatives[kept] = kept
        return representatives
