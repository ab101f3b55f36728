"""The exhaustive search for interacting groups."""

import math
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ..execution import refuse_endless, serial_blas, using_threads
from ..information.tree import falling
from ..kernels.codes import Codes
from ..regression.testing import adjusted_for, cell_term, empty_model, interaction_evidence
from ..scan.leaders import best_groups
from ..scan.tables import MAX_ORDER, GroupTables, bins_for_groups, codes_for_groups, interaction_frame
from ..scan.tiles import Scan, commonest_levels
from ..table import Table, Target, read_data

_SIGNIFICANCE = 0.05
_ALWAYS_SCANNED = 20_000  # columns
_SPARE_NOMINEES = 150  # The screen's order is near the exact one, not equal to it.
_SPARE_TESTS = 30  # Nor is the order on bins equal to that on raw values.


def _worth_scanning(codes: Codes, columns: np.ndarray, level: float) -> np.ndarray:
    """Of very many columns, leave out those with too little entropy for any G² to be significant at `level`."""
    if len(columns) <= _ALWAYS_SCANNED:
        return columns
    n_rows, n_rarer = codes.dense.shape[1], commonest_levels(codes, columns)[1]
    # At most, the rarer rows are spread evenly over the other levels. Gaps only lower a table's total.
    spread = np.log(np.clip(n_rarer, 1, np.maximum(codes.levels[columns] - 1, 1)))
    highest = 2 * n_rarer * (1 + spread + np.log(n_rows / np.maximum(n_rarer, 1)))
    is_hopeful = highest >= chdtri(1, level)
    is_hopeful[falling(highest)[:_ALWAYS_SCANNED]] = True
    return columns[is_hopeful]


@serial_blas()
def _log_p_unbinned(table: Table, target: Target, covariates: np.ndarray, tables: GroupTables, bins: int) -> np.ndarray:
    """Binning turns effects that add into interactions, so test again wherever it was used, or covariates apply."""
    log_p = tables.log_p.copy()
    doubtful = np.flatnonzero(table.is_numeric[tables.groups].any(axis=1) | target.is_numeric | bool(len(covariates)))
    if len(doubtful):
        model = adjusted_for(empty_model(table, target), covariates)
        terms = [cell_term(model, tuple(group), bins) for group in tables.groups[doubtful].tolist()]
        log_p[doubtful] = [interaction_evidence(model, term).log_p for term in terms]
    return log_p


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
    """Test every group of `order` columns for an effect on the target that its smaller subsets cannot explain.

    For categorical columns and a class, the test is the log-linear one, and no group that is significant after
    correction is lost to screening. With numbers or covariates that test only nominates: the best groups are tested
    again, against flexible effects of the raw values.

    Parameters
    ----------
    order : int
        The size of the groups, from 2 to 5.
    top : int
        How many to return.
    candidates : list of names or positions, optional
        Search only the groups that hold at least one of these.
    covariates : list of names or positions, optional
        Columns to adjust for. They are in no group.
    rank_by : {"p_value", "synergy"}
    categorical_features, task, n_jobs
        As for every selector.

    Returns
    -------
    DataFrame
        `features`, a tuple of names or positions; the group's `information` about the target and its `synergy`, in
        bits; `p_value`, `log10_p`, and `p_adjusted` for the whole search by Bonferroni's rule.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 30))
    >>> find_interactions(X, X[:, 3] ^ X[:, 8], top=1)["features"][0]
    (3, 8)
    """
    if not isinstance(order, Integral) or not 2 <= order <= MAX_ORDER:
        raise ValueError(f"order must be from 2 to {MAX_ORDER}; got {order!r}.")
    if not isinstance(top, Integral) or top < 1:
        raise ValueError(f"top must be at least 1; got {top!r}.")
    if rank_by not in ("p_value", "synergy"):
        raise ValueError(f"rank_by must be 'p_value' or 'synergy'; got {rank_by!r}.")
    with using_threads(n_jobs):
        table, target = read_data(X, y, categorical_features, task)
        adjusting = table.positions(covariates)
        columns = np.setdiff1d(table.usable, adjusting)
        required = None if candidates is None else np.intersect1d(table.positions(candidates), columns)
        n_others = 0 if required is None else len(columns) - len(required)
        n_groups = math.comb(len(columns), order) - math.comb(n_others, order)
        refuse_endless(n_groups, order, "Lower the order, name some candidates, or let InteractionSelector screen.")

        bins, by_synergy = bins_for_groups(table.n_rows, order), rank_by == "synergy"
        codes, level = codes_for_groups(table.binned(bins), order), _SIGNIFICANCE / max(n_groups, 1)
        kept = max(min(top + _SPARE_NOMINEES, n_groups), 1)
        columns = columns if by_synergy or required is not None else _worth_scanning(codes, columns, level)
        scan = Scan(codes, target.classes, order, columns, kept, required, significance=level, by_synergy=by_synergy)
        tables = best_groups(scan, top if by_synergy else top + _SPARE_TESTS)
        log_p = _log_p_unbinned(table, target, adjusting, tables, bins)
    rows = np.arange(len(log_p)) if by_synergy else np.argsort(log_p.round(10), kind="stable")[:top]
    features = [tuple(table.names[group].tolist()) for group in tables.groups[rows]]
    effects = tables.information[rows], tables.synergy[rows]
    return interaction_frame(features, *effects, log_p[rows], math.log(max(n_groups, 1)))
