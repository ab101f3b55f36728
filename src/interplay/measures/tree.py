"""The feature tree, and the folding of columns into stronger ones that resemble them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

Similarity = Callable[[int], np.ndarray]  # of one column to all


class Tree(NamedTuple):
    """Edges between columns. Each child is new to the tree, and its parent is not."""

    parents: np.ndarray
    children: np.ndarray
    similarities: np.ndarray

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


def strongest_tree(n_columns: int, similarity: Similarity) -> Tree:
    """Prim's algorithm, which needs one row of similarities at a time."""
    n_edges = max(n_columns - 1, 0)
    tree = Tree(np.empty(n_edges, np.intp), np.empty(n_edges, np.intp), np.empty(n_edges))
    outside, nearest, best = np.ones(n_columns, bool), np.zeros(n_columns, np.intp), np.full(n_columns, -1.0)
    newest = 0
    for edge in range(n_edges):
        outside[newest], best[newest] = False, -np.inf
        row = similarity(newest)
        closer = outside & (row > best)
        nearest[closer], best[closer] = newest, row[closer]
        newest = int(best.argmax())
        tree.parents[edge], tree.children[edge], tree.similarities[edge] = nearest[newest], newest, best[newest]
    return tree


def fold_into_stronger(relevance: np.ndarray, covers: Similarity, most: int | None = None) -> np.ndarray:
    """Visit columns by falling relevance. Each one still standing takes the weaker ones in its mask `covers`.

    Return the column that stands for each. With `most`, only so many are visited, and one left standing gets -1.
    """
    representative = np.full(len(relevance), -1)
    for column in falling(relevance)[:most].tolist():
        if representative[column] < 0:
            representative[column] = column
            representative[(representative < 0) & covers(column)] = column
    return representative
