"""Differences between rows in dense numeric columns. A gap is NaN, and differs by 0.

Distances decide who the neighbours are, so they are taken in double precision. A column's sum over the neighbours only
moves its score, so that is taken in single precision, over short runs.
"""

from typing import Any, NamedTuple

import numpy as np

from ..jit import helper, inline, kernel
from ..simd.vectors import DOUBLES, LANES, absolute, doubles, lane, larger, load, prefetch, smaller, splat, store
from .neighbours import Sets

ROW_TILE = 4
BLOCK = 2 * LANES  # columns
_WITHOUT_GAPS, _ABSOLUTE, _SQUARED = range(3)
_COLUMNS_PER_PASS = 128
_ROWS_PER_BAND = 2048  # Their part of a block stays in the cache.
_SHORTEST_RUN = 16  # members, on average, or bands do not pay
_LONGEST_RUN = 64  # Its sum keeps about seven digits.


class Scaled(NamedTuple):
    """Columns scaled to [0, 1], padded with zeros."""

    panels: np.ndarray  # float64, (panels, columns, 16 rows)
    blocks: np.ndarray  # float32, (blocks, rows, 32 columns)
    n_whole: int  # The columns without gaps come first.
    squared: bool


@helper
def _extremes(values: np.ndarray) -> tuple[float, float]:
    lows, highs = splat(np.inf), splat(-np.inf)
    for at in range(0, len(values) - DOUBLES + 1, DOUBLES):
        lows, highs = smaller(load(values, at), lows), larger(load(values, at), highs)
    low, high = np.inf, -np.inf
    for place in range(DOUBLES):
        value = values[max(len(values) - 1 - place, 0)]  # The vectors may have left the last few.
        low, high = np.fmin(min(low, lane(lows, place)), value), np.fmax(max(high, lane(highs, place)), value)
    return low, high


