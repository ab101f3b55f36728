"""Selection by hierarchical clustering, with no target."""

from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import ward
from scipy.spatial.distance import squareform
from sklearn.utils import Tags

from ...execution import using_threads
from ...information.disagreement import Disagreement
from ...information.relevance import refuse_oversized_matrix, stated_width
from ...information.tree import Tree
from ...table import Table, Target, read_features
from ...table.codes import take_columns
from ..base import Selector
from ..parameters import check_number
from ..selection import REDUNDANT, Selection

_MATRICES = 2  # of distances: one whole, and two halves for the linkage


class DendrogramSelector(Selector):
    """Cluster the columns by how alike they split the rows, and keep each cluster's medoid. Needs no target.

    Butterworth, Piatetsky-Shapiro and Simovici, "On feature selection through clustering", 2005: Ward's linkage on the
    Barthélemy–Montjardet distance. A count cuts the dendrogram into so many clusters.

    Parameters
    ----------
    similarity : float
        Without a count, a branch is one cluster if every two of its columns are at least this alike: 1 for copies, 0
        for independent columns. Unrelated columns therefore all stay.
    bins : int or "auto"
        Equal-frequency bins for numeric columns.

    Attributes
    ----------
    clusters_ : list of lists
        The columns of each cluster, its medoid first.
    tree_ : DataFrame
        A merge per row, from the top: a `parent` and a `child` column from its two sides, their `similarity`, its
        `height`, and whether it was `cut`.
    linkage_, leaves_
        The dendrogram in SciPy's form, and the columns that it numbers.
    feature_importances_ : ndarray
        A medoid's is the size of its cluster. Another member's, from 0 to 1, is how far it differs from the medoid.

    Examples
    --------
    >>> DendrogramSelector().fit([[0, 5, 0], [0, 5, 1], [1, 7, 0], [1, 7, 1]]).clusters_
    [[0, 1], [2]]
    """

    similarity: float
    bins: int | str

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        similarity: float = 0.5,
        bins: int | str = 3,
        categorical_features: Any = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self._set_parameters(locals())

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the columns of an array, a sparse matrix or a frame. `y` is ignored."""
        if not sparse.issparse(X):  # Most columns of a sparse matrix may be empty, and those take no room.
            refuse_oversized_matrix(stated_width(X), _MATRICES)
        with using_threads(self.n_jobs):
            table = read_features(X, self.categorical_features)
            return self._record(table, None, self._select(table, None))

    def _grow(self, disagreement: Disagreement, count: int | None) -> tuple[Tree, np.ndarray]:
        """The merges from the top, each as an edge between the first columns of its sides, and which of them hold."""
        n = len(disagreement.distances)
        self.linkage_ = ward(squareform(disagreement.distances, checks=False)) if n > 1 else np.empty((0, 4))
        members, holds, ends = dict(enumerate(np.arange(n)[:, None])), [True] * n, []
        for step, (a, b) in enumerate(self.linkage_[:, :2].astype(int).tolist()):
            left, right = sorted((members.pop(a), members.pop(b)), key=lambda side: side[0])
            if count is None:
                holds.append(
                    holds[a] and holds[b] and disagreement.similarity(left[:, None], right).min() >= self.similarity
                )
            else:
                holds.append(step < n - count)
            members[n + step] = np.concatenate([left, right])
            ends.append((left[0], right[0]))
        parents, children = np.array(ends[::-1], np.intp).reshape(-1, 2).T
        return Tree(parents, children, disagreement.similarity(parents, children)), np.array(holds[n:][::-1], bool)

    def _select(self, table: Table, target: Target | None) -> Selection:
        check_number(self.similarity, "similarity", Real, min_val=0, max_val=1)
        count, codes = self._count(table), table.binned(self.bins)
        columns = table.usable[codes.levels[table.usable] > 1]
        refuse_oversized_matrix(len(columns), _MATRICES)
        disagreement = Disagreement(take_columns(codes, columns))
        tree, holds = self._grow(disagreement, count)
        cluster, medoids = tree.components(len(columns), holds), np.arange(len(columns))
        sizes = np.bincount(cluster)
        for members in (np.flatnonzero(cluster == number) for number in np.flatnonzero(sizes > 1)):
            medoids[members] = disagreement.medoid(members)

        unlike = np.clip(1 - disagreement.similarity(np.arange(len(columns)), medoids), 0, 1)
        importances = np.where(medoids == np.arange(len(columns)), sizes[cluster], unlike)
        selection = Selection.of(table, columns, importances, "left in one bin")
        selection.fold(columns, columns[medoids], REDUNDANT)
        selection.tree = Tree(columns[tree.parents], columns[tree.children], tree.similarities)
        self.clusters_, self.leaves_ = selection.clusters(table.names), table.names[columns].tolist()
        self.tree_ = selection.tree.frame(table.names, height=self.linkage_[::-1, 2], cut=~holds)
        return selection

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
