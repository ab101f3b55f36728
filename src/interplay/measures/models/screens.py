"""Quick, rough looks at a model's residuals, to decide what is worth testing."""

from typing import NamedTuple

import numpy as np

from ...execution import map_tiles, run_tiles, spans
from ...kernels import residuals as scores
from ...kernels.codes import MISSING, Codes
from ..scan import Nominees, best_of
from ..tails import chi2_log_p
from .model import Model

LEVELS, TREND, GAPS, UNDAMPED = range(4)
_STEPS_PER_TILE = 1 << 22
_PRODUCT_BLOCK = 512


class Hints(NamedTuple):
    """Statistics and their degrees of freedom, each as (4, columns): for the levels, the trend and the gaps.

    The last is for the levels without damping. It has a long tail, but only it can see an effect in many thin cells.
    """

    statistics: np.ndarray
    freedom: np.ndarray

    @property
    def log_p(self) -> np.ndarray:
        """For each column's values, by the better of its levels and its trend."""
        n_forms = 1 + (self.freedom[LEVELS] > self.freedom[TREND])
        return np.minimum(chi2_log_p(self.statistics[:GAPS], self.freedom[:GAPS]).min(axis=0) + np.log(n_forms), 0)

    @property
    def surprise(self) -> np.ndarray:
        """How far each statistic lies above its mean, on a scale where noise has a variance of about 1."""
        return np.sqrt(2 * self.statistics) - np.sqrt(2 * self.freedom - 1)


def screen_columns(model: Model, codes: Codes, columns: np.ndarray, cells: np.ndarray | None = None) -> Hints:
    """What each column seems to add to the model, within each of some cells of rows."""
    residuals, variances = model.residuals
    cells = np.zeros(model.n_rows, np.int32) if cells is None else cells
    values = np.stack([residuals.T, variances.T], axis=2).reshape(model.n_rows, -1) * (cells != MISSING)[:, None]
    cells, skews = np.maximum(cells, 0), np.sum(residuals**3, axis=1) / np.sum(variances, axis=1)
    totals = np.column_stack([np.bincount(cells, column) for column in values.T])
    out, most_levels = np.zeros((len(columns), scores.N_SCORES)), int(codes.levels[columns].max(initial=1))
    entries = np.where(codes.slot[columns] >= 0, model.n_rows, codes.stop[columns] - codes.start[columns])
    steps = values.shape[1] * float(np.sum(2 * entries + 10 * len(totals) * codes.levels[columns]))
    model.meter.steps += steps + 2e5
    run_tiles(
        lambda span: scores.score_columns(
            codes, columns[slice(*span)], cells, values, totals, skews, most_levels, out[slice(*span)]
        ),
        spans(len(columns), len(columns) * _STEPS_PER_TILE / (steps + 1)),
        "Screening columns",
    )
    out[model.terms.table.is_text[columns], scores.TREND] = 0
    statistics = out[:, [scores.CELLS, scores.TREND, scores.GAPS, scores.UNDAMPED]].T * (
        model.n_outcomes / len(residuals)
    )
    freedoms = [scores.CELLS_FREEDOM, scores.TREND_FREEDOM, scores.TREND_FREEDOM, scores.CELLS_FREEDOM]
    freedom = np.maximum(out[:, freedoms].T, 1)
    # A score statistic cannot pass the number of rows. The likelihood ratio that it stands for can.
    explained = np.minimum(statistics / (model.n_rows * model.n_outcomes), 0.999)
    return Hints(-max(model.n_rows - 2.5, 0) * model.n_outcomes * np.log1p(-explained), freedom * model.n_outcomes)


def product_steps(model: Model, n_columns: int) -> float:
    return model.n_rows * n_columns * (n_columns * (len(model.residuals[0]) + 1) / 32 + 100)


def _unit_variance(centred: np.ndarray) -> np.ndarray:
    return centred / np.maximum(np.sqrt(np.mean(centred**2, axis=1, keepdims=True)), 1e-300)


def _weaker_given_other(left: np.ndarray, right: np.ndarray, scaled: np.ndarray) -> np.ndarray:
    """For each pair, the lesser of the squared scores that each member's trend has once the other's is known."""
    correlation = left @ right.T / left.shape[1]
    a, b = (scaled @ left.T)[:, :, None], (scaled @ right.T)[:, None, :]
    weaker = np.minimum(np.sum((a - correlation * b) ** 2, axis=0), np.sum((b - correlation * a) ** 2, axis=0))
    return weaker / np.maximum(1 - correlation**2, 1e-4)


def screen_products(model: Model, columns: np.ndarray, top: int) -> Nominees:
    """The pairs whose product or difference follows the residuals best, each with a chi-square score.

    Bins would blur a weak product, and the difference of two near-copies.
    """
    table, (residuals, variances) = model.terms.table, model.residuals
    standard = np.empty((len(columns), model.n_rows), np.float32)

    def standardise(span: tuple[int, int]) -> None:
        values = table.cells.numbers(columns[slice(*span)])
        ends = np.sort(np.nan_to_num(values, nan=0.0), axis=1)[:, [model.n_rows // 200, -1 - model.n_rows // 200]]
        values = np.clip(values, ends[:, :1], ends[:, 1:]) / np.maximum(abs(ends).max(axis=1, keepdims=True), 1e-300)
        present = values == values
        values = np.where(present, values - np.nanmean(values, axis=1, keepdims=True), 0)
        standard[slice(*span)] = _unit_variance(np.clip(_unit_variance(values), -3, 3))

    run_tiles(standardise, table.cells.tiles(len(columns)), "Scaling columns")
    scaled = (residuals / np.sqrt(variances.sum(axis=1, keepdims=True))).astype(np.float32)

    def screen(tile: tuple[tuple[int, int], tuple[int, int]]) -> Nominees:
        left, right = standard[slice(*tile[0])], standard[slice(*tile[1])]
        products = sum(((left * outcome) @ right.T) ** 2 for outcome in scaled)
        statistics = np.maximum(products, _weaker_given_other(left, right, scaled)) * (model.n_outcomes / len(scaled))
        statistics = np.triu(statistics, 1 if tile[0] == tile[1] else -len(left)).ravel()
        best = np.argpartition(statistics, -min(top, len(statistics)))[-top:]
        first, second = np.divmod(best[statistics[best] > 0], len(right))
        pairs = columns[np.column_stack([first + tile[0][0], second + tile[1][0]])]
        return Nominees(pairs, statistics[first * len(right) + second], np.zeros(len(pairs), bool))

    blocks = spans(len(columns), _PRODUCT_BLOCK)
    tiles = [(left, right) for index, left in enumerate(blocks) for right in blocks[index:]]
    return best_of(map_tiles(screen, tiles, "Scanning products"), 2, top)
