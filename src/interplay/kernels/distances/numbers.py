"""Exact differences between rows in dense numeric columns. A gap is NaN, and differs by 0."""

from typing import Any, NamedTuple

import numpy as np

from ..jit import helper, inline, kernel
from ..simd.vectors import DOUBLES, absolute, lane, larger, load, smaller, splat, store
from .neighbours import Sets

ROW_TILE = 4
BLOCK = 2 * DOUBLES  # columns
_WITHOUT_GAPS, _ABSOLUTE, _SQUARED = range(3)
_COLUMNS_PER_PASS = 128
_ROWS_PER_BAND = 2048  # Their part of a block stays in the cache.
_SHORTEST_RUN = 16  # members, on average, or bands do not pay


class Blocks(NamedTuple):
    values: np.ndarray  # (blocks, rows, 16 columns), padded with zeros both ways
    n_columns: int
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
def pack_blocks(columns: np.ndarray, blocks: np.ndarray) -> None:
    """Scale each of `columns`, (columns, rows), to [0, 1] in place, and copy them into the first of `blocks`."""
    for first in range(0, len(columns), BLOCK):
        group, block = columns[first : first + BLOCK], blocks[first // BLOCK]
        for column in range(len(group)):
            values = group[column]
            low, high = _extremes(values)
            half_range = max(high / 2 - low / 2, 5e-324)  # A whole range can overflow.
            for row in range(len(values)):
                values[row] = (values[row] / 2 - low / 2) / half_range
        for row in range(group.shape[1]):
            for column in range(len(group)):
                block[row, column] = group[column, row]


@inline
def _difference(a: Any, b: Any, kind: int) -> Any:
    if kind == _WITHOUT_GAPS:
        return absolute(a - b)
    difference = larger(absolute(a - b), splat(0.0))
    return difference * difference if kind == _SQUARED else difference


@inline
def _kind(blocks: Blocks, stop: int) -> int:
    """The cheapest that is right for the columns up to `stop`."""
    if blocks.squared:
        return _SQUARED
    return _WITHOUT_GAPS if min(stop, blocks.n_columns) <= blocks.n_whole else _ABSOLUTE


@helper
def _copy_row(values: np.ndarray, row: int, start: int, stop: int, out: np.ndarray, place: int) -> None:
    for first in range(start, stop, BLOCK):
        line, part = values[first // BLOCK, row], out[first - start :]
        for column in range(min(BLOCK, stop - first)):
            part[column, place] = line[column]


@inline
def _add_tile(own: np.ndarray, others: np.ndarray, count: int, kind: int, out: np.ndarray, at: int) -> None:
    a = b = c = d = splat(0.0)
    for column in range(np.uint64(count)):
        theirs = load(others, np.int64(column) * DOUBLES)
        a += _difference(splat(own[column, 0]), theirs, kind)
        b += _difference(splat(own[column, 1]), theirs, kind)
        c += _difference(splat(own[column, 2]), theirs, kind)
        d += _difference(splat(own[column, 3]), theirs, kind)
    for sums in (a, b, c, d):
        store(out, at, load(out, at) + sums)
        at += out.shape[1]


@kernel
def add_number_distances(blocks: Blocks, rows: np.ndarray, first: int, out: np.ndarray) -> None:
    """Add the distances from `rows` to the rows from `first` on, or from a little earlier."""
    own = np.zeros((len(out) // ROW_TILE, _COLUMNS_PER_PASS, ROW_TILE))
    others = np.empty((_COLUMNS_PER_PASS, DOUBLES))
    for start in range(0, blocks.n_columns, _COLUMNS_PER_PASS):
        stop = min(start + _COLUMNS_PER_PASS, blocks.n_columns)
        kind = _kind(blocks, stop)
        for index in range(len(rows)):
            _copy_row(blocks.values, rows[index], start, stop, own[index // ROW_TILE], index % ROW_TILE)
        for other in range(first - first % DOUBLES, out.shape[1], DOUBLES):
            for place in range(DOUBLES):
                _copy_row(blocks.values, other + place, start, stop, others, place)
            for tile in range(len(own)):
                at = tile * ROW_TILE * out.shape[1] + other
                if kind == _WITHOUT_GAPS:  # Its own copy of the loop, free of the other terms.
                    _add_tile(own[tile], others, stop - start, _WITHOUT_GAPS, out, at)
                else:
                    _add_tile(own[tile], others, stop - start, kind, out, at)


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
            if stop > start and (as_miss or as_hit):
                out.places[count, 0], out.places[count, 1], out.places[count, 2] = sets.rows[index], start, stop
                out.weights[count, 0], out.weights[count, 1] = as_miss, as_hit
                count += 1
    return count


@inline
def _sum_runs(values: np.ndarray, members: np.ndarray, runs: _Runs, kind: int) -> tuple:
    """A block's weighted differences among misses, and then among hits, each as two vectors."""
    miss_low = miss_high = hit_low = hit_high = splat(0.0)
    for run in range(len(runs.places)):
        at = runs.places[run, 0] * BLOCK
        own_low, own_high = load(values, at), load(values, at + DOUBLES)
        low = high = splat(0.0)
        for place in range(np.uint64(runs.places[run, 1]), np.uint64(runs.places[run, 2])):
            at = members[place] * BLOCK
            low += _difference(own_low, load(values, at), kind)
            high += _difference(own_high, load(values, at + DOUBLES), kind)
        as_miss, as_hit = splat(runs.weights[run, 0]), splat(runs.weights[run, 1])
        miss_low, miss_high = miss_low + as_miss * low, miss_high + as_miss * high
        hit_low, hit_high = hit_low + as_hit * low, hit_high + as_hit * high
    return miss_low, miss_high, hit_low, hit_high


@kernel
def add_number_differences(blocks: Blocks, sets: Sets, out: np.ndarray) -> None:
    """Add each pair's weighted difference to out[channel, column]."""
    n_rows, n_sets = blocks.values.shape[1], len(sets.rows)
    band = _ROWS_PER_BAND if sets.starts[-1] * _ROWS_PER_BAND > _SHORTEST_RUN * n_sets * n_rows else n_rows
    most = n_sets * (n_rows // band + 1)
    room, cursors = _Runs(np.empty((most, 3), np.intp), np.empty((most, 2))), np.empty(n_sets, np.intp)
    for channel in range(0, len(out), 2):
        count = _cut_runs(sets, channel, n_rows, band, cursors, room)
        runs = _Runs(room.places[:count], room.weights[:count])
        for block in range(len(blocks.values)):
            values, kind = blocks.values[block], _kind(blocks, (block + 1) * BLOCK)
            if kind == _WITHOUT_GAPS:
                sums = _sum_runs(values, sets.members, runs, _WITHOUT_GAPS)
            else:
                sums = _sum_runs(values, sets.members, runs, kind)
            for part in range(4):
                at = (channel + part // 2) * out.shape[1] + block * BLOCK + part % 2 * DOUBLES
                store(out, at, load(out, at) + sums[part])
