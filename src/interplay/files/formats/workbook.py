"""Read a sheet of an Excel or OpenDocument workbook."""

import io
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..contents import Contents
from ..extras import require
from ..names import listed, match_name
from ..storage import read_bytes
from ..text.delimited import read_rows
from ..text.rows import Rows


def read_workbook(path: Path, *, sheet: str | None = None, transpose: bool = False) -> Contents:
    """Read the named sheet, or else the visible one with the most cells."""
    calamine = require("python_calamine")
    workbook = calamine.load_workbook(io.BytesIO(read_bytes(path)))
    load_sheet = partial(workbook.get_sheet_by_name, load_merged_cells=False)
    notes: tuple[str, ...] = ()
    if sheet is not None:
        chosen = load_sheet(match_name(sheet, workbook.sheet_names, "sheet"))
    else:
        visible = [each.name for each in workbook.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible]
        chosen = max(map(load_sheet, visible), key=lambda each: each.height * each.width)
        if len(visible) > 1:
            notes = (f"Read the sheet {chosen.name!r}, the largest of {listed(visible)}.",)

    # Sheets hold titles and numbers typed as text just as CSV files do, so they take the same path.
    first_number = chosen.start[0] + 1 if chosen.start else 1
    cells = (map(_cell_text, row) for row in chosen.to_python())
    contents = read_rows(Rows.from_cells("row", enumerate(cells, start=first_number)), transpose=transpose)
    return replace(contents, notes=notes + contents.notes)


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
