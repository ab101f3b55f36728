"""Read numbers as people write them: decimal commas, grouped thousands, currency and percent signs."""

import re
import unicodedata
from collections.abc import Iterable

Readings = dict[str, float]  # the value under each decimal mark that makes a text a number

_WORD = re.compile(r"(?!inf)[a-z]", re.IGNORECASE)
_PLAIN = re.compile(r"-?\d+(\.(?:\d\d?|\d{4,}))?")  # Three decimals could be a group of thousands.
_ORNAMENT = re.compile(r"^[$€£¥] ?|(?<=^-)[$€£¥]| ?[$€£¥%]$")
_ACCOUNTING_NEGATIVE = re.compile(r"^\((.+)\)$|^(.+)-$")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|\d+)"
    return re.compile(rf"[-+]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|(?a:inf(?:inity)?))", re.I)


_PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def readings(text: str) -> Readings:
    """Return the values that `text` can have, and none if it is no number.

    >>> readings("1,234")
    {'.': 1234.0, ',': 1.234}
    """
    if _WORD.match(text):
        return {}
    if match := _PLAIN.fullmatch(text):
        return dict.fromkeys("." if match[1] else ".,", float(text))
    plain = unicodedata.normalize("NFKC", text).replace("−", "-")
    plain = _ORNAMENT.sub("", _ACCOUNTING_NEGATIVE.sub(r"-\1\2", plain))
    return {
        mark: float(re.sub(rf"[^-+\w{mark}]", "", plain).replace(mark, "."))
        for mark, pattern in _PATTERNS.items()
        if pattern.fullmatch(plain)
    }


def is_number(text: str) -> bool:
    return bool(readings(text))


def evident_decimal_mark(numbers: Iterable[Readings]) -> str | None:
    """Return the decimal mark that some of the numbers require, unless others require the other one."""
    required = {mark for found in numbers if len(found) == 1 for mark in found}
    return required.pop() if len(required) == 1 else None
