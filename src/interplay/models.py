"""The four kinds of model that judge a selection, and the matrix that they share."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from .execution import refuse_oversized
from .table import Table, sample_rows
from .table.binning import bin_values, default_bins
from .table.codes import pool_rare_levels, read_levels
from .table.survival import Survival

MODELS = ("naive Bayes", "forest", "linear", "neighbours")
_MOST_LEVELS = 50
_NEIGHBOURS = 5
_MOST_ROWS = 10_000  # for one tree, and to seek neighbours among: their cost would outgrow the table
_FEW_COLUMNS = 6
_BYTES_PER_INPUT = 20  # with the copies that the folds and the models make


class Inputs(NamedTuple):
    """The first `n_quantities` columns are standardised numbers; the others indicate a level, or are sparse."""

    matrix: Any
    n_quantities: int


def model_inputs(table: Table, training: np.ndarray) -> Inputs:
    """Numbers for all rows, scaled by the `training` rows. A gap is the mean, no level, or a sparse zero."""
    if table.cells.source.is_sparse:
        matrix = table.cells.matrix.tocsr()
        parts = np.nan_to_num(matrix.data), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        matrix = sparse.csr_array(parts, matrix.shape)  # Trees take only short indices.
        return Inputs(MaxAbsScaler().fit(matrix[training]).transform(matrix), 0)
    width = np.where(table.is_numeric, 1, np.minimum(table.codes.levels, _MOST_LEVELS)).sum()
    refuse_oversized(
        _BYTES_PER_INPUT * table.n_rows * float(width),
        f"Fitting models to {table.n_rows:,} rows of {table.n_columns:,} columns",
        "Compare on a sample of the rows, or on a shortlist of the columns.",
    )
    quantities = table.cells.numbers(np.flatnonzero(table.is_numeric)).T
    if quantities.size:
        with np.errstate(invalid="ignore"):  # A column may be empty in the training rows.
            quantities = np.nan_to_num(StandardScaler().fit(quantities[training]).transform(quantities))
    return Inputs(np.hstack([quantities, _indicators(table)], dtype=np.float32), quantities.shape[1])


def _indicators(table: Table) -> np.ndarray:
    codes, columns = pool_rare_levels(table.codes, _MOST_LEVELS), np.flatnonzero(~table.is_numeric)
    levels, counts = read_levels(codes, columns), codes.levels[columns]
    blocks = [levels[counts > level] == level for level in range(counts.max(initial=1))]
    return np.vstack(blocks).T


class NaiveBayes(ClassifierMixin, BaseEstimator):
    """Normal densities for the quantities, and the chance of being positive for the other columns."""

    def __init__(self, n_quantities: int = 0) -> None:
        self.n_quantities = n_quantities

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        self.log_prior_ = np.log(counts / len(y))
        parts = []
        # Quantities that are all constant have no density.
        if self.n_quantities and np.ptp(X[:, : self.n_quantities], axis=0).any():
            parts.append((GaussianNB(var_smoothing=0.01), slice(self.n_quantities)))
        if self.n_quantities < X.shape[1]:
            parts.append((BernoulliNB(), slice(self.n_quantities, None)))
        self.parts_ = [(model.fit(X[:, columns], y), columns) for model, columns in parts]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        evidence = (model.predict_joint_log_proba(X[:, columns]) - self.log_prior_ for model, columns in self.parts_)
        return softmax(sum(evidence, np.tile(self.log_prior_, (X.shape[0], 1))), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class NaiveBayesRegressor(RegressorMixin, BaseEstimator):
    """Cut the target into bins, and weigh the mean of each by its probability."""

    def __init__(self, n_quantities: int = 0) -> None:
        self.n_quantities = n_quantities

    def fit(self, X: Any, y: np.ndarray) -> Self:
        bins = bin_values(y, default_bins(len(y)))
        self.classifier_ = NaiveBayes(self.n_quantities).fit(X, bins)
        self.means_ = np.array([y[bins == level].mean() for level in self.classifier_.classes_])
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.classifier_.predict_proba(X) @ self.means_


def fit_models(X: Any, y: np.ndarray, is_numeric: bool, n_quantities: int, seed: int) -> list[Any]:
    """In the order of MODELS."""
    trees = {"max_samples": min(len(y), _MOST_ROWS), "random_state": seed}
    # A search tree is slower than trying every row, but for a few columns.
    search = {"n_neighbors": min(_NEIGHBOURS, len(y)), "algorithm": "auto" if X.shape[1] <= _FEW_COLUMNS else "brute"}
    if is_numeric:
        forest = RandomForestRegressor(max_features="sqrt", min_samples_leaf=2, **trees)
        models, neighbours = [NaiveBayesRegressor(n_quantities), forest, Ridge()], KNeighborsRegressor(**search)
    else:
        models = [NaiveBayes(n_quantities), RandomForestClassifier(**trees), LogisticRegression(max_iter=500)]
        neighbours = KNeighborsClassifier(**search)
    rows = _remembered_rows(y, is_numeric, seed)
    return [*(model.fit(X, y) for model in models), neighbours.fit(X[rows], y[rows])]


def _remembered_rows(y: np.ndarray, is_numeric: bool, seed: int) -> np.ndarray:
    """A sample with every class in it. It is shuffled, since the first of equally near rows wins."""
    rng, classes = np.random.default_rng(seed), None if is_numeric else np.unique(y, return_inverse=True)[1]
    count = _MOST_ROWS if classes is None else max(_MOST_ROWS, int(classes.max()) + 1)
    return rng.permutation(sample_rows(len(y), count, rng, classes, least=1))


def concordance_score(model: Any, X: Any, survival: Survival, sample_weight: np.ndarray | None = None) -> float:
    """Harrell's C: of the pairs in which one row outlasts the other's event, the share where it has the lower risk."""
    risks, weights = np.unique(model.predict(X), return_inverse=True)[1], sample_weight
    weights = np.ones(len(risks)) if weights is None else weights
    ends, agreeing, total = 2 * survival.ranks + ~survival.events, 0.0, 0.0
    for bit in range(int(ends.max()).bit_length()):  # Each pair is counted at the highest bit in which its ends differ.
        block, is_late = (ends >> bit + 1) * len(risks), ends >> bit & 1 == 1
        keys, early = block + risks, ~is_late & survival.events
        late = np.flatnonzero(is_late)[keys[is_late].argsort()]
        marks = np.array([block, keys, keys + 1, block + len(risks)])[:, early]
        start, below, up_to, stop = (
            np.append(0, weights[late].cumsum())[keys[late].searchsorted(marks)] @ weights[early]
        )
        agreeing, total = agreeing + (below + up_to) / 2 - start, total + stop - start
    return agreeing / total if total > 0 else np.nan
