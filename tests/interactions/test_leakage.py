"""A column that gives the target away."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from interplay import InteractionSelector, LeakageWarning

pytestmark = pytest.mark.filterwarnings("error::interplay.LeakageWarning")

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(1000, 3)), columns=["a", "b", "c"])
AMOUNT = np.exp(X.a + RNG.normal(size=1000))
LEFT = AMOUNT > 2
SURVIVAL = np.rec.fromarrays([RNG.random(1000) < 0.6, AMOUNT])
LEAKS = {
    "a copy with slips": (LEFT ^ (X.index % 200 == 0), LEFT),
    "a status": (np.where(LEFT, RNG.choice(["moved", "price"], 1000), "active"), LEFT),
    "gaps": (X.c.where(LEFT & (X.index % 10 > 0)), LEFT),
    "the number behind a class": (AMOUNT, LEFT),
    "another unit": (np.log(AMOUNT * RNG.normal(1, 0.03, 1000)), AMOUNT),
    "a cause of death": (pd.Series(RNG.choice(["heart", "lung"], 1000)).where(SURVIVAL.f0), SURVIVAL),
    "the last visit": (AMOUNT + 1, SURVIVAL),
}


@pytest.mark.parametrize(("leak", "y"), LEAKS.values(), ids=LEAKS)
def test_a_leak_is_named_with_the_way_out(leak, y):
    with pytest.warns(LeakageWarning, match="'later' gives the target away.*drop it from X") as caught:
        selector = InteractionSelector(max_order=1).fit(X.assign(later=leak), y)
    assert caught[0].filename == __file__
    assert selector.summary().verdict["later"] == "kept, but it gives the target away"


def test_every_leak_is_named_at_once():
    with pytest.warns(LeakageWarning, match="So does '(first|second)'"):
        InteractionSelector(max_order=1).fit(X.assign(first=LEFT, second=X.c.where(LEFT)), LEFT)


WALK = pd.DataFrame({"day": np.arange(1000) + 0.5})
HONEST = {
    "iris": load_iris(return_X_y=True),
    "wine": load_wine(return_X_y=True),
    "cancer": load_breast_cancer(return_X_y=True),
    "a strong cause": (X, 4 * X.a + RNG.normal(size=1000)),
    "few rows": (X[:30], X.a[:30] > 0),
    "rows sorted by the target": (X.assign(flag=np.sort(LEFT) | (X.c > 0)), np.sort(LEFT)),
    "a clock": (WALK, RNG.normal(size=1000).cumsum()),
}


@pytest.mark.parametrize(("table", "y"), HONEST.values(), ids=HONEST)
def test_honest_columns_raise_no_alarm(table, y):
    assert not InteractionSelector(max_order=1).fit(table, y).summary().verdict.str.contains("away").any()
