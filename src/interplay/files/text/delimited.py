"""Read rows of text cells, from a delimited file or a sheet, into typed columns."""

import csv
import io
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..contents import ROW_NAMES, SAMPLE_NAMES, Contents
from ..names import require_distinct
from ..storage import read_text
from .cells import MISSING, type_columns
from .layout import Layout, find_layout, transposed, with_names, without_units_and_totals
from .numerals import evident_decimal_mark, readings
from .rows import CELL_BREAK, ROW_BREAK, Rows, split_rows

_SAMPLE_CELLS = 5_000


def read_delimited(path: Path, *, transpose: bool = False) -> Contents:
    return read_rows(split_rows(read_text(path)), transpose=transpose)


def read_rows(rows: Rows, *, transpose: bool = False) -> Contents:
    layout = find_layout(rows)
    if transpose:
        return replace(read_layout(transposed(layout)), identifiers=(SAMPLE_NAMES,))
    return read_layout(without_units_and_totals(with_names(layout)))


def read_layout(layout: Layout) -> Contents:
    names = _complete_names(layout.header)
    require_distinct(names)
    body = ROW_BREAK.join(layout.body.texts).encode()
    decimal_mark = _sampled_decimal_mark(layout)
    frame = _parse(body, names, na_values=MISSING, decimal=decimal_mark or ".")

    if unnamed := [name for name, given in zip(names, layout.header, strict=True) if not given]:
        frame = frame.drop(columns=list(compress(unnamed, frame[unnamed].isna().all())))
    is_text = np.array([dtype.kind not in "biuf" for dtype in frame.dtypes], bool)
    typed = type_columns(frame.loc[:, is_text], layout.body, decimal_mark)
    # The copy merges the parser's separate columns into one block per type, which every later step needs for speed.
    parts = [frame.loc[:, ~is_text].copy(), pd.DataFrame(typed.columns, index=frame.index)]
    return Contents(
        pd.concat(parts, axis=1)[frame.columns],
        identifiers=(names[0],) if not layout.header[0] and names[0] in frame else (),
        notes=(*layout.notes, *typed.notes),
        faults=typed.faults,
        spelling=partial(_spelling, body, names),
    )


def _complete_names(header: Sequence[str]) -> list[str]:
    names = [name or f"column {number}" for number, name in enumerate(header, start=1)]
    return names if header[0] or ROW_NAMES in header else [ROW_NAMES, *names[1:]]


def _sampled_decimal_mark(layout: Layout) -> str | None:
    step = 1 + len(layout.body) * len(layout.header) // _SAMPLE_CELLS
    cells = (cell for row in layout.body.part(step=step) for cell in row.cells)
    return evident_decimal_mark(map(readings, set(islice(cells, _SAMPLE_CELLS))))


def _spelling(body: bytes, names: Sequence[str], wanted: Sequence[str]) -> pd.DataFrame:
    cells = _parse(body, names, usecols=wanted, dtype=str, na_filter=False)
    return cells[list(wanted)].apply(lambda column: column.str.strip())


def _parse(body: bytes, names: Sequence[str], **options: Any) -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(body),
        names=names,
        sep=CELL_BREAK,
        lineterminator=ROW_BREAK,
        quoting=csv.QUOTE_NONE,
        skipinitialspace=True,
        keep_default_na=False,
        low_memory=False,
        **options,
    )
