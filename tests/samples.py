"""Seeded tables, and the containers that a table can come in."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse


def with_gaps(X, share, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


def random_levels(n_rows, levels, seed=0):
    """A column for each count of levels."""
    return np.random.default_rng(seed).integers(0, levels, (n_rows, len(levels)))


def noisy(values, share, seed=0):
    """Swap a share of the values for others of the same column."""
    rng = np.random.default_rng(seed)
    return np.where(rng.random(len(values)) < share, rng.permutation(values), values)


def mixed_table(n_rows=150, seed=0):
    """Whole numbers from 0 to 99, many of them 0. Columns 0 and 4 explain the class, and column 1 nearly copies 0."""
    X = random_levels(n_rows, [3, 3, 2, 5, 100, 100, 40, 1], seed)
    X[:, 1] = noisy(X[:, 0], 0.2, seed + 1)
    X[::2, 5] = 0
    return X, noisy((X[:, 0] > 0) + (X[:, 4] > 50) * 1, 0.1, seed + 2)


def named(X):
    return {f"c{j}": column for j, column in enumerate(X.T)}


def read_only(X):
    X = np.array(X)
    X.flags.writeable = False
    return X


CONTAINERS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "lists": np.ndarray.tolist,
    "objects": lambda X: X.astype(object),
    "masked": lambda X: np.ma.masked_array(np.nan_to_num(X, nan=77), X != X),
    "pandas": lambda X: pd.DataFrame(named(X), index=np.arange(len(X))[::-1]),
    "pandas nullable": lambda X: pd.DataFrame(named(X)).convert_dtypes(),
    "pandas on arrow": lambda X: pd.DataFrame(named(X)).convert_dtypes(dtype_backend="pyarrow"),
    "pandas sparse": lambda X: pd.DataFrame(named(X)).astype(pd.SparseDtype(X.dtype, 0)),
    "polars": lambda X: pl.DataFrame(named(X), nan_to_null=True),
    "arrow": lambda X: pa.table({name: pa.array(column, from_pandas=True) for name, column in named(X).items()}),
    "csr": sparse.csr_array,
    "csc": sparse.csc_matrix,
    "coo": sparse.coo_array,
}
