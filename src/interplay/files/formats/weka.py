"""Read ARFF as Weka does."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ...report.wording import clip, counted
from ..contents import Contents, SparseColumns, decode_categories
from ..names import repeated, require_distinct
from ..storage import read_text
from ..text.dates import parse_dates

# Commas and blanks only separate. A quote that is never closed ends with its line.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*+'?|"(?:\\.|[^"\\])*+"?|[{}]|%.*|[^\0- ,{}%'"]+""")
_ESCAPE = re.compile(r"""\\([0-3][0-7]{2}|[0-7]{1,2}|.)""")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_DATE_PART = re.compile(r"'([^']*)'|([a-zA-Z])\2*|%")
_DATE_FIELDS = {"yy": "%y", "MMM": "%b", "M": "%m", "MM": "%m", "E": "%a", "EE": "%a", "EEE": "%a"}
_DATE_LETTERS = dict(zip("yMEdHhmsSaXZz%", ["%" + code for code in "YBAdHIMSfpzzZ%"], strict=True))
_YEARS_BACK = 80  # Java puts a year of two digits in the century that began so long ago.


class _Attribute(NamedTuple):
    name: str
    kind: str  # numeric, nominal, string or date
    details: list[str]  # the categories, or the date's pattern


def read_arff(path: Path) -> Contents:
    lines = _token_lines(read_text(path))
    attributes = list(_read_header(lines))
    require_distinct(attribute.name for attribute in attributes)
    numbers, rows, is_weighted = [], [], False
    for number, tokens in lines:
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            tokens, is_weighted = tokens[:-3], True
        numbers.append(number)
        rows.append(_split_row(tokens, len(attributes), number))
    if not rows:
        raise ValueError("There are no rows.")
    is_sparse = any(not isinstance(columns, range) for columns, _ in rows)
    contents = (_sparse_contents if is_sparse else _dense_contents)(rows, attributes, np.array(numbers))
    strings = tuple(attribute.name for attribute in attributes if attribute.kind == "string")
    return replace(
        contents, target=attributes[-1].name, free_text=strings, notes=("Row weights are not used.",) * is_weighted
    )


def _token_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        tokens = _TOKEN.findall(line)
        if tokens := tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens:
            yield number, tokens


def _unquoted(token: str) -> str:
    def unescaped(match: re.Match[str]) -> str:
        return chr(int(match[1], 8)) if match[1][0] in "01234567" else _CONTROLS.get(match[1], match[1])

    return _ESCAPE.sub(unescaped, token[1:].removesuffix(token[0])) if token[0] in "'\"" else token


def _read_header(lines: Iterator[tuple[int, list[str]]]) -> Iterator[_Attribute]:
    for number, (keyword, *tokens) in lines:
        if keyword.lower() == "@data":
            return
        if keyword.lower() == "@relation":
            continue
        if keyword.lower() != "@attribute" or len(tokens) < 2:
            raise ValueError(f"Expected @attribute with a name and a type, or @data, on line {number}.")
        name, kind, details = _unquoted(tokens[0]), tokens[1].lower(), list(map(_unquoted, tokens[2:]))
        if kind == "{" and tokens[-1] == "}" and not repeated(details[:-1]):
            yield _Attribute(name, "nominal", details[:-1])
        elif kind in ("numeric", "real", "integer", "string", "date"):
            yield _Attribute(name, kind if kind in ("string", "date") else "numeric", details)
        else:
            raise ValueError(
                f"The type on line {number} is not numeric, string, date or a list of distinct categories."
            )


def _split_row(tokens: list[str], width: int, number: int) -> tuple[Any, list[str]]:
    """Return the columns that the row has a value for, and those values."""
    if tokens[0] != "{":
        if len(tokens) != width:
            raise ValueError(f"The header has {counted(width, 'attribute')}, but line {number} has {len(tokens):,}.")
        return range(width), tokens
    columns = [int(token) if token.isdecimal() else width for token in tokens[1:-1:2]]
    if tokens[-1] != "}" or len(tokens) % 2 or len(set(columns)) < len(columns) or max(columns, default=0) >= width:
        raise ValueError(f"Line {number} needs pairs of a position below {width:,} and a value, in braces.")
    return columns, tokens[2:-1:2]


