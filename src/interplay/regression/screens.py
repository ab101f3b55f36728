"""Quick, rough looks at a model's residuals, to decide what is worth testing."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ..execution import map_tiles, run_tiles, spans
from ..information.tails import chi2_log_p
from ..information.tree import leading
from ..kernels import residuals as scores
from ..kernels.codes import MISSING, Codes
from ..scan.nominees import Nominees, best_of
from .algebra import cell_sums
from .model import Leftover

LEVELS, TREND, GAPS, UNDAMPED = range(4)
BY_VALUES, BY_GAPS, BY_THIN_CELLS = slice(GAPS), slice(GAPS, UNDAMPED), slice(UNDAMPED, None)
_STATISTICS = [scores.CELLS, scores.TREND, scores.GAPS, scores.UNDAMPED]
_FREEDOMS = [scores.CELLS_FREEDOM, scores.TREND_FREEDOM, scores.TREND_FREEDOM, scores.CELLS_FREEDOM]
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
        return np.minimum(
            chi2_log_p(self.statistics[BY_VALUES], self.freedom[BY_VALUES]).min(axis=0) + np.log(n_forms), 0
        )

    def best(self, kinds: slice, count: int, log_level: float) -> tuple[np.ndarray, np.ndarray]:
        """The places of the columns whose statistics of some kinds lie farthest above their means, and which of them
        pass a level."""
        statistics, freedom = self.statistics[kinds], self.freedom[kinds]
        if statistics.max(initial=0) < chdtri(1, math.exp(log_level)):
            return np.empty(0, np.intp), np.empty(0, bool)
        best = leading((np.sqrt(2 * statistics) - np.sqrt(2 * freedom - 1)).max(axis=0).round(9), count)
        return best, chi2_log_p(statistics[:, best], freedom[:, best]).min(axis=0) < log_level


def screen_columns(model: Leftover, codes: Codes, columns: np.ndarray, cells: np.ndarray | None = None) -> Hints:
    """What each column seems to add to the model, within each of some cells of rows."""
    residuals, variances = model.residuals
    cells = np.zeros(model.n_rows, np.int32) if cells is None else cells
    moments = np.stack([residuals, variances], axis=1, dtype=float).reshape(-1, model.n_rows)
    totals, values = cell_sums(cells, moments, max(cells.max(), 0) + 1), (moments * (cells != MISSING)).T.copy()
    cells, skews = np.maximum(cells, 0), np.einsum("ij,ij,ij->i", *[moments[::2]] * 3) / moments[1::2].sum(axis=1)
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
    # A score statistic cannot pass the number of rows. The likelihood ratio that it stands for can.
    statistics = np.log1p(np.maximum(out.T[_STATISTICS] / -(model.n_rows * len(residuals)), -0.999))
    statistics *= -max(model.n_rows - 2.5, 0) * model.n_outcomes
    return Hints(statistics, np.maximum(out.T[_FREEDOMS], 1) * model.n_outcomes)


def product_steps(model: Leftover, n_columns: int) -> float:
    return model.n_rows * n_columns * (n_columns * (len(model.residuals[0]) + 1) / 32 + 100)


def _unit_variance(centred: np.ndarray) -> np.ndarray:
    return centred / np.maximum(np.sqrt(np.mean(centred**2, axis=1, keepdims=True)), 1e-300)


def _weaker_given_other(left: np.ndarray, right: np.ndarray, scaled: np.ndarray) -> np.ndarray:
    """For each pair, the lesser of the squared scores that each member's trend has once the other's is known."""
    correlation = left @ right.T / left.shape[1]
    a, b = (scaled @ left.T)[:, :, None], (scaled @ right.T)[:, None, :]
    weaker = np.minimum(np.sum((a - correlation * b) ** 2, axis=0), np.sum((b - correlation * a) ** 2, axis=0))
    return weaker / np.maximum(1 - correlation**2, 1e-4)


def screen_products(model: Leftover, columns: np.ndarray, top: int) -> Nominees:
    """The pairs whose product or difference follows the residuals best, each with a chi-square score.

    Bins would blur a weak product, and the difference of two near-copies.
    """
    table, (residuals, variances) = model.terms.table, model.residuals
    standard = np.empty((len(columns), model.n_rows), np.float32)

    def standardise(span: tuple[int, int]) -> None:
        values = table.cells.numbers(columns[slice(*span)])
        n_clipped = model.n_rows // 200
        ends = np.sort(np.where(values == values, values, 0), axis=1)[:, [n_clipped, -1 - n_clipped]]
        values = np.clip(values, ends[:, :1], ends[:, 1:]) / np.maximum(abs(ends).max(axis=1, keepdims=True), 1e-300)
        present = values == values
        values = np.where(present, values - values.mean(axis=1, keepdims=True, where=present), 0)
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
