"""Find the columns that could stand in for the kept ones."""

import numpy as np

from ..execution import spans
from ..information.crosstabs import Crosstabs
from ..kernels.codes import MISSING, Codes
from ..scan.plan import ALIKE, FEWEST_GROUPS
from ..table import Table, Target, take_rows
from ..table.codes import read_levels, take_columns

_BINS = 4
_MOST_ROWS = 200_000  # They measure a likeness to three digits.
_CELLS_PER_PASS, _COLUMNS_PER_PASS = 1 << 26, 1 << 17  # So many are held as bit planes, or as sums, at a time.


def _agree_throughout(codes: Codes, levels: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Two columns may share one level, such as "no internet service", and have nothing else in common."""
    sizes, agrees = np.bincount(levels[levels != MISSING]), np.ones(len(columns), bool)
    crosstabs = Crosstabs(take_columns(codes, columns))
    for level in np.argsort(-sizes, kind="stable")[:_BINS].tolist():
        if np.count_nonzero(np.delete(sizes, level) >= FEWEST_GROUPS) > 1:
            agrees &= crosstabs.against(np.where(levels == level, MISSING, levels)).symmetric_uncertainty >= ALIKE / 2
    return agrees


def representatives(table: Table, target: Target, kept: np.ndarray, is_spare: np.ndarray) -> np.ndarray:
    """For every column, the kept one that it is or could stand in for, or -1. Only a spare column can be a copy."""
    if table.n_rows > _MOST_ROWS and len(kept):
        table = take_rows(table, target.sample_rows(_MOST_ROWS, np.random.default_rng(0)))
    found, likeness = np.full(table.n_columns, -1), np.zeros(table.n_columns)
    spare, codes = table.usable[is_spare[table.usable]], table.binned(_BINS) if len(kept) else table.codes
    width = _COLUMNS_PER_PASS if table.cells.source.is_sparse else _CELLS_PER_PASS / table.n_rows
    for span in spans(len(spare) if len(kept) else 0, min(width, _COLUMNS_PER_PASS)):
        columns = spare[slice(*span)]
        crosstabs = Crosstabs(take_columns(codes, columns))
        for original in kept.tolist():
            entropies = crosstabs.against(levels := read_levels(codes, [original])[0])
            similarity = entropies.symmetric_uncertainty * (entropies.rows >= min(FEWEST_GROUPS, table.n_rows))
            if len(alike := np.flatnonzero((similarity >= ALIKE) & (similarity > likeness[columns]))):
                alike = alike[_agree_throughout(codes, levels, columns[alike])]
                found[columns[alike]], likeness[columns[alike]] = original, similarity[alike]
    found[kept] = kept
    return found