def _decode(tokens: np.ndarray, attribute: _Attribute, line_numbers: np.ndarray) -> np.ndarray:
    """Turn a column's tokens into numbers, category codes, strings or dates. Only a bare ? is missing."""
    codes, distinct = pd.factorize(tokens)
    texts = [None if token == "?" else _unquoted(token) for token in distinct]
    if attribute.kind == "string":
        return np.array(texts, object)[codes]
    if attribute.kind == "date":
        return _dates(texts, attribute)[codes]
    levels = {level: float(code) for code, level in enumerate(attribute.details)}
    convert, values = levels.__getitem__ if attribute.kind == "nominal" else float, np.full(len(texts), np.nan)
    for position, text in enumerate(texts):
        try:
            values[position] = np.nan if text is None else convert(text)
        except KeyError, ValueError:
            line = line_numbers[np.argmax(codes == position)]
            raise ValueError(f"{clip(str(text))!r} is no value of {attribute.name!r}, on line {line}.") from None
    return values[codes]


def _dates(texts: list[str | None], attribute: _Attribute) -> np.ndarray:
    def translated(part: re.Match[str]) -> str:
        return _DATE_FIELDS.get(part[0]) or _DATE_LETTERS.get(part[0][0]) or part[1] or part[0][0]

    pattern = "".join(attribute.details[:1])
    if ".S" in pattern:  # Java counts milliseconds, so that .5 is five of them.
        texts = [text and re.sub(r"(?<=\.)\d+(?![^.]*\.)", lambda digits: digits[0].zfill(3), text) for text in texts]
    try:
        return parse_dates(
            texts, _DATE_PART.sub(translated, pattern) or "ISO8601", date.today().year - _YEARS_BACK
        ).to_numpy()
    except ValueError, re.error:
        raise ValueError(f"Column {attribute.name!r} holds a value that is no date of the form {pattern!r}.") from None


def _dense_contents(rows: list[tuple], attributes: list[_Attribute], line_numbers: np.ndarray) -> Contents:
    columns = {}
    for attribute, tokens in zip(attributes, np.array([values for _, values in rows], object).T, strict=True):
        values = _decode(tokens, attribute, line_numbers)
        columns[attribute.name] = (
            decode_categories(values, attribute.details) if attribute.kind == "nominal" else values
        )
    return Contents(pd.DataFrame(columns))


def _sparse_contents(rows: list[tuple], attributes: list[_Attribute], line_numbers: np.ndarray) -> Contents:
    """Put numbers and category codes in a sparse matrix, and strings and dates beside it."""
    row_of = np.repeat(np.arange(len(rows)), [len(values) for _, values in rows])
    column_of = np.array([column for columns, _ in rows for column in columns], int)
    tokens = np.array([token for _, values in rows for token in values], object)
    numbers, beside = np.zeros(len(tokens)), {}
    is_beside = np.array([attribute.kind in ("string", "date") for attribute in attributes])
    entries = pd.Series(column_of).groupby(column_of).indices
    for column, attribute in enumerate(attributes):
        here = entries.get(column, row_of[:0])
        values = _decode(tokens[here], attribute, line_numbers[row_of[here]])
        if is_beside[column]:
            beside[attribute.name] = pd.Series(values, row_of[here])
        else:
            numbers[here] = values
    matrix = sparse.csc_array((numbers, (row_of, column_of)), shape=(len(rows), len(attributes)))[:, ~is_beside]
    names = pd.Index([attribute.name for attribute in attributes])[~is_beside]
    levels = {attribute.name: attribute.details for attribute in attributes if attribute.kind == "nominal"}
    frame = pd.DataFrame(beside, index=range(len(rows)))
    return Contents(frame, SparseColumns(matrix, names, levels), identifiers=tuple(beside))
