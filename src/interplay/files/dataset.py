"""Gather features, target and identifiers from a user's files."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ..genetics.genome import Genome
from ..report.wording import counted
from ..table import LazyTable
from ..table.levels import MAX_CATEGORIES
from ..table.numerals import MISSING, are_plain_numbers
from ..table.source import read_source
from .contents import Contents, find_counters, find_identifiers
from .genotypes.samples import decode_phenotype, with_raw_roles
from .genotypes.sex import find_sex, with_sex_chromosomes
from .joining import SideFile
from .names import find_names, listed, match_name, match_names
from .reading import read_contents, reading, refuse_companions
from .storage import StrPath
from .text.layout import Header

_MOST_NOTES_ON_TEXT = 3


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table ready for selection.

    Attributes
    ----------
    features, names
        A frame, a sparse matrix or a `LazyTable`, covariates included, and its column names.
    target
        A value per row, missing where the files give none.
    identifiers
        The columns set aside because they name rows, as the file spells them.
    covariates
        The features that came from the covariate file, and sex if there are variants on X or Y.
    categorical
        The columns of a sparse matrix that hold category codes. A frame's types speak for themselves.
    variants
        For genotypes, a row per variant: its `name`, `chromosome` (missing if unknown), `position`, `counted_allele`,
        `other_allele`, the `id` that picks it out in the file (missing if none does), and `sex_chromosome` ("X", "Y"
        or missing).
    sex
        For genotypes whose files give it, a value per row: 1 for male, 2 for female, or missing.
    notes
        Sentences on what was skipped, set aside, unmatched or filtered.
    inputs, source
        The files, and all that was read from them.
    """

    features: pd.DataFrame | sparse.csc_array | LazyTable
    names: list[str]
    target: pd.Series
    identifiers: pd.DataFrame
    covariates: list[str]
    categorical: list[str]
    variants: pd.DataFrame | None
    sex: pd.Series | None
    notes: list[str]
    inputs: list[Path]
    source: Contents = field(repr=False)


