"""Add the columns of a second file to a table, matching rows by their identifiers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from ..report.wording import counted
from .cells import tidy
from .contents import ROW_NAMES, Contents
from .identifiers import find_identifiers
from .names import find_names, listed, repeated
from .plink import SAMPLE_KEY, read_sample_file
from .reading import is_delimited, read_contents, reading


@dataclass(frozen=True, eq=False)
class SideFile:
    """A target or covariate file, with the columns that identify rows in it and in the main table."""

    path: Path
    contents: Contents
    key: list[str]
    table_key: list[str]

    @classmethod
    def read(cls, path: Path, table: Contents, id_column: str | None, stem: str) -> Self:
        """Read the file and find the key. `stem` names the columns of a PLINK file with no header."""
        is_plink = table.variants is not None
        if is_plink and is_delimited(path):
            with reading(path):
                contents = read_sample_file(path, stem)
        else:
            contents = read_contents(path)

        candidates = [id_column] if id_column else _best_first(find_identifiers(table), table)
        if not candidates:
            raise ValueError(f"Name the identifier column that joins the table to {path.name}.")
        pairs = [(_key_column(contents, name), _key_column(table, name)) for name in candidates]
        namesakes = [(own, other) for own, other in pairs if own != ROW_NAMES and find_names(own, [other])]
        # PLINK's key has two columns. Row names and transposed tables have no name to share.
        chosen = (namesakes or pairs[:1])[: len(SAMPLE_KEY) if is_plink else 1]
        key, table_key = zip(*chosen, strict=True)
        return cls(path, contents, list(key), list(table_key))

    @property
    def value_names(self) -> list[str]:
        not_values = {*self.key, *self.contents.identifiers}
        return [name for name in self.contents.names if name not in not_values]

    def join(self, table: Contents, names: Sequence[str]) -> Contents:
        """Return `table` with the named columns added, and empty in rows that this file lacks."""
        self.contents.require_readable(names)
        keys, table_keys = _row_keys(self.contents, self.key), _row_keys(table, self.table_key)
        keys = keys[keys != ""]
        if duplicates := repeated(keys):
            raise ValueError(f"{self.path.name} has more than one row for {listed(duplicates)}.")
        rows = table_keys.map(pd.Series(keys.index, index=keys)).fillna(-1).astype(int).to_numpy()
        if (rows < 0).all():
            raise ValueError(
                f"No {listed(self.key)} in {self.path.name} matches a {listed(self.table_key)} of the table."
            )

        def aligned(columns: pd.DataFrame) -> pd.DataFrame:
            return columns.reindex(rows).reset_index(drop=True)

        def spelling(wanted: Sequence[str]) -> pd.DataFrame:
            own = table.as_written([name for name in wanted if name not in names])
            return pd.concat([own, aligned(self.contents.as_written(names))], axis=1)[list(wanted)]

        unmatched = {
            f"of the table not found in {self.path.name}": table_keys[rows < 0].tolist(),
            f"of {self.path.name} not found in the table": keys[~keys.isin(table_keys)].tolist(),
        }
        notes = [f"{self.path.name}: {note}" for note in self.contents.notes]
        notes.append(f"Joined {self.path.name} on {listed(self.key)}.")
        notes += [f"{counted(len(lost), 'row')} {where}: {listed(lost)}." for where, lost in unmatched.items() if lost]
        others = table.frame.drop(columns=list(names), errors="ignore")
        return replace(
            table,
            frame=pd.concat([others, aligned(self.contents.take(names))], axis=1),
            identifiers=(*table.identifiers, *self.table_key),
            notes=(*table.notes, *notes),
            faults={name: fault for name, fault in table.faults.items() if name not in names},
            spelling=spelling,
        )


def _key_column(contents: Contents, name: str) -> str:
    """Return the column called `name`, or else the best identifier, or else the first column."""
    return (find_names(name, contents.names) or _best_first(find_identifiers(contents), contents) or contents.names)[0]


def _best_first(identifiers: Sequence[str], contents: Contents) -> list[str]:
    """Put row numbers last, since those of two files match whether or not the rows do."""
    return sorted(identifiers, key=lambda name: (contents.head[name].dtype.kind in "iuf", name == ROW_NAMES))


def _row_keys(contents: Contents, key: Sequence[str]) -> pd.Series:
    """Spell each row's identifier, so that 007 and 7 stay apart."""
    cells = contents.as_written(key).astype("string").fillna("")
    return pd.Series([tidy(" ".join(row)) for row in cells.itertuples(index=False)], dtype=object)
