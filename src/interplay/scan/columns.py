"""Score every column against a model's residuals, alone or within the cells of other columns."""

import numpy as np

from ..execution import run_tiles, spans
from ..kernels.codes import MISSING, Codes
from ..kernels.columns import TREND, Scratch, score_columns
from ..table.stored import let_go

_CYCLES_PER_TILE = 1 << 23
_FEWEST_COLUMNS = 6  # of a tile, since neighbours share a pass over the rows


def column_cost(codes: Codes, columns: np.ndarray, n_outcomes: int, n_cells: int = 1) -> float:
    """The processor cycles that `column_scores` takes."""
    entries = np.where(codes.slot[columns] >= 0, codes.dense.shape[1], codes.stop[columns] - codes.start[columns])
    return n_outcomes * float(np.sum(2 * entries + 20 * n_cells * codes.levels[columns]))


def best_surprise(statistics: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """How far each column's best statistic lies above its freedom, on Fisher's square-root scale."""
    return (np.sqrt(statistics) - np.sqrt(freedom)).max(axis=1, initial=-np.inf).round(6)


def column_scores(
    codes: Codes,
    residuals: np.ndarray,
    variances: np.ndarray,
    columns: np.ndarray,
    is_nominal: np.ndarray,
    cells: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Rough chi-square statistics and their freedom, each as (columns, 3): for the levels, the trend and the gaps.

    `residuals` and `variances` are (outcomes, rows). Each column is centred within each of the `cells`.
    """
    n_outcomes, n_rows = residuals.shape
    cells = np.zeros(n_rows, np.int32) if cells is None else cells
    values = np.stack([residuals.T, variances.T], axis=2).reshape(n_rows, -1)
    values[cells == MISSING] = 0
    cells = np.maximum(cells, 0)
    totals = np.column_stack([np.bincount(cells, amounts) for amounts in values.T])
    (statistics, freedom), most_levels = np.zeros((2, len(columns), 3)), int(codes.levels[columns].max(initial=1))

    def score(span: tuple[int, int]) -> None:
        part, scratch = slice(*span), Scratch.make(n_rows, most_levels, *totals.shape)
        score_columns(codes, columns[part], cells, values, totals, scratch, statistics[part], freedom[part])
        let_go(codes.dense)

    width = len(columns) * _CYCLES_PER_TILE / (column_cost(codes, columns, n_outcomes, len(totals)) + 1)
    run_tiles(score, spans(len(columns), max(width, _FEWEST_COLUMNS)), "Screening columns")
    statistics[is_nominal[columns], TREND] = 0
    n_free = max(n_outcomes - 1, 1)
    return statistics * (n_free / n_outcomes), np.maximum(freedom, 1) * n_free
