"""Information between each column and the target, and between every two columns."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from ..execution import run_tiles, spans, using_threads
from ..table import read_data, read_features
from .crosstabs import Crosstabs, Entropies

MEASURES: dict[str, Callable[[Entropies], np.ndarray]] = {
    "mi": attrgetter("mutual_information"),
    "su": attrgetter("symmetric_uncertainty"),
}
MAX_PAIRWISE_COLUMNS = 40_000  # a 12.8 GB matrix
_PAIRS_PER_TILE = 1 << 16


def _measure(name: str) -> Callable[[Entropies], np.ndarray]:
    if name not in MEASURES:
        raise ValueError(f"measure must be 'mi' or 'su'; got {name!r}.")
    return MEASURES[name]


def relevance(
    X: Any,
    y: Any,
    measure: str = "mi",
    *,
    bins: int | str = "auto",
    categorical_features: Any = "auto",
    task: str = "auto",
    n_jobs: int | None = -1,
) -> np.ndarray:
    """How much each column tells about the target, on the rows where it is present. Fits `SelectKBest`.

    Parameters
    ----------
    measure : {"mi", "su"}
        Mutual information in bits, or symmetric uncertainty.
    bins : int, "auto" or "mdl"
        For numeric columns: a count of equal-frequency bins, a count that suits the rows, or Fayyad and Irani's bins.
    categorical_features, task, n_jobs
        As for every selector.

    Examples
    --------
    >>> relevance([[0, 0], [0, 1], [1, 0], [1, 1]], ["a", "a", "b", "b"])
    array([1., 0.])
    """
    value = _measure(measure)
    with using_threads(n_jobs):
        table, target = read_data(X, y, categorical_features, task)
        return value(Crosstabs(table.binned(bins, target)).against(target.classes))


def pair_matrix(crosstabs: Crosstabs, measure: Callable[[int, int], np.ndarray]) -> np.ndarray:
    """A symmetric measure between every two columns. It takes a span of them, as `Crosstabs.against_later` does."""
    n_columns, order = crosstabs.n_columns, crosstabs.order
    if n_columns > MAX_PAIRWISE_COLUMNS:
        raise ValueError(
            f"A matrix of all pairs of {n_columns:,} columns needs {8 * n_columns**2 / 1e9:,.0f} GB; the limit is "
            f"{MAX_PAIRWISE_COLUMNS:,} columns. Shortlist them with `relevance`, or cluster them with FAST."
        )
    matrix = np.empty((n_columns, n_columns))

    def fill(span: tuple[int, int]) -> None:
        block = measure(*span)
        matrix[slice(*span), span[0] :] = block
        matrix[span[0] :, slice(*span)] = block.T

    def restore_columns(span: tuple[int, int]) -> None:
        matrix[slice(*span)] = crosstabs.in_column_order(matrix[slice(*span)])

    def restore_rows(span: tuple[int, int]) -> None:
        matrix[order, slice(*span)] = matrix[:, slice(*span)].copy()

    tiles = spans(n_columns, max(_PAIRS_PER_TILE // max(n_columns, 1), 16))
    run_tiles(fill, tiles, "Comparing columns")
    if np.any(np.diff(order) < 0):
        run_tiles(restore_columns, tiles)
        run_tiles(restore_rows, tiles)
    return matrix


def pairwise(
    X: Any,
    measure: str = "mi",
    *,
    bins: int | str = "auto",
    categorical_features: Any = "auto",
    n_jobs: int | None = -1,
) -> np.ndarray:
    """The column-by-column matrix of a measure, each entry on the rows where both columns are present.

    The parameters are those of `relevance`. The diagonal of "mi" holds each column's entropy.

    Examples
    --------
    >>> pairwise([[0, 5, 0], [0, 5, 1], [1, 7, 0], [1, 7, 1]], "su")
    array([[1., 1., 0.],
           [1., 1., 0.],
           [0., 0., 1.]])
    """
    value = _measure(measure)
    with using_threads(n_jobs):
        crosstabs = Crosstabs(read_features(X, categorical_features).binned(bins))
        return pair_matrix(crosstabs, lambda first, last: value(crosstabs.against_later(first, last)))
