"""Find the names that a user types, and list names in messages."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from ..report.wording import clip

_MOST_LISTED = 5


def match_name(wanted: str, names: Sequence[str], kind: str = "column") -> str:
    """Return the name that `wanted` stands for, in any letter case, or raise with a suggestion.

    >>> match_name("class", ["age", "Class"])
    'Class'
    """
    matches = find_names(wanted, names)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(f"{wanted!r} could be any of {listed(matches)}; type it exactly.")
    by_folded = {_fold(name): name for name in names}
    if close := difflib.get_close_matches(_fold(wanted), by_folded, n=1):
        raise ValueError(f"There is no {kind} {wanted!r}; did you mean {by_folded[close[0]]!r}?")
    raise ValueError(f"There is no {kind} {wanted!r} among {listed(names)}.")


def match_names(wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """Apply `match_name` to several column names. Commas separate names, unless they are part of one.

    >>> match_names(["age,sex", "weight, kg"], ["Age", "Sex", "Weight, kg"])
    ['Age', 'Sex', 'Weight, kg']
    """
    parts = (entry.split(",") if "," in entry and not find_names(entry, names) else [entry] for entry in wanted)
    return [match_name(name, names) for listing in parts for name in listing if name.strip()]


def find_names(wanted: str, names: Sequence[str]) -> list[str]:
    """Return the exact match if there is one, or else all that match in another letter case."""
    if wanted in names:
        return [wanted]
    folded = _fold(wanted)
    return [name for name in names if _fold(name) == folded]


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def require_distinct(names: Iterable[str]) -> None:
    if duplicates := repeated(names):
        raise ValueError(f"Duplicate column names: {listed(duplicates)}.")


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(clip(name)) for name in names[:_MOST_LISTED])
    return shown if len(names) <= _MOST_LISTED else f"{shown} and {len(names) - _MOST_LISTED:,} more"


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()
