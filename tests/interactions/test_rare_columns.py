"""Wide sparse tables, most of whose columns are too rare to scan."""

import numpy as np
from scipy import sparse

from interplay import InteractionSelector


def test_a_pure_pair_is_found_by_scanning_only_the_common_columns():
    rng = np.random.default_rng(0)
    rare = sparse.csr_array(rng.random((600, 30_000), np.float32) < 0.003)
    common = rng.random((600, 20)) < 0.5
    X = sparse.hstack([rare, sparse.csr_array(common)]).astype(np.int8)
    selector = InteractionSelector(max_order=2, effort="quick").fit(X, common[:, 3] ^ common[:, 11])
    assert selector.interactions_["features"].tolist() == [(30_003, 30_011)]
    pairs = selector.search_.set_index("order").loc[2]
    assert (pairs["mode"], pairs["groups"]) == ("screened", 190)
    assert "too rare" in pairs["note"]
