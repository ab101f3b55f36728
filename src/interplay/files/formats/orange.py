"""Read .tab files, where Orange puts a line of types and a line of roles below the names."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..contents import Contents
from ..storage import read_text
from ..text.delimited import read_layout, read_rows
from ..text.layout import find_layout
from ..text.rows import Row, Rows, split_rows

# A type with a space in it is a list of categories.
_DISCRETE = re.compile(r"d|discrete|[^ ]+ .+")
_TYPE = re.compile(rf"{_DISCRETE.pattern}|c|continuous|s|string|text|t|time|")
_ROLE = re.compile(r"c|class|m|meta|i|ignore|w|weight|[^=]+=.*")


def read_tab(path: Path, *, transpose: bool = False) -> Contents:
    rows = split_rows(read_text(path))
    top = {row.place: row for row in rows.part(stop=3)}
    types, roles = (top.get(place, Row(place, "")) for place in ("line 2", "line 3"))
    is_orange = all(map(_TYPE.fullmatch, types.cells)) and all(map(_ROLE.fullmatch, roles.text.split()))
    if transpose or not is_orange:
        return read_rows(rows, transpose=transpose)

    numbered = zip(rows.numbers, rows.texts, strict=True)
    layout = find_layout(Rows.from_texts(rows.unit, (row for row in numbered if row[0] not in (2, 3))))
    contents = read_layout(layout)

    def marked(row: Row, is_wanted: Callable[[str], object]) -> tuple[str, ...]:
        return tuple(name for name, cell in zip(layout.header, row.cells, strict=False) if name and is_wanted(cell))

    def having(*wanted: str) -> tuple[str, ...]:
        return marked(roles, lambda cell: set(cell.split()).intersection(wanted))

    return replace(
        contents,
        frame=contents.frame.astype(dict.fromkeys(marked(types, _DISCRETE.fullmatch), "category")),
        target=next(iter(having("c", "class")), None),
        identifiers=having("m", "meta", "i", "ignore"),
        excluded=having("w", "weight"),
    )
