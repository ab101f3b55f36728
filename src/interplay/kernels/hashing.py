"""One round of the search for sets of splits whose parity follows a sign, by meeting in the middle.

On a few random rows, a *key*, the parity of one half of such a set is likely to spell that of the other half and the
sign. So one half's candidates go in a table by their keys, and the other half's are looked up in it. Each match is
checked on 64 more rows, and the few that pass on the whole pool.

A set can be halved in several ways, and one is enough. A round therefore takes only the halves that have a given
value on the first rows of the key, a *slice*, which also keeps the table in the cache.
"""

from typing import Any, NamedTuple

import numpy as np

from .jit import helper, inline, kernel
from .simd.integers import at_most, count_bits, lowest_bit, total
from .simd.vectors import DOUBLES, load, splat
from .splits import POOL, WORDS

CHECK_ROWS, CHECK_PARTS = 64, 4  # The rows come from several words, so that rounds seldom share them.
_ABSENT = -1  # A member that a smaller half lacks. It indexes the zeros that end the sorted splits.


class Pool(NamedTuple):
    """The sides of each split on the pool's rows. The signs follow the last split."""

    lines: np.ndarray  # uint64, (splits + 1, WORDS)
    words: np.ndarray  # the same, transposed
    columns: np.ndarray  # of each split


class Shape(NamedTuple):
    """What all rounds have in common."""

    order: int
    slice_bits: int
    key_bits: int  # beside the slice's
    most_wrong: int  # of the rows of the check


class Best(NamedTuple):
    splits: np.ndarray  # (sets, order)
    margins: np.ndarray  # by how many of the pool's rows the parity agrees, or disagrees, more often; 0 for no set


class _Sorted(NamedTuple):
    """The splits in the order of their slices."""

    starts: np.ndarray  # of each slice
    slices: np.ndarray
    keys: np.ndarray
    checks: np.ndarray
    splits: np.ndarray


class _Table(NamedTuple):
    """Halves of one or two splits, in the order of their keys."""

    starts: np.ndarray  # of each key
    checks: np.ndarray
    members: np.ndarray  # (halves, 2), as places among the sorted splits


