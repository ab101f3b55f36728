"""Read the formats that hold a bare matrix and its labels: MATLAB and svmlight."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse

from ..contents import Contents, SparseColumns
from ..names import match_name
from ..storage import read_bytes

_HDF5_MAT_VERSION = 2


def read_matlab(path: Path, *, transpose: bool = False) -> Contents:
    """Read the matrix X and, if it is there, the vector Y."""
    stream = io.BytesIO(read_bytes(path))
    if scipy.io.matlab.matfile_version(stream)[0] == _HDF5_MAT_VERSION:
        raise ValueError("MATLAB 7.3 files are not supported; save it again with the option -v7.")
    stored = scipy.io.loadmat(stream, spmatrix=False)
    variables = {name: value for name, value in stored.items() if not name.startswith("__")}
    matrix = variables[match_name("X", list(variables), "variable")]
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError("X is not a matrix of numbers.")
    contents = _to_contents(matrix.T if transpose else matrix, first_index=0)
    labels = variables.get("Y", variables.get("y"))
    return contents if labels is None else _labelled(contents, "Y", _label_vector(labels))


def read_svmlight(path: Path) -> Contents:
    # Importing scikit-learn takes a second, which no other format should pay.
    from sklearn.datasets import load_svmlight_file

    matrix, labels = load_svmlight_file(io.BytesIO(read_bytes(path)), zero_based=True)
    first_index = 0 if (matrix.indices == 0).any() else 1
    return _labelled(_to_contents(matrix[:, first_index:], first_index), "label", labels)


def _to_contents(matrix: np.ndarray | sparse.spmatrix, first_index: int) -> Contents:
    row_count, column_count = matrix.shape
    names = [f"x{first_index + position}" for position in range(column_count)]
    if sparse.issparse(matrix):
        # As objects, every list of millions of names shares these strings.
        columns = SparseColumns(sparse.csc_array(matrix), pd.Index(names, dtype=object))
        return Contents(pd.DataFrame(index=range(row_count)), columns)
    return Contents(pd.DataFrame(matrix, columns=names, copy=False))


def _label_vector(labels: np.ndarray | sparse.spmatrix) -> np.ndarray:
    vector = np.ravel(labels if isinstance(labels, np.ndarray) else labels.toarray())
    if vector.dtype == object:
        # A cell array wraps each label in an array of its own.
        return np.array([cell.item() if cell.size else None for cell in vector])
    return np.strings.rstrip(vector) if vector.dtype.kind == "U" else vector


def _labelled(contents: Contents, name: str, labels: np.ndarray) -> Contents:
    if len(labels) != len(contents.frame):
        raise ValueError(f"X has {len(contents.frame):,} rows, but {name} has {len(labels):,} values.")
    frame = pd.concat([contents.frame, pd.Series(labels, name=name)], axis=1)
    return replace(contents, frame=frame, target=name, excluded=(name,))
