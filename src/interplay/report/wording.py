"""Numbers and names, as a reader should see them."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

_LONGEST_TEXT = 240


def number(value: Any) -> str:
    """Three significant digits, or all of a large or whole number. Anything else stays as it is."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return "" if value is None else clip(value)
    if math.isnan(value):
        return ""
    size = abs(float(value))
    if size < 1e12 and (isinstance(value, Integral) or size == 0 or size >= 99.95):
        return f"{value:,.0f}".replace("-", "−")
    return format(value, "#.3g" if 0.001 <= size < 100 else ".1e").replace("-", "−")


def p_value(p: float) -> str:
    """A p-value that has underflowed is not zero."""
    return "< 1e−300" if p < 1e-300 else "1" if p == 1 else number(p)


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 or not share else f"{share:.1%}" if share >= 0.0005 else "< 0.1%"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def clip(text: Any, length: int = _LONGEST_TEXT) -> str:
    """Shorten in the middle, since long names often differ only at their ends."""
    text, tail = str(text), length // 3
    return text if len(text) <= length else f"{text[: length - tail - 1]}…{text[-tail:]}"


FILTERS: dict[str, Callable[..., str]] = {
    "number": number,
    "p_value": p_value,
    "percent": percent,
    "counted": counted,
    "clip": clip,
}
