"""Read .tab files, where Orange gives types and roles in two lines below the names, or as in `cD#name`."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..contents import Contents
from ..storage import read_text
from ..text.cells import complete_names
from ..text.delimited import read_body, read_lines
from ..text.layout import Header, Layout
from ..text.lines import Lines, split_lines

_MISSING = frozenset({"", "?", "~", ".", "NA", "nan"})
_DISCRETE = re.compile(r"d|discrete|[^ ]+ .+")  # A type with a space in it is a list of categories.
_STRING = re.compile(r"s|string|text")
_TYPE = re.compile(rf"{_DISCRETE.pattern}|{_STRING.pattern}|c|continuous|numeric|t|time|")
_ROLE = re.compile(r"c|class|m|meta|i|ignore|w|weight|[^=]+=.*")
_FLAGGED_NAME = re.compile(r"(?:(?=[cmiwCDST])([cmiw]*)([CDST]?)([cmiw]*)#)?(.*)", re.DOTALL)


def read_tab(path: Path, *, transpose: bool = False, header: Header = "auto") -> Contents:
    text = read_text(path)
    lines = Lines(text, "\t", most=3)
    if transpose or header != "auto" or (declared := _declarations(lines)) is None:
        return read_lines(split_lines(text), transpose=transpose, header=header)
    names, types, roles, start = declared
    lines = Lines(text, "\t")
    layout = Layout(names, range(start, len(lines)))
    names = complete_names(layout)
    discrete, strings = ([at for at, kind in enumerate(types) if each.fullmatch(kind)] for each in (_DISCRETE, _STRING))
    contents = read_body(lines, layout, _MISSING, [*discrete, *strings], pads=True)

    def having(*wanted: str) -> tuple[str, ...]:
        return tuple(name for name, role in zip(names, roles, strict=False) if set(role.split()).intersection(wanted))

    categories = {names[at]: _as_category(contents.frame[names[at]]) for at in discrete if names[at] in contents.frame}
    return replace(
        contents,
        frame=contents.frame.assign(**categories),
        target=next(iter(having("c", "class")), None),
        identifiers=(*having("m", "meta", "i", "ignore"), *(names[at] for at in strings)),
        excluded=having("w", "weight", "c", "class"),
    )


def _declarations(lines: Lines) -> tuple[list[str], list[str], list[str], int] | None:
    """Return the names, types and roles, and the position of the first row of data; None for a plain table."""
    top = {number: lines.cells(position) for position, number in enumerate(lines.numbers) if number <= 3}
    names, types, roles = (top.get(number, []) for number in (1, 2, 3))
    if not names:
        return None
    if any(types + roles) and all(map(_TYPE.fullmatch, types)) and all(map(_ROLE.fullmatch, " ".join(roles).split())):
        return names, types[: len(names)], roles, len(top)
    parts = [_FLAGGED_NAME.findall(name)[0] for name in names]
    if all(part[3] == name for part, name in zip(parts, names, strict=True)):
        return None
    return [part[3] for part in parts], [part[1].lower() for part in parts], [" ".join(p[0] + p[2]) for p in parts], 1


def _as_category(labels: pd.Series) -> pd.Series:
    """Labels become whole numbers only where that can be undone."""
    categories = labels.astype("category")
    is_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", label) for label in categories.cat.categories)
    return pd.to_numeric(labels).astype("category") if is_whole else categories
