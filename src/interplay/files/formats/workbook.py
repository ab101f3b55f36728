"""Read a sheet of an Excel or OpenDocument workbook. Every cell keeps its type."""

import io
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...table.blocks import EXACT_FLOATS
from ...table.numerals import MISSING_AMONG_NUMBERS
from ..contents import SAMPLE_NAMES, Contents
from ..extras import require
from ..names import listed, match_name
from ..storage import read_bytes
from ..text.cells import TypeParser, complete_names
from ..text.layout import Header, Layout, Rows, find_body, find_header


class _Sheet(Rows):
    """A grid of objects, where None is an empty cell and a merged cell fills its range."""

    unit = "row"

    def __init__(self, sheet: Any, merged: list) -> None:
        grid = np.array(sheet.to_python(skip_empty_area=False, empty_as_none=True) or [[None]], object)
        grid[grid == ""] = None
        is_used = pd.notna(grid)
        self.merged_rows: set[int] = set()  # the numbers of those whose cells spread over others
        for (top, left), (bottom, right) in merged:
            # A value that is alone in its row is a title.
            if is_used[top : top + 1, left : left + 1].any() and (left == right or is_used[top].sum() > 1 or left):
                grid[top : bottom + 1, left : right + 1] = grid[top, left]
                self.merged_rows.update(range(top + 1, max(bottom, top + 1) + 1))
        rows = np.flatnonzero(is_used.any(axis=1))
        self.numbers, self.grid = (rows + 1).tolist(), grid[rows, is_used.any(axis=0).argmax() :]

    def cells(self, position: int) -> list[str]:
        return ["" if cell is None else str(_whole(cell)).strip() for cell in self.grid[position]]

    def with_subheadings(self, layout: Layout) -> Layout:
        """Join each name with those below it, where the header has merged cells and goes on with text."""
        names, body, notes = layout
        while body and body.start and self.numbers[body.start - 1] in self.merged_rows:
            if not all(isinstance(cell, str | None) for cell in self.grid[body.start]):
                break
            pairs = zip(names, self.cells(body.start), strict=True)
            names, body = [name if name.endswith(more) else f"{name} {more}".strip() for name, more in pairs], body[1:]
        return Layout(names, body, notes)


def read_workbook(
    path: Path, *, sheet: str | None = None, transpose: bool = False, header: Header = "auto"
) -> Contents:
    """Read the named sheet, or else the visible one with the most cells."""
    calamine = require("python_calamine")
    workbook = calamine.load_workbook(io.BytesIO(read_bytes(path)))
    visible = [each.name for each in workbook.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible]
    wanted, has_merges = (
        [match_name(sheet, workbook.sheet_names, "sheet")] if sheet else visible,
        ".ods" not in path.name.lower(),
    )
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=has_merges) for name in wanted)
    chosen = max(sheets, key=lambda each: each.height * each.width)
    rows = _Sheet(chosen, chosen.merged_cell_ranges if has_merges else [])

    layout = rows.with_subheadings(find_header(rows, header))
    layout = find_body(rows, layout) if header == "auto" and not transpose else layout
    grid, parser = rows.grid[layout.body], TypeParser(lambda row: rows.place(layout.body[row]), has_types=True)
    if transpose:
        features = [rows.cells(position)[0] for position in layout.body]
        grid = np.vstack([np.array(layout.names, object), grid])[:, 1:].T
        layout, parser.place = (
            Layout([SAMPLE_NAMES, *features], range(len(grid)), layout.notes),
            lambda at: repr(grid[at, 0]),
        )
    columns = {name: _typed(name, cells, parser) for name, cells in zip(complete_names(layout), grid.T, strict=True)}
    notes = [f"Read the sheet {chosen.name!r}, the largest of {listed(visible)}."] * (len(wanted) > 1)
    contents = parser.contents(pd.DataFrame(columns), layout.names, [*notes, *layout.notes])
    return replace(contents, identifiers=(SAMPLE_NAMES,)) if transpose else contents


def _whole(cell: object) -> object:
    """A sheet has only floats."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < EXACT_FLOATS else cell


def _typed(name: str, cells: np.ndarray, parser: TypeParser) -> Any:
    """Text stays text. Only where it shares a column with numbers or dates is it read as one of them, or as a gap."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {str}:
        return pd.array(cells, "str")
    if str in kinds and kinds & {int, float} and (numbers := parser.convert(name, cells)) is not None:
        cells, kinds = numbers, {float}
    if kinds <= {int, float}:
        numbers = cells.astype(float)
        return numbers.astype(int) if (np.abs(numbers) < EXACT_FLOATS).all() and not (numbers % 1).any() else numbers
    values = [None if isinstance(cell, str) and cell.strip() in MISSING_AMONG_NUMBERS else cell for cell in cells]
    if all(issubclass(kind, date | str) for kind in kinds):
        with suppress(ValueError):
            return pd.to_datetime(values, format="ISO8601").as_unit("us")
    return pd.Series(list(map(_whole, cells if str in map(type, values) else values)))