def load_dataset(
    path: StrPath,
    *,
    target: str | None = None,
    target_file: StrPath | None = None,
    id_column: str | None = None,
    covariate_file: StrPath | None = None,
    covariate_columns: Iterable[str] = (),
    ignore: Iterable[str] = (),
    force_features: Iterable[str] = (),
    sheet: str | None = None,
    transpose: bool = False,
    header: Header = "auto",
    min_allele_frequency: float | None = None,
    min_call_rate: float | None = None,
    min_distance: int | None = None,
    lazy: bool = False,
) -> Dataset:
    """Read a table, join its target and covariate files, and set identifiers aside.

    Column names match in any letter case. Those in `force_features` are never taken for identifiers, and may be
    columns of the target file, or PLINK's sex. `covariate_columns` takes only some columns of the covariate file.
    With `lazy`, the features of a Parquet, Arrow or genotype file stay in it, as a `LazyTable`. `sheet`, `transpose`
    and `header` are as in `read_table`.

    The features of a genotype file know where their variants lie, so `InteractionSelector` and `find_interactions`
    allow for linkage, relatives and the dataset's covariates. They report no group with two variants nearer than
    `min_distance` bases.
    """
    with reading(Path(path)):
        refuse_companions(Path(path))
    table = read_contents(
        Path(path),
        lazy=lazy,
        sheet=sheet,
        transpose=transpose,
        header=header,
        min_allele_frequency=min_allele_frequency,
        min_call_rate=min_call_rate,
    )
    table = with_raw_roles(table)
    # In PLINK's files and a transposed table, `id_column` may belong to the other files alone.
    is_joined = target_file is not None or covariate_file is not None
    may_be_elsewhere = transpose or (table.is_plink and is_joined)
    if id_column is not None and (not may_be_elsewhere or find_names(id_column, table.names)):
        table = replace(table, identifiers=(*table.identifiers, match_name(id_column, table.names)))

    force_features, ignore = list(force_features), list(ignore)
    covariates = None if covariate_file is None else SideFile.read(Path(covariate_file), table, id_column, "covariate")
    offered = _choose_covariates(covariates, list(covariate_columns))
    targets = None if target_file is None else SideFile.read(Path(target_file), table, id_column, "phenotype")
    beside_target = targets.value_names if targets else []
    table = _add_on_request(table, [*force_features, *ignore, target or ""], [*offered, *beside_target])
    if targets is not None:
        table, target = _join_target(table, targets, target, _requested(beside_target, force_features, table, offered))
    else:
        target = _find_target(table, target)
    joined: list[str] = []
    if covariates is not None:
        joined = [name for name in offered if not find_names(name, [target])]
        table = _join_covariates(table, covariates, joined)

    sides = (
        side.join(table, [name]).frame[name]
        for side in filter(None, (covariates, targets))
        for name in find_names("sex", side.value_names)
    )
    sex = find_sex(table, sides) if table.is_plink else None
    variants = None if table.variants is None else with_sex_chromosomes(table.variants, table.take, sex)
    if variants is None and min_distance:
        raise ValueError("A least distance needs a genotype file, which gives positions.")
    if variants is not None and variants["sex_chromosome"].notna().any() and not find_names("sex", [target, *ignore]):
        table, joined = _adjust_for_sex(table, sex, joined)

    ignored = match_names(ignore, table.names)
    if target in ignored:
        raise ValueError(f"The target {target!r} cannot be ignored.")
    not_identifiers = {target, *ignored, *joined, *match_names(force_features, table.names)}
    identifiers = [name for name in find_identifiers(table) if name not in not_identifiers]
    not_features = {target, *ignored, *identifiers, *table.excluded}
    names = [name for name in table.names if name not in not_features]
    if not names:
        raise ValueError(f"No column is left to select from besides {listed([*identifiers, target])}.")
    table.require_readable([target, *names])

    labels = table.column(target)
    if table.is_plink and target_file is None and target == table.target:
        table = _check_own_phenotypes(table, labels)
    notes = [f"Set aside as identifiers: {listed(identifiers)}."] if identifiers else []
    if counters := [name for name in find_counters(table) if name not in not_features | not_identifiers]:
        notes.append(f"Rising by one a row: {listed(counters)}. Row numbers belong in --id or --ignore.")
    texts = (text for text in table.text_columns() if text.name == target or text.name not in not_features)
    notes += islice(
        (note for text in texts for note in _notes_on_text(text, text.name in not_identifiers)), _MOST_NOTES_ON_TEXT
    )
    adjusting, notes = [name for name in joined if name not in not_features], [*table.notes, *notes]
    features = _features(table, names, not_features, lazy)
    if variants is not None and table.stored is not None:
        genome = Genome(variants, table.stored.columns.to_numpy(), adjusting, min_distance or 0, notes)
        features = genome.carried_by(features)
    return Dataset(
        features=features,
        names=names,
        target=labels,
        identifiers=table.as_written(identifiers),
        covariates=adjusting,
        categorical=[name for name in table.sparse.levels if name not in not_features] if table.sparse else [],
        variants=variants,
        sex=sex,
        notes=notes,
        inputs=[Path(file) for file in (path, target_file, covariate_file) if file is not None],
        source=table,
    )


def _adjust_for_sex(table: Contents, sex: pd.Series | None, covariates: list[str]) -> tuple[Contents, list[str]]:
    """Genotypes on X and Y reveal sex, so they predict any trait that differs between the sexes."""
    if sex is None or sex.nunique() < 2 or find_names("sex", covariates):
        return table, covariates
    name = next(iter(find_names("sex", list(table.frame))), "sex")
    note = "Some variants are on X or Y, so sex is a covariate. Ignore sex to leave it out."
    return replace(table, frame=table.frame.assign(**{name: sex}), notes=(*table.notes, note)), [*covariates, name]


def _find_target(table: Contents, target: str | None) -> str:
    if target is not None:
        return match_name(target, table.names)
    if table.target is None:
        raise ValueError(f"Name the target column, one of {listed(table.names)}.")
    return table.target


def _check_own_phenotypes(table: Contents, labels: pd.Series) -> Contents:
    if labels.isna().all():
        raise ValueError("Every phenotype is missing. Give a file of phenotypes, with --target-file or target_file=.")
    if labels.isna().any() and labels.dropna().eq(1).all():
        note = "No sample is a case: 1 is a control, 2 a case and 0 missing. plink --1 --make-bed converts 0/1 codes."
        return replace(table, notes=(*table.notes, note))
    return table


