"""Functions of the rows, stored sparsely, and weighted least squares on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpotrf, dtrtri

from ..execution import map_tiles, run_tiles, spans
from ..kernels.design import add_combination, add_cross_products, add_sums

RIDGE = 1e-9  # of each function's sum of squares: above the rounding in a Gram matrix, and below all else
NEW = 100 * RIDGE  # A function with less of its sum of squares outside a span is within it.
_ROWS_PER_TILE = 1 << 16


@dataclass(frozen=True)
class Basis:
    """`width` functions, of which each row uses only a few: those named in its slots."""

    functions: np.ndarray  # int32, (rows, slots)
    values: np.ndarray  # float32, (rows, slots)
    width: int

    @classmethod
    def of_levels(cls, levels: np.ndarray) -> Basis:
        """An indicator for each level. A negative level is a gap, where all are 0."""
        functions = np.maximum(levels, 0, dtype=np.int32)[:, None]
        return cls(functions, (levels >= 0).astype(np.float32)[:, None], int(functions.max()) + 1)

    @classmethod
    def side_by_side(cls, parts: Sequence[Basis], n_rows: int) -> Basis:
        if not parts:
            return cls(np.empty((n_rows, 0), np.int32), np.empty((n_rows, 0), np.float32), 0)
        starts = np.cumsum([0, *(part.width for part in parts)], dtype=np.int32)
        functions = np.concatenate([part.functions for part in parts], axis=1)
        functions += starts[:-1].repeat([part.n_slots for part in parts])
        return cls(functions, np.concatenate([part.values for part in parts], axis=1), int(starts[-1]))

    @property
    def n_slots(self) -> int:
        return self.values.shape[1]

    @property
    def nbytes(self) -> int:
        return 2 * self.values.nbytes

    def times(self, other: Basis) -> Basis:
        """The tensor product: each of these functions times each of the other's."""
        shape = len(self.values), self.n_slots * other.n_slots
        functions, values = np.empty(shape, np.int32), np.empty(shape, np.float32)
        for slot, (a, b) in enumerate(np.ndindex(self.n_slots, other.n_slots)):
            np.add(self.functions[:, a] * other.width, other.functions[:, b], out=functions[:, slot])
            np.multiply(self.values[:, a], other.values[:, b], out=values[:, slot])
        return Basis(functions, values, self.width * other.width)

    def matrix(self) -> sparse.csc_array:
        """As (functions, rows)."""
        starts = np.arange(len(self.values) + 1) * self.n_slots
        return sparse.csc_array((self.values.ravel(), self.functions.ravel(), starts), (self.width, len(self.values)))

    def _sum_tiles(self, add: Callable[[slice, np.ndarray], None], shape: tuple[int, ...]) -> np.ndarray:
        def total(span: tuple[int, int]) -> np.ndarray:
            add(slice(*span), out := np.zeros(shape))
            return out

        if len(self.values) <= _ROWS_PER_TILE:
            return total((0, len(self.values)))
        return reduce(np.add, map_tiles(total, spans(len(self.values), _ROWS_PER_TILE), "Summing rows"))

    def sums(self, amounts: np.ndarray, squared: bool = False) -> np.ndarray:
        """Σ amount × function, or its square, as (outcomes, functions). `amounts` is (rows, outcomes)."""
        return self._sum_tiles(
            lambda rows, out: add_sums(self.functions[rows], self.values[rows], amounts[rows], squared, out),
            (self.width, amounts.shape[1]),
        ).T

    def cross(self, other: Basis, weights: np.ndarray, upper: bool = False) -> np.ndarray:
        """Σ weight × function × the other's function, as (outcomes, functions, the other's)."""

        def add(rows: slice, out: np.ndarray) -> None:
            left, right = (self.functions[rows], self.values[rows]), (other.functions[rows], other.values[rows])
            add_cross_products(*left, *right, weights[rows], upper, out)

        sums = self._sum_tiles(add, (self.width, other.width, weights.shape[1]))
        return np.ascontiguousarray(sums.transpose(2, 0, 1))

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """The same as `cross` with itself, for half the work."""
        upper = self.cross(self, weights, upper=True)
        return upper + upper.mT + self.sums(weights, squared=True)[:, None] * np.eye(self.width)

    def combine(self, coefficients: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Add Σ coefficient × function to `out`, (rows, outcomes). `coefficients` is (outcomes, functions)."""
        total = np.zeros((len(self.values), len(coefficients))) if out is None else out
        by_function = np.ascontiguousarray(coefficients.T)

        def add(span: tuple[int, int]) -> None:
            rows = slice(*span)
            add_combination(self.functions[rows], self.values[rows], by_function, total[rows])

        run_tiles(add, spans(len(total), _ROWS_PER_TILE), "Predicting")
        return total


class Projection:
    """Weighted least squares on `strata` and `design` together, for each outcome with its own weights.

    The strata are the levels of one factor, or just the intercept. Their Gram matrix is diagonal, so they are absorbed
    first (Frisch, Waugh and Lovell) and may be thousands. *Coordinates* are those of an orthonormal basis of the span.
    """

    def __init__(self, strata: Basis, design: Basis, weights: np.ndarray) -> None:
        self.strata, self.design, self.weights = strata, design, weights
        self._strata_norms = np.sqrt(np.maximum(strata.sums(weights), np.finfo(float).tiny))[..., None]
        self._overlap = strata.cross(design, weights) / self._strata_norms
        gram = design.gram(weights)
        self.norms = np.sqrt(np.einsum("kii->ki", gram))
        self.norms[self.norms == 0] = 1
        scaled = (gram - self._overlap.mT @ self._overlap) / (self.norms[:, None] * self.norms[..., None])
        scaled += RIDGE * np.eye(design.width)
        # The inverse of Cholesky's factor: row j combines the functions up to j, each scaled by its norm.
        self.whitener = np.array([dtrtri(dpotrf(own, lower=1)[0], lower=1)[0] if own.size else own for own in scaled])
        dependent = RIDGE * np.vdot(self.whitener, self.whitener) / len(scaled)
        self.rank = strata.width + round(design.width - dependent)

    def coordinates(self, with_strata: np.ndarray, with_design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of some functions' projections, from their weighted products with each part: (outcomes, its width, them)."""
        first = with_strata / self._strata_norms
        return first, self.whitener @ ((with_design - self._overlap.mT @ first) / self.norms[..., None])

    def coordinates_of(self, basis: Basis) -> tuple[np.ndarray, np.ndarray]:
        return self.coordinates(self.strata.cross(basis, self.weights), basis.cross(self.design, self.weights).mT)

    def regress(self, weighted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates of one function's projection, given it times the weights as (rows, outcomes)."""
        return self.coordinates(self.strata.sums(weighted)[..., None], self.design.sums(weighted)[..., None])

    def function(self, first: np.ndarray, second: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Add the function that has these coordinates to `out`, (rows, outcomes)."""
        slopes = self.whitener.mT @ second / self.norms[..., None]
        levels = (first - self._overlap @ slopes) / self._strata_norms
        return self.design.combine(slopes[..., 0], self.strata.combine(levels[..., 0], out))

    def unique_to(self, functions: np.ndarray) -> np.ndarray:
        """Orthonormal columns of coordinates, for what some of the design's functions can express and no others can."""
        directions, sizes, _ = np.linalg.svd(self.whitener[:, :, functions], full_matrices=False)
        return directions * (sizes**2 < 1 / NEW)[:, None]

    def fitted(self, weighted: np.ndarray) -> np.ndarray:
        return self.function(*self.regress(weighted))
