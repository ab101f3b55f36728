"""PLINK's conventions for samples: their key, their missing values, and phenotype and covariate files."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..contents import Contents
from ..storage import read_text
from ..text.cells import MISSING_AMONG_NUMBERS
from ..text.delimited import read_rows
from ..text.numerals import is_number
from ..text.rows import CELL_BREAK, SAMPLE_ROWS, Rows, split_rows

FAMILY, INDIVIDUAL = SAMPLE_KEY = ("FID", "IID")
_MISSING_VALUE = -9
_RAW_HEADER = [*SAMPLE_KEY, "PAT", "MAT", "SEX", "PHENOTYPE"]


def with_raw_roles(contents: Contents) -> Contents:
    """Recognise the text that `plink --recode A` writes, whose first six columns are those of a .fam file."""
    frame = contents.frame
    if frame.columns[: len(_RAW_HEADER)].tolist() != _RAW_HEADER:
        return contents
    *identifiers, sex, phenotype = _RAW_HEADER
    return replace(
        contents,
        frame=frame.drop(columns=sex).assign(**{phenotype: decode_phenotype(frame[phenotype])}),
        on_request=decode_sex(frame[sex]).to_frame(),
        target=phenotype,
        identifiers=tuple(identifiers),
        excluded=(phenotype,),
        is_plink=True,
    )


def read_sample_file(path: Path, stem: str, individuals: Collection[str]) -> Contents:
    """Read a phenotype or covariate file. Without a header, its values are named `stem` 1, 2 and so on."""
    rows = split_rows(read_text(path))
    for position, row in enumerate(rows.part(stop=SAMPLE_ROWS)):
        header = [name.removeprefix("#") for name in row.cells]
        is_comment = row.cells[0].startswith("#") and not header[0].isalnum()
        if INDIVIDUAL in map(str.upper, header) and not is_comment:
            rows.texts[position] = CELL_BREAK.join(header)
            return read_rows(rows.part(position))
    body = rows.part(next((position for position, text in enumerate(rows.texts) if text[0] != "#"), 0))
    if body and _starts_with_data(body, individuals):
        width = len(body[0].cells)
        key = SAMPLE_KEY if width > len(SAMPLE_KEY) else [INDIVIDUAL]
        names = [*key, *(f"{stem}{number + 1}" for number in range(width - len(key)))]
        rows = replace(body, numbers=[0, *body.numbers], texts=[CELL_BREAK.join(names), *body.texts])
    return read_rows(rows)


def _starts_with_data(rows: Rows, individuals: Collection[str]) -> bool:
    """Tell whether the first row names a sample of the study, or has only numbers and words that recur."""
    first = rows[0].cells
    if any(cell in individuals for cell in first[: len(SAMPLE_KEY)]):
        return True
    values = first[len(SAMPLE_KEY) :] or first[1:]
    words = {cell for cell in values if cell not in MISSING_AMONG_NUMBERS and not is_number(cell)}
    return any(values) and not words.difference(cell for row in rows.part(1) for cell in row.cells if words)


def without_missing_code(contents: Contents) -> Contents:
    """Blank -9, among words too."""
    frame = contents.frame
    return replace(contents, frame=frame.mask(frame.isin([_MISSING_VALUE, str(_MISSING_VALUE)])))


def decode_phenotype(values: pd.Series) -> pd.Series:
    """Blank -9, and also 0 where the only other values are 1 (control) and 2 (case)."""
    numbers = pd.to_numeric(values, errors="coerce").replace(_MISSING_VALUE, np.nan)
    return numbers.replace(0, np.nan) if numbers.dropna().isin([0, 1, 2]).all() else numbers


def decode_sex(values: pd.Series) -> pd.Series:
    """1 is male and 2 female. Anything else is unknown."""
    numbers = pd.to_numeric(values, errors="coerce")
    return numbers.where(numbers.isin([1, 2]))
