"""Sum chosen lines of a bit matrix. Every count table and every Hamming distance is made of such sums.

The matrix is cut into strips, 512 bits wide, so that one line of a strip is one vector. Carry-save adders keep 512
counters in eight vectors, one per binary digit, at about five bit operations a line.
"""

from typing import Any

import numpy as np

from ..jit import helper, inline
from .vectors import BITS, DOUBLES, load, prefetch, splat, store_bytes

LINE_BYTES = BITS // 8  # Position p of a line is bit p // 64 of byte p % 64, which is how the counters come out.
_LINES_PER_ROUND = 240  # Eight binary digits hold them.
_FEW_BYTE_SUMS = 48  # take less time than turning digits into counters
_CACHED_LINES, _LINES_AHEAD = 4096, 32  # The lines of a longer strip are fetched this far ahead.


@inline
def _add_three(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    partial = a ^ b
    return partial ^ c, (a & b) | (partial & c)


@inline
def _add_two(a: Any, b: Any) -> tuple[Any, Any]:
    return a ^ b, a & b


@inline
def _swap_bits(low: Any, high: Any, shift: int, mask: int) -> tuple[Any, Any]:
    distance = splat(np.uint64(shift))
    moved = ((low >> distance) ^ high) & splat(np.uint64(mask))
    return low ^ (moved << distance), high ^ moved


@inline
def _transpose_four(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any, Any]:
    a, b = _swap_bits(a, b, 1, 0x5555555555555555)
    c, d = _swap_bits(c, d, 1, 0x5555555555555555)
    a, c = _swap_bits(a, c, 2, 0x3333333333333333)
    b, d = _swap_bits(b, d, 2, 0x3333333333333333)
    return a, b, c, d


@inline
def _store_counters(low: Any, high: Any, bit: int, out: np.ndarray, at: int, width: int, add: bool) -> None:
    """Finish the transposition of digits into byte counters, for the positions in `bit` and `bit + 4` of each byte."""
    low, high = _swap_bits(low, high, 4, 0x0F0F0F0F0F0F0F0F)
    if bit * LINE_BYTES < width:
        store_bytes(out, at + bit * LINE_BYTES, low, add)
    if (bit + 4) * LINE_BYTES < width:
        store_bytes(out, at + (bit + 4) * LINE_BYTES, high, add)


@inline
def _line(strip: np.ndarray, lines: np.ndarray, index: int) -> Any:
    return load(strip, lines[np.uint64(index)] * DOUBLES)


@inline
def _add_four_lines(ones: Any, twos: Any, strip: np.ndarray, lines: np.ndarray, index: int) -> tuple[Any, Any, Any]:
    ones, first = _add_three(ones, _line(strip, lines, index), _line(strip, lines, index + 1))
    ones, second = _add_three(ones, _line(strip, lines, index + 2), _line(strip, lines, index + 3))
    twos, carry = _add_three(twos, first, second)
    return ones, twos, carry


@inline
def _add_eight_lines(ones: Any, twos: Any, fours: Any, strip: np.ndarray, lines: np.ndarray, index: int) -> tuple:
    ones, twos, first = _add_four_lines(ones, twos, strip, lines, index)
    ones, twos, second = _add_four_lines(ones, twos, strip, lines, index + 4)
    fours, carry = _add_three(fours, first, second)
    return ones, twos, fours, carry


@inline
def _sum_bytes(strip: np.ndarray, lines: np.ndarray, start: int, stop: int, bit: int) -> Any:
    """Counters for the 64 positions in one bit of each byte."""
    counters, shift = splat(np.uint64(0)), splat(np.uint64(bit))
    for index in range(start, stop):
        counters += (_line(strip, lines, index) >> shift) & splat(np.uint64(0x0101010101010101))
    return counters


@inline
def sum_lines(
    strip: np.ndarray, lines: np.ndarray, start: int, stop: int, out: np.ndarray, at: int, width: int
) -> None:
    """Set out[at + p] to how many of lines[start:stop] have position p set, for p up to `width` rounded up to 64."""
    n_bits = (min(width, BITS) + LINE_BYTES - 1) // LINE_BYTES
    if n_bits * (stop - start + 8) > _FEW_BYTE_SUMS + 2 * (stop - start) or stop - start > _LINES_PER_ROUND:
        _sum_digits(strip, lines, start, stop, out, at, width)
        return
    for bit in range(n_bits):
        store_bytes(out, at + bit * LINE_BYTES, _sum_bytes(strip, lines, start, stop, bit), False)


@helper
def _sum_digits(
    strip: np.ndarray, lines: np.ndarray, start: int, stop: int, out: np.ndarray, at: int, width: int
) -> None:
    add, last_fetch = False, stop - _LINES_AHEAD - 16 if len(strip) > _CACHED_LINES * DOUBLES else -1
    while start < stop or not add:
        end = min(stop, start + _LINES_PER_ROUND)
        d0 = d1 = d2 = d3 = d4 = d5 = d6 = d7 = splat(np.uint64(0))
        for _ in range((end - start) % 8):  # At most seven, so three digits hold them.
            d0, carry = _add_two(d0, _line(strip, lines, start))
            d1, carry = _add_two(d1, carry)
            d2 ^= carry
            start += 1
        if (end - start) % 16:
            d0, d1, d2, d3 = _add_eight_lines(d0, d1, d2, strip, lines, start)
            start += 8
        while start < end:
            if start <= last_fetch:
                for step in range(16):
                    prefetch(strip, lines[np.uint64(start + _LINES_AHEAD + step)] * DOUBLES)
            d0, d1, d2, first = _add_eight_lines(d0, d1, d2, strip, lines, start)
            d0, d1, d2, second = _add_eight_lines(d0, d1, d2, strip, lines, start + 8)
            d3, carry = _add_three(d3, first, second)
            d4, carry = _add_two(d4, carry)
            d5, carry = _add_two(d5, carry)
            d6, carry = _add_two(d6, carry)
            d7 ^= carry
            start += 16
        d0, d1, d2, d3 = _transpose_four(d0, d1, d2, d3)
        d4, d5, d6, d7 = _transpose_four(d4, d5, d6, d7)
        _store_counters(d0, d4, 0, out, at, width, add)
        _store_counters(d1, d5, 1, out, at, width, add)
        _store_counters(d2, d6, 2, out, at, width, add)
        _store_counters(d3, d7, 3, out, at, width, add)
        add = True
