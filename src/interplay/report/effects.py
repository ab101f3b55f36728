"""Put the effects of a column's levels, or of a pair's cells, in the target's own units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from .heat import LEAST_ROWS, event_class
from .labelled import is_pool
from .wording import number

_MOST_INFLATION = 10  # of a variance: the usual sign that the other columns all but fix this one
_LARGEST_TO_DRAW = 1e300  # Differences could overflow.
_USUAL_FOR_CLASSES = 2.0  # times a plain share's variance; far more means that the classes are all but separated


class Level(NamedTuple):
    label: str
    n_rows: int
    mean: float  # as the rows are
    effect: float  # where the other columns put it if they are held equal, with its interval
    low: float
    high: float


@dataclass(frozen=True)
class Outcome:
    """What the numbers are: the target's "mean", a "share" of the rows, or the "risk" relative to the average row."""

    kind: str
    average: float
    spread: float = 0.0  # of the means on the page, beside which a small difference must look small
    shown_class: str | None = None  # None for the share with a survival target's event

    def show(self, value: float) -> str:
        if self.kind == "share":
            return (
                f"{value:.0%}"
                if 0.0995 <= value <= 0.99 or round(value, 9) in (0, 1)
                else f"{value:.1%}"
                if value >= 0.001
                else f"{value:.2%}"
            )
        if self.kind == "risk":
            return f"{number(value)}×"
        size = min(max(abs(self.average), self.spread) / 100, self.spread / 10)
        if not 1e-7 < size < 1e12:
            return number(value)
        decimals = -math.floor(math.log10(size))
        return f"{round(value, decimals):z,.{max(decimals, 0)}f}".replace("-", "−")


@dataclass(frozen=True)
class Profile:
    """The target at each level of one column. Unless it `is_adjusted`, effects and intervals are just the means."""

    column: int
    outcome: Outcome
    levels: list[Level]
    is_ordered: bool
    is_adjusted: bool

    @property
    def extremes(self) -> tuple[Level, Level] | None:
        """The levels that are most surely high and low, if their intervals lie apart."""
        named = [level for level in self.levels if not is_pool(level.label)]
        high, low = max(named, key=lambda own: own.low), min(named, key=lambda own: own.high)
        return (high, low) if high.low > low.high else None

    @property
    def trend(self) -> int:
        """1 if each level lies above the one before, −1 if below, and else 0."""
        signs = np.sign(np.diff([level.effect for level in self.levels if level.label != "missing"]))
        return int(signs[0]) if self.is_ordered and len(signs) > 1 and (signs == signs[0]).all() else 0

    def _along(self, values: list[float]) -> np.ndarray:
        return np.log(values) if self.outcome.kind == "risk" else np.array(values)

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """The chart holds every dot, but cuts an interval that is far longer than the others."""
        _, _, means, effects, lows, highs = zip(*self.levels, strict=True)
        dots = self._along([self.outcome.average, *effects, *(() if self.outcome.kind == "risk" else means)])
        low, high = self._along(list(lows)), self._along(list(highs))
        reach = max(np.ptp(dots), np.median(high - low))
        start = min(dots.min(), max(low.min(), dots.min() - reach))
        stop = max(dots.max(), min(high.max(), dots.max() + reach))
        margin = max(self.outcome.spread / 2 - (stop - start), 0) / 2
        return start - margin, stop + margin

    def place(self, value: float) -> float:
        """From 0 to 1 along the chart."""
        low, high = self._ends
        return float(np.clip((self._along([value])[0] - low) / (high - low), 0, 1)) if high > low else 0.5


class Contrast(NamedTuple):
    """The four cells of a pair whose plain averages show its interaction most clearly."""

    outcome: Outcome
    firsts: list[str]  # two levels of the first column
    seconds: list[str]
    means: np.ndarray  # (firsts, seconds)


