"""The one rule for text that spells numbers, whether it comes in a file or in a frame."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Real
from typing import NamedTuple

import numpy as np

Readings = dict[str, float]  # the value under each decimal mark that makes a text a number

_SPREADSHEET_ERRORS = "#N/A #DIV/0! #VALUE! #REF! #NUM! #NAME? #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY!"
MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", *_SPREADSHEET_ERRORS.split()})
# Among words these can be categories, such as a DNA strand.
MISSING_AMONG_NUMBERS = MISSING | {".", "-", "–", "—", "na", "NAN"}
CODE = re.compile(r"0\d+|-?\d{16,}")  # As a number, it would lose its zeros or its last digits.

_MOST_CODES = 30  # So many whole numbers may be labels that share a column with words, as chromosomes do.
_MOST_OWN_MARKS, _MOST_STRAY_SHARE = 3, 0.1  # Words among measurements are of few kinds, or else rare.
_FEWEST_MEASUREMENTS, _LABELS_SAMPLED = 20, 1_000

_WORD_OR_DATE = re.compile(r"(?!inf)[a-z]|\d++[-/:]", re.IGNORECASE)
_PLAIN = re.compile(r"[-+]?(\d++\.?\d*+|\.\d++)(e[-+]?\d++)?", re.IGNORECASE | re.ASCII)
_ORNAMENT = re.compile(r"^[$€£¥] *|(?<=^[-(])[$€£¥]| ?[$€£¥%]$")
_ACCOUNTING_ZERO = re.compile(r"[$€£¥] *-|- *[$€£¥]")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|\d+)"
    return re.compile(rf"[-+]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|(?a:inf(?:inity)?))", re.I)


_PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def readings(text: str) -> Readings:
    """Return the values that `text` can have, and none if it is no number.

    >>> readings("1,234"), readings("$(3.25)")
    ({'.': 1234.0, ',': 1.234}, {'.': -3.25})
    """
    if _WORD_OR_DATE.match(text):
        return {}
    if _PLAIN.fullmatch(text) and text[-4:-3] != ".":  # Three decimals could be a group of thousands.
        return dict.fromkeys("." if "." in text else ".,", float(text))
    plain = unicodedata.normalize("NFKC", text).replace("−", "-")
    plain = "0" if _ACCOUNTING_ZERO.fullmatch(plain) else re.sub(r"^\((.+)\)$", r"-\1", _ORNAMENT.sub("", plain))
    return {
        mark: float(re.sub(rf"[^-+\w{mark}]", "", plain).replace(mark, "."))
        for mark, pattern in _PATTERNS.items()
        if pattern.fullmatch(plain)
    }


def evident_decimal_mark(numbers: Iterable[Readings]) -> str | None:
    """Return the decimal mark that some of the numbers require, unless others require the other one."""
    required = {mark for found in numbers if len(found) == 1 for mark in found}
    return required.pop() if len(required) == 1 else None


def are_plain_numbers(labels: Iterable[object]) -> bool:
    return all(isinstance(label, str) and _PLAIN.fullmatch(label) for label in labels)


class Numerals(NamedTuple):
    """What a column's labels spell."""

    numbers: np.ndarray | None = None  # NaN for any other label; None if the column stays text
    doubtful: int | None = None  # the label that `doubt` is about
    doubt: str = ""
    is_fault: bool = False  # Whether the column clearly holds measurements all the same.


def read_numerals(
    labels: Sequence[object], counts: np.ndarray, *, has_types: bool = True, decimal_mark: str | None = None
) -> Numerals:
    """Read a column from its distinct labels, and how often each occurs. Labels that are numbers stay as they are.

    `has_types` says that the column could have been stored as numbers, which delimited text does not allow.
    """
    if not any(map(_spelled, labels[:: 1 + len(labels) // _LABELS_SAMPLED])):
        return Numerals()
    texts, found = [label.strip() if isinstance(label, str) else None for label in labels], list(map(_spelled, labels))
    mark = evident_decimal_mark(found) or decimal_mark
    options = [_options(*pair, mark) for pair in zip(texts, found, strict=True)]
    numbers = np.array([each[0] if each else np.nan for each in options])
    is_number = ~np.isnan(numbers)
    is_word = ~is_number & np.array([text not in MISSING_AMONG_NUMBERS for text in texts])
    has_fractions = bool((numbers[np.isfinite(numbers)] % 1).any())
    if not has_fractions and any(text and CODE.fullmatch(text) for text in texts):
        return Numerals()
    if has_types and are_plain_numbers(labels):  # Text by choice, as postcodes are, unless it is clearly measured.
        is_varied = len(labels) > _FEWEST_MEASUREMENTS and 2 * len(labels) > counts.sum()
        if not (has_fractions and is_varied and len(set(numbers.tolist())) == len(labels)):
            return Numerals()

    n_words, n_cells, word = counts[is_word].sum(), counts[is_word | is_number].sum(), int(is_word.argmax())
    is_rare = 2 * n_words < n_cells and n_words <= max(1, _MOST_STRAY_SHARE * n_cells)
    are_strays = (
        is_rare or is_word.sum() <= _MOST_OWN_MARKS if is_number.sum() > _MOST_CODES else is_rare & has_fractions
    )
    if n_words and not are_strays:
        return Numerals(None, word, "is not a number") if 2 * n_words < n_cells else Numerals()
    for position, each in enumerate(options):
        if len(each) > 1:
            return Numerals(None, position, f"could be {each[0]:g} or {each[1]:g}", is_fault=True)
    return Numerals(numbers, word, "is not a number", is_fault=True) if n_words else Numerals(numbers)


def _spelled(label: object) -> Readings:
    if isinstance(label, str):
        return readings(label.strip())
    is_number = isinstance(label, Real | Decimal) and not isinstance(label, bool)
    return dict.fromkeys(".,", float(label)) if is_number else {}  # type: ignore[arg-type]


def _options(text: str | None, found: Readings, mark: str | None) -> list[float]:
    if mark is None and text and _PLAIN.fullmatch(text):
        mark = "."
    return [found[mark]] if mark in found else sorted(set(found.values()), key=abs)
