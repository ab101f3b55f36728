"""The few counts that a report needs from the training data, taken while that is still at hand."""

from dataclasses import dataclass

import numpy as np

from ..measures.pairs import MOST_ROWS, PairTables
from ..table import Table, Target
from ..table.labelled import label_columns, label_target
from .selection import Selection

_MOST_COLUMNS = 12
_LEADING_GROUPS = 4


@dataclass(frozen=True)
class Evidence:
    """Its size does not grow with the table."""

    columns: list[int]  # their positions in the table, best first; `tables` and `labels` follow this order
    labels: list[list[str]]
    target: str | None
    classes: list[str]
    n_rows: int  # that were counted
    tables: PairTables

    @classmethod
    def gather(cls, table: Table, target: Target | None, selection: Selection, best_first: np.ndarray) -> "Evidence":
        columns, rows = _leading_columns(table, selection, best_first), np.arange(table.n_rows)
        if table.n_rows > MOST_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(table.n_rows, MOST_ROWS, replace=False))
        labelled = label_columns(table, columns, rows) if len(columns) else []
        levels = np.array([column.levels for column in labelled], np.intp).reshape(len(columns), len(rows))
        classes, class_labels = (np.zeros_like(rows), []) if target is None else label_target(target, rows)
        values = target.values[rows] if target is not None and target.is_numeric else None
        name, labels = None if target is None else target.name, [column.labels for column in labelled]
        return cls(columns.tolist(), labels, name, class_labels, len(rows), PairTables.count(levels, classes, values))


def _leading_columns(table: Table, selection: Selection, best_first: np.ndarray) -> np.ndarray:
    """The best columns, with room made for the strongest interactions."""
    groups = [] if selection.interactions is None else selection.interactions["features"].tolist()
    members = [table.names.get_loc(name) for group in groups[:_LEADING_GROUPS] for name in group]
    judged = best_first[~(table.is_constant | table.is_identifier)[best_first]]
    wanted = np.zeros(table.n_columns, bool)
    wanted[list(dict.fromkeys([*members, *judged[:_MOST_COLUMNS].tolist()]))[:_MOST_COLUMNS]] = True
    return best_first[wanted[best_first]]
