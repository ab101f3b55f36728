"""FCBF and FAST on a matrix of levels. NaN is a gap."""

from collections import Counter
from itertools import combinations
from math import log

from scipy.stats import binom, chi2

from .information import complete, entropy, mutual_information, symmetric_uncertainty


def _su(a, b):
    """Scaled by the share of rows that it could be taken on."""
    return round(symmetric_uncertainty(a, b) * len(complete(a, b)[0]) / len(a), 11)


def _p_value(column, y):
    """Of G, scaled down by its exact mean for equally common levels."""
    known, classes = complete(column, y)
    n_levels, shares = len(set(known)), [count / len(y) for count in Counter(y).values()]
    rows, freedom = int(len(y) / n_levels + 0.5), (n_levels - 1) * (len(shares) - 1)
    counts = range(1, rows + 1)
    mean = sum(binom.pmf(counts, rows, p) @ [2 * k * log(k / (rows * p)) for k in counts] for p in shares)
    excess = n_levels * max(mean - (len(shares) - 1), 0)
    return chi2.sf(2 * log(2) * len(known) * mutual_information(known, classes) / (1 + excess / freedom), freedom)


def _guarded(X, y, alpha):
    """Benjamini and Hochberg's discoveries and, if there are any, the columns that are not rare."""
    p = {j: _p_value(column, y) for j, column in enumerate(X.T) if entropy(column) > 0}
    passing = [value for rank, value in enumerate(sorted(p.values()), 1) if value <= alpha * rank / len(p)]
    is_common = [entropy(column) * len(complete(column)[0]) / len(y) > 0.29 for column in X.T]
    return [j for j in p if passing and (p[j] <= passing[-1] or is_common[j])]


def relevant(X, y, threshold, alpha):
    r = [_su(column, y) for column in X.T]
    allowed = range(len(r)) if alpha is None else _guarded(X, y, alpha)
    return r, sorted((j for j in allowed if r[j] > threshold), key=lambda j: -r[j])


def fcbf(X, y, threshold=0.0, alpha=None):
    """The relevance of each column, and the kept ones."""
    r, waiting = relevant(X, y, threshold, alpha)
    kept = []
    while waiting:
        kept.append(waiting.pop(0))
        waiting = [q for q in waiting if _su(X[:, kept[-1]], X[:, q]) < r[q]]
    return r, sorted(kept)


def _pieces(columns, edges):
    piece = {j: {j} for j in columns}
    for i, j in edges:
        piece.update(dict.fromkeys(piece[i] | piece[j], piece[i] | piece[j]))
    return piece


def fast(X, y, threshold=0.0, pair_check=True, alpha=None):
    """The clusters, each with its representative first, and Kruskal's tree: the similarity of each edge."""
    r, columns = relevant(X, y, threshold, alpha)
    s = {frozenset(pair): _su(X[:, pair[0]], X[:, pair[1]]) for pair in combinations(sorted(columns), 2)}
    tree = []
    for i, j in sorted(s, key=s.get, reverse=True):
        if j not in _pieces(columns, tree)[i]:
            tree.append(frozenset((i, j)))
    piece = _pieces(columns, [edge for edge in tree if s[edge] >= min(r[j] for j in edge)])
    clusters = {}
    for i in columns:
        leaders = [j for j in clusters if j in piece[i] and (not pair_check or s[frozenset((i, j))] >= r[i])]
        clusters.setdefault(leaders[0] if leaders else i, []).append(i)
    return list(clusters.values()), {edge: s[edge] for edge in tree}
