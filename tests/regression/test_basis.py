"""Bases, and the rough scores of columns, against plain matrices."""

from functools import reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import random_levels, with_gaps

from interplay.kernels.design import LEVELS, LINE, TENTS, VALUE
from interplay.regression.basis import Basis, Factor
from interplay.scan.columns import column_scores
from interplay.table.codes import codes_from_levels

N_ROWS = 300


def draw_factor(rng, kind):
    """A factor with some gaps, and its functions as a matrix."""
    width = {LEVELS: 4, TENTS: 3, LINE: 2, VALUE: 1}[kind]
    positions = rng.integers(0, width, N_ROWS) if kind == LEVELS else rng.uniform(0, 2, N_ROWS).round(1)
    positions = np.where(rng.random(N_ROWS) < 0.1, np.nan, positions).astype(np.float32)[:, None]
    tents = np.maximum(1 - abs(positions - np.arange(width)), 0)
    matrix = {LINE: np.hstack([0 * positions + 1, positions]), VALUE: positions}.get(kind, tents)
    return Factor(positions[:, 0], kind, width), np.nan_to_num(matrix).astype(float)


def draw_basis(rng, kinds):
    products = [[draw_factor(rng, kind) for kind in product] for product in kinds]
    matrices = (
        reduce(lambda a, b: (a[:, :, None] * b[:, None]).reshape(N_ROWS, -1), (matrix for _, matrix in product))
        for product in products
    )
    return Basis([tuple(factor for factor, _ in product) for product in products], N_ROWS), np.hstack(list(matrices))


@pytest.mark.parametrize("n_outcomes", [1, 3])
@pytest.mark.parametrize("other", [[[LEVELS]], [[LINE, LINE, LINE]], [[TENTS, LEVELS]]])
@pytest.mark.parametrize("kinds", [[[LINE]], [[VALUE], [TENTS, LINE, LEVELS], [LEVELS]], [[VALUE, LINE]] * 40])
def test_sums_and_products_equal_those_of_matrices(kinds, other, n_outcomes):
    rng = np.random.default_rng(0)
    (basis, matrix), (other, other_matrix) = draw_basis(rng, kinds), draw_basis(rng, other)
    weights, coefficients = rng.random((N_ROWS, n_outcomes)), rng.normal(size=(n_outcomes, basis.width))
    close = {"rtol": 1e-5, "atol": 1e-5}
    assert_allclose(basis.sums(weights), weights.T @ matrix, **close)
    assert_allclose(basis.sums(weights, squared=True), weights.T @ matrix**2, **close)
    assert_allclose(basis.combine(coefficients), matrix @ coefficients.T, **close)
    assert_allclose(basis.gram(weights), np.einsum("ik,ia,ib->kab", weights, matrix, matrix), **close)
    assert_allclose(basis.cross(other, weights), np.einsum("ik,ia,ib->kab", weights, matrix, other_matrix), **close)


@pytest.mark.parametrize("n_rows", [40, 5000])
@pytest.mark.parametrize("n_cells", [1, 3])
def test_columns_that_share_a_pass_get_their_own_sums_of_squares(n_rows, n_cells):
    rng = np.random.default_rng(0)
    X = random_levels(n_rows, [2, 3, 3, 1, 2, 5, 300, 3, 2, 2, 4]).astype(float)
    X[:, ::2] = with_gaps(X[:, ::2], 0.1)
    residuals, cells = rng.normal(size=n_rows), rng.integers(0, n_cells, n_rows, np.int32)
    codes, columns = codes_from_levels(np.nan_to_num(X, nan=-1).astype(int).T), np.arange(X.shape[1])
    found = column_scores(codes, residuals[None], np.ones((1, n_rows)), columns, columns < 0, cells)[0][:, 0]

    def between_levels(values, own):
        own, values = own[values == values], values[values == values]
        return sum(np.sum(values == level) * (own[values == level].mean() - own.mean()) ** 2 for level in set(values))

    expected = [sum(between_levels(x[cells == c], residuals[cells == c]) for c in range(n_cells)) for x in X.T]
    assert_allclose(found, expected, atol=1e-6)
