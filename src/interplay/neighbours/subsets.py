"""The margin of a subset of the columns, which changes by one column at a time."""

from collections.abc import Iterator

import numpy as np

from ..execution import run_tiles, spans
from ..kernels.distances.flips import make_flip, try_flip
from .ascent import MeanMargin
from .points import Points

_DISTANCES_PER_TILE = 1 << 20
_ROWS_PER_BLOCK = 64


class Subset:
    """Some of `points.columns`, with the squared distances that they give between all rows."""

    def __init__(self, points: Points, classes: np.ndarray, members: np.ndarray) -> None:
        self._points, self._by_class = points, np.argsort(classes, kind="stable")
        classes, n_rows = classes[self._by_class], len(classes)
        margin = MeanMargin(classes)
        self._factors = margin.chances[:, None] * margin.factors(classes[:, None], np.arange(classes[-1] + 1))
        firsts = np.flatnonzero((np.arange(n_rows) - np.searchsorted(classes, classes)) % _ROWS_PER_BLOCK == 0)
        self._starts, self._block_classes = np.append(firsts, n_rows), classes[firsts]
        self._distances = np.diag(np.full(n_rows, np.inf))
        self._minima = np.minimum.reduceat(self._distances, firsts, axis=1)
        self._rounding = 1e-13 * points.scales.sum()
        self.members, self.margin = np.zeros(len(members), bool), 0.0
        for column in np.flatnonzero(members).tolist():
            self.flip(column, self.margin_if_flipped(column))

    def _tiles(self, column: int) -> Iterator[tuple[slice, tuple]]:
        """Spans of rows, each with the arguments that both kernels take."""
        values = self._points.values(column)[self._by_class]
        scale = self._points.scales[column] * (-1 if self.members[column] else 1)
        for start, stop in spans(len(values), _DISTANCES_PER_TILE / len(values)):
            rows = slice(start, stop)
            yield rows, (self._distances[rows], self._minima[rows], self._starts, start, values, scale)

    def margin_if_flipped(self, column: int) -> float:
        nearest = np.empty(self._factors.shape)
        run_tiles(lambda tile: try_flip(nearest[tile[0]], self._block_classes, *tile[1]), list(self._tiles(column)))
        counts = (nearest > self._rounding) & (nearest < np.inf)  # A class of one row has no hit.
        return float((self._factors[counts] * np.sqrt(nearest[counts])).sum())

    def flip(self, column: int, margin: float) -> None:
        """`margin` is what `margin_if_flipped` gave."""
        run_tiles(lambda tile: make_flip(*tile[1]), list(self._tiles(column)))
        self.members[column], self.margin = not self.members[column], margin
