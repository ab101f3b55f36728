"""Shade a heat map by how far each cell lies from the whole table."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .wording import number

LEAST_ROWS = 5  # Fewer give a number that is mostly noise, and may give a person away.
_FULL_SHADE_ERRORS = 4


@dataclass(frozen=True)
class HeatMap:
    """The target by the values of two columns: the first runs down, and the second across."""

    columns: tuple[int, int]
    labels: tuple[list[str], list[str]]
    rows: np.ndarray  # how many fall in each cell
    totals: np.ndarray  # how many of those have `shown_class`, or the sum of their target
    shown_class: str | None  # None for a numeric target


class Cell(NamedTuple):
    text: str
    rows: int
    shade: float  # from -1, far below the whole table, to 1


def event_class(classes: list[str]) -> int:
    """Which of two classes reads as the event."""
    return int(classes[1].lower() not in ("control", "healthy", "normal", "unaffected", "wild type"))


def _with_margins(table: np.ndarray) -> np.ndarray:
    table = np.column_stack([table, table.sum(1)])
    return np.vstack([table, table.sum(0)])


def shade_cells(heat_map: HeatMap) -> list[list[Cell]]:
    """The last cell of each line, and the last line, take one column alone."""
    rows = _with_margins(heat_map.rows)
    means, is_filled = _with_margins(heat_map.totals) / np.maximum(rows, 1), rows >= LEAST_ROWS
    distances = np.where(is_filled, means - means[-1, -1], 0)
    full_shade = np.abs(distances).max()
    if heat_map.shown_class is not None:  # Shares that differ by chance alone should look pale.
        error = np.sqrt(means[-1, -1] * (1 - means[-1, -1]) * heat_map.rows.size / max(rows[-1, -1], 1))
        full_shade = max(full_shade, min(_FULL_SHADE_ERRORS * error, 0.5))

    def cell(place: tuple[int, int]) -> Cell:
        text = number(means[place]) if heat_map.shown_class is None else f"{means[place]:.0%}"
        return Cell(text if is_filled[place] else "", int(rows[place]), float(distances[place] / (full_shade or 1)))

    return [[cell((down, across)) for across in range(rows.shape[1])] for down in range(rows.shape[0])]
