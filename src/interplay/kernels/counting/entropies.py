"""Turn the sums of `crosstabs` into mutual information or symmetric uncertainty, and lay those out."""

import numpy as np

from ..jit import kernel
from .crosstabs import ANCHOR, CELLS, COLUMN, ROWS

_GRAIN = 1e13  # Values that are equal on paper should tie, so they are rounded to 13 decimals.


@kernel
def measure_sums(
    sums: tuple, term: np.ndarray, unit: float, is_relative: bool, is_discounted: bool, out: np.ndarray
) -> None:
    """`sums` are four arrays, of n log2 n in multiples of `unit`. The discount is the share of rows counted."""
    n_rows = len(term) - 1
    for pair in range(len(out)):
        rows = sums[ROWS][pair]
        of_anchor, of_column = term[np.uint64(rows)] - sums[ANCHOR][pair], term[np.uint64(rows)] - sums[COLUMN][pair]
        shared = max(sums[CELLS][pair] - sums[ANCHOR][pair] + of_column, 0)
        scale = 2.0 / max(of_anchor + of_column, 1) if is_relative else unit / max(rows, 1)
        if is_discounted and rows < n_rows:
            scale *= rows / n_rows
        out[pair] = np.rint(shared * scale * _GRAIN) / _GRAIN


@kernel
def mirror_block(block: np.ndarray, columns: np.ndarray, matrix: np.ndarray) -> None:
    """Write the values between the first few `columns` and all of them on both sides of a symmetric matrix."""
    for row in range(len(block)):
        line = matrix[columns[row]]
        for place in range(len(columns)):
            line[np.uint64(columns[place])] = block[row, place]
    for place in range(len(columns)):
        line = matrix[columns[place]]
        for row in range(len(block)):
            line[np.uint64(columns[row])] = block[row, place]
