"""The exhaustive search for interacting groups."""

import math
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..execution import map_tiles, using_threads
from ..table import read_data
from .groups import MAX_ORDER, GroupTables, bins_for_groups, codes_for_groups, interaction_frame
from .scan import Nominees, Scan

_SIGNIFICANCE = 0.05
_SPARE_NOMINEES = 400  # The screen's order is near the exact one, not equal to it.


def _search(scan: Scan, top: int) -> GroupTables:
    """Test every group that may be significant, and the screen's best."""

    def count(nominees: Nominees) -> GroupTables:
        return GroupTables.count(scan.codes, nominees.groups, scan.classes)

    def search_tile(tile: tuple[int, int, int, int]) -> tuple[Nominees, GroupTables]:
        found = scan.screen(tile)
        tables = count(found.take(found.may_be_significant))
        return found.take(found.best(scan.top)), tables.best(top, scan.by_synergy)

    nominees = Nominees.none(scan.order)
    tested = count(nominees)
    for found, tables in map_tiles(search_tile, scan.tiles(), scan.label):
        nominees = nominees.merge(found, scan.top)
        if len(tables.groups):
            tested = tested.join(tables).best(top, scan.by_synergy)
    return tested.join(count(nominees.take(nominees.best(scan.top))))


def find_interactions(
    X: Any,
    y: Any,
    order: int = 2,
    top: int = 100,
    *,
    candidates: Any = None,
    covariates: Any = None,
    rank_by: str = "p_value",
    categorical_features: Any = "auto",
    task: str = "auto",
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Test every group of `order` columns for an effect on the target that its smaller subsets cannot explain."""
    if not isinstance(order, Integral) or not 2 <= order <= MAX_ORDER:
        raise ValueError(f"order must be from 2 to {MAX_ORDER}; got {order!r}.")
    if not isinstance(top, Integral) or top < 1:
        raise ValueError(f"top must be at least 1; got {top!r}.")
    if rank_by not in ("p_value", "synergy"):
        raise ValueError(f"rank_by must be 'p_value' or 'synergy'; got {rank_by!r}.")
    with using_threads(n_jobs):
        table, target = read_data(X, y, categorical_features, task)
        columns = np.setdiff1d(table.usable, table.positions(covariates))
        required = None if candidates is None else np.intersect1d(table.positions(candidates), columns)
        n_groups = math.comb(len(columns), order) - (
            0 if required is None else math.comb(len(columns) - len(required), order)
        )
        codes = codes_for_groups(table.binned(bins_for_groups(table.n_rows, order)), order)
        by_synergy = rank_by == "synergy"
        significance = _SIGNIFICANCE / max(n_groups, 1)
        scan = Scan(
            codes, target.classes, order, columns, top + _SPARE_NOMINEES, required, None, significance, by_synergy
        )
        best = _search(scan, top).best(top, by_synergy)
    features = [tuple(table.names[group].tolist()) for group in best.groups]
    return interaction_frame(features, best.information, best.synergy, best.log_p, math.log(max(n_groups, 1)))
