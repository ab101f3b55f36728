"""The few counts that a report needs from the training data."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..report.labelled import Sample, sample_columns, sample_target
from ..report.pairs import MOST_ROWS, PairTables
from ..table import Table, Target, sample_rows
from .selection import Selection

_MOST_COLUMNS = 12
_LEADING_GROUPS = 4
_LARGEST_TO_AVERAGE = np.finfo(float).max / MOST_ROWS


class ReportCounts(NamedTuple):
    """Its size does not grow with the table."""

    columns: list[int]  # their positions in the table, best first; `tables` and `labels` follow this order
    labels: list[list[str]]
    target: str | None
    classes: list[str]
    n_rows: int  # that were counted
    tables: PairTables


@dataclass(frozen=True)
class ReportSample:
    """The cells behind `ReportCounts`. Most fits are never reported, so counting waits for a report or a pickle."""

    columns: list[int]
    samples: list[Sample]
    target_name: str | None
    target: Sample | None
    n_rows: int

    @classmethod
    def of(cls, table: Table, target: Target | None, selection: Selection, best_first: np.ndarray) -> ReportSample:
        columns, rows = _leading_columns(table, selection, best_first), None
        if table.n_rows > MOST_ROWS:
            rows = sample_rows(table.n_rows, MOST_ROWS, np.random.default_rng(0))
        samples = sample_columns(table, columns, rows) if len(columns) else []
        name, outcomes = (None, None) if target is None else (target.name, sample_target(target, rows))
        return cls(columns.tolist(), samples, name, outcomes, min(table.n_rows, MOST_ROWS))

    def count(self) -> ReportCounts:
        labelled = [sample.label() for sample in self.samples]
        levels = np.array([column.levels for column in labelled], np.intp).reshape(len(labelled), self.n_rows)
        classes, class_labels = (np.zeros(self.n_rows, np.intp), []) if self.target is None else self.target.label()
        values = self.target.values if self.target is not None and self.target.is_numeric else None
        if values is not None and abs(values).max() > _LARGEST_TO_AVERAGE:
            values = None  # Their sum would overflow, so the report shows their bins.
        labels, tables = [column.labels for column in labelled], PairTables.count(levels, classes, values)
        return ReportCounts(self.columns, labels, self.target_name, class_labels, self.n_rows, tables)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the counts, and never a row."""
        return ReportCounts, tuple(self.count())


def _leading_columns(table: Table, selection: Selection, best_first: np.ndarray) -> np.ndarray:
    """The best columns, with room made for the strongest interactions."""
    groups = [] if selection.interactions is None else selection.interactions["features"].tolist()
    members = [table.names.get_loc(name) for group in groups[:_LEADING_GROUPS] for name in group]
    judged = best_first[~(table.is_constant | table.is_identifier)[best_first]]
    wanted = np.zeros(table.n_columns, bool)
    wanted[list(dict.fromkeys([*members, *judged[:_MOST_COLUMNS].tolist()]))[:_MOST_COLUMNS]] = True
    return best_first[wanted[best_first]]
