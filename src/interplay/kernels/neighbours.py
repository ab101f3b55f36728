"""Pick each row's neighbours from its distances. A row's distance to itself must be NaN."""

from typing import NamedTuple

import numpy as np

from .heap import replace_least
from .jit import helper, kernel


class Sets(NamedTuple):
    """Set s is the rows members[starts[s]:starts[s + 1]], all neighbours of rows[s]. One row's sets are adjacent.

    Each pair of the row and a member has the weight weights[s, channel] in each of a few channels.
    """

    rows: np.ndarray
    starts: np.ndarray
    members: np.ndarray  # int32
    weights: np.ndarray


@kernel
def nearest_by_class(
    distances: np.ndarray, classes: np.ndarray, k: int, tie: float, sizes: np.ndarray, members: np.ndarray
) -> None:
    """Two sets per row and class: those nearer than its k-th nearest, and those that tie with that one.

    `sizes` is (rows, classes, 2) and starts as zeros.
    """
    n_classes = sizes.shape[1]
    heaps, limits = np.empty((n_classes, k)), np.empty(n_classes)  # Negated, so the heap's least is the farthest.
    candidates, places = np.empty(len(classes), np.int32), np.empty((n_classes, 2), np.int64)
    end = 0
    for index in range(len(sizes)):
        row, n_candidates = distances[index], 0
        for label in range(n_classes):
            limits[label] = np.inf
            for place in range(k):
                heaps[label, place] = -np.inf
        for other in range(len(classes)):
            its_class = np.uint32(classes[other])
            if row[other] <= limits[its_class]:
                candidates[n_candidates] = other
                n_candidates += 1
                if -row[other] > heaps[its_class, 0]:
                    replace_least(heaps[its_class], -row[other])
                    limits[its_class] = tie - heaps[its_class, 0]
        for other in candidates[:n_candidates]:
            if row[other] <= limits[classes[other]]:
                sizes[index, classes[other], int(row[other] >= limits[classes[other]] - 2 * tie)] += 1
        for label in range(n_classes):
            places[label, 0], places[label, 1] = end, end + sizes[index, label, 0]
            end = places[label, 1] + sizes[index, label, 1]
        for other in candidates[:n_candidates]:
            if row[other] <= limits[classes[other]]:
                tied = int(row[other] >= limits[classes[other]] - 2 * tie)
                members[places[classes[other], tied]] = other
                places[classes[other], tied] += 1


@helper
def _append_marked(marks: np.ndarray, wanted: np.uint8, members: np.ndarray, end: int) -> int:
    for row in range(len(marks)):  # No branch: a third of the rows are marked, in no pattern.
        members[np.uint64(end)] = row
        end += marks[row] == wanted
    return end


@kernel
def within_bounds(
    distances: np.ndarray,
    bounds: np.ndarray,
    own: np.ndarray,
    targets: np.ndarray,
    radius: float,
    sizes: np.ndarray,
    members: np.ndarray,
) -> None:
    """Two sets per row and pair of bounds: the misses and the hits whose distance lies strictly between them.

    A hit's target is within `radius` of the row's `own`. `sizes` is (rows, pairs of bounds, 2).
    """
    marks, end = np.empty(len(targets), np.uint8), 0
    for index in range(len(sizes)):
        row, target = distances[index], own[index]
        for band in range(sizes.shape[1]):
            low, high = bounds[index, band, 0], bounds[index, band, 1]
            for other in range(len(targets)):
                inside = (row[other] > low) & (row[other] < high)
                marks[other] = np.uint8(abs(targets[other] - target) < radius) if inside else np.uint8(2)
            for is_hit in range(2):
                start, end = end, _append_marked(marks, np.uint8(is_hit), members, end)
                sizes[index, band, is_hit] = end - start
