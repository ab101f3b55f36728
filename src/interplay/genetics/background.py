"""The polygenic background: what each sample's relatives, and its many small causes, say about its residual.

It is a ridge regression on markers spread along the genome, which is the mixed model with their kinship, and needs no
matrix of samples by samples. As in REGENIE (Mbatchou and others, 2021), each sample is predicted from the others
alone, and the prediction joins the model as a covariate.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import chdtrc

from ..kernels.design import VALUE
from ..regression.basis import Factor, Product
from ..regression.model import Model
from ..regression.projection import Projection
from ..scan.tiles import commonest_levels
from .linkage import in_tiles, unit_counts
from .plan import HERITABLE, LEAST_FREQUENCY, MARKER_CELLS, MARKERS

_HERITABILITIES = np.linspace(0.01, 0.95, 48)[:, None]


def _orthonormal_design(model: Model) -> np.ndarray:
    """Rows that span what the model's design adds to its strata, as (functions, samples). A needless one is 0."""
    strata, width = model.coder.strata(model.absorbed), model.design.width
    projection, first = Projection(strata, model.design, np.ones((model.n_rows, 1))), np.zeros((1, strata.width, 1))
    functions = [projection.function(first, unit[None, :, None])[:, 0] for unit in np.eye(width)]
    return np.array(functions, np.float32).reshape(width, model.n_rows)


