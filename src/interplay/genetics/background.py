"""The polygenic background: what each sample's relatives, and its many small causes, say about its residual.

It is a ridge regression on markers spread along the genome, which is the mixed model with their kinship, and needs no
matrix of samples by samples. As in REGENIE (Mbatchou and others, 2021), each sample is predicted from the others
alone, and the prediction joins the model as a covariate.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.special import chdtrc

from ..regression.basis import Basis, Projection
from ..regression.model import Model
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
    design, strata = _orthonormal_design(model), model.coder.strata(model.absorbed).functions[:, 0]
    indicators = sparse.csr_array((np.bincount(strata)[strata] ** -0.5, (strata, np.arange(n_rows))), dtype=np.float32)
    for tile in in_tiles(table, columns):
        own = unit_counts(table, tile)
        own -= own @ design.T @ design + (0 if model.absorbed is None else own @ indicators.T @ indicators)
        counts[done : (done := done + len(tile))] = own
    return columns, counts


def _is_heritable(gram: np.ndarray, products: np.ndarray, n_free: int) -> bool:
    """The score test of a variance component, with Satterthwaite's tail. The residuals have a variance of 1."""
    mean = float(np.trace(gram))
    if not (variance := 2 * (float(np.linalg.norm(gram)) ** 2 - mean**2 / n_free)) > 1e-6 * mean**2:
        return False
    scale = 2 * mean / variance
    return bool(chdtrc(mean * scale, np.sum(products**2, axis=0).max() * scale) * products.shape[1] < HERITABLE)


def _penalty(sizes: np.ndarray, squares: np.ndarray, n_free: int) -> float:
    """By restricted maximum likelihood, from the Gram matrix's eigenvalues and the squared products along its axes."""
    penalties = (1 / _HERITABILITIES - 1) * sizes.sum() / n_free
    left = np.maximum(n_free - np.sum(squares / (sizes + penalties), axis=1), 1e-6)
    return float(penalties[np.argmin(n_free * np.log(left) + np.log1p(sizes / penalties).sum(axis=1)), 0])


class Background:
    """The ridge regression of a model's residuals. Predictions are (samples, outcomes)."""

    def __init__(self, columns: np.ndarray, counts: np.ndarray, residuals: np.ndarray, inverse: np.ndarray) -> None:
        self.columns, self._residuals, self._slopes = columns, residuals, inverse @ (counts @ residuals)
        self._inverse, self._pulls = inverse, inverse @ counts  # how each sample moves the slopes
        self._fitted, self._leverages = counts.T @ self._slopes, np.einsum("ji,ji->i", counts, self._pulls)

    @classmethod
    def fit(cls, model: Model, variants: np.ndarray) -> Background | None:
        """None if the variants, which are in their order along the genome, predict nothing."""
        (columns, counts), n_free = _markers(model, variants), model.n_rows - model.projection.rank
        spreads = np.sqrt(np.sum(model.residuals**2, axis=0) / max(n_free, 1))
        if n_free < 2 or not spreads.all():
            return None
        residuals = (model.residuals / spreads).astype(np.float32)
        gram, products = counts @ counts.T, counts @ residuals
        if not _is_heritable(gram, products, n_free):
            return None
        sizes, axes = linalg.eigh(gram, driver="evd", overwrite_a=True)
        sizes = np.maximum(sizes, 0)
        penalty = _penalty(sizes, np.mean((axes.T @ products) ** 2, axis=1), n_free)
        return cls(columns, counts, residuals, axes / (sizes + penalty) @ axes.T)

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


def beside(model: Model, background: Background | None, without: np.ndarray | None = None) -> Model:
    """The model with this background in place of any other."""
    given: tuple[Basis, ...] = ()
    if background is not None and (predicted := background.predict(without)) is not None:
        n_rows, width = predicted.shape
        given = (Basis(np.tile(np.arange(width, dtype=np.int32), (n_rows, 1)), predicted.astype(np.float32), width),)
    return Model(model.coder, model.family, model.sampling._replace(given=given), model.terms, model.fit)
