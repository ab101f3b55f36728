"""Keep the largest few of a stream of numbers."""

import numpy as np

from .jit import helper


@helper
def replace_least(heap: np.ndarray, value: float) -> None:
    """Put `value` in place of heap[0], the least of a full min-heap."""
    parent = 0
    while 2 * parent + 1 < len(heap):
        child = 2 * parent + 1
        if child + 1 < len(heap) and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= value:
            break
        heap[parent] = heap[child]
        parent = child
    heap[parent] = value
