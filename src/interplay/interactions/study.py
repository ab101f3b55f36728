"""The rows and columns that a search works on, and what is known about them beforehand."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..kernels.codes import Codes
from ..regression.basis import Basis
from ..regression.model import Sampling
from ..regression.terms import Coder
from ..scan.plan import MOST_BINNED_CELLS, MOST_LEVELS, ROWS_PER_CELL
from ..table import Table, Target, take_rows
from ..table.codes import pool_rare_levels, take_columns
from ..table.stored import StoredBlock, on_disk
from ..table.table import find_positions
from .readings import Readings
from .rows import copied_rows, likeliest_grouping, named_identifiers


def _is_ticked_or_blank(table: Table) -> np.ndarray:
    """Such a column has one value, and says all that it says by its gaps."""
    return table.is_constant & (table.codes.gaps % table.n_rows > 0)


def _usable_rows(table: Table, target: Target, covariates: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """A mask of the rows, and a sentence for each kind that it leaves out."""
    lacking, copied, weightless = np.zeros((3, table.n_rows), bool)
    for column in covariates[(table.codes.gaps[covariates] > 0) & ~table.is_constant[covariates]].tolist():
        lacking |= np.isnan(table.cells.numbers([column])[0])
    copied[copied_rows(table, target)] = True
    if target.weights is not None:
        weightless = target.weights == 0
    reasons = {"for a weight of 0": weightless, "for lack of a covariate": lacking, "as copies of others": copied}
    is_usable, notes = np.ones(table.n_rows, bool), []
    for reason, mask in reasons.items():
        if count := int(np.count_nonzero(mask & is_usable)):
            notes.append(f"Left out {count:,} of the rows {reason}.")
        is_usable &= ~mask
    if len(np.unique(target.values[is_usable] if notes else [0, 1])) < 2:
        raise ValueError(
            f"{' '.join(notes)} The target has only one value (one class) or none in the rows that remain."
        )
    return is_usable, notes


@dataclass
class Study:
    table: Table
    target: Target
    covariates: np.ndarray
    columns: np.ndarray  # those that may be chosen
    coder: Coder
    grouping: int | None  # the column that was found to group the rows
    notes: list[str]

    @classmethod
    def of(cls, table: Table, target: Target, covariates: np.ndarray, categorical_features: Any) -> Study:
        """A column whose type the user has given by name is meant as a feature, and never groups the rows."""
        if (genome := table.cells.source.genome) is not None:
            covariates = np.union1d(covariates, np.flatnonzero(table.names.isin(genome.covariates)))
        typed = list(categorical_features) if isinstance(categorical_features, Mapping) else None
        declared = np.flatnonzero(np.isin(table.cells.columns, find_positions(table.cells.source.names, typed)))
        if named := table.names[covariates[(table.is_identifier & ~table.is_numeric)[covariates]]].tolist():
            raise ValueError(
                f"The covariate {named[0]!r} has a value for nearly every row, so it would explain everything."
            )
        is_open, (is_usable, notes) = ~table.is_identifier, _usable_rows(table, target, covariates)
        if notes:
            table, target = take_rows(table, rows := np.flatnonzero(is_usable)), target.take(rows)
        is_open &= ~table.is_constant | _is_ticked_or_blank(table)
        identifiers = named_identifiers(table, np.setdiff1d(np.flatnonzero(is_open), declared))
        is_nominal, grouping = table.is_text.copy(), None
        is_nominal[list(identifiers)] = True
        is_open[covariates] = False
        unadjusted = {column: levels for column, levels in identifiers.items() if is_open[column]}
        if target.groups is None and (found := likeliest_grouping(unadjusted, target)):
            grouping, target = found[0], replace(target, groups=found[1])
            is_open[grouping] = False
        if target.groups is not None:
            source = "" if grouping is None else f" by {table.names[grouping]}"
            numbers, distinct = pd.factorize(target.groups)
            if len(distinct) < 2:
                raise ValueError("All rows are in one group, so nothing can be tested.")
            target = replace(target, groups=numbers)
            notes.append(f"The tests allow for {len(distinct):,} groups of rows{source}.")
        notes += [] if target.weights is None else ["The rows have sampling weights."]
        return cls(table, target, covariates, np.flatnonzero(is_open), Coder(table, is_nominal), grouping, notes)

    @cached_property
    def codes(self) -> Codes:
        """Every column in a few levels, for the scores of single columns. Those of a large file stay on disk too."""
        bins = int(np.clip(self.table.n_rows / (3 * ROWS_PER_CELL), 3, 8))
        codes = pool_rare_levels(self.table.binned(bins), MOST_LEVELS)
        is_large = codes.dense is not self.table.codes.dense and codes.dense.nbytes > MOST_BINNED_CELLS
        is_stored = any(isinstance(block, StoredBlock) for block in self.table.cells.source.blocks)
        return codes._replace(dense=on_disk(codes.dense)) if is_large and is_stored else codes

    @cached_property
    def readings(self) -> Readings:
        return Readings.of(self.target, take_columns(self.codes, np.union1d(self.columns, self.covariates)))

    @cached_property
    def sampling(self) -> Sampling:
        return Sampling(None if self.target.groups is None else Basis.of_levels(self.target.groups))

    def describe_target(self) -> str:
        return f"{self.target.name}: {self.target.describe(self.readings.describe())}"

    @property
    def is_sorted_by_target(self) -> bool:
        """Such rows are no time series, however alike their neighbours are."""
        values = self.target.values if self.target.survival is None else self.target.survival.times
        before, after = values[:-1], values[1:]
        if self.target.labels is not None:
            return int(np.count_nonzero(before != after)) < len(self.target.labels)
        return bool((before <= after).all() or (before >= after).all())
