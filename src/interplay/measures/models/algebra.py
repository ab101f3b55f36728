"""Bases over the rows, each an array of (functions, rows)."""

import numpy as np
from scipy import sparse

from ...kernels.codes import MISSING


def unit_scaled(basis: np.ndarray) -> np.ndarray:
    """Each function with a mean square of 1, and those that vanish left out."""
    sizes = np.sqrt(np.einsum("ij,ij->i", basis, basis) / basis.shape[1])
    return basis[sizes > 1e-10] / sizes[sizes > 1e-10, None]


def orthonormal(basis: np.ndarray) -> np.ndarray:
    """Uncorrelated functions with a mean square of 1. Directions far smaller than that are dropped."""
    sizes, directions = np.linalg.eigh(basis @ basis.T / basis.shape[1])
    return (directions[:, sizes > 1e-9] / np.sqrt(sizes[sizes > 1e-9])).T @ basis


def beyond(design: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """An orthonormal basis for what `basis` adds to an orthonormal design."""
    basis = unit_scaled(basis)
    return orthonormal(basis - (basis @ design.T / design.shape[1]) @ design)


def cell_sums(cells: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    """The sum of the values in each cell, or its number of rows. Gaps are left out."""
    return np.bincount(cells - MISSING, values)[1:]


def freedom_beyond(design_by_row: np.ndarray, cells: np.ndarray) -> float:
    """The cells' degrees of freedom, less the share of each that an orthonormal design, (rows, functions), has used."""
    n_rows, sizes = len(cells), np.bincount(cells - MISSING)
    indicators = sparse.csc_array((np.ones(n_rows), cells - MISSING, np.arange(n_rows + 1)), (len(sizes), n_rows))
    used = np.sum((indicators @ design_by_row)[1:] ** 2 / sizes[1:, None]) / n_rows
    return len(sizes) - 1 - max(float(used), 1.0)