def _join_target(table: Contents, side: SideFile, target: str | None, others: Sequence[str]) -> tuple[Contents, str]:
    choices = side.value_names
    if target is None and len(choices) != 1:
        raise ValueError(
            f"Name the target column of {side.path.name}, one of {listed(choices or side.contents.names)}."
        )
    name = choices[0] if target is None else match_name(target, choices)
    joined = side.join(table, list(dict.fromkeys([name, *others])))
    values = joined.frame[name]
    # Without any 2 the file is coded 0/1, not in PLINK's way.
    if table.is_plink and values.eq(2).any():
        joined.frame[name] = decode_phenotype(values)
        if n_zeros := values.count() - joined.frame[name].count():
            note = f"As in PLINK, 1 in {name!r} is a control, 2 a case, and 0 missing ({counted(n_zeros, 'row')})."
            joined = replace(joined, notes=(*joined.notes, note))
    # The table's own copy of the target would predict it perfectly.
    copies = [other for other in find_names(name, table.names) if other != name]
    return replace(joined, excluded=(*joined.excluded, *copies)), name


def _choose_covariates(side: SideFile | None, typed: Sequence[str]) -> list[str]:
    if side is None:
        if typed:
            raise ValueError(f"There is no covariate file to take {listed(typed)} from.")
        return []
    return list(dict.fromkeys(match_names(typed, side.value_names))) or side.value_names


def _join_covariates(table: Contents, side: SideFile, names: Sequence[str]) -> Contents:
    if clashes := sorted(set(names).intersection(table.names)):
        raise ValueError(f"Both the table and {side.path.name} have {listed(clashes)}; rename one of them.")
    return side.join(table, names)


def _requested(offered: Sequence[str], typed: Sequence[str], table: Contents, elsewhere: Sequence[str]) -> list[str]:
    """Return the offered columns that a user named, unless the table or another file has them."""
    wanted = [*typed, *(name for entry in typed for name in entry.split(","))]
    named = dict.fromkeys(name for entry in wanted for name in find_names(entry, offered))
    return [name for name in named if not find_names(name, elsewhere) and not find_names(name, table.names)]


def _add_on_request(table: Contents, typed: Sequence[str], elsewhere: Sequence[str]) -> Contents:
    """Add the columns that are offered only when named, such as PLINK's sex."""
    if table.on_request is None or not (named := _requested(list(table.on_request), typed, table, elsewhere)):
        return table
    return replace(table, frame=pd.concat([table.frame, table.on_request[named]], axis=1))


def _features(
    table: Contents, names: Sequence[str], not_features: set[str], lazy: bool
) -> pd.DataFrame | sparse.csc_array | LazyTable:
    if table.stored is not None and lazy:
        return table.lazily(not_features)
    if table.sparse is None:
        return table.take(names)
    dense = table.frame.drop(columns=list(not_features), errors="ignore")
    if not_numeric := dense.select_dtypes(exclude=["number", "bool"]).columns.tolist():
        raise ValueError(f"A sparse table can only use numbers, so ignore {listed(not_numeric)}.")
    matrix = table.sparse.without([*not_features, *table.frame.columns])
    return sparse.hstack([matrix, sparse.csc_array(dense.to_numpy(dtype=float, na_value=np.nan))], format="csc")


def _notes_on_text(column: pd.Series, was_named: bool) -> Iterator[str]:
    """Point out labels that may not be meant as they stand. They are not merged, since "Aa" and "AA" do differ."""
    labels = [label for label in column.unique().tolist() if isinstance(label, str)]
    spellings: dict[str, list[str]] = {}
    for label in labels:
        spellings.setdefault(unicodedata.normalize("NFKC", label).strip().casefold().rstrip("."), []).append(label)
    for alike in spellings.values():
        if len(alike) > 1:
            yield f"In column {column.name!r}, the values {listed(alike)} count as different."
    marks, is_digits = sorted(MISSING.intersection(labels)), len(labels) > MAX_CATEGORIES and are_plain_numbers(labels)
    if (marks or is_digits) and column.dtype != "category" and read_source(column.to_frame()).labels:
        if marks:
            yield f"Column {column.name!r} stores {listed(marks)} as text, which is a category and not a gap."
        elif not was_named:
            yield f"Column {column.name!r} stores numbers as text, so they are categories. --numeric reads them."
