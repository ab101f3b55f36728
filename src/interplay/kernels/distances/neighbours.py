"""Pick each row's neighbours from its distances. A row's distance to itself, and any padding, must be NaN."""

from typing import NamedTuple

import numpy as np

from ..heap import replace_least
from ..jit import helper, inline, kernel
from ..simd.vectors import DOUBLES, LANES, absolute, at_least, lane, larger, load, smaller, splat, store

# For each mask of a vector of distances: how many bits it has set, and their places first in a vector of integers.
_BITS = np.arange(1 << DOUBLES)[:, None] >> np.arange(LANES) & 1
_COUNTS, _PLACES = _BITS.sum(axis=1), np.argsort(-_BITS, axis=1, kind="stable").astype(np.int32)


class Sets(NamedTuple):
    """Set s is the rows members[starts[s]:starts[s + 1]], all neighbours of rows[s]. One row's sets are adjacent.

    Each pair of the row and a member has the weight weights[s, channel] in each of a few channels.
    """

    rows: np.ndarray
    starts: np.ndarray
    members: np.ndarray  # int32
    weights: np.ndarray


@inline
def _append(mask: int, first: int, members: np.ndarray, end: int) -> int:
    """List the rows that a mask picks from `first` on, with no branch. `members` needs a vector's room to spare."""
    store(members, end, load(_PLACES, mask * LANES) + splat(np.int32(first)))
    return end + _COUNTS[np.uint64(mask)]


@helper
def _append_within(row: np.ndarray, start: int, stop: int, limit: float, members: np.ndarray, end: int) -> int:
    """List the rows from `start` to `stop` that are within `limit`, and any past the last whole vector."""
    whole = stop - stop % DOUBLES
    for at in range(start, whole, DOUBLES):
        end = _append(at_least(splat(limit), load(row, at)), at, members, end)
    return _append((1 << stop - whole) - 1, whole, members, end)


@helper
def _find_candidates(
    row: np.ndarray, classes: np.ndarray, tie: float, heaps: np.ndarray, limits: np.ndarray, out: np.ndarray
) -> int:
    """Set each class's limit to its k-th least distance plus `tie`. List the rows within theirs, and count them."""
    for label in range(len(limits)):
        limits[label] = np.inf
        for place in range(heaps.shape[1]):
            heaps[label, place] = -np.inf  # Negated, so that the heap's least is the farthest.
    start, count, loosest = 0, 0, np.inf
    while start < len(classes):  # The limits tighten ever more slowly, so each stretch is twice the last.
        stop = min(2 * start + 4 * DOUBLES, len(classes))
        for other in out[count : _append_within(row, start, stop, loosest, out, count)]:
            its_class, distance = np.uint32(classes[np.uint32(other)]), row[np.uint32(other)]
            out[np.uint64(count)] = other
            count += distance <= limits[its_class]
            if -distance > heaps[its_class, 0]:
                replace_least(heaps[its_class], -distance)
                limits[its_class] = tie - heaps[its_class, 0]
        start, loosest = stop, 0.0
        for limit in limits:
            loosest = max(loosest, limit)
    candidates, count = out[:count], 0
    for other in candidates:
        out[np.uint64(count)] = other
        count += row[np.uint32(other)] <= limits[np.uint32(classes[np.uint32(other)])]
    return count


