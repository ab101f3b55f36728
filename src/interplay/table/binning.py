"""Cut numeric columns into equal-frequency or MDL bins."""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from ..execution import map_tiles, spans
from ..kernels.codes import MISSING_BYTE, Codes
from ..kernels.cuts import equal_frequency_cuts, mdl_cuts
from ..kernels.encoding import encode_by_cuts
from .codes import listed_codes, widen

MAX_BINS = MISSING_BYTE
_NO_WEIGHTS = np.empty(0, np.int32)
_CUTS_PER_TILE = 1 << 21

# A count of equal-frequency bins, or the class of each row for MDL bins.
Rule = int | np.ndarray


def default_bins(n_rows: int) -> int:
    """The cube root of the rows, from 2 to 10: a table of two such columns keeps some rows in each cell."""
    return int(np.clip(round(n_rows ** (1 / 3)), 2, 10))


@lru_cache(maxsize=1)
def xlog2x(n_rows: int) -> np.ndarray:
    counts = np.arange(n_rows + 1.0)
    return xlogy(counts, counts) / np.log(2)


def _choose_cuts(
    values: np.ndarray, weights: np.ndarray, classes: np.ndarray, starts: np.ndarray, rule: Rule
) -> tuple[np.ndarray, np.ndarray]:
    """`classes` is that of each entry, and only MDL reads it."""
    n_cuts = np.empty(len(starts) - 1, np.intp)
    if isinstance(rule, np.ndarray):
        cuts = np.empty((len(n_cuts), min(MAX_BINS, len(rule)) - 1))
        mdl_cuts(values, weights, classes, starts, int(rule.max()) + 1, xlog2x(len(rule)), cuts, n_cuts)
    else:
        cuts = np.empty((len(n_cuts), rule - 1))
        equal_frequency_cuts(values, weights, starts, cuts, n_cuts)
    return cuts, n_cuts


def dense_cuts(numbers: np.ndarray, rule: Rule) -> tuple[np.ndarray, np.ndarray]:
    """The cuts of each row of `numbers`, (columns, rows), and how many each has."""
    starts, classes = np.arange(len(numbers) + 1) * numbers.shape[1], _NO_WEIGHTS
    if isinstance(rule, np.ndarray):
        # One NaN would turn off NumPy's vector code for the order. No column holds infinity.
        classes = rule.take(np.argsort(np.fmin(numbers, np.inf), axis=1)).ravel()
    return _choose_cuts(np.sort(numbers, axis=1).ravel(), _NO_WEIGHTS, classes, starts, rule)


def bin_dense(numbers: np.ndarray, rule: Rule, out: np.ndarray) -> np.ndarray:
    """Write the bins of `numbers`, (columns, rows), as bytes. Return how many bins each column has."""
    cuts, n_cuts = dense_cuts(numbers, rule)
    encode_by_cuts(numbers.ravel(), np.arange(len(numbers) + 1) * numbers.shape[1], cuts, n_cuts, out.reshape(-1))
    return n_cuts + 1


def bin_values(values: np.ndarray, n_bins: int, ordered: np.ndarray | None = None) -> np.ndarray:
    """The equal-frequency bin of each value in one column. Give them `ordered` too, if they have been sorted."""
    values, ends, out = np.array(values, float), np.array([0, len(values)]), np.empty(len(values), np.uint8)
    ordered = np.sort(values) if ordered is None else ordered
    encode_by_cuts(values, ends, *_choose_cuts(ordered, _NO_WEIGHTS, _NO_WEIGHTS, ends, n_bins), out)
    return widen(out)


def bin_sparse(matrix: sparse.csc_array, rule: Rule) -> Codes:
    """Bin a matrix whose columns are each sorted by value, at a cost in proportion to its entries."""
    row_classes = rule if isinstance(rule, np.ndarray) else np.zeros(matrix.shape[0], np.int32)
    class_sizes = np.bincount(row_classes)
    tiles = spans(matrix.shape[1], _CUTS_PER_TILE // max(MAX_BINS, len(class_sizes)))
    parts = map_tiles(
        lambda span: _bin_entries(matrix[:, slice(*span)], rule, row_classes, class_sizes), tiles, "Binning"
    )
    bins, base, levels = map(np.concatenate, zip(*parts, strict=True))
    # Small values may share zero's bin. Listed, they would pass for a level apart from the rows that are not.
    listed = np.flatnonzero(bins != np.repeat(base, np.diff(matrix.indptr)))
    starts = listed.searchsorted(matrix.indptr)
    return listed_codes(matrix.shape[0], starts, matrix.indices[listed], widen(bins[listed]), base, levels)


def _bin_entries(
    matrix: sparse.csc_array, rule: Rule, row_classes: np.ndarray, class_sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bin of each entry, and for each column that of zero and how many it has."""
    n_columns, k, starts = matrix.shape[1], len(class_sizes), matrix.indptr.astype(np.intp)
    column_of, classes = np.repeat(np.arange(n_columns), np.diff(starts)), row_classes[matrix.indices]

    # A column's zeros go in after its negative values, as one entry per class.
    listed = np.bincount(column_of * k + classes, minlength=n_columns * k).reshape(n_columns, k)
    zeros = class_sizes - listed
    zero_column, zero_class = np.nonzero(zeros)
    at = (starts[:-1] + np.bincount(column_of[matrix.data < 0], minlength=n_columns))[zero_column]
    cuts, n_cuts = _choose_cuts(
        np.insert(matrix.data, at, 0.0),
        np.insert(np.ones(matrix.nnz, np.int32), at, zeros[zero_column, zero_class]),
        np.insert(classes, at, zero_class),
        starts + np.searchsorted(zero_column, np.arange(n_columns + 1)),
        rule,
    )
    bins, base = np.empty(matrix.nnz, np.uint8), np.empty(n_columns, np.uint8)
    encode_by_cuts(matrix.data, starts, cuts, n_cuts, bins)
    encode_by_cuts(np.zeros(n_columns), np.arange(n_columns + 1), cuts, n_cuts, base)
    return bins, base, n_cuts + 1
