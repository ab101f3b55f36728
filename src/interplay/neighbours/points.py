"""The rows of a table as points without gaps, for methods that reweigh the columns.

Differences are those of `space`. Its rule for gaps will not do here: once few columns have weight, a row with a gap in
one of them would be everyone's nearest neighbour. So a gap takes the value of a random row that has one, which tells
nothing about the target.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..kernels.codes import MISSING
from ..table import Table
from ..table.codes import read_levels
from .parts import half_ranges
from .space import listed_matrix, scaled_matrix

_DENSE_SHARE = 0.05  # From this share of entries on, a dense product is the faster.
_LEAST_MEAN_SQUARE = 1 / 32  # About a bell curve's. Rare values and outliers are stretched no further.


def _donors(rows: np.ndarray, columns: np.ndarray, n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """For each gap, listed column by column, a random row in which that column is present."""
    gaps = np.bincount(columns)
    nth_present = columns * n_rows - (np.cumsum(gaps) - gaps)[columns] + rng.integers(n_rows - gaps[columns])
    present_before_gap = columns * n_rows + rows - np.arange(len(rows))
    return (nth_present + np.searchsorted(present_before_gap, nth_present, "right")) % n_rows


def _filled(matrix: Any, rng: np.random.Generator) -> Any:
    if not sparse.issparse(matrix):
        columns, rows = np.nonzero(np.isnan(matrix.T))
        matrix[rows, columns] = matrix[_donors(rows, columns, matrix.shape[0], rng), columns]
        return matrix
    matrix = matrix.sorted_indices()
    if len(gaps := np.flatnonzero(np.isnan(matrix.data))):
        columns = np.searchsorted(matrix.indptr, gaps, "right") - 1
        matrix.data[gaps] = matrix[_donors(matrix.indices[gaps], columns, matrix.shape[0], rng), columns]
    matrix.eliminate_zeros()
    return matrix


def _numbers(table: Table, columns: np.ndarray) -> Any:
    if table.cells.source.is_sparse:
        return scaled_matrix(table.cells.matrix[:, columns])
    values = table.cells.numbers(columns).T
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return (values / 2 - low / 2) / half_ranges(low, high)


def _categories(table: Table, columns: np.ndarray) -> Any:
    if table.cells.source.is_sparse:
        return listed_matrix(table.codes, columns)
    levels = read_levels(table.codes, columns).T
    return np.where(levels == MISSING, np.nan, levels)


def _corners(categories: Any) -> tuple[Any, np.ndarray]:
    """Place a column's levels a distance of 1 apart. Return those coordinates, and the column of each axis.

    Level 0 is the origin, so sparse stays sparse. Any other lies √½ along its own axis and one that they all share.
    """
    entries, (n_rows, n_columns) = sparse.coo_array(categories), categories.shape
    own_axis, levels = pd.factorize(entries.col.astype(np.intp) * n_rows + entries.data.astype(np.intp) % n_rows)
    places = np.tile(entries.row, 2), np.append(entries.col, n_columns + own_axis)
    corners = sparse.coo_array((np.full(2 * entries.nnz, 0.5**0.5), places), (n_rows, n_columns + len(levels)))
    is_dense = not sparse.issparse(categories) and corners.nnz > _DENSE_SHARE * n_rows * corners.shape[1]
    return corners.toarray() if is_dense else corners, np.append(np.arange(n_columns), levels // n_rows)


class Points:
    """A column adds scales[index] · min(|a - b|, 1)² to a squared distance, for its values a and b.

    The scale makes that 1 on average. By range alone, a few categories would drown every bell-shaped column.
    """

    def __init__(self, table: Table, rng: np.random.Generator) -> None:
        numeric, categorical = (table.usable[table.is_numeric[table.usable] == kind] for kind in (True, False))
        self.n_rows, self.columns = table.n_rows, np.append(numeric, categorical)
        self._numbers = _filled(_numbers(table, numeric), rng)
        self._categories = _filled(_categories(table, categorical), rng)
        corners, owners = _corners(self._categories)
        # Matrices in which the distance is Euclid's, each with the index of the column of every axis.
        self.coordinates = [(self._numbers, np.arange(len(numeric))), (corners, len(numeric) + owners)]
        variances = sum(
            np.bincount(owners, (matrix**2).mean(axis=0) - matrix.mean(axis=0) ** 2, len(self.columns))
            for matrix, owners in self.coordinates
        )
        self.scales = 1 / np.maximum(2 * variances, _LEAST_MEAN_SQUARE)

    def values(self, index: int) -> np.ndarray:
        """Of the column `columns[index]`."""
        n_numbers = self._numbers.shape[1]
        matrix, place = (self._numbers, index) if index < n_numbers else (self._categories, index - n_numbers)
        return matrix[:, [place]].toarray().ravel() if sparse.issparse(matrix) else matrix[:, place]
