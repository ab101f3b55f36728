"""Information between each column and the target, and between every two columns."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from ..execution import refuse_oversized, run_tiles, spans, using_threads
from ..kernels.counting.entropies import mirror_block
from ..table import read_data, read_features
from ..table.codes import take_columns
from .crosstabs import Crosstabs
from .entropies import Measure
from .ordering import as_classes_if_unordered

_DISCOUNTED: dict[str, Measure] = {"mi": attrgetter("information"), "su": attrgetter("similarity")}
MEASURES: dict[str, Measure] = {
    "mi": attrgetter("mutual_information"),
    "su": attrgetter("symmetric_uncertainty"),
}
_PAIRS_PER_TILE = 1 << 17
_CELLS_PER_TILE = 1 << 21  # of anchors


def _measure(name: str) -> Measure:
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
    """How much each column tells about the target. Fits `SelectKBest`.

    The measure is taken on the rows where the column is present, and scaled by their share of all rows, as in C4.5.

    Parameters
    ----------
    measure : {"mi", "su"}
        Mutual information in bits, or symmetric uncertainty.
    bins : int, "auto" or "mdl"
        For numeric columns: a count of equal-frequency bins, a count that suits the rows, or Fayyad and Irani's bins.
    categorical_features : "auto", "all", list, mask or dict
        Which columns are categories, as for every selector.
    task : {"auto", "classification", "regression"}
        Whether the target is a class or a number.
    n_jobs : int
        The number of threads; -1 uses every core.

    Examples
    --------
    >>> relevance([[0, 0], [0, 1], [1, 0], [1, 1]], ["a", "a", "b", "b"])
    array([1., 0.])
    """
    _measure(measure)
    with using_threads(n_jobs):
        table, target = read_data(X, y, categorical_features, task)
        target = as_classes_if_unordered(table, target)
        return _DISCOUNTED[measure](Crosstabs(table.binned(bins, target)).against(target.classes))


def stated_width(X: Any) -> int:
    """A table's columns, if it tells without being read, or else 0."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    return shape[1] if len(shape) == 2 else 0


def refuse_oversized_matrix(n_columns: int, copies: int = 1) -> None:
    refuse_oversized(
        8 * n_columns**2 * copies,
        f"Comparing all pairs of {n_columns:,} columns",
        "Shortlist the columns with `relevance`, or cluster them with FAST, which holds no matrix.",
    )


def pair_matrix(crosstabs: Crosstabs, measure: Callable[[int, int], np.ndarray]) -> np.ndarray:
    """A symmetric measure of all pairs. `measure(first, last)` gives it for order[first:last] by order[first:]."""
    n_columns = crosstabs.n_columns
    refuse_oversized_matrix(n_columns)
    matrix = np.empty((n_columns, n_columns))
    per_tile = min(max(_PAIRS_PER_TILE // max(n_columns, 1), 16), _CELLS_PER_TILE // crosstabs.n_rows)
    tiles = spans(n_columns, per_tile)
    run_tiles(lambda span: mirror_block(measure(*span), crosstabs.order[span[0] :], matrix), tiles, "Comparing columns")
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

    The parameters are those of `relevance`. The diagonal of "mi" holds each column's entropy. A matrix that
    is larger than `config_context(max_memory=...)` is refused.

    Examples
    --------
    >>> pairwise([[0, 5, 0], [0, 5, 1], [1, 7, 0], [1, 7, 1]], "su")
    array([[1., 1., 0.],
           [1., 1., 0.],
           [0., 0., 1.]])
    """
    value = _measure(measure)
    refuse_oversized_matrix(stated_width(X))
    with using_threads(n_jobs):
        codes = read_features(X, categorical_features).binned(bins)
        crosstabs = Crosstabs(codes)
        order = crosstabs.order
        return pair_matrix(
            crosstabs, lambda first, last: crosstabs.compare(take_columns(codes, order[first:last]), value, first)
        )
