"""Functions of the rows, stored sparsely, and their sums and products."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial, reduce
from math import prod

import numpy as np

from ..execution import map_tiles, spans
from ..kernels.design import (
    LEVELS,
    LINE,
    TENTS,
    add_combination,
    add_cross_products,
    add_narrow_products,
    add_sums,
    multiply_factors,
)
from ..kernels.simd.vectors import DOUBLES, aligned_zeros

_ROWS_PER_TILE = 1 << 15
_WIDE_ENOUGH, _DENSE_ENOUGH = 64, 2  # functions, and functions a slot, for BLAS to be quicker despite the zeros
_ROWS_PER_PRODUCT = 512
_KEPT_TILES = 16  # More are made anew for each use, so that a tall model takes no more room than its factors.


@dataclass(frozen=True)
class Factor:
    """The functions of one column. `kernels.design` says what each kind makes of a row's position."""

    positions: np.ndarray  # float32, with NaN for a gap
    kind: int
    width: int

    @classmethod
    def of_levels(cls, levels: np.ndarray) -> Factor:
        """A negative level is a gap."""
        positions = levels.astype(np.float32)
        positions[levels < 0] = np.nan
        return cls(positions, LEVELS, int(np.fmax.reduce(positions, initial=0)) + 1)

    @property
    def n_slots(self) -> int:
        return 2 if self.kind in (TENTS, LINE) else 1

    @property
    def nbytes(self) -> int:
        return self.positions.nbytes


type Product = tuple[Factor, ...]  # Each function of one factor times each of the others'. The last runs fastest.


def width_of(products: Iterable[Product]) -> int:
    return sum(prod(factor.width for factor in product) for product in products)


@dataclass
class Basis:
    """The functions of some products, side by side. Each row uses only a few of them: one for each of its *slots*."""

    products: list[Product]
    n_rows: int
    _tiles: dict[int, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        steps, self.width, self.n_slots = [], 0, 0
        for product in self.products:
            n_filled = 0
            for place, factor in enumerate(product, 1):
                steps.append((factor.kind, factor.width, self.n_slots, n_filled, self.width * (place == len(product))))
                n_filled = max(n_filled, 1) * factor.n_slots
            self.width, self.n_slots = self.width + width_of([product]), self.n_slots + n_filled
        self._steps = np.array(steps, np.int32).reshape(-1, 5)

    @classmethod
    def of(cls, *factors: Factor) -> Basis:
        return cls([factors], len(factors[0].positions))

    @classmethod
    def of_levels(cls, levels: np.ndarray) -> Basis:
        return cls.of(Factor.of_levels(levels))

    def _tile(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """The function in each slot of these rows, and its value."""
        if (tile := self._tiles.get(rows.start)) is None:
            shape = rows.stop - rows.start, self.n_slots
            positions = np.array([own.positions[rows] for product in self.products for own in product], np.float32)
            tile = np.empty(shape, np.int32), np.empty(shape, np.float32)
            multiply_factors(positions.reshape(-1, shape[0]), self._steps, *tile)
            if self.n_rows <= _KEPT_TILES * _ROWS_PER_TILE:
                self._tiles[rows.start] = tile
        return tile

    def _map[Result](self, function: Callable[[slice], Result]) -> Iterable[Result]:
        if self.n_rows <= _ROWS_PER_TILE:
            return [function(slice(0, self.n_rows))]
        return map_tiles(function, [slice(*span) for span in spans(self.n_rows, _ROWS_PER_TILE)], "Fitting")

    def _sum(self, add: Callable[[slice, np.ndarray], None], shape: tuple[int, ...]) -> np.ndarray:
        def total(rows: slice) -> np.ndarray:
            out = aligned_zeros(prod(shape), np.float64).reshape(shape) if shape[-1] == DOUBLES else np.zeros(shape)
            add(rows, out)
            return out

        return reduce(np.add, self._map(total))

    @property
    def cells(self) -> np.ndarray:
        """The function in each row's first slot, or -1 for a gap."""
        tiles = self._map(self._tile)
        return np.concatenate([np.where(values.any(axis=1), functions[:, 0], -1) for functions, values in tiles])

    def sums(self, amounts: np.ndarray, squared: bool = False) -> np.ndarray:
        """Σ amount × function, or its square, as (outcomes, functions). `amounts` is (rows, outcomes)."""
        shape = self.width, amounts.shape[1]
        return self._sum(lambda rows, out: add_sums(*self._tile(rows), amounts[rows], squared, out), shape).T

    def cross(self, other: Basis, weights: np.ndarray) -> np.ndarray:
        """Σ weight × function × the other's function, as (outcomes, functions, the other's)."""

        def both(rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
            own = self._tile(rows)
            return *own, *(own if other is self else other._tile(rows)), weights[rows]

        if other.width <= DOUBLES and weights.shape[1] == 1 and min(self.n_slots, other.n_slots) > 1:
            sums = self._sum(lambda rows, out: add_narrow_products(*both(rows), out), (self.width, DOUBLES))
            return sums[None, :, : other.width]
        if other is self and _WIDE_ENOUGH < self.width < _DENSE_ENOUGH * self.n_slots:
            return self._sum(partial(self._add_dense_gram, weights), (weights.shape[1], self.width, self.width))
        if self.n_slots > other.n_slots:  # The longer loop goes inside.
            return other.cross(self, weights).mT
        shape = self.width, other.width, weights.shape[1]
        sums = self._sum(lambda rows, out: add_cross_products(*both(rows), other is self, out), shape)
        sums = sums.transpose(2, 0, 1)
        if other is self:  # Each pair of slots has met once.
            np.einsum("kaa->ka", sums)[:] /= 2
            sums = sums + sums.mT
        return np.ascontiguousarray(sums)

    def _add_dense_gram(self, weights: np.ndarray, rows: slice, out: np.ndarray) -> None:
        functions, values = self._tile(rows)
        for start, stop in spans(len(values), _ROWS_PER_PRODUCT):
            dense = np.zeros((stop - start, self.width))
            np.put_along_axis(dense, functions[start:stop], values[start:stop], axis=1)
            for outcome, roots in enumerate(np.sqrt(weights[rows][start:stop].T)):
                out[outcome] += (scaled := roots[:, None] * dense).T @ scaled

    def gram(self, weights: np.ndarray) -> np.ndarray:
        return self.cross(self, weights)

    def combine(self, coefficients: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Add Σ coefficient × function to `out`, (rows, outcomes). `coefficients` is (outcomes, functions)."""
        total = np.zeros((self.n_rows, len(coefficients))) if out is None else out
        by_function = np.ascontiguousarray(coefficients.T)
        list(self._map(lambda rows: add_combination(*self._tile(rows), by_function, total[rows])))
        return total
