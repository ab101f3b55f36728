"""Add the columns of a second file to a table, matching rows by their identifiers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path
from typing import Self

import pandas as pd

from ..report.wording import counted
from ..table.identifiers import has_identifier_name
from .contents import ROW_NAMES, Contents, find_identifiers
from .genotypes.samples import FAMILY, INDIVIDUAL, RELATED_IDS, SAMPLE_KEY, read_sample_file, without_missing_codes
from .names import find_names, listed, match_name, repeated
from .reading import is_delimited, read_contents, reading
from .text.cells import tidy


@dataclass(frozen=True, eq=False)
class SideFile:
    """A target or covariate file, with the columns that identify rows in it and in the main table."""

    path: Path
    contents: Contents
    key: list[str]
    table_key: list[str]
    glue: str = " "  # between the parts of `key`

    @classmethod
    def read(cls, path: Path, table: Contents, id_column: str | None, stem: str) -> Self:
        """Read the file and find the key. `stem` names the columns of a PLINK file with no header."""
        if table.is_plink:
            return cls._read_for_plink(path, table, id_column, stem)
        contents = read_contents(path)
        candidates = [id_column] if id_column else _possible_keys(table)
        if not candidates:
            raise ValueError(f"Name the identifier column that joins the table to {path.name}.")
        pairs = [(_key_column(contents, name), _key_column(table, name)) for name in candidates]
        namesakes = [(own, other) for own, other in pairs if own != ROW_NAMES and find_names(own, [other])]
        # Row names and transposed tables have no name to share.
        key, table_key = (namesakes or pairs)[0]
        return cls(path, contents, [key], [table_key])

    @classmethod
    def _read_for_plink(cls, path: Path, table: Contents, id_column: str | None, stem: str) -> Self:
        if is_delimited(path):
            with reading(path):
                contents = read_sample_file(path, stem, set(_row_keys(table, [INDIVIDUAL])))
        else:
            contents = read_contents(path)
        own_key = [found for name in SAMPLE_KEY for found in find_names(name, contents.names)]
        related = [found for name in RELATED_IDS for found in find_names(name, contents.names)]
        contents = without_missing_codes(replace(contents, identifiers=(*contents.identifiers, *own_key, *related)))

        if id_column and find_names(id_column, SAMPLE_KEY):
            return cls(path, contents, [_key_column(contents, id_column)], find_names(id_column, SAMPLE_KEY))
        if id_column and (find_names(id_column, contents.names) or not find_names(INDIVIDUAL, own_key)):
            return cls(path, contents, [match_name(id_column, contents.names)], [INDIVIDUAL])
        if len(own_key) == len(SAMPLE_KEY) and _has_families(table) and _has_families(contents):
            return cls(path, contents, own_key, list(SAMPLE_KEY))
        individuals = _row_keys(table, [INDIVIDUAL])
        # Where a format has one name a sample, PLINK writes FID_IID.
        if len(own_key) == len(SAMPLE_KEY) and _row_keys(contents, own_key, "_").isin(individuals).any():
            return cls(path, contents, own_key, [INDIVIDUAL], "_")
        if shared := repeated(individuals):
            raise ValueError(
                f"{path.name} needs the columns FID and IID, as several samples have IID {listed(shared)}."
            )
        return cls(path, contents, [_key_column(contents, INDIVIDUAL)], [INDIVIDUAL])

    @property
    def value_names(self) -> list[str]:
        not_values = {*self.key, *self.contents.identifiers}
        return [name for name in self.contents.names if name not in not_values]

    def join(self, table: Contents, names: Sequence[str]) -> Contents:
        """Return `table` with the named columns added, and empty in rows that this file lacks."""
        self.contents.require_readable(names)
        keys, table_keys = _row_keys(self.contents, self.key, self.glue), _row_keys(table, self.table_key)
        keys = keys[keys != ""]
        if duplicates := repeated(keys):
            raise ValueError(f"{self.path.name} has more than one row for {listed(duplicates)}.")
        rows = table_keys.map(pd.Series(keys.index, index=keys)).fillna(-1).astype(int).to_numpy()
        if (rows < 0).all():
            raise ValueError(
                f"No {listed(self.key)} in {self.path.name} matches a {listed(self.table_key)} of the table. "
                f"The file has {listed(keys.head(2).tolist())}, and the table {listed(table_keys.head(2).tolist())}."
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
            # A key such as `customer_id` that repeats stays, for the selector to group rows by.
            identifiers=(*table.identifiers, *filterfalse(has_identifier_name, self.table_key)),
            notes=(*table.notes, *notes),
            faults={name: fault for name, fault in table.faults.items() if name not in names},
            spelling=spelling,
        )


def _key_column(contents: Contents, name: str) -> str:
    """Return the column called `name`, or else the best identifier, or else the first column."""
    return (find_names(name, contents.names) or _possible_keys(contents) or contents.names)[0]


def _has_families(contents: Contents) -> bool:
    """PLINK 2 writes 0 for a sample without a family, where other programs repeat its IID."""
    return bool(_row_keys(contents, find_names(FAMILY, contents.names)).ne("0").any())


def _possible_keys(contents: Contents) -> list[str]:
    """The identifiers, or else what could be one. Row numbers go last, as they match whether or not the rows do."""
    identifiers = find_identifiers(contents) or list(filter(has_identifier_name, contents.head))
    identifiers = identifiers or [text.name for text in contents.text_columns() if text.is_unique]
    return sorted(identifiers, key=lambda name: (contents.head[name].dtype.kind in "iuf", name == ROW_NAMES))


def _row_keys(contents: Contents, key: Sequence[str], glue: str = " ") -> pd.Series:
    """Spell each row's identifier, so that 007 and 7 stay apart."""
    cells = contents.as_written(key).astype("string").fillna("")
    return pd.Series([tidy(glue.join(row)) for row in cells.itertuples(index=False)], dtype=object)
