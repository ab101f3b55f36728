"""Turn what a fitted selector remembers into the report's plain data."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri_exp

from ..information.tree import Tree, strongest_tree
from ..report.effects import contrast, profiles
from ..report.findings import Findings, Link
from ..report.heat import HeatMap, event_class
from .report_data import ReportCounts
from .selection import KEPT_FOR_COUNT, Reading, Selection
from .summary import summarise

_MOST_HEAT_MAPS, _MOST_PROFILES, _MOST_CONTRASTS = 4, 6, 10
_SPELLED_OUT = {
    "kept alone": "kept: it matters by itself",
    "kept with {partners}": "kept: its effect depends on {partners}",
}


def collect_findings(
    method: str,
    reading: Reading,
    selection: Selection,
    ranking: np.ndarray,
    counted: ReportCounts,
    names: Sequence[Hashable] | None,
) -> Findings:
    given = reading.renamed(names).names
    # A bare position would read as a count in a sentence, so it gets scikit-learn's name.
    prefix = "x" if given.equals(pd.RangeIndex(len(given))) else ""
    shown_names = pd.Index([f"{prefix}{name}" for name in given], dtype=object)
    confirmed = _confirmed_links(selection.interactions, reading)
    verdicts = selection.verdicts.copy()
    verdicts[selection.kept] = [_SPELLED_OUT.get(verdict, verdict) for verdict in verdicts[selection.kept]]
    is_found = selection.kept & (selection.verdicts != KEPT_FOR_COUNT)
    is_found[selection.covariates] = False
    links = [*(confirmed or []), *_measured_links(counted, selection.kept, with_synergy=confirmed is None)]
    return Findings(
        method=method,
        target=counted.target,
        target_reading=reading.target,
        n_rows=reading.n_rows,
        n_rows_drawn=counted.n_rows,
        columns=summarise(replace(reading, names=shown_names), replace(selection, verdicts=verdicts), ranking),
        scores=list(selection.scores),
        representatives=selection.representatives,
        interactions=confirmed,
        links=links,
        heat_maps=[
            _heat_map(counted, pair)
            for pair in _leading_pairs(counted, is_found | (selection.verdicts == KEPT_FOR_COUNT), links)
        ],
        tree=selection.tree or _small_tree(counted),
        search=selection.search,
        n_kept_for_count=int(np.count_nonzero(selection.verdicts == KEPT_FOR_COUNT)),
        event=reading.event_name,
        row_notes=reading.notes,
        covariates=selection.covariates,
        leaks=selection.leaks,
        leaders=_leaders(selection, np.flatnonzero(is_found), ranking),
    )


def _leaders(selection: Selection, found: np.ndarray, ranking: np.ndarray) -> list[int]:
    """The most important first. Where a method confirms columns, only those lead."""
    if (is_confirmed := selection.scores.get("confirmed")) is not None:
        found = found[is_confirmed[found]]
    return found[np.lexsort((ranking[found], -selection.importances[found].round(12)))].tolist()


@np.errstate(over="ignore", invalid="ignore")  # A target near the largest float has no intervals.
def with_effects(
    findings: Findings, scale: tuple[str, list[str]], effects: Callable[[list[int]], pd.DataFrame]
) -> Findings:
    """`effects` gives a selector's own for the columns at some positions."""
    is_number = findings.columns["type"].isin(["numeric", "date"]).to_numpy()
    alone = {column: effects([column]) for column in findings.leaders[:_MOST_PROFILES]}
    pairs = (link.columns for link in (findings.interactions or [])[:_MOST_CONTRASTS] if len(link.columns) == 2)
    contrasts: dict = {pair: contrast(effects(list(pair)), *scale) for pair in pairs}
    return replace(findings, profiles=profiles(alone, *scale, is_number), contrasts=contrasts)


def _confirmed_links(interactions: pd.DataFrame | None, reading: Reading) -> list[Link] | None:
    """Strength is Cox and Snell's partial R², for one degree of freedom with the test's p-value."""
    if interactions is None:
        return None
    squares = ndtri_exp(interactions["log10_p"].to_numpy(float) * np.log(10) - np.log(2)) ** 2
    return [
        Link(tuple(map(reading.names.get_loc, row.features)), strength, row.p_adjusted)
        for row, strength in zip(interactions.itertuples(), -np.expm1(-squares / reading.n_rows), strict=True)
    ]


def _measured_links(counted: ReportCounts, kept: np.ndarray, with_synergy: bool) -> list[Link]:
    """Those among kept columns, and each dropped column's strongest overlap with a kept one. Strongest first."""
    links = [
        Link((first, second), counted.tables.clear_synergy(a, b) / (counted.tables.target_entropy(a, b) or 1))
        for (a, first), (b, second) in combinations(enumerate(counted.columns), 2)
    ]
    links.sort(key=lambda link: -abs(link.strength))
    chosen: list[Link] = []
    attached: set[int] = set()
    for link in links:
        dropped = {column for column in link.columns if not kept[column]}
        is_overlap = link.strength < 0 and len(dropped) < 2 and not dropped & attached
        if is_overlap or (with_synergy and link.strength > 0 and not dropped):
            chosen.append(link)
            attached |= dropped
    return chosen


def _leading_pairs(counted: ReportCounts, kept: np.ndarray, links: list[Link]) -> list[tuple[int, ...]]:
    """Pairs with synergy or, if there are none, the best two kept columns."""
    pairs: list[tuple[int, ...]] = [link.columns for link in links if link.is_synergy and len(link.columns) == 2]
    drawable = [pair for pair in pairs if set(pair) <= set(counted.columns)]
    in_larger_groups = {column for link in links if len(link.columns) > 2 for column in link.columns}
    best = tuple(column for column in counted.columns if kept[column] and column not in in_larger_groups)[:2]
    if drawable or len(best) < 2 or counted.target is None:
        return drawable[:_MOST_HEAT_MAPS]
    return [best]


def _heat_map(counted: ReportCounts, pair: tuple[int, ...]) -> HeatMap:
    # The longer labels run down the side, where there is room for them.
    a, b = sorted(map(counted.columns.index, pair), key=lambda j: -max(map(len, counted.labels[j]), default=0))
    columns = counted.columns[a], counted.columns[b]
    labels = counted.labels[a], counted.labels[b]
    cells = np.s_[: len(labels[0]), : len(labels[1])]
    counts, totals = counted.tables.counts_of(a, b)[cells], counted.tables.totals_of(a, b)
    if totals is not None:
        return HeatMap(columns, labels, counts.sum(2), totals[cells], None)
    shown = _telling_class(counts, counted.classes)
    return HeatMap(columns, labels, counts.sum(2), counts[..., shown], counted.classes[shown])


def _telling_class(counts: np.ndarray, classes: list[str]) -> int:
    """Of two classes, the one that reads as the event. Of more, the one whose share varies most between cells."""
    if len(classes) == 2:
        return event_class(classes)
    expected = counts.sum(2, keepdims=True) * counts.sum((0, 1)) / max(counts.sum(), 1)
    return int(np.abs(counts - expected).sum((0, 1)).argmax())


def _small_tree(counted: ReportCounts) -> Tree:
    tree, columns = strongest_tree(len(counted.columns), counted.tables.similarity), np.array(counted.columns, int)
    return Tree(columns[tree.parents], columns[tree.children], tree.similarities)
