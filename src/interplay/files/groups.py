"""Read groups of columns back from an earlier result."""

import json
from pathlib import Path

import pandas as pd

from .reading import read_contents, reading
from .storage import read_text

_OF_MEMBERS = ["features", "chromosome", "position", "counted_allele", "other_allele"]
_PLINK_PAIR = ["SNP1", "SNP2"]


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


def _from_table(path: Path) -> pd.DataFrame:
    contents = read_contents(path, header=1)
    if set(_PLINK_PAIR) <= set(contents.names):
        return pd.DataFrame({"features": contents.as_written(_PLINK_PAIR).astype(str).to_numpy().tolist()})
    groups = contents.take([name for name in (*_OF_MEMBERS, "effect") if name in contents.names])
    for field in groups.columns.intersection(_OF_MEMBERS):
        groups[field] = groups[field].astype(object).map(_members, na_action="ignore")
    return groups


def _members(cell: object) -> list[str | None]:
    """A covariate has no place or allele, and a reader may have trimmed the blank beside that gap."""
    return [member.strip() or None for member in f" {cell} ".split(" & ")]
