"""Bases over the rows, each an array of (functions, rows)."""

import numpy as np

from ..kernels.residuals import sum_by_cell


def beyond(design: np.ndarray, basis: np.ndarray, coefficients: np.ndarray | None = None) -> np.ndarray:
    """What `basis` adds to an orthonormal design, as uncorrelated functions with a mean square of 1.

    `coefficients` give the part of each function that the design holds, if least squares is not to.
    """
    n_rows = basis.shape[1]
    sizes = np.sqrt(np.einsum("ij,ij->i", basis, basis) / n_rows)[:, None]
    sizes[sizes <= 1e-10] = np.inf
    basis = -(basis @ design.T / n_rows if coefficients is None else coefficients) @ design + basis
    shares, directions = np.linalg.eigh(basis @ basis.T / (n_rows * sizes * sizes.T))
    is_new = shares > 1e-9
    return (directions[:, is_new] / (np.sqrt(shares[is_new]) * sizes)).T @ basis


def weighted_gram(basis: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scaled = basis * np.sqrt(weights)
    return scaled @ scaled.T  # Symmetric, which halves the work.


def cell_sums(cells: np.ndarray, functions: np.ndarray, n_cells: int) -> np.ndarray:
    """Each function's sum in each cell, as (cells, functions). Gaps are left out."""
    sums = np.zeros((n_cells + 1, len(functions)))
    sum_by_cell(cells, functions, sums)
    return sums[1:]


def freedom_beyond(design: np.ndarray, cells: np.ndarray, n_cells: int) -> float:
    """The cells' degrees of freedom, less the share of each that an orthonormal design has used.

    The design's first function is the constant 1.
    """
    sums = cell_sums(cells, design, n_cells)
    return n_cells - max(float(np.vdot(sums, sums / sums[:, :1])) / len(cells), 1.0)
