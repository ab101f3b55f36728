"""Read groups of columns back from an earlier result."""

import json
from pathlib import Path

import pandas as pd

from .contents import Contents, is_text
from .reading import is_delimited, read_contents, reading
from .storage import read_text
from .text.delimited import read_lines
from .text.lines import Lines, split_lines

_OF_MEMBERS = ["features", "chromosome", "position", "counted_allele", "other_allele"]
_PLINK_PAIR = ["snp1", "snp2"]


def read_groups(path: Path) -> pd.DataFrame:
    """From the `--json` or `--output` of a search, or from the pairs that `plink --epistasis` wrote."""
    groups = _from_json(path) if path.suffix.lower() == ".json" else _from_table(path)
    if "features" not in groups or groups["features"].isna().any():
        raise ValueError(f"{path.name} lists no groups. It needs a column 'features', with cells such as 'rs1 & rs2'.")
    return groups


def _from_json(path: Path) -> pd.DataFrame:
    with reading(path):
        document = json.loads(read_text(path))
        groups = pd.DataFrame(document.get("interactions") if isinstance(document, dict) else None)
        return groups.astype({"effect": float} if "effect" in groups else {})


def _read_text_table(path: Path) -> Contents:
    """A lone column has no separator, so the blanks around "&" must not be taken for one."""
    with reading(path):
        lines = Lines(text := read_text(path), "\t")
        is_one_column = len(lines) and [name.casefold() for name in lines.cells(0)] == ["features"]
        return read_lines(lines, header=lines.numbers[0]) if is_one_column else read_lines(split_lines(text))


def _from_table(path: Path) -> pd.DataFrame:
    contents = _read_text_table(path) if is_delimited(path) else read_contents(path)
    names = {name.casefold().replace(" ", "_"): name for name in contents.names}  # as the terminal or a person has them
    if set(_PLINK_PAIR) <= names.keys():
        pairs = contents.as_written([names[field] for field in _PLINK_PAIR])
        return pd.DataFrame({"features": pairs.astype(str).to_numpy().tolist()})
    fields = [field for field in (*_OF_MEMBERS, "effect") if field in names]
    groups = contents.take([names[field] for field in fields]).set_axis(fields, axis=1)
    if "effect" in groups and is_text(groups["effect"].dtype):
        words = groups["effect"][pd.to_numeric(groups["effect"], errors="coerce").isna()].dropna().tolist()
        if words:
            raise ValueError(f"{path.name}: The effect {words[0]!r} is not a number.")
    for field in groups.columns.intersection(_OF_MEMBERS):
        groups[field] = groups[field].astype(object).map(_members, na_action="ignore")
    return groups.astype({"effect": float} if "effect" in groups else {})


def _members(cell: object) -> list[str | None]:
    """A covariate has no place or allele, and a reader may have trimmed the blank beside that gap."""
    return [member.strip() or None for member in f" {cell} ".split(" & ")]
