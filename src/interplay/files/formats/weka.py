"""Read and write ARFF, Weka's format, adding the dates, row weights and comments that liac-arff lacks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...report.wording import clip
from ..contents import Contents, SparseColumns, decode_categories
from ..extras import require
from ..storage import read_text
from ..text.dates import parse_dates

# Each attribute's name, with "NUMERIC", "STRING" or its list of categories.
_Attributes = Mapping[str, Any]

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|[^%'"])*+(?=%)""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\w*)\s*(.*)", re.IGNORECASE)
_ROW_WEIGHT = re.compile(r",\s*\{\s*[\d.eE+-]+\s*\}$")
_JAVA_DATE_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"},
    **{"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p"},
    **{"EEEE": "%A", "EEE": "%a", "XXX": "%z", "X": "%z", "Z": "%z", "z": "%Z"},
}
_JAVA_DATE_PART = re.compile(r"'([^']*)'|" + "|".join(_JAVA_DATE_FIELDS))


def read_arff(path: Path) -> Contents:
    lines = [_without_comment(line) for line in re.split(r"\r\n?|\n", read_text(path))]
    date_formats = dict(filter(None, map(_date_format, lines)))
    plain_lines = [_plain_declaration(line) if line.startswith("@") else _ROW_WEIGHT.sub("", line) for line in lines]

    is_sparse = any(line.startswith("{") for line in lines)
    decoded = _decode(plain_lines, is_sparse)
    attributes = dict(decoded["attributes"])
    contents = (_sparse_contents if is_sparse else _dense_contents)(decoded["data"], attributes)
    for name, date_format in date_formats.items():
        contents.frame[name] = _dates(contents.frame[name], date_format)
    notes = ("Row weights are not used.",) if any(map(_ROW_WEIGHT.search, lines)) else ()
    return replace(contents, target=list(attributes)[-1], notes=notes)


def write_arff(frame: pd.DataFrame, path: Path) -> None:
    """Write numbers as numeric attributes, and everything else as nominal ones."""
    attributes, columns = [], []
    for name, column in frame.items():
        is_numeric = pd.api.types.is_any_real_numeric_dtype(column)
        cells = column if is_numeric else column.astype("string")
        attributes.append((name, "NUMERIC" if is_numeric else sorted(cells.dropna().unique()) or "STRING"))
        columns.append(cells.to_numpy(dtype=object, na_value=None))
    document = {"relation": path.stem, "attributes": attributes, "data": list(zip(*columns, strict=True))}
    path.write_text(require("arff").dumps(document), encoding="utf-8")


def _decode(lines: Sequence[str], is_sparse: bool) -> dict[str, Any]:
    arff = require("arff")
    try:
        return arff.load(lines, encode_nominal=True, return_type=arff.LOD if is_sparse else arff.DENSE)
    except arff.ArffException as error:
        # Its message quotes a whole row, and fails to print if that holds a percent sign.
        raise ValueError(clip(error.message.replace("%d", str(error.line), 1).replace("%%", "%"))) from None


def _dates(texts: pd.Series, date_format: str) -> pd.DatetimeIndex:
    try:
        return parse_dates(texts.tolist(), date_format)
    except ValueError, re.error:
        raise ValueError(f"Column {texts.name!r} holds a value that is no date of the form {date_format!r}.") from None


def _without_comment(line: str) -> str:
    code = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (code[0] if code else line).strip()


def _plain_declaration(line: str) -> str:
    """Rewrite a header line in the one spelling that liac-arff reads without loss."""
    if attribute := _ATTRIBUTE.fullmatch(line):
        name, kind, categories = attribute.groups()
        plain_kinds = {"": categories, "date": "string", "integer": "numeric", "real": "numeric"}
        return f"@attribute {name} {plain_kinds.get(kind.lower(), kind)}"
    if line.lower().startswith("@attribute"):
        raise ValueError(f"{clip(line)!r} needs a name and a type.")
    return "@relation unused" if line.lower().startswith("@relation") else line


def _date_format(line: str) -> tuple[str, str] | None:
    """Return the name and the Python date format, if the line declares a date."""
    attribute = _ATTRIBUTE.fullmatch(line)
    if attribute is None or attribute[2].lower() != "date":
        return None
    java_format = re.sub(r"""^(["'])(.*)\1$""", r"\2", attribute[3]).replace("\\'", "'")
    python_format = _JAVA_DATE_PART.sub(lambda part: _JAVA_DATE_FIELDS.get(part[0], part[1]), java_format)
    return attribute[1].strip("\"'"), python_format or "ISO8601"


def _dense_contents(rows: Sequence[list], attributes: _Attributes) -> Contents:
    columns = np.array(rows, dtype=object).reshape(len(rows), len(attributes)).T
    pairs = zip(attributes.items(), columns, strict=True)
    return Contents(pd.DataFrame({name: _typed(cells, kind) for (name, kind), cells in pairs}))


def _typed(cells: np.ndarray, kind: str | list[str]) -> np.ndarray | pd.Categorical:
    if kind == "STRING":
        return cells
    numbers = cells.astype(float)
    return numbers if kind == "NUMERIC" else decode_categories(numbers, kind)


def _sparse_contents(rows: Sequence[dict[int, Any]], attributes: _Attributes) -> Contents:
    """Put numbers and category codes in a sparse matrix, and strings beside it."""
    names = pd.Index(attributes)
    is_string = np.array([kind == "STRING" for kind in attributes.values()])
    strings = {names[column]: [row.get(column) for row in rows] for column in np.flatnonzero(is_string).tolist()}

    row_indices = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    column_indices = np.array([column for row in rows for column in row], dtype=int)
    values = np.array([value for row in rows for value in row.values()], dtype=object)
    values[is_string[column_indices]] = 0
    matrix = sparse.csc_array((values.astype(float), (row_indices, column_indices)), shape=(len(rows), len(names)))

    levels = {name: kind for name, kind in attributes.items() if isinstance(kind, list)}
    return Contents(
        pd.DataFrame(strings, index=range(len(rows))), SparseColumns(matrix[:, ~is_string], names[~is_string], levels)
    )
