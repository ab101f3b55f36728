"""The charts and sentences that say which way the target moves."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

from interplay import FCBF, InteractionSelector, compare

RNG = np.random.default_rng(0)
X = pd.DataFrame({"size": RNG.uniform(0, 100, 4000), "plan": RNG.choice(["gold", "free"], 4000)})
GOLD, NOISE = X.plan == "gold", RNG.normal(size=4000)


def page(table, y, **parameters):
    return InteractionSelector(max_order=2, **parameters).fit(table, y).report()


def text(report):
    body = re.sub("</?q>", '"', report.html.partition("<main>")[2])
    return " ".join(unescape(re.sub("<.*?>", "", body)).split())


def numbers(report, pattern):
    return [float(found.replace(",", "")) for found in re.search(pattern, text(report)).groups()]


def test_a_number_is_told_in_its_units_with_other_things_equal():
    table = X.assign(size=X["size"] + 30 * GOLD)
    report = page(table, pd.Series(100_000 + 1000 * table["size"] + 20_000 * GOLD + 5000 * NOISE, name="price"))
    gold, free = numbers(report, r'equal, the average of price is ([\d,]+) for "gold" and ([\d,]+) for "free"')
    assert gold - free == pytest.approx(20_000, abs=1000)
    assert "size and plan tell most about price" in text(report)
    assert "size The target rises as size rises." in text(report)


@pytest.mark.parametrize("labels", [("no", "yes"), ("control", "case")])
def test_a_class_is_told_as_the_share_of_the_event(labels):
    y = pd.Series(np.array(labels)[(RNG.random(4000) < np.where(GOLD, 0.6, 0.2)) * 1], name="left")
    found = numbers(page(X, y), rf'share with left "{labels[1]}" is (\d+)% for "gold" and (\d+)% for "free"')
    assert found == pytest.approx([60, 20], abs=4)


def test_of_many_classes_the_most_telling_is_shown():
    y = np.where(RNG.random(4000) < np.where(GOLD, 0.6, 0.1), "c", RNG.choice(["a", "b"], 4000))
    found = numbers(page(X, y), r'target "c" is (\d+)% for "gold" and (\d+)% for "free"')
    assert found == pytest.approx([60, 10], abs=7)


def test_a_time_is_told_as_a_relative_risk():
    times = RNG.exponential(np.where(GOLD, 1, 3))
    report = page(X, np.rec.fromarrays([times < 3, times.clip(max=3)], names=["relapse", "years"]))
    gold, free = numbers(report, r'risk of relapse at any time is ([\d.]+)× for "gold" and ([\d.]+)× for "free"')
    assert gold / free == pytest.approx(3, rel=0.1)
    assert "plan tells most about the time until relapse" in text(report)


def test_a_column_that_others_decide_gets_plain_averages():
    table = X.assign(extra=np.where(GOLD, RNG.choice(["phone", "tv"], 4000), "none"))
    y = 4.0 * GOLD + (table.extra == "tv") + NOISE
    report = page(table, y, covariates=["plan"])
    assert "estimated well. In plain averages" in text(report)
    means = numbers(report, r'is ([\d.]+) for "tv" and −?([\d.]+) for "none"')
    assert means == pytest.approx(abs(y.groupby(table.extra).mean()[["tv", "none"]]).tolist(), abs=0.01)
    assert "extra tells most" in text(report)
    assert "1 of 2 columns was kept" in text(report)


def test_classes_that_a_column_separates_are_not_called_alike():
    assert 'is 100% for "gold" and 0% for "free"' in text(page(X, GOLD))


def test_more_classes_than_a_model_holds():
    y = (X["size"] // 2.5).map("c{}".format)
    assert "size tells most" in text(page(X[:1000], y[:1000]))


def test_an_interaction_of_overlapping_columns_is_strong_and_has_an_example():
    a = RNG.integers(0, 2, 4000)
    table = pd.DataFrame({"a": a, "b": a ^ (RNG.random(4000) < 0.15)})
    selector = InteractionSelector().fit(table, y := 3 * table.a + 3 * table.b - 2 * table.a * table.b + 2 * NOISE)
    assert selector.interactions_.synergy[0] < 0
    pattern = r'from −?([\d.]+) to ([\d.]+) where b is "0", but from ([\d.]+) to ([\d.]+) where it is "1". ([\d.]+)%'
    *means, strength = numbers(selector.report(), pattern)
    assert means == pytest.approx(abs(y.groupby([table.b, table.a]).mean()).tolist(), abs=0.01)
    assert 1 < strength < 6


def test_a_leak_comes_first_and_notes_on_rows_follow_the_headline():
    table = X.assign(refund=X["size"].where(NOISE > 0))
    report = InteractionSelector(max_order=1).fit(table, NOISE > 0, groups=X.index // 4).report()
    assert text(report).startswith("Check this first. refund gives the target away")
    assert "was read as 2 classes. The tests allow for 1,000 groups of rows." in text(report)


def test_the_check_gives_the_best_model_of_each():
    table, y = X[:300], (2.0 * GOLD + NOISE)[:300]
    scores = compare(table, y, [FCBF()], cv=2)
    best, selector = scores.groupby("method").score.max(), FCBF().fit(table, y)
    expected = f"score {best['FCBF']:.3f}, against {best['all columns']:.3f} for all columns"
    assert expected in text(selector.report(check=scores))
    with pytest.raises(ValueError, match="for one method"):
        selector.report(check=scores[scores.method != "FCBF"])
