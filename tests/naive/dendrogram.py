"""Ward's clustering of columns on the Barthélemy–Montjardet distance."""

from itertools import combinations
from math import sqrt

from sklearn.metrics.cluster import pair_confusion_matrix


def distance(a, b):
    pairs = pair_confusion_matrix(a, b)
    return int(pairs[0, 1] + pairs[1, 0])


def dendrogram(X, count):
    """The medoids of `count` clusters, and the heights of the merges that made them."""
    d = [[distance(a, b) for a in X.T] for b in X.T]

    def spread(cluster):
        return sum(d[i][j] ** 2 for i, j in combinations(cluster, 2)) / len(cluster)

    def height(pair):
        return sqrt(2 * (spread(pair[0] + pair[1]) - spread(pair[0]) - spread(pair[1])))

    clusters, heights = [[j] for j in range(len(d))], []
    while len(clusters) > count:
        pair = min(combinations(clusters, 2), key=height)
        clusters = [cluster for cluster in clusters if cluster not in pair] + [sorted(pair[0] + pair[1])]
        heights.append(height(pair))
    return sorted(min(cluster, key=lambda i: sum(d[i][j] for j in cluster)) for cluster in clusters), heights
