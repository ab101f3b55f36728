"""The exhaustive search for interacting groups."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ..execution import refuse_endless, serial_blas, using_threads
from ..information.tree import falling
from ..kernels.codes import Codes
from ..regression.forms import best_test, product_test, test_as_scanned
from ..regression.terms import Columns
from ..scan.leaders import best_groups
from ..scan.plan import ALWAYS_LISTED, Plan
from ..scan.residuals import best_sets
from ..scan.tables import MAX_ORDER, GroupTables, bins_for_groups, codes_for_groups, interaction_frame
from ..scan.tiles import Scan, commonest_levels
from ..selectors.parameters import check_number
from ..table import Table, Target, read_data
from .frames import count_complete_rows
from .nominate import Candidate
from .replication import Replication
from .scans import Scope
from .search import Search
from .stepwise import Entry
from .study import Study

TESTS = "any", "product", "boost"
SIGNIFICANCE = 0.05
_SPARE_NOMINEES = 150  # The screen's order is near the exact one, not equal to it.
_SPARE_LARGE_SETS = 1000  # That of the score test is less near.
_SPARE_TESTS = 30  # Nor is the order on bins equal to that on raw values.
_SPARE_SHARE = 3  # So a list of all under a p-value takes this many times the nominees that chance puts there.
_MOST_LISTED = 100_000  # at a few milliseconds each


def _worth_scanning(codes: Codes, columns: np.ndarray, level: float) -> np.ndarray:
    """Of very many columns, leave out those with too little entropy for any G² to be significant at `level`."""
    if len(columns) <= ALWAYS_LISTED:
        return columns
    n_rows, n_rarer = codes.dense.shape[1], commonest_levels(codes, columns)[1]
    # At most, the rarer rows are spread evenly over the other levels. Gaps only lower a table's total.
    spread = np.log(np.clip(n_rarer, 1, np.maximum(codes.levels[columns] - 1, 1)))
    highest = 2 * n_rarer * (1 + spread + np.log(n_rows / np.maximum(n_rarer, 1)))
    is_hopeful = highest >= chdtri(1, level)
    is_hopeful[falling(highest)[:ALWAYS_LISTED]] = True
    return columns[is_hopeful]


def _count_sets(scope: Scope) -> int:
    if scope.sets is not None:
        return len(scope.sets)
    n_others = 0 if scope.required is None else len(scope.columns) - len(scope.required)
    return math.comb(len(scope.columns), scope.complete_order) - math.comb(n_others, scope.complete_order)


def _best_tables(table: Table, target: Target, scope: Scope, top: int, by_synergy: bool) -> GroupTables:
    """The best sets by their tables of counts."""
    order, columns, n_sets = scope.complete_order, scope.columns, max(_count_sets(scope), 1)
    codes, level = codes_for_groups(table.binned(bins_for_groups(table.n_rows, order)), order), SIGNIFICANCE / n_sets
    if scope.sets is not None:
        return GroupTables.count(codes, np.array(scope.sets), target.classes).best(top, by_synergy)
    columns = columns if by_synergy or scope.required is not None else _worth_scanning(codes, columns, level)
    if order > 3 and not by_synergy:  # The log-linear bound is then so loose that most sets would need a fit.
        shares = np.bincount(target.classes)[:, None] / table.n_rows
        residuals = (target.classes == np.arange(len(shares))[:, None]) - shares
        variances, first = np.broadcast_to(shares * (1 - shares), residuals.shape), int(len(shares) == 2)
        found = best_sets(
            codes, residuals[first:], variances[first:], order, columns, top + _SPARE_LARGE_SETS, scope.required
        )
        return GroupTables.count(codes, found.groups, target.classes).best(top)
    kept = min(top + _SPARE_NOMINEES, n_sets)
    scan = Scan(codes, target.classes, order, columns, kept, scope.required, significance=level, by_synergy=by_synergy)
    return best_groups(scan, top)


def _tested_sets(study: Study, scope: Scope, by_synergy: bool) -> tuple[Search, list[Entry]]:
    """The sets that the search confirms, and then its other nominees, tested against its final model."""
    order, log_factor = scope.complete_order, math.log(max(_count_sets(scope), 1))
    plan, test = Plan(SIGNIFICANCE, len(scope.columns), order), product_test if scope.products_only else best_test
    search = Search.of(study, plan, scope, np.random.default_rng(0), test)
    entries = [*search.stepwise.entries.values(), *search.second_look]
    entered = {entry.test.columns: entry.test for entry in entries}
    tests = {} if by_synergy else {columns: own for columns, own in entered.items() if scope.lists(columns)}
    nominees: Iterator[Candidate]
    if by_synergy:
        best_tables = _best_tables(study.table, study.target, scope, scope.listed, True)
        nominees = (Candidate(tuple(columns), log_factor) for columns in best_tables.groups.tolist())
    else:
        nominees = islice(search.nominator.nominees(order), scope.listed)
    model = search.stepwise.model
    last_cycle = model.coder.cycles + plan.test_cycles(order, model.n_rows) / 4
    for columns, _, rough, coding in nominees:
        if columns in entered:
            tests[columns] = entered[columns]
        elif coding and model.coder.cycles > last_cycle and rough + log_factor > 0 and not scope.products_only:
            tests[columns] = test_as_scanned(model, columns, coding)
        else:
            tests[columns] = test(model, columns, 0.0)
    claimed = (own for own in tests.values() if own.log_p + log_factor <= plan.log_alpha)
    second = {entry.test.columns for entry in search.second_look}
    tests |= {
        own.columns: own for own in search.under_every_reading(own for own in claimed if own.columns not in second)
    }
    best = (
        list(tests.values())
        if by_synergy
        else sorted(tests.values(), key=lambda own: (round(own.log_p, 6), own.columns))
    )
    return search, [Entry(own, log_factor) for own in best]


def _lengths(scope: Scope, top: int, max_p: float | None) -> Iterator[int]:
    """Ever longer lists, for as long as the caller finds one too short."""
    n_sets = _count_sets(scope)
    if max_p is not None and max_p * n_sets > _MOST_LISTED:
        raise ValueError(
            f"Chance alone puts {max_p * n_sets:,.0f} groups under a p-value of {max_p:g}. Choose a lower one."
        )
    length = top if max_p is None else top + math.ceil(_SPARE_SHARE * max_p * n_sets)
    while length < n_sets:
        yield length
        length = 10 * length
    yield length


@serial_blas()
def _list_tested(
    study: Study, scope: Scope, top: int, max_p: float | None, by_synergy: bool
) -> tuple[pd.DataFrame, Search]:
    for length in _lengths(scope, top, max_p):
        own = replace(study, notes=list(study.notes))  # A search adds to the notes.
        search, entries = _tested_sets(own, replace(scope, listed=length + _SPARE_TESTS), by_synergy)
        entries = [entry for entry in entries if max_p is None or entry.test.log_p <= math.log(max_p)]
        if max_p is None or _SPARE_SHARE * len(entries) <= 1.5 * length:
            break
    frame = search.describe(entries, top if max_p is None else None)
    frame.attrs.update(target=own.describe_target(), rows=own.table.n_rows, notes=own.notes)
    return frame, search


def _list_counted(
    table: Table, target: Target, scope: Scope, top: int, max_p: float | None, by_synergy: bool
) -> pd.DataFrame:
    places = None if (genome := table.cells.source.genome) is None else genome.places(table)
    for length in _lengths(scope, top, max_p):
        found = _best_tables(table, target, scope, length, by_synergy)
        is_under = found.log_p <= math.log(max_p or 1)
        is_apart = np.array([places is None or places.are_apart(group) for group in found.groups.tolist()], bool)
        tables = found.take(np.flatnonzero(is_under & is_apart)[: top if max_p is None else None])
        if len(found.groups) < length or (len(tables.groups) == top if max_p is None else not is_under.all()):
            break
    features, log_factor = (
        [tuple(table.names[group].tolist()) for group in tables.groups],
        math.log(max(_count_sets(scope), 1)),
    )
    frame = interaction_frame(features, tables.information, tables.synergy, tables.log_p, log_factor)
    frame = frame.assign(effect=np.nan, std_error=np.nan, n_rows=count_complete_rows(table, tables.groups))
    return frame if places is None else places.locate(frame)


def _read_sets(table: Table, named: Iterable[Any]) -> list[Columns]:
    sets = list(dict.fromkeys(tuple(table.positions(members).tolist()) for members in named))
    if not sets or not all(2 <= len(columns) <= MAX_ORDER for columns in sets):
        raise ValueError(f"only must list groups of 2 to {MAX_ORDER} different columns.")
    return sets


def _scope(table: Table, columns: np.ndarray, covariates: np.ndarray, order: int, candidates: Any, only: Any) -> Scope:
    if only is not None:
        sets = _read_sets(table, only)
        return Scope(columns, sets=sets, complete_order=max(map(len, sets)))
    required = None if candidates is None else np.intersect1d(table.positions(candidates), [*columns, *covariates])
    scope = Scope(
        columns if required is None else np.union1d(columns, required), required=required, complete_order=order
    )
    refuse_endless(
        _count_sets(scope), order, "Lower the order, name some candidates, or let InteractionSelector screen."
    )
    return scope


def find_interactions(
    X: Any,
    y: Any,
    order: int = 2,
    top: int = 100,
    *,
    max_p: float | None = None,
    candidates: Any = None,
    only: Any = None,
    covariates: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    test: str = "any",
    rank_by: str = "p_value",
    report: str | os.PathLike[str] | None = None,
    categorical_features: Any = "auto",
    task: str = "auto",
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Test every group of `order` columns for an effect on the target that its smaller subsets cannot explain.

    The search and the test are those of `InteractionSelector`. Each group is tested beside the covariates, the columns
    that matter alone and the groups confirmed before it, so a neighbour of a real cause is no second finding.

    Parameters
    ----------
    order : int
        The size of the groups, from 2 to 5.
    top : int
        How many to return, unless `max_p` or `only` is given.
    max_p : float, optional
        Return every group whose uncorrected p-value is at most this.
    candidates : list of names or positions, optional
        Search only the groups that hold at least one of these.
    only : list of tuples of names or positions, or an earlier result, optional
        Test just these groups, whatever their size, and correct for just their number. With an earlier result,
        `earlier_effect` and `same_sign` compare the effects.
    covariates : list of names or positions, optional
        Columns to adjust for. One is in a group only if it is also a candidate.
    groups, sample_weight : a value per row, optional
        As in `InteractionSelector.fit`.
    test : {"any", "product", "boost"}
        "any" looks for any kind of interaction. "product" tests only the product of the values, like PLINK's
        `--epistasis`. "boost" is the log-linear test of PLINK's BOOST, on binned values and adjusted for nothing.
    rank_by : {"p_value", "synergy"}
        What orders the groups.
    report : path, optional
        Write a page about the result here.
    categorical_features : "auto", "all", list, mask or dict
        Which columns are categories, as for every selector.
    task : {"auto", "classification", "regression"}
        Whether the target is a class or a number.
    n_jobs : int
        The number of threads; -1 uses every core.

    Returns
    -------
    DataFrame
        `features`, a tuple of names or positions; the group's `information` about the target and its `synergy`, in
        bits; `p_value`, `log10_p`, and `p_adjusted` for the whole search by Bonferroni's rule. `effect` is the
        coefficient of the members' product in their own units, with its `std_error`, on the `n_rows` that have them
        all. For two classes it is in log-odds of the second. It is NaN where a member or the target has over two
        unordered levels, and for "boost". A member with two categories counts as 0 and 1. The genotypes of
        `load_dataset` get more columns, such as their alleles and odds ratios.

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
    if test not in TESTS:
        raise ValueError(f"test must be one of {', '.join(TESTS)}; got {test!r}.")
    if max_p is not None:
        check_number(max_p, "max_p", min_val=0, max_val=1, include_boundaries="right")
        if rank_by == "synergy":
            raise ValueError("max_p lists groups by their p-value, so they cannot be ranked by synergy.")
    with using_threads(n_jobs):
        table, target = read_data(X, y, categorical_features, task, groups, sample_weight)
        adjusting, by_synergy = table.positions(covariates), rank_by == "synergy"
        earlier = Replication([]) if only is None else Replication.of(table, only)
        only, top = (None, top) if only is None else (earlier.sets, len(earlier.sets))
        if test == "boost":
            if len(adjusting) or groups is not None or sample_weight is not None or report is not None:
                raise ValueError(
                    "test='boost' adjusts for nothing, so it takes no covariates, groups, weights or report."
                )
            scope = _scope(table, table.usable, adjusting, order, candidates, only)
            frame = _list_counted(table, target, scope, top, max_p, by_synergy)
            frame.attrs.update(notes=list(earlier.notes))
            return frame
        study = Study.of(table, target, adjusting, categorical_features)
        study.notes += earlier.notes
        scope = _scope(table, study.columns, study.covariates, order, candidates, only)
        frame, search = _list_tested(study, replace(scope, products_only=test == "product"), top, max_p, by_synergy)
        frame = earlier.compare(table, frame)
        if report is not None:
            from ..report import study_report  # A search needs neither it nor its libraries.

            study_report(search.findings(frame)).save(report)
    return frame
