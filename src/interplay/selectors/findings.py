"""Turn what a fitted selector remembers into the report's plain data."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from ..information.tree import Tree, strongest_tree
from ..report.findings import Findings, HeatMap, Link
from .evidence import Evidence
from .selection import Reading, Selection
from .summary import summarise

_MOST_HEAT_MAPS = 4
_ON_REQUEST = ("kept as ", "kept to ")  # … a covariate, … reach the count


def collect_findings(
    method: str,
    reading: Reading,
    selection: Selection,
    ranking: np.ndarray,
    evidence: Evidence,
    names: Sequence[Hashable] | None,
) -> Findings:
    given = reading.renamed(names).names
    # A bare position would read as a count in a sentence, so it gets scikit-learn's name.
    prefix = "x" if given.equals(pd.RangeIndex(len(given))) else ""
    shown_names = pd.Index([f"{prefix}{name}" for name in given], dtype=object)
    confirmed = _confirmed_links(selection.interactions, reading.names)
    links = [*(confirmed or []), *_measured_links(evidence, selection.kept, with_synergy=confirmed is None)]
    return Findings(
        method=method,
        target=evidence.target,
        target_reading=reading.target,
        n_rows=reading.n_rows,
        n_rows_drawn=evidence.n_rows,
        columns=summarise(replace(reading, names=shown_names), selection, ranking),
        scores=list(selection.scores),
        representatives=selection.representatives,
        interactions=confirmed,
        links=links,
        heat_maps=[_heat_map(evidence, pair) for pair in _leading_pairs(evidence, selection.kept, links)],
        tree=selection.tree or _small_tree(evidence),
        search=selection.search,
        imposed=Counter(verdict for verdict in selection.verdicts[selection.kept] if verdict.startswith(_ON_REQUEST)),
    )


def _confirmed_links(interactions: pd.DataFrame | None, names: pd.Index) -> list[Link] | None:
    if interactions is None:
        return None
    return [
        Link(tuple(map(names.get_loc, row.features)), row.synergy, row.information, row.p_adjusted)
        for row in interactions.itertuples()
    ]


def _measured_links(evidence: Evidence, kept: np.ndarray, with_synergy: bool) -> list[Link]:
    """Those among kept columns, and each dropped column's strongest overlap with a kept one. Strongest first."""
    links = [
        Link((first, second), evidence.tables.clear_synergy(a, b))
        for (a, first), (b, second) in combinations(enumerate(evidence.columns), 2)
    ]
    links.sort(key=lambda link: -abs(link.synergy))
    chosen: list[Link] = []
    attached: set[int] = set()
    for link in links:
        dropped = {column for column in link.columns if not kept[column]}
        is_overlap = link.synergy < 0 and len(dropped) < 2 and not dropped & attached
        if is_overlap or (with_synergy and link.synergy > 0 and not dropped):
            chosen.append(link)
            attached |= dropped
    return chosen


def _leading_pairs(evidence: Evidence, kept: np.ndarray, links: list[Link]) -> list[tuple[int, ...]]:
    """Pairs with synergy or, if there are none, the best two kept columns."""
    pairs: list[tuple[int, ...]] = [link.columns for link in links if link.is_synergy and len(link.columns) == 2]
    counted = [pair for pair in pairs if set(pair) <= set(evidence.columns)]
    in_larger_groups = {column for link in links if len(link.columns) > 2 for column in link.columns}
    best = tuple(column for column in evidence.columns if kept[column] and column not in in_larger_groups)[:2]
    if counted or len(best) < 2 or evidence.target is None:
        return counted[:_MOST_HEAT_MAPS]
    return [best]


def _heat_map(evidence: Evidence, pair: tuple[int, ...]) -> HeatMap:
    # The longer labels run down the side, where there is room for them.
    a, b = sorted(map(evidence.columns.index, pair), key=lambda j: -max(map(len, evidence.labels[j]), default=0))
    columns = evidence.columns[a], evidence.columns[b]
    labels = evidence.labels[a], evidence.labels[b]
    cells = np.s_[: len(labels[0]), : len(labels[1])]
    counts, totals = evidence.tables.counts_of(a, b)[cells], evidence.tables.totals_of(a, b)
    if totals is not None:
        return HeatMap(columns, labels, counts.sum(2), totals[cells], None)
    shown = _telling_class(counts, evidence.classes)
    return HeatMap(columns, labels, counts.sum(2), counts[..., shown], evidence.classes[shown])


def _telling_class(counts: np.ndarray, classes: list[str]) -> int:
    """Of two classes, the one that reads as the event. Of more, the one whose share varies most between cells."""
    if len(classes) == 2:
        return int(classes[1].lower() not in ("control", "healthy", "normal", "unaffected", "wild type"))
    expected = counts.sum(2, keepdims=True) * counts.sum((0, 1)) / max(counts.sum(), 1)
    return int(np.abs(counts - expected).sum((0, 1)).argmax())


def _small_tree(evidence: Evidence) -> Tree:
    tree, columns = strongest_tree(len(evidence.columns), evidence.tables.similarity), np.array(evidence.columns, int)
    return Tree(columns[tree.parents], columns[tree.children], tree.similarities)