def _one_outcome(cells: pd.DataFrame, scale: str, classes: list[str]) -> tuple[Outcome, pd.DataFrame]:
    """Of many classes, the one whose share differs most between the cells. Cells with too few rows are left out."""
    shown = None
    if len(classes) > 2:
        n_classes = len(cells) // cells.index.droplevel(-1).nunique()
        shares = cells["mean"].to_numpy().reshape(-1, n_classes)
        sizes = cells["n_rows"].to_numpy()[::n_classes]
        place = int((sizes @ abs(shares - sizes @ shares / sizes.sum())).argmax())
        shown, cells = str(cells.index[place][-1]), cells.iloc[place::n_classes].droplevel(-1)
    elif classes and (shown := classes[event_class(classes)]) == classes[0]:
        cells = cells.assign(mean=1 - cells["mean"], effect=-cells["effect"], low=-cells["high"], high=-cells["low"])
    is_shown = (cells["n_rows"] >= LEAST_ROWS) & (cells["mean"].abs() < _LARGEST_TO_DRAW)
    average, cells = cells["mean"] @ (cells["n_rows"] / cells["n_rows"].sum()), cells[is_shown]
    spread = float(cells["mean"].max() - cells["mean"].min())
    return Outcome("mean" if scale == "units" else "share", float(average), spread, shown), cells


def _variance_per_row(outcome: Outcome, cells: pd.DataFrame) -> float:
    """About the same for every column that varies freely beside the others. Infinite where they fix a level."""
    sizes = cells["n_rows"]
    variances = cells["std_error"] ** 2 * sizes / (1 - sizes / sizes.sum())
    variances *= outcome.average * (1 - outcome.average) if outcome.shown_class else 1
    return float(variances.median()) if np.isfinite(variances).all() else math.inf


def _profile(column: int, outcome: Outcome, cells: pd.DataFrame, scale: str | None, is_number: bool) -> Profile:
    estimates = cells[["effect", "low", "high"]]
    if scale is None:
        estimates = cells[["mean"] * 3]
    elif scale == "log-hazard":
        outcome, estimates = Outcome("risk", 1.0), np.exp(estimates.clip(-100, 100))
    else:
        estimates = outcome.average + estimates if scale == "units" else expit(logit(outcome.average) + estimates)
    levels = list(map(Level._make, pd.concat([cells[["n_rows", "mean"]], estimates], axis=1).itertuples()))
    is_ordered = is_number or pd.to_numeric(cells.index.drop("missing", errors="ignore"), "coerce").notna().all()
    levels = levels if is_ordered else sorted(levels, key=lambda level: (is_pool(level.label), -level.effect))
    return Profile(column, outcome, levels, bool(is_ordered), scale is not None)


def profiles(
    effects: Mapping[int, pd.DataFrame], scale: str, classes: list[str], is_number: np.ndarray
) -> list[Profile]:
    """From what a selector's `effects` gives for some columns.

    A month cannot change while the day of the year is held equal. Such a column is shown by its plain averages.
    """
    tables = {column: _one_outcome(cells, scale, classes) for column, cells in effects.items()}
    variances = {column: _variance_per_row(*table) for column, table in tables.items() if len(table[1]) > 1}
    spread = max((tables[column][0].spread for column in variances), default=0)
    tables = {column: (replace(outcome, spread=spread), cells) for column, (outcome, cells) in tables.items()}
    most = _MOST_INFLATION * min([*variances.values(), _USUAL_FOR_CLASSES if classes else math.inf])
    return [
        _profile(column, *tables[column], scale if variance < most else None, is_number[column])
        for column, variance in variances.items()
    ]


def contrast(cells: pd.DataFrame, scale: str, classes: list[str]) -> Contrast | None:
    """None if no four cells have enough rows."""
    outcome, cells = _one_outcome(cells, scale, classes)
    (down, firsts), (across, seconds) = (cells.index.get_level_values(side).factorize() for side in (0, 1))
    means, sizes = grid = np.full((2, len(firsts), len(seconds)), np.nan)
    grid[:, down, across] = cells[["mean", "n_rows"]].to_numpy().T
    values, variances = means, 1 / sizes
    if outcome.kind == "share":  # On the scale of the test, with half a row added to each side.
        hits, misses = means * sizes + 0.5, (1 - means) * sizes + 0.5
        values, variances = np.log(hits / misses), 1 / hits + 1 / misses
    steps, noise = values[:, None] - values, variances[:, None] + variances
    clarity = np.nan_to_num(abs(steps[..., None] - steps[:, :, None]) / np.sqrt(noise[..., None] + noise[:, :, None]))
    if not clarity.any():
        return None
    rows, columns = np.sort(np.reshape(np.unravel_index(clarity.argmax(), clarity.shape), (2, 2)))
    return Contrast(outcome, firsts[rows].tolist(), seconds[columns].tolist(), means[np.ix_(rows, columns)])
