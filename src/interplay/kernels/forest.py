"""Maximum spanning forests. Of two edges with equal weights the one with lower ends wins, so each is unique."""

import numpy as np

from .jit import helper, inline, kernel


@inline
def _piece(leaders: np.ndarray, vertex: int) -> int:
    """Union-find, halving the path as it goes."""
    while leaders[vertex] != vertex:
        leaders[vertex] = leaders[leaders[vertex]]
        vertex = leaders[vertex]
    return vertex


@inline
def _join(leaders: np.ndarray, a: int, b: int) -> bool:
    """Whether they were apart."""
    a, b = _piece(leaders, a), _piece(leaders, b)
    leaders[max(a, b)] = min(a, b)
    return a != b


@inline
def _wins(weight: float, a: int, b: int, other_weight: float, c: int, d: int) -> bool:
    if weight != other_weight:
        return weight > other_weight
    return max(a, b) < max(c, d) if min(a, b) == min(c, d) else min(a, b) < min(c, d)


@kernel
def span_block(block: np.ndarray, down: np.ndarray, across: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> None:
    """Borůvka's algorithm on the edges from vertices `down` to vertices `across`, whose weights are not negative.

    Together those are the vertices 0 to len(weights). Fill `ends` and `weights` with their tree.
    """
    n_vertices, n_edges = len(weights) + 1, 0
    leaders, pieces = np.arange(n_vertices), np.empty(len(across), np.intp)
    best, best_ends = np.empty(n_vertices), np.empty((n_vertices, 2), np.intp)
    while n_edges < len(weights):
        best[:] = -1
        for place in range(len(across)):
            pieces[place] = _piece(leaders, across[place])
        for row in range(len(down)):
            _offer_row(block[row], down[row], _piece(leaders, down[row]), across, pieces, best, best_ends)
        for piece in range(n_vertices):
            a, b = best_ends[piece, 0], best_ends[piece, 1]
            if best[piece] >= 0 and _join(leaders, a, b):
                ends[n_edges, 0], ends[n_edges, 1], weights[n_edges] = min(a, b), max(a, b), best[piece]
                n_edges += 1


@helper
def _offer_row(
    weights: np.ndarray, a: int, own: int, across: np.ndarray, pieces: np.ndarray, best: np.ndarray, ends: np.ndarray
) -> None:
    """Keep the best edge that leaves each piece."""
    for place in range(len(across)):
        weight, other = weights[place], pieces[place]
        if weight >= min(best[np.uint64(own)], best[np.uint64(other)]) and other != own:
            for piece in (np.uint64(own), np.uint64(other)):
                if _wins(weight, a, across[place], best[piece], ends[piece, 0], ends[piece, 1]):
                    best[piece], ends[piece, 0], ends[piece, 1] = weight, a, across[place]


@kernel
def span_lists(a: tuple, b: tuple, leaders: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> int:
    """Kruskal's algorithm on two lists of (ends, weights), each best first. `leaders` is range(vertices).

    Fill the first `ends` and `weights`, best first, and return how many.
    """
    (a_ends, a_weights), (b_ends, b_weights) = a, b
    i = j = n_edges = 0
    while i < len(a_weights) or j < len(b_weights):
        if j == len(b_weights) or (
            i < len(a_weights)
            and _wins(a_weights[i], a_ends[i, 0], a_ends[i, 1], b_weights[j], b_ends[j, 0], b_ends[j, 1])
        ):
            low, high, weight = a_ends[i, 0], a_ends[i, 1], a_weights[i]
            i += 1
        else:
            low, high, weight = b_ends[j, 0], b_ends[j, 1], b_weights[j]
            j += 1
        if _join(leaders, low, high):
            ends[n_edges, 0], ends[n_edges, 1], weights[n_edges] = low, high, weight
            n_edges += 1
    return n_edges
