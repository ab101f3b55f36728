"""How large the effects are, in the user's units, beside all else that a model holds.

An estimate is one step of Fisher's scoring from the model's fit, which is exact for least squares. It is linear in the
rows, Σ u·w·z for the working response z, so its variance is that of Σ u·residual, taken as the score test takes it.
"""

from collections.abc import Hashable, Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..kernels.design import LINE
from ..regression.basis import Basis, Factor
from ..regression.model import Model
from ..regression.projection import NEW
from ..regression.serial import bartlett_factor
from ..regression.terms import Coder, Columns, columns_of, pool_rarest
from ..report.labelled import sample_columns
from ..scan.plan import MOST_LEVELS
from ..table import Table, Target

CONFIDENCE = 0.95
_LEAST_INFORMATION = 0.1  # of a cell: less than one row that could go either way


class Effect(NamedTuple):
    effect: float
    std_error: float
    n_rows: int


def margin(model: Model) -> float:
    """Half the width of an interval, in standard errors."""
    groups = model.sampling.groups
    freedom = model.n_rows - model.projection.rank if groups is None else groups.width - 1
    return float(stdtrit(max(freedom, 1), (1 + CONFIDENCE) / 2))


def _working_response(model: Model) -> np.ndarray:
    """Times the weights. Of many classes, each is set against the rest."""
    predictor = model.fit.predictor
    if model.family.n_outcomes > 1:
        odds = np.exp(predictor - predictor.max(axis=1, keepdims=True))
        predictor = np.log(odds + NEW) - np.log(odds.sum(axis=1, keepdims=True) - odds + NEW)
    return model.fit.weights * predictor + model.fit.residuals


