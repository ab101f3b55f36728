"""Lay out the pictures of a genome: the Manhattan plot, the QQ plot and the map of pairs."""

import math
from collections.abc import Iterable

import numpy as np

from .study import Survey

WIDTH, HEIGHT, SIDE = 840, 220, 340  # of the Manhattan plot, and of each square one
_GAP = 0.004  # of the genome, between chromosomes
_LEAST_LABELLED = 11  # pixels of a chromosome

type Tick = tuple[float, str]


class Axis:
    """The chromosomes end to end, from 0 to 1."""

    def __init__(self, survey: Survey) -> None:
        present, firsts = np.unique(survey.chromosomes, return_index=True)
        self.names = [survey.names[chromosome] for chromosome in present]
        self._lows = np.minimum.reduceat(survey.positions, firsts)
        lengths = np.maximum.reduceat(survey.positions, firsts) - self._lows + 1.0
        gap = lengths.sum() * min(_GAP, 0.1 / len(present))
        self._scale = 1 / (lengths.sum() + gap * len(present))
        self.edges = np.append(0, np.cumsum(lengths + gap)) * self._scale
        self._starts = self.edges[:-1] + gap * self._scale / 2
        self.places = self._at(present.searchsorted(survey.chromosomes), survey.positions)

    def _at(self, chromosomes: np.ndarray, positions: np.ndarray) -> np.ndarray:
        return self._starts[chromosomes] + (positions - self._lows[chromosomes]) * self._scale

    def locate(self, row: dict) -> list[float]:
        """Of those members of a set that lie on a known chromosome."""
        loci = [own for own in zip(row["chromosome"], row["position"], strict=True) if own[0] in self.names]
        return sorted(float(self._at(np.array(self.names.index(name)), position).clip(0, 1)) for name, position in loci)

    def ticks(self, length: float) -> list[Tick]:
        """A label for each chromosome that has room for one."""
        ticks: list[Tick] = [(-_LEAST_LABELLED, "")]
        for middle, name in zip(length * (self.edges[:-1] + self.edges[1:]) / 2, self.names, strict=True):
            label = name.removeprefix("chr")[:10]
            if middle - ticks[-1][0] >= _LEAST_LABELLED * (len(label) + len(ticks[-1][1]) + 1) / 3:
                ticks.append((float(middle), label))
        return ticks[1:]


def _dots(x: np.ndarray, y: np.ndarray) -> str:
    """A path with a dot for each pixel that is hit, so that a million variants make a small page."""
    pixels = np.unique(np.rint(x).astype(int) * (HEIGHT + SIDE) + np.rint(y).astype(int))
    return "".join(f"M{x} {y}h0" for x, y in zip(*np.divmod(pixels, HEIGHT + SIDE), strict=True))


def _scale(highest: float, length: float) -> tuple[float, list[Tick]]:
    """Pixels a unit, and round ticks from 0 to past `highest`."""
    power = 10 ** math.floor(math.log10(max(highest, 5) / 5))
    step = next(step * power for step in (1, 2, 5, 10) if 5 * step * power >= highest)
    top = step * max(math.ceil(highest / step), 1)
    return length / top, [(value * length / top, str(value)) for value in range(0, top + 1, step)]


def manhattan(survey: Survey, axis: Axis, loci: Iterable[dict]) -> dict:
    unit, ticks = _scale(max(float(survey.heights.max()), survey.level), HEIGHT)
    x, y = WIDTH * axis.places, HEIGHT - unit * survey.heights
    is_odd = np.unique(survey.chromosomes, return_inverse=True)[1] % 2 == 1
    marked = [
        (int(abs(axis.places - place).argmin()), row["features"][0]) for row in loci for place in axis.locate(row)
    ]
    marks, taken = [], list[tuple[float, float]]()
    for variant, name in marked:
        has_room = y[variant] < HEIGHT - unit * survey.level
        has_room &= all(abs(x[variant] - left) > 95 or abs(y[variant] - top) > 16 for left, top in taken)
        taken += [(x[variant], y[variant])] * int(has_room)
        marks.append((float(x[variant]), float(y[variant]), name, has_room))
    return {
        "dots": [_dots(x[own], y[own]) for own in (~is_odd, is_odd)],
        "level": HEIGHT - unit * survey.level,
        "marks": marks,
        "heights": ticks,
        "chromosomes": axis.ticks(WIDTH),
    }


def quantiles(survey: Survey) -> dict:
    observed = np.sort(survey.heights)[::-1]
    expected = -np.log10((np.arange(len(observed)) + 0.5) / len(observed))
    (across, x_ticks), (up, y_ticks) = _scale(expected[0], SIDE), _scale(float(max(observed[0], expected[0])), SIDE)
    end = min(SIDE / across, SIDE / up)
    return {
        "dots": _dots(across * expected, SIDE - up * observed),
        "chance": (across * end, SIDE - up * end),
        "expected": x_ticks,
        "observed": y_ticks,
    }


def pair_map(axis: Axis, kinds: dict[str, list[dict]]) -> dict:
    """The earlier member runs along the bottom, and the later one up the side."""
    located = ((kind, row, axis.locate(row)) for kind, rows in kinds.items() for row in rows)
    marks = [(SIDE * at[0], SIDE * (1 - at[1]), kind, row["features"]) for kind, row, at in located if len(at) == 2]
    return {
        "marks": marks,
        "edges": (SIDE * axis.edges[:: 1 + len(axis.edges) // 60]).tolist(),
        "chromosomes": axis.ticks(SIDE),
    }
