"""A vote among selectors."""

import math
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from ...information.dependence import Dependence, pad_to_count
from ...information.tree import falling, fold_into_stronger
from ...table import Table, Target, sample_rows, take_rows
from ..base import seeded
from ..estimators import GroupedSelector
from ..filters.cfs import CFS
from ..filters.fcbf import FCBF
from ..filters.jmi import JMI
from ..parameters import check_number
from ..selection import COPY, Selection, stability
from ..stages import fit_stage

_BINS = 3  # In finer bins a little noise makes a copy look unlike its source.


def _draw_rows(target: Target, share: float, rng: np.random.Generator) -> np.ndarray:
    """A share of the groups, or else of each class."""
    if target.groups is None:
        return target.sample_rows(max(math.ceil(share * len(target.values)), target.n_classes), rng, least=1)
    groups = np.unique(target.groups)
    return np.flatnonzero(np.isin(target.groups, groups[sample_rows(len(groups), math.ceil(share * len(groups)), rng)]))


class VotingSelector(GroupedSelector):
    """Keep the columns that enough selectors keep. Near-copies pool their votes, and the most voted stands for them.

    The table is read once, by this selector's `categorical_features` and `task`.

    Parameters
    ----------
    selectors : list or None
        Any selectors, scikit-learn's too, alone or as (name, selector) pairs. None is `FCBF()`, `JMI()` and
        `CFS(locally_predictive=False)`. `set_params` reaches a named one as in a pipeline: `name__parameter`.
    threshold : float
        The share of ballots that a column and its copies need.
    n_subsamples : int
        Every selector votes on each of so many samples of the rows. With 0 it votes once, on all rows.
    subsample : float
        The share of the rows in each sample.
    similarity : float
        The symmetric uncertainty from which two columns are copies; 1 pools only exact ones.

    Attributes
    ----------
    votes_ : ndarray
        The share of ballots that name each column.
    feature_importances_ : ndarray
        The same, but a representative has the share that name it or any copy.
    clusters_ : list of lists
        Each column with a vote, and then its copies.
    stability_ : float
        Nogueira's index, over clusters, of the outcomes on the subsamples; without any, of the selectors' ballots.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 5))[:, [0, 1, 2, 3, 4, 4]]
    >>> VotingSelector().fit(X, X[:, 1] & X[:, 4]).get_support(indices=True)
    array([1, 4])
    """

    selectors: Any
    threshold: float
    n_subsamples: int
    subsample: float
    similarity: float
    random_state: Any

    def __init__(
        self,
        selectors: Any = None,
        n_features_to_select: float | None = None,
        *,
        threshold: float = 0.5,
        n_subsamples: int = 0,
        subsample: float = 0.8,
        similarity: float = 0.6,
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self._set_parameters(locals())

    def _named_voters(self) -> dict[str, Any]:
        voters = self.selectors if isinstance(self.selectors, list | tuple) else ()
        return dict(voter for voter in voters if isinstance(voter, tuple))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, also each named voter and its parameters."""
        parameters = super().get_params(deep)
        for name, voter in self._named_voters().items() if deep else ():
            nested = voter.get_params() if hasattr(voter, "get_params") else {}
            parameters = {name: voter, **{f"{name}__{key}": value for key, value in nested.items()}, **parameters}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """A voter's name replaces that voter, and `name__parameter` changes it."""
        self.selectors = parameters.pop("selectors", self.selectors)
        if replaced := {name: (name, parameters.pop(name)) for name in self._named_voters() if name in parameters}:
            self.selectors = [replaced.get(v[0], v) if isinstance(v, tuple) else v for v in self.selectors]
        return super().set_params(**parameters)

    def _ballots(self, table: Table, target: Target) -> Iterator[list[np.ndarray]]:
        """For each sample, each selector's mask."""
        rng = seeded(self.random_state)
        voters = [CFS(locally_predictive=False), FCBF(), JMI()] if self.selectors is None else self.selectors
        if not isinstance(voters, list | tuple) or not voters:
            raise ValueError(f"selectors must be a list of selectors; got {voters!r}.")
        names = [*self.get_params(deep=False), *(voter[0] for voter in voters if isinstance(voter, tuple))]
        if unclear := [name for name in names if names.count(name) > 1 or "__" in str(name)]:
            raise ValueError(f"A voter's name must be unique, no parameter's, and without '__'; got {unclear[0]!r}.")
        voters = [voter[1] if isinstance(voter, tuple) else voter for voter in voters]
        draws = [_draw_rows(target, self.subsample, rng) for _ in range(self.n_subsamples)]
        for sample in ((take_rows(table, rows), target.take(rows)) for rows in draws) if draws else [(table, target)]:
            yield [fit_stage(voter, *sample, rng).kept for voter in voters]

    def _find_copies(self, dependence: Dependence, votes: np.ndarray) -> np.ndarray:
        """The column that stands for each, or -1."""
        covers = dependence.covering(np.minimum(self.similarity, dependence.copy_similarity))
        return fold_into_stronger(votes + 1e-9 * dependence.relevance, covers, int(np.count_nonzero(votes)))

    def _select(self, table: Table, target: Target) -> Selection:
        for name in ("threshold", "subsample", "similarity"):
            check_number(getattr(self, name), name, Real, min_val=0, max_val=1, include_boundaries="right")
        check_number(self.n_subsamples, "n_subsamples", Integral, min_val=0)
        ballots, dependence = np.array(list(self._ballots(table, target))), Dependence.of(table, target, _BINS)
        self.votes_, columns = ballots.mean(axis=(0, 1)), dependence.columns
        leaders = self._find_copies(dependence, self.votes_[columns])
        members, representatives = columns[leaders >= 0], columns[leaders[leaders >= 0]]

        pooled = np.zeros_like(ballots)
        np.logical_or.at(pooled.T, representatives, ballots.T[members])
        shares = pooled.mean(axis=(0, 1))
        self.stability_ = stability(pooled.mean(axis=1) >= self.threshold if self.n_subsamples else pooled[0])

        selection = Selection.of(table, columns, np.maximum(shares, self.votes_)[columns], "too few votes")
        selection.representatives[members] = representatives
        selection.verdicts[members[members != representatives]] = COPY
        selection.keep(np.flatnonzero(shares >= self.threshold))
        by_relevance = columns[falling(dependence.relevance)]
        voted = by_relevance[falling(shares[by_relevance])][: np.count_nonzero(shares)]
        selection.order, selection.scores = pad_to_count(dependence, voted, self._count(table)), {"votes": self.votes_}
        self.clusters_ = selection.clusters(table.names)
        return selection
