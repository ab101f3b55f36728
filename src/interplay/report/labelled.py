"""A few columns in a few labelled levels each, for showing to a reader. Plain NumPy, so that it compiles nothing."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..kernels.codes import MISSING
from ..table.table import Table
from ..table.target import Target

_MOST_CATEGORIES, _NAMED_OF_MANY = 12, 9  # The months fit.
_FEWEST_DIGITS = 3  # at which a date has no time of day

Show = Callable[[float, int], str]  # a value, to so many significant digits


class Labelled(NamedTuple):
    levels: np.ndarray  # one per row, MISSING for a gap
    labels: list[str]  # a value, or a range of values


def _show_number(value: float, digits: int) -> str:
    is_whole = value.is_integer() or abs(value) >= 10 ** (digits - 1)
    return f"{value:.0f}" if is_whole and abs(value) < 1e15 else f"{value:.{digits}g}"


def _show_label(labels: np.ndarray, value: float, digits: int) -> str:
    return str(labels[int(value)])


def _show_date(value: float, digits: int) -> str:
    moment = np.datetime64(int(value), "s")
    return str(np.datetime_as_string(moment, "D" if digits == _FEWEST_DIGITS else "s")).replace("T", " ")


def _tell_apart(values: list[float], n_leading: int, show: Show) -> list[str]:
    """Show the values with the fewest digits at which the leading ones differ."""
    for digits in range(_FEWEST_DIGITS, 16):
        texts = [show(value, digits) for value in values]
        if len(set(texts[:n_leading])) == n_leading:
            break
    return texts


def _ranges(values: np.ndarray, show: Show) -> Labelled:
    """Four bins of about equal frequency, or three where rows are few."""
    ordered = np.sort(values[values == values])
    if not len(ordered):
        return Labelled(np.full(len(values), MISSING), [])
    bins = 4 if len(values) >= 128 else 3
    cuts = ordered[np.arange(1, bins) * len(ordered) // bins]
    starts, stops = ordered.searchsorted(cuts), ordered.searchsorted(cuts, "right")
    # A run of equal values goes whole to one side, and a run that spans a bin becomes a bin.
    edges = sorted({0, *starts.tolist(), *stops[stops - starts >= len(ordered) / bins].tolist(), len(ordered)})
    lows, highs = ordered[edges[:-1]], ordered[np.subtract(edges[1:], 1)]
    texts = _tell_apart([*lows.tolist(), *highs.tolist()], len(lows), show)
    ends = zip(texts[: len(lows)], texts[len(lows) :], strict=True)
    labels = [low if low == high else f"{low} to {high}" for low, high in ends]
    return Labelled(np.where(values == values, highs.searchsorted(values), MISSING), labels)


def _categories(values: np.ndarray, show: Show) -> Labelled:
    """The rarest of many categories become one."""
    distinct, counts = np.unique(values[values == values], return_counts=True)
    level_of, others = np.arange(len(distinct) + 1), []
    shown = level_of[:-1]
    if len(distinct) > _MOST_CATEGORIES:
        shown = np.sort(np.argsort(-counts, kind="stable")[:_NAMED_OF_MANY])
        level_of, others = np.full(len(level_of), len(shown)), [f"{len(distinct) - len(shown):,} others"]
        level_of[shown] = np.arange(len(shown))
    level_of[-1] = MISSING  # NaN sorts past every value.
    return Labelled(
        level_of[distinct.searchsorted(values)], _tell_apart(distinct[shown].tolist(), len(shown), show) + others
    )


def is_pool(label: str) -> bool:
    return bool(re.fullmatch(r"[\d,]+ others", label))


class Sample(NamedTuple):
    """A copy of some values of one column. Labelling them can wait, and needs no table."""

    values: np.ndarray
    is_numeric: bool
    show: Show

    def label(self) -> Labelled:
        return (_ranges if self.is_numeric else _categories)(self.values, self.show)


def _show(table: Table, column: int) -> Show:
    source, origin = table.cells.source, int(table.cells.columns[column])
    if origin in source.labels:
        return partial(_show_label, source.labels[origin])
    return _show_date if origin in source.dates else _show_number


def name_values(table: Table, column: int, values: list[float]) -> list[str]:
    """Some distinct values of a column, as its reader knows them."""
    return _tell_apart(values, len(values), _show(table, column))


def sample_columns(table: Table, columns: np.ndarray, rows: np.ndarray | None = None) -> list[Sample]:
    cells, shows = replace(table.cells, columns=table.cells.columns[columns]), (_show(table, j) for j in columns)
    numbers = (cells if rows is None else cells.take_rows(rows)).numbers(np.arange(len(columns)))
    return list(map(Sample, numbers.copy(), table.is_numeric[columns].tolist(), shows, strict=True))


def sample_target(target: Target, rows: np.ndarray | None = None) -> Sample:
    if target.survival is not None:  # A reader is shown who had the event.
        events = target.survival.events if rows is None else target.survival.events[rows]
        return Sample(events.astype(np.int32), False, partial(_show_label, np.array(["no", "yes"])))
    show = _show_number if target.labels is None else partial(_show_label, target.labels)
    return Sample(target.values.copy() if rows is None else target.values[rows], target.is_numeric, show)