@kernel
def pack_numbers(columns: np.ndarray, first: int, out: Scaled) -> None:
    """Scale `columns`, (columns, rows), to [0, 1] in place, and store them from the column `first` of a block on."""
    for start in range(0, len(columns), BLOCK):
        group, block = columns[start : start + BLOCK], out.blocks[(first + start) // BLOCK]
        for column in range(len(group)):
            values = group[column]
            low, high = _extremes(values)
            half_range = max(high / 2 - low / 2, 5e-324)  # A whole range can overflow.
            for row in range(len(values)):
                values[row] = (values[row] / 2 - low / 2) / half_range
        for top in range(0, group.shape[1], LANES):
            panel, rows = out.panels[top // LANES, first + start :], block[top:]
            for column in range(len(group)):
                values = group[column, top : top + LANES]
                for row in range(np.uint64(len(values))):
                    panel[column, row] = rows[row, column] = values[row]


@inline
def _difference(a: Any, b: Any, zero: Any, kind: int) -> Any:
    if kind == _WITHOUT_GAPS:
        return absolute(a - b)
    difference = larger(absolute(a - b), zero)
    return difference * difference if kind == _SQUARED else difference


@inline
def _kind(scaled: Scaled, stop: int) -> int:
    """The cheapest that is right for the columns up to `stop`."""
    if scaled.squared:
        return _SQUARED
    return _WITHOUT_GAPS if min(stop, scaled.panels.shape[1]) <= scaled.n_whole else _ABSOLUTE


@inline
def _add_tile(own: np.ndarray, others: np.ndarray, half: int, kind: int, out: np.ndarray, at: int) -> None:
    a = b = c = d = zero = splat(0.0)
    for column in range(np.uint64(len(others))):
        theirs = load(others, np.int64(column) * LANES + half)
        a += _difference(splat(own[column, 0]), theirs, zero, kind)
        b += _difference(splat(own[column, 1]), theirs, zero, kind)
        c += _difference(splat(own[column, 2]), theirs, zero, kind)
        d += _difference(splat(own[column, 3]), theirs, zero, kind)
    for sums in (a, b, c, d):
        store(out, at, load(out, at) + sums)
        at += out.shape[1]


@kernel
def add_number_distances(scaled: Scaled, rows: np.ndarray, first: int, out: np.ndarray) -> None:
    """Add the distances from `rows` to the rows from `first` on, or from a little earlier."""
    own = np.zeros((len(out) // ROW_TILE, _COLUMNS_PER_PASS, ROW_TILE))
    for start in range(0, scaled.panels.shape[1], _COLUMNS_PER_PASS):
        stop = start + _COLUMNS_PER_PASS
        kind = _kind(scaled, stop)
        for index in range(len(rows)):
            values, tile = scaled.panels[rows[index] // LANES, start:stop], index // ROW_TILE
            for column in range(len(values)):
                own[tile, column, index % ROW_TILE] = values[column, rows[index] % LANES]
        for other in range(first - first % DOUBLES, out.shape[1], DOUBLES):
            others = scaled.panels[other // LANES, start:stop]
            for tile in range(len(own)):
                at = tile * ROW_TILE * out.shape[1] + other
                if kind == _WITHOUT_GAPS:  # Its own copy of the loop, free of the other terms.
                    _add_tile(own[tile], others, other % LANES, _WITHOUT_GAPS, out, at)
                else:
                    _add_tile(own[tile], others, other % LANES, kind, out, at)


class _Runs(NamedTuple):
    """Parts of sets, each with its row, its range of members, and its weights as a miss and as a hit."""

    places: np.ndarray
    weights: np.ndarray


@helper
def _cut_runs(sets: Sets, channel: int, n_rows: int, band: int, cursors: np.ndarray, out: _Runs) -> int:
    """Cut the sets that count in a pair of channels where their members enter a new band of rows. Count the runs."""
    count = 0
    for bound in range(band, n_rows + band, band):
        for index in range(len(sets.rows)):
            as_miss, as_hit = sets.weights[index, channel], sets.weights[index, channel + 1]
            start = stop = cursors[index] if bound > band else sets.starts[index]
            while stop < sets.starts[index + 1] and sets.members[stop] < bound:
                stop += 1
            cursors[index] = stop
            for first in range(start, stop if as_miss or as_hit else start, _LONGEST_RUN):
                out.places[count, 0], out.places[count, 1] = sets.rows[index], first
                out.places[count, 2] = min(first + _LONGEST_RUN, stop)
                out.weights[count, 0], out.weights[count, 1] = as_miss, as_hit
                count += 1
    return count


@inline
def _add_weighted(low: Any, high: Any, weight: float, out: np.ndarray, at: int) -> None:
    for sums in doubles(low) + doubles(high):
        store(out, at, load(out, at) + splat(weight) * sums)
        at += DOUBLES


@inline
def _add_runs(
    block: np.ndarray, ahead: np.ndarray, members: np.ndarray, runs: _Runs, kind: int, out: np.ndarray, at: int
) -> None:
    """Add a block's weighted differences among misses to `out` from `at` on, and those among hits to the next line."""
    for run in range(len(runs.places)):
        row, start, stop = runs.places[run, 0], np.uint64(runs.places[run, 1]), np.uint64(runs.places[run, 2])
        own_low, own_high = load(block, row * BLOCK), load(block, row * BLOCK + LANES)
        low = high = zero = splat(np.float32(0))
        for place in range(start, stop):
            low += _difference(own_low, load(block, members[place] * BLOCK), zero, kind)
            high += _difference(own_high, load(block, members[place] * BLOCK + LANES), zero, kind)
        if stop - start < _SHORTEST_RUN:  # So few rows follow no pattern that the processor could foresee.
            for place in range(start, stop):
                prefetch(ahead, members[place] * BLOCK)
                prefetch(ahead, members[place] * BLOCK + LANES)
        for side in range(2):
            if runs.weights[run, side]:
                _add_weighted(low, high, runs.weights[run, side], out, at + side * out.shape[1])


@kernel
def add_number_differences(scaled: Scaled, sets: Sets, out: np.ndarray) -> None:
    """Add each pair's weighted difference to out[channel, column]."""
    blocks, n_rows, n_sets = scaled.blocks, scaled.blocks.shape[1], len(sets.rows)
    band = _ROWS_PER_BAND if sets.starts[-1] * _ROWS_PER_BAND > _SHORTEST_RUN * n_sets * n_rows else n_rows
    most = n_sets * (n_rows // band + 1) + sets.starts[-1] // _LONGEST_RUN
    room, cursors = _Runs(np.empty((most, 3), np.intp), np.empty((most, 2))), np.empty(n_sets, np.intp)
    for channel in range(0, len(out), 2):
        count = _cut_runs(sets, channel, n_rows, band, cursors, room)
        runs = _Runs(room.places[:count], room.weights[:count])
        for index in range(len(blocks)):
            block, ahead = blocks[index], blocks[min(index + 1, len(blocks) - 1)]
            kind, at = _kind(scaled, (index + 1) * BLOCK), channel * out.shape[1] + index * BLOCK
            if kind == _WITHOUT_GAPS:
                _add_runs(block, ahead, sets.members, runs, _WITHOUT_GAPS, out, at)
            else:
                _add_runs(block, ahead, sets.members, runs, kind, out, at)
