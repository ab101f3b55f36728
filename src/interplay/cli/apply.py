"""`interplay apply`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..files import check_destination, check_table_format
from ..files.contents import Contents, find_identifiers
from ..files.genotypes.samples import with_raw_roles
from ..files.joining import SideFile
from ..files.names import find_names, listed
from ..files.reading import read_contents, reading, refuse_companions
from ..files.writing import write_columns
from ..report.wording import counted
from ..saved import load_selection
from .text import tell, tell_written

ALLELES = ["counted_allele", "other_allele"]


def run(
    selection: Path, file: Path, output: Path, covariate_file: Path | None, id_column: str | None, **layout: Any
) -> None:
    check_destination(output, [selection, file, covariate_file])
    check_table_format(output)
    saved = load_selection(selection)
    with reading(file):
        refuse_companions(file)
    table, source = with_raw_roles(read_contents(file, lazy=True, **layout)), saved.document["input"]
    if absent := set(map(str, saved.document["selected"])).difference(table.names):
        table = _with_covariates(table, absent, covariate_file, id_column)
    names, present = table.names, set(table.names)
    kept = [names[position] for position in saved.find(names)]
    table.require_readable(kept)
    table = _with_saved_alleles(table, saved.document.get("alleles", {}))

    known = [name for name in source["identifiers"] if name in present] or find_identifiers(table)
    identifiers = [*table.identifiers, *known, *(find_names(id_column, names) if id_column else [])]
    targets = [name for name in (source["target"], source.get("event")) if name in present]
    write_columns(table, list(dict.fromkeys([*identifiers, *kept, *targets])), output)
    for note in table.notes:
        tell(f"Note: {note}")
    tell(f"Kept {counted(len(kept), 'column')} for {counted(len(table.frame), 'row')}.")
    tell_written(output)


def _with_covariates(table: Contents, absent: set[str], path: Path | None, id_column: str | None) -> Contents:
    """Add the kept columns that come from a second file, or that a format offers only on request, as PLINK's sex."""
    side = None if path is None else SideFile.read(path, table, id_column, "covariate")
    if side is not None and (offered := [name for name in side.value_names if name in absent]):
        table, absent = side.join(table, offered), absent.difference(offered)
    if table.on_request is None:
        return table
    return replace(table, frame=pd.concat([table.frame, table.on_request.filter(sorted(absent))], axis=1))


def _with_saved_alleles(table: Contents, saved: dict[str, list[str]]) -> Contents:
    """PLINK counts whichever allele is rarer in the file at hand, so a later file may count the other one."""
    if table.variants is None:
        return table
    variants = table.variants[table.variants["name"].isin(saved)]
    now = dict(zip(variants["name"], variants[ALLELES].to_numpy().tolist(), strict=True))
    unseen = {"0", "."}  # what stands for an allele that no sample has
    changed = [
        name for name, pair in now.items() if any(a not in {b, *unseen} for a, b in zip(pair, saved[name], strict=True))
    ]
    if others := [name for name in changed if not set(now[name]) <= {*saved[name], *unseen}]:
        raise ValueError(f"The alleles of {listed(others)} are not those that the selection was made on.")
    if not changed:
        return table
    note = f"This file counts the other allele of {listed(changed)}, so the counts were reversed."
    return replace(table, frame=pd.concat([table.frame, 2 - table.take(changed)], axis=1), notes=(*table.notes, note))
