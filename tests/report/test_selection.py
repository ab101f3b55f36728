"""What `Selector.report` says."""

import pickle
import re
from html import unescape

import numpy as np
import pytest
from discovery import SELECTORS
from samples import mixed_table, random_levels
from scipy import sparse
from scipy.stats import chi2
from sklearn.exceptions import NotFittedError

from interplay import FAST, FCBF, InteractionSelector, ReliefF


def text_of(report, section=None):
    pattern = f'<section id="{section}".*?</section>' if section else "<header>.*?</header>"
    return " ".join(unescape(re.sub("<.*?>", "", re.search(pattern, report.html, re.DOTALL)[0])).split())


@pytest.mark.parametrize("selector", SELECTORS)
def test_every_selector_reports_without_its_data(selector):
    fitted = selector(n_features_to_select=2).fit(*mixed_table())
    assert "2 of 8 columns were kept" in text_of(fitted.report())
    assert pickle.loads(pickle.dumps(fitted)).report() == fitted.report()


def test_confirmed_interactions_appear_throughout_under_the_names_supplied(study):
    selector = InteractionSelector(max_order=2).fit(study[0].to_numpy(), study[1])
    report = selector.report(names=study[0].columns)
    assert "gene and smoker interact" in text_of(report)
    assert "no test" not in text_of(report)
    strength = f"{-np.expm1(-chi2.isf(selector.interactions_.p_value[0], 1) / 600):.0%}"
    assert all(strength in text_of(report, section) for section in ("graph", "interactions"))
    assert "smoker and gene Share of rows where disease is “case”" in text_of(report, "pairs")
    assert "Pairs all of them 10 10" in text_of(report, "method")


def test_a_triple_gets_a_line_but_no_heat_map():
    X = random_levels(400, [2] * 6)
    report = InteractionSelector(max_order=3).fit(X, X[:, 0] ^ X[:, 2] ^ X[:, 5]).report()
    assert "x0, x2 and x5 interact: the effect of each depends on the others." in text_of(report)
    assert text_of(report, "graph").endswith("x0 x2 x5")
    assert 'id="pairs"' not in report.html


@pytest.mark.filterwarnings("ignore:No column or group is significant")
def test_covariates_alone_are_no_finding():
    X = random_levels(200, [2] * 5)
    report = InteractionSelector(max_order=1, covariates=[0]).fit(X[:, :4], X[:, 4]).report()
    assert "No column was kept" in text_of(report)
    assert "The results allow for x0" in text_of(report)


def test_a_selector_without_tests_says_so(study):
    report = ReliefF(4).fit(*study).report()
    assert "ReliefF gave no test of significance" in text_of(report)
    assert "no test of interaction" in text_of(report, "graph")
    assert "they tell the same thing" in text_of(report, "graph")
    assert "they tell more together" in text_of(report, "graph")


def test_columns_that_only_fill_a_count_are_owned_up_to():
    X = random_levels(100, [2, 2, 2])
    assert "2 columns were kept to reach the count, not on evidence" in text_of(FCBF(3).fit(X, X[:, 1]).report())


def test_heat_maps_show_the_share_of_cases_or_the_mean(study):
    X, y = study[0][["gene", "smoker"]], study[1]
    cases = (y == "case").groupby([X.gene, X.smoker])
    for target, show in [(y, "{:.0%}"), ((y == "case") * 1.0, "{:#.3g}")]:
        text = text_of(FCBF(2, task="auto" if target is y else "regression").fit(X, target).report(), "pairs")
        assert all(f"{show.format(cell.mean())} {len(cell)}" in text for _, cell in cases)


def test_copies_are_told_in_words_and_in_the_tree(study):
    report = FAST().fit(study[0][["bmi", "weight"]], study[1]).report()
    assert "1 column was dropped as redundant" in text_of(report)
    assert re.search("(bmi|weight) stands for 1 other (bmi|weight) dropped for", text_of(report, "tree"))


@pytest.mark.parametrize("X", [np.random.default_rng(0).normal(size=(100, 5)), np.ones((100, 2))])
def test_finding_nothing_draws_no_charts(X):
    report = FCBF().fit(X, np.arange(100) % 2).report()
    assert "No column was kept" in text_of(report)
    assert "<svg" not in report.html


@pytest.mark.parametrize("n_columns", [1, 2])
def test_tiny_tables_with_columns_that_never_meet(n_columns):
    X = np.array([[0, np.nan], [1, np.nan], [np.nan, 0], [np.nan, 1]])[:, :n_columns]
    assert f"{n_columns} of {n_columns} column" in text_of(FCBF(n_columns).fit(X, [0, 1, 0, 1]).report())


def test_names_and_notes_can_be_supplied():
    X = random_levels(100, [2, 2, 2])
    selector = FCBF(1).fit(sparse.csr_array(X), X[:, 1])
    report = selector.report(names=["ant", "bee", "cat"], notes=["Skipped a title."])
    assert "bee tells most" in text_of(report)
    assert "Skipped a title." in text_of(report, "notes")
    assert "x1 tells most" in text_of(selector.report())
    with pytest.raises(ValueError, match="each of 3 columns; got 2"):
        selector.report(names=["ant", "bee"])


def test_the_file_is_the_page(study, tmp_path):
    selector = FCBF().fit(*study)
    report = selector.report(tmp_path / "page.html", notes=["Read μ\udc80.csv"])
    assert report.html == (tmp_path / "page.html").read_text("utf-8")
    assert [path.name for path in tmp_path.iterdir()] == ["page.html"]
    with pytest.raises(FileNotFoundError, match="does not exist"):
        selector.report(tmp_path / "absent" / "page.html")
    with pytest.raises(NotFittedError):
        FCBF().report()


def test_the_page_stays_under_a_megabyte(wide_study):
    selector, rng = FCBF(0.5).fit(*wide_study), np.random.default_rng(0)
    plain, long_names = selector.report(), selector.report(names=[rng.bytes(10).hex() for _ in range(100_000)])
    assert max(len(report.html.encode()) for report in (plain, long_names)) < 1_000_000
    assert "covers only" not in text_of(plain, "verdicts")
    assert "covers only" in text_of(long_names, "verdicts")
