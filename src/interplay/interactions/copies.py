"""Find the near-copies of a column."""

import numpy as np

from ..execution import spans
from ..information.crosstabs import Crosstabs
from ..table.codes import read_levels, take_columns
from .search import Search

_BINS = 4
ALIKE = 0.5  # symmetric uncertainty: a correlation of about 0.93, or yes-or-no columns that agree in 89% of rows
_FEWEST_SHARED_ROWS = 20
_CELLS_PER_PASS, _COLUMNS_PER_PASS = 1 << 26, 1 << 17  # So many are held as bit planes, or as sums, at a time.


class Copies:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._found: dict[int, dict[int, float]] = {}

    def _look_for(self, originals: list[int]) -> None:
        """Read the table once for all that are new."""
        new = [column for column in originals if column not in self._found]
        if not new:
            return
        self._found.update({column: {} for column in new})
        table, codes = self._search.table, self._search.binned(_BINS)
        width = _COLUMNS_PER_PASS if table.cells.source.is_sparse else _CELLS_PER_PASS / table.n_rows
        for span in spans(len(table.usable), min(width, _COLUMNS_PER_PASS)):
            columns = table.usable[slice(*span)]
            crosstabs = Crosstabs(take_columns(codes, columns))
            for column in new:
                entropies = crosstabs.against(read_levels(codes, [column])[0])
                similarity = entropies.symmetric_uncertainty
                overlaps = entropies.rows >= min(_FEWEST_SHARED_ROWS, table.n_rows)
                is_copy = (similarity >= ALIKE) & overlaps & (columns != column)
                self._found[column].update(zip(columns[is_copy].tolist(), similarity[is_copy].tolist(), strict=True))

    def likeness(self, column: int) -> dict[int, float]:
        """The symmetric uncertainty of each near-copy with the column."""
        self._look_for([column])
        return self._found[column]

    def representatives(self, kept: np.ndarray) -> np.ndarray:
        """For every column of the table, the kept one that it is or most resembles, or -1."""
        representatives, best = np.full(self._search.table.n_columns, -1), np.zeros(self._search.table.n_columns)
        self._look_for(kept.tolist())
        for column in kept.tolist():
            for copy, similarity in self.likeness(column).items():
                if similarity > best[copy]:
                    representatives[copy], best[copy] = column, similarity
        representatives[kept] = kept
        return representatives
