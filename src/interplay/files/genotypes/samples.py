"""PLINK's conventions for samples: their key, their missing values, and phenotype and covariate files."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...table.numerals import MISSING_AMONG_NUMBERS, readings
from ..contents import Contents
from ..storage import read_text
from ..text.delimited import read_body, read_lines
from ..text.layout import SAMPLE_ROWS, Layout
from ..text.lines import BLANKS, Lines, split_lines

FAMILY, INDIVIDUAL = SAMPLE_KEY = ("FID", "IID")
RELATED_IDS = ("SID", "PAT", "MAT")
FAM_FIELDS = [*SAMPLE_KEY, "PAT", "MAT", "sex", "phenotype"]
_MISSING_VALUE = -9


def sample_contents(samples: pd.DataFrame) -> Contents:
    """The first column besides FID, IID and sex is the target. Sex and the others join the table when named."""
    if FAMILY not in samples:
        samples = samples.assign(FID="0")
    target = next((name for name in samples.columns if name not in (*SAMPLE_KEY, "sex")), "phenotype")
    frame = samples.reindex(columns=[*SAMPLE_KEY, target])
    offered = samples.drop(columns=frame.columns, errors="ignore")
    if "sex" in offered:
        offered["sex"] = decode_sex(offered["sex"])
    return Contents(frame, on_request=offered, target=target, identifiers=SAMPLE_KEY, excluded=(target,), is_plink=True)


def with_raw_roles(contents: Contents) -> Contents:
    """Recognise the text that `plink --recode A` writes, whose first six columns are those of a .fam file."""
    *identifiers, sex, phenotype = header = list(map(str.upper, FAM_FIELDS))
    if (frame := contents.frame).columns[: len(header)].tolist() != header:
        return contents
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
    lines = split_lines(text := read_text(path))
    if lines.separator == "\t":  # PLINK takes any run of blanks for one separator, where other tables have gaps.
        by_blanks = Lines(text, BLANKS)
        widths = {
            len(by_blanks.cells(at)) for at, line in enumerate(by_blanks.texts) if not line.startswith(("##", "# "))
        }
        lines = by_blanks if len(widths) == 1 else lines
    for position in range(len(lines))[:SAMPLE_ROWS]:
        header = [name.removeprefix("#") for name in lines.cells(position)]
        is_comment = lines.texts[position].startswith("#") and not header[0].isalnum()
        if INDIVIDUAL in map(str.upper, header) and not is_comment:
            return read_body(lines, Layout(header, range(position + 1, len(lines))))
    body = range(next((position for position, line in enumerate(lines.texts) if line[0] != "#"), 0), len(lines))
    if not body or not _starts_with_data(lines, body, individuals):
        return read_lines(lines)
    width = len(lines.cells(body[0]))
    key = SAMPLE_KEY if width > len(SAMPLE_KEY) else [INDIVIDUAL]
    return read_body(lines, Layout([*key, *(f"{stem}{number + 1}" for number in range(width - len(key)))], body))


def _starts_with_data(lines: Lines, body: range, individuals: Collection[str]) -> bool:
    """Tell whether the first row names a sample of the study, or has only numbers and words that recur."""
    first = lines.cells(body[0])
    if any(cell in individuals for cell in first[: len(SAMPLE_KEY)]):
        return True
    values = first[len(SAMPLE_KEY) :] or first[1:]
    words = {cell for cell in values if cell not in MISSING_AMONG_NUMBERS and not readings(cell)}
    return any(values) and not words.difference(cell for row in body[1:] if words for cell in lines.cells(row))


def without_missing_codes(contents: Contents) -> Contents:
    """Blank -9, among words too, and PLINK 2's missing category."""
    frame = contents.frame
    return replace(contents, frame=frame.mask(frame.isin([_MISSING_VALUE, str(_MISSING_VALUE), "NONE"])))


def decode_phenotype(values: pd.Series) -> pd.Series:
    """Blank -9, and also 0 where the only other values are 1 (control) and 2 (case)."""
    numbers = pd.to_numeric(values, errors="coerce").replace(_MISSING_VALUE, np.nan)
    return numbers.replace(0, np.nan) if numbers.dropna().isin([0, 1, 2]).all() else numbers


def decode_sex(values: pd.Series) -> pd.Series:
    """1 or M is male, and 2 or F female. Anything else is unknown."""
    codes = {"1": 1, "1.0": 1, "m": 1, "male": 1, "2": 2, "2.0": 2, "f": 2, "female": 2}
    return values.astype("str").str.lower().map(codes).astype(float)
