"""Copy a table's columns into contiguous lines, the layout that kernels and scratch files take."""

import numpy as np

from ..execution import spans
from ..kernels.simd.transpose import transpose_bytes

_ROWS_PER_COPY = 1024  # A transposing copy of this many rows stays in the cache.
FEW_CELLS = 1 << 15  # Below this, no shortcut repays its compilation.


def copy_lines(values: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Copy (columns, rows) in any layout to `out`, which is C-ordered, and return that."""
    if values.size < FEW_CELLS or len(values) == 1 or values.strides[1] == values.itemsize:
        out[:] = values
    elif values.itemsize == 1 and values.dtype == out.dtype:
        by_row = np.require(values.T.view(np.uint8), requirements=["C", "W"])  # Other kinds compile anew.
        transpose_bytes(by_row, 0, len(values), out.view(np.uint8))
    else:
        for start, stop in spans(values.shape[1], _ROWS_PER_COPY):
            out[:, start:stop] = values[:, start:stop]
    return out


def as_lines(values: np.ndarray, dtype: np.dtype | type) -> np.ndarray:
    """A C-ordered copy of (columns, rows)."""
    return copy_lines(values, np.empty(values.shape, dtype))


def as_slice(indices: np.ndarray) -> slice | np.ndarray:
    """A slice gives a view where an index array would copy."""
    is_run = len(indices) == 1 or (indices[1:] == indices[:-1] + 1).all()
    return slice(int(indices[0]), int(indices[-1]) + 1) if is_run else indices
