"""Read delimited text into typed columns."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...report.wording import counted
from ...table.blocks import EXACT_FLOATS
from ...table.identifiers import has_identifier_name
from ...table.numerals import MISSING, evident_decimal_mark, readings
from ..contents import SAMPLE_NAMES, Contents
from ..storage import read_text
from .cells import TypeParser, complete_names, tidy
from .dates import looks_like_date
from .layout import SAMPLE_ROWS, Header, Layout, find_body, find_header, usual_width
from .lines import BLANKS, Lines, split_lines

# What a spreadsheet would run, after any apostrophes that keep it from doing so. Without a function, a link or
# another sheet, a leading sign is harmless: "-1.5" and "+/-" are not matched.
FORMULA = re.compile(r"'*+\s*+(=.|[-+@].*[(|!])", re.DOTALL)
_SAMPLE_CELLS = 5_000


def read_delimited(path: Path, *, transpose: bool = False, header: Header = "auto") -> Contents:
    return read_lines(split_lines(read_text(path)), transpose=transpose, header=header)


def read_lines(lines: Lines, *, transpose: bool = False, header: Header = "auto") -> Contents:
    layout = _fit_header(lines, find_header(lines, header))
    if transpose:
        return _read_transposed(lines, layout)
    return read_body(lines, find_body(lines, layout) if header == "auto" else layout)


def _fit_header(lines: Lines, layout: Layout) -> Layout:
    """Allow for R's row names, which have no name, and for a separator that ends the header or the rows alone."""
    names, rows = layout.names, [lines.cells(position) for position in layout.body[:SAMPLE_ROWS]]
    width = usual_width(map(len, rows or [names]))
    if width != len(names) + 1 or len(names) in map(len, rows):
        return layout if any(names[width:]) else layout._replace(names=names[:width])
    firsts = [row[0] for row in rows]
    is_quoted = lines.texts[layout.body[0]].startswith('"') and len(set(firsts)) == len(rows)
    looks_like_r = is_quoted or firsts == [str(number + 1) for number in range(len(rows))]
    if (looks_like_r and not has_identifier_name(names[0])) or any(lines.cells(row)[-1] for row in layout.body):
        return layout._replace(names=["", *names])
    return layout._replace(names=[*names, ""])


def _read_transposed(lines: Lines, layout: Layout) -> Contents:
    _require_width(lines, len(layout.names), layout.body)
    text = io.StringIO()
    csv.writer(text).writerows(zip([SAMPLE_NAMES, *layout.names[1:]], *map(lines.cells, layout.body), strict=True))
    turned = Lines(text.getvalue(), ",")
    turned.unit = "column"
    contents = read_body(turned, Layout(turned.cells(0), range(1, len(turned)), layout.notes))
    return replace(contents, identifiers=(SAMPLE_NAMES,))


def read_body(
    lines: Lines, layout: Layout, missing: Collection[str] = MISSING, text: Collection[int] = (), pads: bool = False
) -> Contents:
    """The columns at the positions in `text` stay text. With `pads`, a short row ends in gaps."""
    names, body = complete_names(layout._replace(names=list(map(_unguarded, layout.names)))), layout.body
    sample = chain.from_iterable(map(lines.cells, body[:: 1 + len(body) * len(names) // _SAMPLE_CELLS]))
    mark = evident_decimal_mark(map(readings, set(islice(sample, _SAMPLE_CELLS))))
    parse = partial(_parse, "\n".join(lines.texts[body.start : body.stop]).encode(), lines.separator, names)
    declared = dict.fromkeys((names[position] for position in text), str)
    _require_width(lines, len(names), body[:1], pads)
    try:
        frame = parse(na_values=missing, decimal=mark or ".", **{"dtype": declared} if declared else {})
    except pd.errors.ParserError:
        _require_width(lines, len(names), body, pads)
        raise
    # pandas fills up a short row without a word.
    _require_width(lines, len(names), body.start + np.flatnonzero(frame.iloc[:, -1].isna()), pads)
    frame = frame.copy()  # This merges the columns into one block per type, which every later step needs for speed.
    if codes := _find_codes(frame, map(lines.cells, body[:SAMPLE_ROWS])):
        frame[codes] = parse(na_values=missing, usecols=codes, dtype=str)[codes]

    parser = TypeParser(lambda row: lines.place(body[row]), decimal_mark=mark)
    texts = frame.select_dtypes("str")
    typed = pd.DataFrame(_type_columns(texts, missing, declared, parser), index=frame.index)
    frame = pd.concat([frame.drop(columns=texts.columns), typed], axis=1)[names]

    def spelling(wanted: Sequence[str]) -> pd.DataFrame:
        return parse(usecols=wanted, dtype=str, na_filter=False)[list(wanted)].apply(lambda column: column.str.strip())

    return replace(parser.contents(frame, layout.names, layout.notes), spelling=spelling)


def _parse(body: bytes, separator: str, names: Sequence[str], **options: Any) -> pd.DataFrame:
    options |= {"skipinitialspace": True, "keep_default_na": False, "skip_blank_lines": False, "low_memory": False}
    return pd.read_csv(io.BytesIO(body), names=names, sep=r"\s+" if separator == BLANKS else separator, **options)


def _require_width(lines: Lines, width: int, positions: Iterable[int], pads: bool = False) -> None:
    for position in positions:
        if (found := len(lines.cells(position))) > width or (found < width and not pads):
            raise ValueError(f"The header has {counted(width, 'column')}, but {lines.place(position)} has {found:,}.")


def _find_codes(frame: pd.DataFrame, sample: Iterable[list[str]]) -> list[str]:
    """Return the columns that may have lost digits as numbers: very long ones, and identifiers with leading zeros."""
    floats, names = frame.select_dtypes("floating"), frame.columns.tolist()
    is_long = (floats.max() >= EXACT_FLOATS) | (floats.min() <= -EXACT_FLOATS)
    padded = {names[at] for row in sample for at, cell in enumerate(row) if cell[:1] == "0" and cell[1:].isdigit()}
    codes = {name for name in padded if has_identifier_name(name) or (name == names[0] and frame[name].is_unique)}
    return list(codes.union(floats.columns[is_long]))


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def _type_columns(texts: pd.DataFrame, missing: Collection[str], declared: Collection[str], parser: TypeParser) -> dict:
    # Each distinct text is examined once, however many cells hold it. The code of a gap, -1, picks the last entry.
    codes, distinct = pd.factorize(texts.to_numpy(dtype=object).ravel(order="F"))
    words = np.array([None if word in missing else _unguarded(word) for word in map(tidy, distinct)] + [None], object)
    is_value = np.array([bool(word and (readings(word) or looks_like_date(word))) for word in words])
    as_text, columns = pd.array(words, "str"), {}
    for name, cells in zip(texts.columns, codes.reshape(texts.shape[::-1]), strict=True):
        values = parser.convert(name, words[cells]) if name not in declared and is_value[cells].any() else None
        columns[name] = as_text.take(cells) if values is None else values
    return columns