def _variance(model: Model, influence: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The larger of the model's and the sandwich's, for each outcome."""
    groups, parts = model.sampling.groups, influence * residuals
    sandwich = np.sum(parts**2 if groups is None else groups.sums(parts).T ** 2, axis=0)
    sandwich *= 1 if groups is None else groups.width / (groups.width - 1)
    expected = np.sum(influence**2 * model.fit.variances, axis=0)
    if model.family.is_continuous:  # The step has changed what is left.
        expected *= np.sum(residuals**2 / model.fit.variances) / model.n_rows
    variance = np.maximum(expected, sandwich)
    variance *= bartlett_factor(influence, residuals) if model.sampling.is_serial else 1
    variance *= 1 if model.sampling.inflation is None else model.sampling.inflation(influence)
    return variance * model.n_rows / max(model.n_rows - model.projection.rank, 1)


def _estimate(model: Model, replaced: list[np.ndarray], basis: Basis, contrasts: np.ndarray) -> np.ndarray:
    """Contrasts of the coefficients that `basis` gets in place of some spans of the model's design.

    Returns the estimates and their standard errors, as (2, contrasts, outcomes). NaN is one that the rest fixes.
    """
    projection, weights, response = model.projection, model.fit.weights, _working_response(model)
    (first, second), fitted = projection.coordinates_of(basis), projection.regress(response)
    if replaced:
        leaving = projection.unique_to(np.concatenate(replaced))
        second = second - leaving @ (leaving.mT @ second)
        fitted = fitted[0], fitted[1] - leaving @ (leaving.mT @ fitted[1])
    gram = basis.gram(weights)
    norms = np.sqrt(np.maximum(np.einsum("kaa->ka", gram), np.finfo(float).tiny))[..., None]
    sizes, axes = np.linalg.eigh((gram - first.mT @ first - second.mT @ second) / norms / norms.mT)
    axes, is_new = axes / norms, sizes[..., None] > NEW
    along = axes.mT @ contrasts.T
    is_estimable = np.sum((along * ~is_new) ** 2, axis=1) < np.sqrt(NEW) * np.sum(along**2, axis=1)

    def solve(products: np.ndarray) -> np.ndarray:
        """The function beyond the other terms that has these weighted products with the basis."""
        coefficients = axes @ (axes.mT @ products / np.where(is_new, sizes[..., None], np.inf))
        return projection.function(-first @ coefficients, -second @ coefficients, basis.combine(coefficients[..., 0]))

    response -= weights * projection.function(*fitted)
    residuals = response - weights * solve(basis.sums(response)[..., None])
    influences = (solve(contrast[:, None]) for contrast in contrasts)
    estimates = [(np.sum(own * response, axis=0), _variance(model, own, residuals) ** 0.5) for own in influences]
    return np.where(is_estimable.T, np.swapaxes(estimates, 0, 1) * model.family.unit, np.nan)


def _own_values(coder: Coder, column: int) -> np.ndarray:
    """Of two categories, the first is 0 and the second 1."""
    return coder.values(column) if coder.is_nominal[column] else coder.table.cells.numbers([column])[0]


def _standard_lines(coder: Coder, columns: Columns) -> tuple[Basis | None, np.ndarray, int]:
    """The product of the columns' lines, if all have an order and vary; each one's units; and their complete rows."""
    values = np.array([_own_values(coder, column) for column in columns])
    is_complete = ~np.isnan(values).any(axis=0)
    n_rows, complete = int(is_complete.sum()), values.compress(is_complete, axis=1)
    has_no_order = any(coder.is_nominal[column] and coder.n_levels(column) > 2 for column in columns)
    if has_no_order or not n_rows or (complete == complete[:, :1]).all(axis=1).any():
        return None, np.empty(0), n_rows
    scales = abs(complete).max(axis=1, keepdims=True)  # Squares could overflow or vanish.
    complete /= scales
    spreads = complete.std(axis=1, keepdims=True)
    lines = np.full(values.shape, np.nan, np.float32)
    np.copyto(lines, (values / scales - complete.mean(axis=1, keepdims=True)) / spreads, where=is_complete)
    return Basis.of(*(Factor(line, LINE, 2) for line in lines)), scales * spreads, n_rows


def product_effect(model: Model, columns: Columns, refit: bool = True) -> Effect:
    """The coefficient of the members' product, beside those of all their subsets, where all are present.

    Without `refit` it is a single step from the model, which is close only for a small effect.
    """
    basis, units, n_rows = _standard_lines(coder := model.coder, columns)
    if basis is None or model.family.n_outcomes > 1:
        return Effect(np.nan, np.nan, n_rows)
    own = {term: span for term, span in model.spans.items() if set(columns) <= set(columns_of(term))}
    replaced = list(own.values())
    if refit and not model.family.is_continuous:  # The step must start near its end.
        sampling = model.sampling._replace(given=(*model.sampling.given, *basis.products))
        model = Model(coder, model.family, sampling, (term for term in model.terms if term not in own), model.fit)
        replaced = [np.arange(model.design.width)[-basis.width :]]
    estimate = _estimate(model, replaced, basis, np.eye(basis.width)[-1:])[:, 0, 0]
    with np.errstate(over="ignore"):
        effect, std_error = reduce(np.divide, units, estimate).tolist()
    return Effect(effect, std_error, n_rows)


class Cells(NamedTuple):
    """The effects of the levels of one column, or of the cells of a set. It holds no row of the table."""

    names: list[Hashable]
    labels: list[list[str]]  # of each column's levels
    levels: np.ndarray  # (columns, cells)
    classes: list[Hashable] | None  # if there are over two
    n_rows: np.ndarray
    estimates: np.ndarray  # the target's mean, the effect and its standard error, as (3, cells, outcomes)
    margin: float

    @classmethod
    def of(cls, model: Model, target: Target, columns: Columns) -> Cells:
        if model.absorbed is not None and model.absorbed[0].column in columns:
            model = model.without([model.absorbed])
        table, k = model.coder.table, model.family.n_outcomes
        labels, levels, n_rows, basis = _labelled_cells(table, columns)
        outcomes, classes = _outcomes(model, target)
        totals = basis.sums(np.ones((model.n_rows, 1)) * model.family.weights)
        size = max(abs(outcomes).max(), np.finfo(float).tiny)  # Sums could overflow.
        means = (basis.sums(outcomes / size * model.family.weights) / totals * size).T
        own = [span for term, span in model.spans.items() if set(columns) & set(columns_of(term))]
        # A cell whose every row is certain has no finite log-odds, and would blur the average for all the others.
        is_finite = basis.sums(model.fit.weights).max(axis=0) > _LEAST_INFORMATION * np.minimum(totals[0], 1)
        shares = totals * (is_finite | ~is_finite.any())
        effects = _estimate(model, own, basis, np.eye(basis.width) - shares / shares.sum())
        names, estimates = table.names[list(columns)].tolist(), np.stack([means.reshape(-1, k), *effects])
        return cls(names, labels, levels, classes, n_rows, estimates, margin(model))

    def frame(self) -> pd.DataFrame:
        k, (mean, effect, std_error) = self.estimates.shape[2], self.estimates.reshape(3, -1)
        keys = [np.array(own, object)[levels].repeat(k) for own, levels in zip(self.labels, self.levels, strict=True)]
        keys += [] if self.classes is None else [np.array(self.classes * len(self.n_rows), object)]
        index = pd.MultiIndex.from_arrays(keys, names=[*self.names, "class"][: len(keys)])
        low, high = effect - self.margin * std_error, effect + self.margin * std_error
        fields = {"mean": mean, "effect": effect, "std_error": std_error, "low": low, "high": high}
        frame = pd.DataFrame({"n_rows": self.n_rows.repeat(k), **fields})
        return frame.set_axis(index if len(keys) > 1 else index.get_level_values(0))

    def ordered(self, names: list[Hashable]) -> Cells:
        order = [self.names.index(name) for name in names]
        cells = np.lexsort(self.levels[order[::-1]])
        return self._replace(
            names=names,
            labels=[self.labels[place] for place in order],
            levels=self.levels[order][:, cells],
            n_rows=self.n_rows[cells],
            estimates=self.estimates[:, cells],
        )


def _labelled_cells(table: Table, columns: Columns) -> tuple[list[list[str]], np.ndarray, np.ndarray, Basis]:
    """Each column's labels, and the levels, the number of rows and the indicator of each cell that has any rows."""
    labelled = [sample.label() for sample in sample_columns(table, np.array(columns))]
    labels = [[*column.labels, "missing"] for column in labelled]
    shape = list(map(len, labels))
    keys = np.ravel_multi_index([column.levels for column in labelled], shape, mode="wrap")
    counts = np.bincount(keys)
    levels = np.array(np.unravel_index(np.flatnonzero(counts), shape))
    return labels, levels, counts[counts > 0], Basis.of_levels((np.cumsum(counts > 0) - 1)[keys])


def _outcomes(model: Model, target: Target) -> tuple[np.ndarray, list[Hashable] | None]:
    """What the model's outcomes stand for, as (rows, outcomes), and the names of the classes if they are over two."""
    values = target.values if target.labels is None else target.labels[target.values]
    if target.survival is not None:
        return target.survival.events[:, None], None
    if model.family.is_continuous:
        return values.astype(float)[:, None], None
    if model.family.n_outcomes == 1:
        return (target.values == target.values.max())[:, None], None
    _, first_rows, classes = np.unique(target.values, return_index=True, return_inverse=True)
    pooled = pool_rarest(classes.astype(np.int32), MOST_LEVELS)
    names = pd.Series(values[first_rows], dtype=object).groupby(pooled[first_rows])
    labels = [own.iloc[0] if len(own) == 1 else f"{len(own):,} others" for _, own in names]
    return pooled[:, None] == np.arange(len(labels)), labels


def tabulate_effects(model: Model, target: Target, sets: Iterable[Columns]) -> dict[frozenset[int], Cells]:
    return {frozenset(columns): Cells.of(model, target, columns) for columns in sets}
