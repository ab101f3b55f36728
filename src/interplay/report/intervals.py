"""A page of titled tables whose cells may be estimates with intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .page import Report, render


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class IntervalTable:
    """Each row maps the same headings to text, numbers or intervals. Its first cell names it."""

    title: str
    rows: Sequence[Mapping[str, str | float | Interval | None]]
    caption: str = ""
    reference: float | None = None  # marked by a dashed line behind every interval

    @cached_property
    def _ends(self) -> tuple[float, float]:
        values = [end for row in self.rows for cell in row.values() if isinstance(cell, Interval) for end in cell]
        finite = [value for value in [*values, self.reference] if value is not None and math.isfinite(value)]
        return min(finite, default=0), max(finite, default=0)

    def place(self, value: float) -> float | None:
        """In percent of the one axis that the table's intervals share. None for a value that has no place on it."""
        low, high = self._ends
        if not math.isfinite(value):
            return None
        return 100 * (value - low) / (high - low) if high > low else 50


def interval_report(
    title: str, tables: Sequence[IntervalTable], *, lead: Sequence[str] = (), notes: Sequence[str] = ()
) -> Report:
    """The sentences of `lead` open the page, and `notes` close it.

    >>> rows = [{"Method": "FCBF", "Accuracy": Interval(0.86, 0.83, 0.89), "Columns": 26}]
    >>> "0.860" in interval_report("Did selecting help?", [IntervalTable("Scores", rows, reference=0.5)]).html
    True
    """
    return render("intervals.html", title=title, tables=tables, lead=lead, notes=notes)