@kernel
def nearest_by_class(
    distances: np.ndarray, classes: np.ndarray, k: int, ties: np.ndarray, sizes: np.ndarray, members: np.ndarray
) -> None:
    """Two sets per row and class: those sure of a place among its k nearest, and those that tie for too few places.

    Distances tie if they are within the row's `ties`. `sizes` is (rows, classes, 2) and starts as zeros.
    """
    n_classes = sizes.shape[1]
    heaps, limits, places = np.empty((n_classes, k)), np.empty(n_classes), np.empty((n_classes, 2), np.int64)
    found, end = np.empty(len(classes) + LANES, np.int32), 0
    for index in range(len(sizes)):
        row, counts = distances[index], sizes[index]
        candidates = found[: _find_candidates(row, classes, ties[index], heaps, limits, found)]
        for other in candidates:
            counts[classes[other], 0] += 1
        for label in range(n_classes):  # From here on, a limit is where the tied begin.
            limits[label] = -heaps[label, 0] - ties[index] if counts[label, 0] > k else np.inf
            places[label, 0], end = end, end + counts[label, 0]
            places[label, 1] = end
        for other in candidates:  # The sure fill their class's room from its start, and the tied from its end.
            label = classes[other]
            tied = int(row[other] >= limits[label])
            members[places[label, tied] - tied] = other
            places[label, tied] += 1 - 2 * tied
            counts[label, 1] += tied
        for label in range(n_classes):
            counts[label, 0] -= counts[label, 1]


@kernel
def describe_rows(distances: np.ndarray, count: int, means: np.ndarray, spreads: np.ndarray) -> None:
    """The mean and standard deviation of the `count` distances in each row, which is padded to whole vectors."""
    zero = splat(0.0)
    for index in range(len(means)):
        row, sums, squares = distances[index], zero, zero
        origin = np.fmax(row[0], row[1])  # About a far one, a small spread would be lost in rounding.
        for at in range(0, len(row), DOUBLES):
            offsets = load(row, at) - splat(origin)
            offsets = larger(offsets, zero) + smaller(offsets, zero)  # 0 for NaN
            sums, squares = sums + offsets, squares + offsets * offsets
        mean = square = 0.0
        for place in range(DOUBLES):
            mean, square = mean + lane(sums, place) / count, square + lane(squares, place) / count
        means[index], spreads[index] = origin + mean, np.sqrt(max(square - mean**2, 0.0))


@kernel
def mark_close_calls(distances: np.ndarray, edges: np.ndarray, doubts: np.ndarray, out: np.ndarray) -> None:
    """Say of each row if it has a distance within its doubt of one of its edges."""
    for index in range(len(edges)):
        row, least = distances[index], splat(np.inf)
        for edge in edges[index]:
            for at in range(0, len(row), DOUBLES):
                least = smaller(absolute(load(row, at) - splat(edge)), least)
        out[index] = at_least(splat(doubts[index]), least) != 0


@kernel
def beyond_edges(
    distances: np.ndarray,
    edges: np.ndarray,
    own: np.ndarray,
    targets: np.ndarray,
    radius: float,
    sizes: np.ndarray,
    members: np.ndarray,
) -> None:
    """Per row, the misses and the hits that are nearer than its first edge, then those farther than any second.

    A hit's target is within `radius` of the row's `own`. `targets` is padded too. `sizes` is (rows, edges, 2).
    """
    hits, end = np.empty(len(targets) // DOUBLES, np.uint8), 0
    for index in range(len(sizes)):
        row, target = distances[index], splat(own[index])
        for band in range(sizes.shape[1]):
            edge, start = splat(edges[index, band]), end
            for part in range(len(hits)):
                at = part * DOUBLES
                beyond = at_least(load(row, at), edge) if band else at_least(edge, load(row, at))
                misses = at_least(absolute(load(targets, at) - target), splat(radius))
                end, hits[part] = _append(beyond & misses, at, members, end), beyond & ~misses
            sizes[index, band, 0], start = end - start, end
            for part in range(len(hits)):
                end = _append(int(hits[part]), part * DOUBLES, members, end)
            sizes[index, band, 1] = end - start


@kernel
def add_loads(sets: Sets, out: np.ndarray) -> None:
    """Add each pair's weight to out[channel, row] for both of its rows."""
    for index in range(len(sets.rows)):
        members = sets.members[sets.starts[index] : sets.starts[index + 1]]
        for channel in range(len(out)):
            weight, loads = sets.weights[index, channel], out[channel]
            if weight:
                loads[sets.rows[index]] += weight * len(members)
                for member in members:
                    loads[np.uint32(member)] += weight
