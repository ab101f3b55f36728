"""Turn a matrix of bytes on its side."""

import numpy as np

from ..jit import kernel
from .vectors import transpose_block

_BLOCK = 16


@kernel
def transpose_bytes(source: np.ndarray, first: int, last: int, out: np.ndarray) -> None:
    """Set out = source[:, first:last].T, for C-ordered uint8 arrays."""
    n_rows, n_columns = source.shape[0], last - first
    whole_rows, whole_columns = n_rows - n_rows % _BLOCK, n_columns - n_columns % _BLOCK
    for band in range(0, whole_columns, 4 * _BLOCK):  # one cache line of the source at a time
        for row in range(0, whole_rows, _BLOCK):
            for column in range(band, min(band + 4 * _BLOCK, whole_columns), _BLOCK):
                transpose_block(source, row, first + column, out, column, row)
    for column in range(n_columns):
        for row in range(whole_rows if column < whole_columns else 0, n_rows):
            out[column, row] = source[row, first + column]
