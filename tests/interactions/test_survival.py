"""A censored time as the target."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from naive import survival as naive
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg

from interplay import MRMR, InteractionFeatures, InteractionSelector, compare, find_interactions
from interplay.interactions.study import Study
from interplay.models import concordance_score
from interplay.regression.model import Model
from interplay.regression.score import score_test
from interplay.regression.terms import Coding, Form
from interplay.table import read_data
from interplay.table.survival import Survival


def censored(log_hazards, share, rng):
    """Weibull times, of which about `share` are cut short."""
    times = (rng.exponential(size=len(log_hazards)) / np.exp(log_hazards)) ** 0.7
    ends = rng.exponential(size=len(times))
    ends *= np.quantile(times / ends, 1 - share) * 1.0001
    return np.rec.fromarrays([times <= ends, np.minimum(times, ends)], names=["died", "months"])


def statistic(X, y, held, tested, **per_row):
    study = Study.of(*read_data(X, y, **per_row), np.empty(0, int), "auto")
    model = Model(study.coder, study.readings.first, study.sampling, [(Coding(j, Form.LINE),) for j in held])
    return score_test(model, tuple(Coding(j, Form.LINE) for j in tested)).statistic


@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize("share", [0, 0.4, 0.8])
def test_the_test_is_coxs_score_test(share, has_ties):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (3000, 3))
    y = censored(X[:, 0] + X[:, 1] / 2 + 0.12 * X[:, 2] + 0.2 * X[:, 0] * X[:, 1], share, rng)
    y["months"] = y["months"].round(1 if has_ties else 12)
    null = np.append(PHReg(y["months"], X[:, :2], y["died"]).fit().params, 0)
    for tested in [(2,), (0, 1)]:
        full = PHReg(y["months"], np.column_stack([X[:, :2], X[:, tested].prod(axis=1)]), y["died"])
        expected = full.score(null) @ np.linalg.solve(-full.hessian(null), full.score(null))
        assert statistic(X, y, [0, 1], tested) == pytest.approx(expected, rel=0.08)


def test_the_twin_agrees_where_a_column_decides_how_long_rows_are_followed():
    rng = np.random.default_rng(0)
    x = rng.uniform(0.05, 2, 2000)
    times = rng.exponential(np.exp(0.2 * x))
    y = np.rec.fromarrays([times < x, np.minimum(times, x)])
    assert statistic(x[:, None], y, [], (0,)) == pytest.approx(naive.cox_score_statistic(x, y.f1, y.f0), rel=0.02)


@pytest.mark.parametrize("share", [0, 0.8])
def test_effects_that_multiply_are_no_interaction_and_noise_is_not_confirmed(share):
    false_sets = false_columns = 0
    for rng in map(np.random.default_rng, range(20)):
        X = np.column_stack([rng.normal(size=(500, 3)), rng.integers(0, 3, (500, 3))])
        selector = InteractionSelector(max_order=2, keep="minimal").fit(X, censored(X[:, 0] + X[:, 3], share, rng))
        assert selector.support_[[0, 3]].all()
        false_sets += len(selector.interactions_) > 0
        false_columns += selector.support_.sum() > 2
    assert max(false_sets, false_columns) <= 3


@pytest.fixture(scope="module")
def trial():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (800, 8))).add_prefix("g").assign(age=rng.normal(size=800))
    return X, censored(1.2 * (X.g1 ^ X.g4) + 0.4 * X.age, 0.5, rng)


def test_a_pure_pair_is_found_in_any_order_of_the_rows(trial):
    X, y = trial
    selector, by_time = InteractionSelector(max_order=2).fit(X, y), np.argsort(y["months"])
    assert selector.get_feature_names_out().tolist() == ["g1", "g4", "age"]
    assert selector.summary().attrs["target"] == "months: the time until died, which happened in 400 rows"
    assert find_interactions(X, y, top=1).features[0] == ("g1", "g4")
    again = InteractionSelector(max_order=2).fit(X.iloc[by_time], y[by_time])
    assert_allclose(again.interactions_.log10_p, selector.interactions_.log10_p, rtol=1e-4)
    assert "g1 = 1 × g4 = 1" in InteractionFeatures().fit(X, y).get_feature_names_out()
    assert MRMR(1).fit(X, y).get_feature_names_out().tolist() == ["age"]


def test_effects_are_log_hazard_ratios(trial):
    X, y = trial
    selector = InteractionSelector(max_order=2).fit(X, y)
    cox = PHReg(y["months"], X[["g1", "g4", "age"]].assign(both=X.g1 * X.g4), y["died"]).fit()
    assert_allclose(selector.interactions_.loc[0, ["effect", "std_error"]].tolist(), [cox.params[3], cox.bse[3]], 0.1)
    assert_allclose(selector.effects("g1")["mean"], pd.Series(y["died"]).groupby(X.g1).mean())


def test_compare_scores_concordance(trial):
    scores = compare(*trial, [InteractionSelector(max_order=2)], cv=2)
    assert scores.attrs["scoring"] == "concordance"
    by_method = scores.query("model == 'forest'").set_index("method").score
    assert by_method["no columns"] == pytest.approx(0.5)
    assert by_method["InteractionSelector"] > 0.6
    with pytest.raises(ValueError, match="scored by concordance"):
        compare(*trial, scoring="r2")


@pytest.mark.parametrize("seed", range(3))
def test_concordance_equals_its_twin(seed):
    rng = np.random.default_rng(seed)
    (risks, times), events, weights = rng.integers(0, 12, (2, 80)), rng.random(80) < 0.6, rng.random(80)
    found = concordance_score(SimpleNamespace(predict=np.asarray), risks, Survival(times, events), weights)
    assert found == pytest.approx(naive.concordance(risks, times, events, weights))


@pytest.mark.parametrize("words", [(0, 1), (1, 2), ("Alive", "Dead"), ("no", "yes"), (0.0, 1.0)])
def test_events_are_read_as_people_write_them(words):
    y = np.array([(words[1], 3), (words[0], 5), (None, 1), (words[1], None)], [("status", object), ("days", object)])
    target = read_data(np.eye(4), y)[1]
    assert (target.survival.events.tolist(), target.survival.times.tolist()) == ([True, False], [3, 5])
    assert target.n_left_out == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ([[0, 1, 2], [1, 2, 3]], "must be 1 or true"),
        ([[0, 1, 1], [1, -2, 3]], "duration of 0 or more; got -2"),
        ([[0, 1, 1], np.arange(3).astype("M8[D]")], "must be a duration"),
        ([[0, 0, 0], [1, 2, 3]], "No row has the event"),
        ([[1, 1, 1], [2, 2, 2]], "No row outlasts"),
        ([[0, 1, 1]] * 3, "two fields"),
    ],
)
def test_bad_targets_are_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        InteractionSelector().fit(np.eye(3), np.rec.fromarrays(fields))
