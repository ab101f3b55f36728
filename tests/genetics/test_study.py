import pickle

import numpy as np
import pandas as pd
import pytest
from cohorts import linked, product, siblings, write_study
from naive.background import predict_from_the_others
from numpy.testing import assert_allclose
from scipy.special import expit

from interplay import InteractionSelector, find_interactions
from interplay.files import load_dataset
from interplay.genetics.background import Background


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def load(tmp_path):
    def write_and_load(calls, trait, properties=(), **options):
        dataset = load_dataset(write_study(tmp_path / "study.bed", calls, trait, **dict(properties)), **options)
        return dataset.features, dataset.target

    return write_and_load


def select(X, y):
    return InteractionSelector(max_order=2, keep="minimal", min_features_to_select=1).fit(X, y)


def confirmed(how, X, y):
    found = select(X, y).interactions_ if how == "select" else find_interactions(X, y, top=5)
    return found[found.p_adjusted <= 0.05]


both = pytest.mark.parametrize("how", ["select", "list"])


@both
@pytest.mark.parametrize("lazy", [False, True])
def test_a_finding_is_one_row_with_its_stand_ins(load, rng, how, lazy):
    calls = linked(rng)
    trait = 1.5 * product(calls, 2, 27) + 0.5 * product(calls, 42, 67) + rng.normal(size=len(calls))
    found = confirmed(how, *load(calls, trait, lazy=lazy))
    assert [[int(name[2:]) // 5 for name in pair] for pair in found.features] == [[0, 5], [8, 13]]
    best, r2 = found.iloc[0], np.corrcoef(calls.T) ** 2
    assert (best.features, best.chromosome, best.position) == (("rs2", "rs27"), ("chr1", "chr2"), (30_000, 80_000))
    assert [{*own} for own in best.stand_ins] == [
        {f"rs{other}" for other in np.flatnonzero(r2[member] >= 0.8) if other != member} for member in (2, 27)
    ]
    assert_allclose([*best.frequency, best.r2], [*calls[:, [2, 27]].mean(axis=0) / 2, r2[2, 27]], atol=1e-5)
    assert abs(best.effect - 1.5) < 3 * best.std_error


@both
def test_two_tags_of_an_untyped_cause_are_shown_apart(load, rng, how):
    calls, haplotypes = linked(rng, 2000), rng.choice(4, (2, 2000), p=[0.35, 0.15, 0.15, 0.35])
    calls[:, 0], calls[:, 1] = (haplotypes % 2).sum(axis=0), (haplotypes // 2).sum(axis=0)
    found = confirmed(how, *load(calls, 2 * (haplotypes == 3).sum(axis=0) + rng.normal(size=2000)))
    (tag,) = found.attrs["possible_tags"]
    assert found.empty
    assert (tag["features"], tag["distance"]) == (("rs0", "rs1"), 10_000)
    assert tag["r2"] == pytest.approx(np.corrcoef(calls[:, :2].T)[0, 1] ** 2, abs=1e-5)


@both
def test_an_unlinked_pair_on_one_chromosome_counts_unless_it_is_too_near(load, rng, how):
    calls = linked(rng)
    trait = product(calls, 2, 12) + rng.normal(size=len(calls))
    assert confirmed(how, *load(calls, trait, min_distance=100_000)).features.tolist() == [("rs2", "rs12")]
    assert confirmed(how, *load(calls, trait, min_distance=200_000)).empty


def test_family_resemblance_is_no_finding(load, rng):
    calls = siblings(rng)
    X, y = load(calls, rng.normal(size=30).repeat(20) + 0.5 * rng.normal(size=600))
    selector = select(X, y)
    assert not selector.summary().confirmed.any()
    assert "relatives" in selector.summary().attrs["notes"][-1]
    assert select(X.to_numpy(), y).summary().confirmed.sum() > 3


def test_a_locus_is_found_among_relatives(load, rng):
    calls = siblings(rng)
    trait = rng.normal(size=30).repeat(20) + 0.5 * rng.normal(size=600) + 0.5 * calls[:, 7]
    assert select(*load(calls, trait)).get_feature_names_out().tolist() == ["rs7"]


@pytest.mark.parametrize("gone", [[], [2, 3, 4]])
def test_the_background_is_a_ridge_fit_without_the_sample_or_the_chromosome(rng, gone):
    markers, residuals = rng.normal(size=(40, 12)), rng.normal(size=40)
    inverse = np.linalg.inv(markers.T @ markers + 7 * np.eye(12))
    predicted = Background(np.arange(12), markers.T, residuals[:, None], inverse).predict(np.array(gone))
    assert_allclose(predicted[:, 0], predict_from_the_others(np.delete(markers, gone, axis=1), residuals, 7))


def test_missing_calls_that_predict_the_trait_are_a_warning(load, rng):
    calls = linked(rng)
    is_case = rng.random(len(calls)) < expit(calls[:, 50] - 1)
    calls[is_case & (rng.random(len(calls)) < 0.3), 3] = np.nan
    summary = select(*load(calls, 1 + is_case)).summary()
    assert summary.index[summary.kept].tolist() == ["rs50"]
    assert "missing calls" in summary.verdict["rs3"]
    assert "'rs3'" in summary.attrs["notes"][0]


@pytest.mark.parametrize(("last", "is_adjusted"), [("23", True), ("29", False)])
def test_sex_is_a_covariate_only_beside_sex_chromosomes(load, rng, last, is_adjusted):
    calls, is_male = linked(rng, n_variants=10), rng.random(1000) < 0.5
    calls[is_male, 8:] = 2 * (calls[is_male, 8:] > 1)
    properties = {"sex": 2 - is_male, "chromosome": ["1"] * 8 + ["23", last]}
    X, y = load(calls, is_male + rng.normal(size=1000), properties)
    assert ("sex" in X) == is_adjusted
    assert (select(X, y).get_feature_names_out().tolist() == ["sex"]) == is_adjusted
    assert "sex" not in load(calls, y, properties, ignore=["sex"])[0]


def test_some_rows_and_columns_keep_their_places(load, rng):
    calls = linked(rng)
    X, y = load(calls, product(calls, 2, 27) + rng.normal(size=len(calls)))
    best = find_interactions(pickle.loads(pickle.dumps(X.iloc[::2, ::-1])), y[::2], top=1).iloc[0]
    assert (best.chromosome, best.n_rows) == (("chr2", "chr1"), 500)


def test_odds_ratios_come_with_their_interval(load, rng):
    calls = linked(rng)
    is_case = rng.random(len(calls)) < expit(product(calls, 2, 27))
    best = find_interactions(*load(calls, 1 + is_case), top=1, test="product").iloc[0]
    expected = np.exp(best.effect + 1.96 * best.std_error * np.array([-1, 0, 1]))
    assert_allclose([best.odds_ratio_low, best.odds_ratio, best.odds_ratio_high], expected, rtol=1e-3)
    assert best.odds_ratio_low < np.e < best.odds_ratio_high


@pytest.mark.parametrize("test", ["any", "product", "boost"])
def test_every_pair_under_a_p_value(rng, test):
    X, y = rng.integers(0, 3, (400, 20)), rng.integers(0, 2, 400)
    every = find_interactions(X, y, top=190, test=test)
    listed = find_interactions(X, y, top=1, max_p=0.05, test=test)
    assert len(listed) > 1
    pd.testing.assert_frame_equal(listed, every[every.p_value <= 0.05])


@pytest.mark.parametrize("kind", ["three classes", "all assays fail", "no variant is left", "dosages"])
def test_odd_studies_give_a_result_and_a_page(load, rng, kind):
    calls = linked(rng, 400, 40)
    X, trait = load(calls, calls[:, 9] + product(calls, 2, 27) + rng.normal(size=400))
    if kind == "three classes":
        trait = pd.qcut(trait, 3, labels=["a", "b", "c"]).astype(str)
    elif kind == "all assays fail":
        X.loc[trait > trait.median()] = np.nan
    elif kind == "no variant is left":
        X = X.assign(age=trait + rng.normal(size=400), site=rng.integers(0, 3, 400))[["age", "site"]]
    else:
        X += rng.normal(0, 0.05, X.shape).astype(np.float32)
    selector = select(X, trait)
    expected = {"all assays fail": set(), "no variant is left": {"age"}}.get(kind, {"rs2", "rs9", "rs27"})
    assert set(selector.summary().query("confirmed").index) == expected
    assert "<h1>" in selector.report().html
    assert (find_interactions(X, trait, top=2).p_adjusted <= 0.05).sum() == (len(expected) == 3)
