"""The Barthélemy–Montjardet distance: on how many pairs of rows two columns disagree as to whether they are equal."""

import numpy as np

from ..kernels.codes import Codes
from ..kernels.counting.crosstabs import ANCHOR, CELLS, COLUMN, ROWS
from ..table.codes import read_levels
from .crosstabs import Crosstabs
from .relevance import pair_matrix


class Disagreement:
    """Σn_a² + Σn_b² − 2Σn_ab², as a share of all n² pairs of rows.

    A row known in only one of two columns is no sign of likeness: such rows pull their distance towards chance.
    """

    def __init__(self, codes: Codes) -> None:
        self._crosstabs = crosstabs = Crosstabs(codes)
        self._squares = np.arange(crosstabs.n_rows + 1) ** 2
        one_level = np.zeros((1, crosstabs.n_rows), np.int32)
        alone = crosstabs.in_column_order(crosstabs.sum_terms(one_level, self._squares)[:, 0])
        self._n_present, self._share_equal = alone[ROWS], alone[COLUMN] / alone[ROWS] ** 2
        self.distances = pair_matrix(crosstabs, self._against_later)

    def _by_chance(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self._share_equal[a] + self._share_equal[b] - 2 * self._share_equal[a] * self._share_equal[b]

    def _against_later(self, first: int, last: int) -> np.ndarray:
        codes, later = self._crosstabs.codes, self._crosstabs.order[first:]
        anchors = later[: last - first, None]
        sums = self._crosstabs.sum_terms(read_levels(codes, anchors[:, 0]), self._squares, first)
        distances = (sums[ANCHOR] + sums[COLUMN] - 2 * sums[CELLS]) / np.maximum(sums[ROWS], 1) ** 2
        if not codes.gaps.any():
            return distances
        shared = sums[ROWS] / (self._n_present[anchors] + self._n_present[later] - sums[ROWS])
        return shared * distances + (1 - shared) * self._by_chance(anchors, later)

    def similarity(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """1 for copies and about 0 for independent columns, like the adjusted Rand index. Positions broadcast."""
        return 1 - self.distances[a, b] / self._by_chance(a, b)

    def medoid(self, members: np.ndarray) -> int:
        return int(members[self.distances[np.ix_(members, members)].sum(axis=1).round(12).argmin()])