@kernel
def search_rounds(pool: Pool, shape: Shape, draws: np.ndarray, best: Best) -> None:
    """Run a round for each line of random whole numbers: a slice, the check's words, a pivot row and the key's rows."""
    n = len(pool.columns)
    keys, checks = np.empty(n + 1, np.uint64), np.empty(n + 1, np.uint64)
    places = np.zeros((3, n + 1), np.uint32)
    starts = np.empty((1 << shape.slice_bits) + 2, np.uint32)
    ordered = _Sorted(starts, places[0], places[1], np.zeros(n + 1, np.uint64), places[2])
    key_starts, runs = np.empty((1 << shape.key_bits) + 2, np.uint32), np.empty((n + 1, 3), np.intp)
    members, mask = np.empty(5, np.intp), (1 << shape.slice_bits) - 1
    for draw in draws:
        _read_keys(pool.words, draw, keys, checks)
        _sort_splits(keys, checks, shape.slice_bits, ordered)
        n_runs = _list_runs(ordered, _ABSENT, shape.order // 2, draw[0] & mask, runs)
        size = _count_halves(ordered, runs, n_runs, key_starts)
        if size == 0:
            continue
        table = _Table(key_starts, np.zeros(size + DOUBLES, np.uint64), np.empty((size, 2), np.int32))
        _fill_table(ordered, runs, n_runs, table)

        wanted, sign_key = (draw[0] ^ np.int64(keys[n])) & mask, np.uint32(keys[n] >> np.uint64(shape.slice_bits))
        n_probing = shape.order - shape.order // 2
        for first in range(n) if n_probing == 3 else range(_ABSENT, 0):
            for run in range(_list_runs(ordered, first, n_probing, wanted, runs)):
                second, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
                key = sign_key ^ ordered.keys[first] ^ ordered.keys[second]
                check = checks[n] ^ ordered.checks[first] ^ ordered.checks[second]
                last = _next_match(ordered, table, start, stop, key, check, shape.most_wrong)
                while last < stop:
                    members[0], members[1], members[2] = first, second, last
                    _weigh_matches(pool, ordered, table, members, key, check, shape.most_wrong, best)
                    last = _next_match(ordered, table, last + 1, stop, key, check, shape.most_wrong)


@helper
def _read_keys(words: np.ndarray, draw: np.ndarray, keys: np.ndarray, checks: np.ndarray) -> None:
    """Each split is turned over so that it is 0 on the pivot row. Then a parity and its opposite look alike."""
    one, pivot = np.uint64(1), draw[1 + CHECK_PARTS] % POOL
    line, shift = words[pivot % WORDS], np.uint64(pivot // WORDS)
    for split in range(len(keys)):
        checks[split] = np.uint64(0) - (line[split] >> shift & one)
        keys[split] = checks[split] & (one << np.uint64(len(draw) - 2 - CHECK_PARTS)) - one
    for part in range(CHECK_PARTS):
        width = CHECK_ROWS // CHECK_PARTS
        line, mask = words[draw[1 + part] % WORDS], np.uint64((1 << width) - 1) << np.uint64(width * part)
        for split in range(len(keys)):
            checks[split] ^= line[split] & mask
    for bit in range(len(draw) - 2 - CHECK_PARTS):
        row = draw[2 + CHECK_PARTS + bit] % POOL
        line, shift = words[row % WORDS], np.uint64(row // WORDS)
        for split in range(len(keys)):
            keys[split] ^= (line[split] >> shift & one) << np.uint64(bit)


@helper
def _clear(counts: np.ndarray) -> None:
    for place in range(len(counts)):
        counts[place] = 0


@helper
def _accumulate(counts: np.ndarray) -> int:
    running = 0
    for place in range(len(counts)):
        running += counts[place]
        counts[place] = running
    return running


@helper
def _sort_splits(keys: np.ndarray, checks: np.ndarray, slice_bits: int, out: _Sorted) -> None:
    """A counting sort. Counts lie two places up, and cursors one, so that each ends as the next slice's start."""
    mask, one, two = np.uint64((1 << slice_bits) - 1), np.uint64(1), np.uint64(2)
    _clear(out.starts)
    for split in range(len(keys) - 1):
        out.starts[(keys[split] & mask) + two] += 1
    _accumulate(out.starts)
    for split in range(len(keys) - 1):
        value = keys[split] & mask
        place = out.starts[value + one]
        out.starts[value + one] = place + 1
        out.slices[place], out.keys[place] = value, keys[split] >> np.uint64(slice_bits)
        out.checks[place], out.splits[place] = checks[split], split


@helper
def _list_runs(ordered: _Sorted, first: int, size: int, wanted: int, runs: np.ndarray) -> int:
    """List the halves in a slice that start with `first`, as a second member and a range of last ones. Count those."""
    n_runs, wanted = 0, wanted ^ ordered.slices[first]
    for second in range(first + 1, len(runs) - 1) if size > 1 else range(_ABSENT, 0):
        value = wanted ^ ordered.slices[second]
        start, stop = max(np.int64(ordered.starts[np.uint64(value)]), second + 1), ordered.starts[np.uint64(value + 1)]
        run = runs[np.uint64(n_runs)]
        run[0], run[1], run[2] = second, start, stop
        n_runs += int(start < stop)
    return n_runs


@helper
def _count_halves(ordered: _Sorted, runs: np.ndarray, n_runs: int, starts: np.ndarray) -> int:
    _clear(starts)
    for run in range(n_runs):
        key = ordered.keys[runs[run, 0]]
        for last in range(runs[run, 1], runs[run, 2]):
            starts[np.uint64(key ^ ordered.keys[np.uint64(last)]) + np.uint64(2)] += 1
    return _accumulate(starts)


@helper
def _fill_table(ordered: _Sorted, runs: np.ndarray, n_runs: int, table: _Table) -> None:
    for run in range(n_runs):
        second = runs[run, 0]
        key, check = ordered.keys[second], ordered.checks[second]
        for last in range(runs[run, 1], runs[run, 2]):
            cursor = np.uint64(key ^ ordered.keys[np.uint64(last)]) + np.uint64(1)
            place = table.starts[cursor]
            table.starts[cursor] = place + 1
            table.checks[place] = check ^ ordered.checks[np.uint64(last)]
            table.members[place, 0], table.members[place, 1] = second, last


@inline
def _passing(table: _Table, place: Any, check: int, most_wrong: int) -> int:
    """A bit for each of the next eight halves that passes the check. Those past a key's end are harmless."""
    return at_most(count_bits(load(table.checks, place) ^ splat(np.uint64(check))), splat(np.uint64(most_wrong)))


@inline
def _next_match(ordered: _Sorted, table: _Table, start: int, stop: int, key: int, check: int, most_wrong: int) -> int:
    for last in range(start, stop):
        cell = np.uint64(key ^ ordered.keys[np.uint64(last)])
        place, whole = np.int64(table.starts[cell]), check ^ ordered.checks[np.uint64(last)]
        while True:
            if _passing(table, place, whole, most_wrong):
                return last
            place += DOUBLES
            if place >= np.int64(table.starts[cell + np.uint64(1)]):
                break
    return stop


@helper
def _weigh_matches(
    pool: Pool, ordered: _Sorted, table: _Table, members: np.ndarray, key: int, check: int, most_wrong: int, best: Best
) -> None:
    """`members` starts with a half that has matches in the table."""
    cell, whole = np.int64(key ^ ordered.keys[members[2]]), check ^ ordered.checks[members[2]]
    stop = table.starts[cell + 1]
    for first in range(np.int64(table.starts[cell]), stop, DOUBLES):
        passing = _passing(table, first, whole, most_wrong) & (1 << min(stop - first, DOUBLES)) - 1
        while passing:
            place = first + lowest_bit(passing)
            passing &= passing - 1
            members[3], members[4] = table.members[place, 0], table.members[place, 1]
            _weigh(pool, ordered.splits, members, best)


@helper
def _weigh(pool: Pool, splits: np.ndarray, members: np.ndarray, best: Best) -> None:
    """Count a set's agreement on the whole pool, and keep it if it beats the worst of the best."""
    wrong = splat(np.uint64(0))
    for word in range(0, WORDS, DOUBLES):
        parity = load(pool.lines, len(pool.columns) * WORDS + word)
        for member in range(5):
            if members[member] != _ABSENT:
                parity ^= load(pool.lines, np.int64(splits[members[member]]) * WORDS + word)
        wrong += count_bits(parity)
    margin: Any = abs(POOL - 2 * np.int64(total(wrong)))
    if margin > best.margins[-1]:
        _keep(pool.columns, splits, members, margin, best)


@helper
def _keep(columns: np.ndarray, splits: np.ndarray, members: np.ndarray, margin: int, best: Best) -> None:
    """Insert a set in the order of falling margins, unless it takes a column twice."""
    for member in range(5):
        for other in range(member):
            a, b = members[member], members[other]
            if a != _ABSENT and b != _ABSENT and columns[splits[a]] == columns[splits[b]]:
                return
    place = len(best.margins) - 1
    while place and best.margins[place - 1] < margin:
        best.margins[place] = best.margins[place - 1]
        for index in range(best.splits.shape[1]):
            best.splits[place, index] = best.splits[place - 1, index]
        place -= 1
    best.margins[place], index = margin, 0
    for member in range(5):
        if members[member] != _ABSENT:
            best.splits[place, index] = splits[members[member]]
            index += 1
