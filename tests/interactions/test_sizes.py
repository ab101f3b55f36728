"""The same table gives the same answer on both sides of each size at which the method changes its ways."""

import numpy as np
import pandas as pd
import pytest

from interplay import InteractionSelector
from interplay.files import load_dataset
from interplay.scan import plan


def findings(X, y, **parameters):
    selector = InteractionSelector(keep="minimal", **parameters).fit(X, y)
    return selector.get_support(indices=True).tolist(), selector.interactions_.features.tolist()


@pytest.mark.parametrize("n_rows", [plan.USUAL_ROWS, plan.USUAL_ROWS + 1, 32_768, 32_769, 75_001])
def test_rows(n_rows):
    rng = np.random.default_rng(0)
    X = rng.choice([-1, 1], (n_rows, 12))
    y = 8 * X[:, :3].prod(axis=1) / np.sqrt(n_rows) + rng.normal(size=n_rows)
    assert findings(X, y, max_order=3) == ([0, 1, 2], [(0, 1, 2)])


def test_a_sample_nominates_and_all_rows_confirm(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.choice([-1, 1], (30_000, 40))
    y = 0.07 * X[:, 3] * X[:, 5] + rng.normal(size=30_000)
    whole = InteractionSelector(max_order=2).fit(X, y)
    monkeypatch.setattr("interplay.interactions.scans.MOST_BINNED_CELLS", 20_000)
    sampled = InteractionSelector(max_order=2).fit(X, y)
    assert "nominated on 20,000 of the 30,000 rows" in sampled.search_.note[1]
    assert sampled.interactions_.equals(whole.interactions_)


def test_a_tall_file_gives_the_same_with_little_in_memory(monkeypatch, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 6)), columns=list("abcdef")).mask(rng.random((3000, 6)) < 0.02)
    X.assign(y=np.nan_to_num(X.a**2 + X.b * X.c) + rng.logistic(size=3000) > 1).to_parquet(tmp_path / "tall.parquet")
    data = load_dataset(tmp_path / "tall.parquet", target="y", lazy=True)
    whole = InteractionSelector(max_order=2).fit(data.features, data.target)
    monkeypatch.setattr("interplay.regression.basis._ROWS_PER_TILE", 1000)
    monkeypatch.setattr("interplay.regression.basis._KEPT_TILES", 0)
    monkeypatch.setattr("interplay.regression.terms._REMEMBERED_BYTES", 0)
    monkeypatch.setattr("interplay.interactions.study.MOST_BINNED_CELLS", 0)
    lean = InteractionSelector(max_order=2).fit(data.features, data.target)
    assert lean.interactions_.features.tolist() == [("b", "c")]
    pd.testing.assert_frame_equal(lean.interactions_, whole.interactions_)
    pd.testing.assert_frame_equal(lean.summary(), whole.summary())


@pytest.mark.parametrize("n_columns", [200, 201, 202])
def test_columns(n_columns):
    X = np.random.default_rng(0).integers(0, 2, (5000, 202))[:, :n_columns]
    selector = InteractionSelector(1, max_order=2).fit(X, X[np.arange(5000), 5 + X[:, :5] @ 2 ** np.arange(5)])
    assert set(np.argsort(selector.feature_importances_)[-5:]) == set(range(5))


@pytest.mark.parametrize("n_levels", [plan.MOST_LEVELS, plan.MOST_LEVELS + 1, plan.MOST_CELLS, plan.MOST_CELLS + 1])
def test_levels(n_levels):
    rng = np.random.default_rng(0)
    X = rng.integers(0, n_levels, (4000, 4))
    y = rng.normal(size=n_levels)[X[:, 0]] + rng.normal(size=n_levels)[X[:, 1]] + rng.normal(size=4000)
    assert findings(X.astype(str), y, max_order=2) == ([0, 1], [])


@pytest.mark.parametrize("n_classes", [20, 21, plan.MOST_LEVELS, plan.MOST_LEVELS + 1])
def test_classes(n_classes):
    rng = np.random.default_rng(n_classes)
    y, X = rng.integers(n_classes, size=3000), rng.choice([-1, 1], (3000, 6))
    X[:, 1] = np.where(rng.random(3000) < 0.5, X[:, 0] * rng.choice([-1, 1], n_classes)[y], X[:, 1])
    assert findings(X, y, max_order=2) == ([0, 1], [(0, 1)])


@pytest.mark.parametrize("n_rows", [2 * plan.ENOUGH_ROWS - 1, 2 * plan.ENOUGH_ROWS])
def test_few_rows(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 30))
    selector = InteractionSelector(max_order=2).fit(X, X[:, 0] + X[:, 1] + rng.normal(size=n_rows))
    assert selector.get_support(indices=True).tolist() == [0, 1]