def _markers(model: Model, variants: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced common variants, and their counts less all that the model expresses."""
    table, n_rows = model.coder.table, model.n_rows
    is_common = table.is_numeric[variants].copy()
    is_common[~is_common] = commonest_levels(table.codes, variants[~is_common])[1] >= 2 * LEAST_FREQUENCY * n_rows
    variants = variants[is_common]
    count = min(len(variants), MARKERS, MARKER_CELLS // n_rows)
    columns = variants[np.arange(count) * len(variants) // max(count, 1)]
    counts, done = np.empty((count, n_rows), np.float32), 0
    design, strata = _orthonormal_design(model), model.coder.strata(model.absorbed).cells
    indicators = sparse.csr_array((np.bincount(strata)[strata] ** -0.5, (strata, np.arange(n_rows))), dtype=np.float32)
    for tile in in_tiles(table, columns):
        own = unit_counts(table, tile)
        own -= own @ design.T @ design + (0 if model.absorbed is None else own @ indicators.T @ indicators)
        counts[done : (done := done + len(tile))] = own
    return columns, counts


def _is_heritable(traces: tuple[float, float], products: np.ndarray, n_free: int) -> bool:
    """The score test of a variance component, with Satterthwaite's tail, for residuals with a variance of 1.

    `traces` are those of the markers' Gram matrix and of its square.
    """
    mean, variance = traces[0], 2 * (traces[1] - traces[0] ** 2 / max(n_free, 1))
    if not variance > 1e-6 * mean**2:
        return False
    scale = 2 * mean / variance
    return bool(chdtrc(mean * scale, np.sum(products**2, axis=0).max() * scale) * products.shape[1] < HERITABLE)


def _standardised(residuals: np.ndarray, n_free: int) -> np.ndarray:
    spreads = np.sqrt(np.sum(residuals**2, axis=0) / max(n_free, 1))
    return (residuals / np.where(spreads > 0, spreads, np.inf)).astype(np.float32)


def _penalty(sizes: np.ndarray, squares: np.ndarray, n_free: int) -> float:
    """By restricted maximum likelihood, from the Gram matrix's eigenvalues and the squared products along its axes."""
    penalties = (1 / _HERITABILITIES - 1) * sizes.sum() / n_free
    left = np.maximum(n_free - np.sum(squares / (sizes + penalties), axis=1), 1e-6)
    return float(penalties[np.argmin(n_free * np.log(left) + np.log1p(sizes / penalties).sum(axis=1)), 0])


class Background:
    """One ridge regression of residuals on markers. Predictions are (samples, outcomes)."""

    def __init__(self, columns: np.ndarray, counts: np.ndarray, residuals: np.ndarray, inverse: np.ndarray) -> None:
        self.columns, self._residuals, self._slopes = columns, residuals, inverse @ (counts @ residuals)
        self._counts, self._inverse, self._pulls = counts, inverse, inverse @ counts  # how each sample moves the slopes
        self._fitted, self._leverages = counts.T @ self._slopes, np.einsum("ji,ji->i", counts, self._pulls)

    def predict(self, without: np.ndarray | None = None) -> np.ndarray | None:
        """Of each sample from the others, as if some variants had never been among the markers."""
        fitted, leverages = self._fitted.astype(float), self._leverages.astype(float)
        if without is not None and len(gone := np.flatnonzero(np.isin(self.columns, without))):
            if len(gone) == len(self.columns):
                return None
            undone = np.linalg.inv(self._inverse[np.ix_(gone, gone)]) @ (pulls := self._pulls[gone])
            fitted -= undone.T @ self._slopes[gone]
            leverages -= np.einsum("ji,ji->i", undone, pulls)
        return self._residuals - (self._residuals - fitted) / (1 - leverages[:, None])

    def inflation(self, influence: np.ndarray) -> float:
        """By how much an estimate's variance grows because the background is not known, but fitted beside it."""
        own = influence.astype(np.float32)
        explained = np.vdot(self._counts @ own, self._pulls @ own) / max(np.vdot(own, own), np.finfo(np.float32).tiny)
        return max(float((1 - self._leverages.mean()) / (1 - explained)), 1.0)


@dataclass(frozen=True)
class Kinship:
    """The markers and the residuals, both rid of the covariates, and the eigenvectors of the markers' Gram matrix."""

    columns: np.ndarray
    counts: np.ndarray
    residuals: np.ndarray
    sizes: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, model: Model, variants: np.ndarray) -> Kinship | None:
        """None if the variants, which are in their order along the genome, predict nothing."""
        (columns, counts), n_free = _markers(model, variants), model.n_rows - model.projection.rank
        gram, residuals = counts @ counts.T, _standardised(model.residuals, n_free)
        if not _is_heritable((float(np.trace(gram)), float(np.vdot(gram, gram))), counts @ residuals, n_free):
            return None
        sizes, axes = linalg.eigh(gram, driver="evd", overwrite_a=True)
        return cls(columns, counts, residuals, np.maximum(sizes, 0), axes)

    def background(self, model: Model) -> Background | None:
        """Of what a model's terms leave, when they are fitted by generalised least squares."""
        design, n_free = _orthonormal_design(model), model.n_rows - model.projection.rank
        products = self.counts @ _standardised(self.residuals - design.T @ (design @ self.residuals), n_free)
        if not _is_heritable((float(self.sizes.sum()), float(self.sizes @ self.sizes)), products, n_free):
            return None
        penalty = _penalty(self.sizes, np.mean((self.axes.T @ products) ** 2, axis=1), n_free)
        inverse = self.axes / (self.sizes + penalty) @ self.axes.T
        whitened = design - design @ self.counts.T @ inverse @ self.counts
        slopes = np.linalg.lstsq(whitened @ design.T, whitened @ self.residuals, rcond=1e-5)[0]
        return Background(self.columns, self.counts, self.residuals - design.T @ slopes, inverse)


def beside(model: Model, background: Background | None, without: np.ndarray | None = None) -> Model:
    """The model with this background in place of any other."""
    given: tuple[Product, ...] = ()
    inflation = None
    if background is not None and (predicted := background.predict(without)) is not None:
        inflation = background.inflation
        given = tuple((Factor(own.astype(np.float32), VALUE, 1),) for own in predicted.T)
    return Model(
        model.coder, model.family, model.sampling._replace(given=given, inflation=inflation), model.terms, model.fit
    )
