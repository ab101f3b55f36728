"""FCBF and FAST on a matrix of levels. NaN is a gap."""

from itertools import combinations

from .information import complete, symmetric_uncertainty


def _su(a, b):
    """Scaled by the share of rows that it could be taken on."""
    return round(symmetric_uncertainty(a, b) * len(complete(a, b)[0]) / len(a), 11)


def _relevant(X, y, threshold):
    r = [_su(column, y) for column in X.T]
    return r, sorted((j for j in range(len(r)) if r[j] > threshold), key=lambda j: -r[j])


def fcbf(X, y, threshold=0.0):
    """The relevance of each column, and the kept ones."""
    r, waiting = _relevant(X, y, threshold)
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


def fast(X, y, threshold=0.0, pair_check=True):
    """The clusters, each with its representative first, and Kruskal's tree: the similarity of each edge."""
    r, columns = _relevant(X, y, threshold)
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
