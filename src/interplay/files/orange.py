"""Read .tab files, where Orange puts a line of types and a line of roles below the names."""

import re
from dataclasses import replace
from pathlib import Path

from .contents import Contents
from .delimited import read_layout, read_rows
from .layout import find_layout
from .rows import Row, Rows, split_rows
from .storage import read_text

# A type with a space in it is a list of categories.
_DISCRETE = re.compile(r"d|discrete|.+ .+")
_TYPE = re.compile(rf"{_DISCRETE.pattern}|c|continuous|s|string|text|t|time|")
_ROLE = re.compile(r"((c|class|m|meta|i|ignore|w|weight|\S+=\S*)( +|$))*")


def read_tab(path: Path, *, transpose: bool = False) -> Contents:
    rows = split_rows(read_text(path))
    top = {row.place: row for row in rows.part(stop=3)}
    types, roles = (top.get(place, Row(place, "")) for place in ("line 2", "line 3"))
    is_orange = all(map(_TYPE.fullmatch, types.cells)) and all(map(_ROLE.fullmatch, roles.cells))
    if transpose or not is_orange:
        return read_rows(rows, transpose=transpose)

    numbered = zip(rows.numbers, rows.texts, strict=True)
    layout = find_layout(Rows.from_texts(rows.unit, (row for row in numbered if row[0] not in (2, 3))))
    contents = read_layout(layout)

    def having(*wanted: str) -> tuple[str, ...]:
        pairs = zip(layout.header, roles.cells, strict=False)
        return tuple(name for name, role in pairs if set(role.split()).intersection(wanted))

    discrete = [name for name, kind in zip(layout.header, types.cells, strict=False) if _DISCRETE.fullmatch(kind)]
    return replace(
        contents,
        frame=contents.frame.astype(dict.fromkeys(discrete, "category")),
        target=next(iter(having("c", "class")), None),
        identifiers=having("m", "meta", "i", "ignore"),
        excluded=having("w", "weight"),
    )
