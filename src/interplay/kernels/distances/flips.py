"""Put one column into the squared distances, or take it out with a negative `scale`.

The rows lie in blocks, starts[b] to starts[b + 1], each of one class. `minima` holds each row's least distance to each
block, so that trying a flip can skip the blocks that are too far to matter. The kernels take the rows from `first` on.
"""

import numpy as np

from ..jit import inline, kernel


@inline
def _square(a: float, b: float) -> float:
    return min(abs(a - b), 1.0) ** 2


@inline
def _least(bits: np.ndarray, start: int, stop: int) -> int:
    """Floats from 0 up are ordered as their bits are, and only a minimum of integers is vectorised."""
    least = bits[start]
    for place in range(np.uint64(start), np.uint64(stop)):
        least = min(least, bits[place])
    return least


@kernel
def make_flip(
    distances: np.ndarray, minima: np.ndarray, starts: np.ndarray, first: int, values: np.ndarray, scale: float
) -> None:
    bits, least_bits = distances.view(np.int64), minima.view(np.int64)
    for index in range(len(distances)):
        row, own = distances[index], values[first + index]
        for other in range(len(values)):
            row[other] += scale * _square(own, values[other])
        for block in range(len(starts) - 1):
            least_bits[index, block] = _least(bits[index], starts[block], starts[block + 1])


@kernel
def try_flip(
    nearest: np.ndarray,
    block_classes: np.ndarray,
    distances: np.ndarray,
    minima: np.ndarray,
    starts: np.ndarray,
    first: int,
    values: np.ndarray,
    scale: float,
) -> None:
    """Set nearest[row, c] to the least distance that the row would have to class c."""
    scratch = np.empty(len(values))
    bits = scratch.view(np.int64)
    for index in range(len(distances)):
        row, own, best = distances[index], values[first + index], nearest[index]
        for label in range(len(best)):
            best[label] = np.inf
        for block, label in enumerate(block_classes):
            best[label] = min(best[label], minima[index, block] + max(scale, 0.0))
        for block, label in enumerate(block_classes):
            if minima[index, block] + min(scale, 0.0) < best[label]:
                start, stop = starts[block], starts[block + 1]
                for other in range(np.uint64(start), np.uint64(stop)):
                    scratch[other] = row[other] + scale * _square(own, values[other])
                bits[0] = _least(bits, start, stop)
                best[label] = min(best[label], scratch[0])
