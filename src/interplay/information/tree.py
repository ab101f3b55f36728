"""The feature tree, and the folding of columns into stronger ones that resemble them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components, minimum_spanning_tree

Similarity = Callable[[int], np.ndarray]  # of one column to all


class Tree(NamedTuple):
    """Edges between columns. Each child is new to the tree, and its parent is not."""

    parents: np.ndarray
    children: np.ndarray
    similarities: np.ndarray

    @classmethod
    def rooted(cls, ends: np.ndarray, similarities: np.ndarray) -> Tree:
        """From the edges of a tree over all columns, (edges, 2), breadth first from column 0."""
        n_columns = len(ends) + 1
        graph = sparse.csr_array((np.ones(len(ends)), tuple(ends.T.astype(np.int32))), (n_columns, n_columns))
        visited, parents = (found.astype(np.intp) for found in breadth_first_order(graph, 0, directed=False))
        to_parent = np.empty(n_columns)
        to_parent[np.where(parents[ends[:, 0]] == ends[:, 1], *ends.T)] = similarities
        return cls(parents[visited[1:]], visited[1:], to_parent[visited[1:]])

    def components(self, n_columns: int, uncut: np.ndarray) -> np.ndarray:
        """Number the pieces that the `uncut` edges hold together."""
        edges = np.ones(uncut.sum()), (self.parents[uncut], self.children[uncut])
        return connected_components(sparse.coo_array(edges, (n_columns, n_columns)), directed=False)[1]

    def frame(self, names: pd.Index, **more: np.ndarray) -> pd.DataFrame:
        ends = {"parent": names[self.parents], "child": names[self.children]}
        return pd.DataFrame({**ends, "similarity": self.similarities, **more})


def falling(values: np.ndarray) -> np.ndarray:
    """Positions from the largest value to the smallest. Ties go to the lowest position."""
    return np.argsort(-values, kind="stable")


def leading(values: np.ndarray, count: int) -> np.ndarray:
    """The first `count` of `falling`, without sorting the rest."""
    if count >= len(values):
        return falling(values)
    contenders = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return contenders[falling(values[contenders])[:count]]


def strongest_tree(n_columns: int, similarity: Similarity) -> Tree:
    """Of a handful of columns, for drawing. `spanning.span_columns` takes any number."""
    matrix = np.reshape([similarity(column) for column in range(n_columns)], (n_columns, n_columns))
    ends = minimum_spanning_tree(2 - matrix).nonzero()
    return Tree.rooted(np.transpose(ends), matrix[ends])


def fold_into_stronger(
    relevance: np.ndarray, covers: Callable[[int], np.ndarray], most: int | None = None
) -> np.ndarray:
    """Visit columns by falling relevance. Each one still standing takes the weaker ones that it `covers`.

    Those are a mask or positions. Return the column that stands for each. With `most`, only so many are visited, and
    one left standing gets -1.
    """
    representative, positions = np.full(len(relevance), -1), np.arange(len(relevance))
    for column in falling(relevance)[:most].tolist():
        if representative[column] < 0:
            representative[column] = column
            covered = positions[covers(column)]
            representative[covered[representative[covered] < 0]] = column
    return representative
