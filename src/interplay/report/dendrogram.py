"""Lay out the feature tree: columns join at the weakest link on the path between them."""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ..information.tree import Tree, falling
from .findings import Findings

_LEAST_SIMILARITY = 0.02  # Forks below this would only blur the root.
_MOST_LEAVES = 24
_MOST_PER_CLUSTER = 4


class Branch(NamedTuple):
    leaves: list[int]
    row: float  # where its stem leaves it, counted from its first leaf
    similarity: float
    parts: tuple[Branch, ...] = ()


class Dendrogram(NamedTuple):
    root: Branch
    clusters: list[tuple[int, int]]  # runs of rows that one column stands for: the first, and how many
    n_columns: int  # in the whole tree


def _choose_leaves(findings: Findings, in_tree: np.ndarray) -> list[int]:
    """The best columns, each with a few of those it stands for. Best first."""
    ranked = findings.best_first[in_tree[findings.best_first]]
    if len(ranked) <= _MOST_LEAVES:
        return ranked.tolist()
    chosen: dict[int, None] = {}
    for column in ranked[:_MOST_LEAVES].tolist():
        members = ranked[(findings.representatives[ranked] == column) & (ranked != column)]
        chosen |= dict.fromkeys([column, *members[: _MOST_PER_CLUSTER - 1].tolist()])
    return ranked[np.isin(ranked, list(chosen)[:_MOST_LEAVES])].tolist()


def _grow(tree: Tree, leaves: list[int]) -> Branch:
    """Kruskal's order over the whole tree, so that paths through columns that are not shown still count."""
    pieces = DisjointSet([*tree.parents.tolist(), *tree.children.tolist()])
    branches = {leaf: Branch([leaf], 0, 1) for leaf in leaves}

    def join(parts: list[Branch], similarity: float) -> Branch:
        upper, lower = sorted(parts, key=lambda part: leaves.index(part.leaves[0]))
        row = (upper.row + len(upper.leaves) + lower.row) / 2
        return Branch(
            upper.leaves + lower.leaves, row, similarity if similarity >= _LEAST_SIMILARITY else 0, (upper, lower)
        )

    for edge in falling(tree.similarities):
        ends = int(tree.parents[edge]), int(tree.children[edge])
        parts = [branches.pop(pieces[end]) for end in ends if pieces[end] in branches]
        pieces.merge(*ends)
        if parts:
            branches[pieces[ends[0]]] = join(parts, float(tree.similarities[edge])) if len(parts) == 2 else parts[0]
    root, *unjoined = branches.values()
    for branch in unjoined:
        root = join([root, branch], 0)
    return root


def lay_out_dendrogram(findings: Findings) -> Dendrogram | None:
    tree, in_tree = findings.tree, np.zeros(len(findings.columns), bool)
    in_tree[tree.parents] = in_tree[tree.children] = True
    if not in_tree.any():
        return None
    root, clusters, row = _grow(tree, _choose_leaves(findings, in_tree)), [], 0
    for representative, run in groupby(findings.representatives[root.leaves]):
        length = len(list(run))
        if representative >= 0 and findings.n_folded_into[representative] and length > 1:
            clusters.append((row, length))
        row += length
    return Dendrogram(root, clusters, int(in_tree.sum()))
