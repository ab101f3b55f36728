"""The page in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from interplay import FCBF, ReliefF

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on PATH")

MARKUP = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(1)</script>",
    '"><b>&amp;',
    "{{ 7 * 7 }}",
    "</svg><!--",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    """Open some HTML. The test fails if the page then logs, throws, opens a dialog or asks for anything."""
    page, path, events = browser.new_page(), tmp_path / "page.html", []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda details: events.append(details))
    page.on("request", lambda request: request.url == path.as_uri() or events.append(request))

    def open_page(html):
        path.write_text(html, "utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert events == []


def listed_names(page):
    return page.locator("#verdicts td:nth-child(2)")


def test_search_narrows_the_verdicts(visit, study):
    selector = ReliefF(4).fit(*study)
    page, ranks = visit(selector.report().html), selector.summary()["rank"]
    for query, names in [("SMOK", ["smoker"]), ("numeric", sorted(["bmi", "weight"], key=ranks.get)), ("absent", [])]:
        page.get_by_role("searchbox").fill(query)
        expect(listed_names(page)).to_have_text(names)
    expect(page.get_by_role("status")).to_have_text("0 columns match")
    page.get_by_role("searchbox").clear()
    expect(listed_names(page)).to_have_count(5)


def test_search_finds_the_last_of_100_000_columns(visit, wide_study):
    selector = FCBF(3).fit(*wide_study)
    page, last = visit(selector.report().html), wide_study[0].columns[selector.ranking_.argmax()]
    page.get_by_role("searchbox").fill(last)
    expect(page.locator("#verdicts tbody tr").first).to_contain_text(f"100000{last}", timeout=30_000)


def test_markup_in_names_values_and_notes_stays_text(visit, study):
    X = study[0].replace({"yes": MARKUP[0]}).set_axis(MARKUP, axis=1)
    page = visit(ReliefF(4).fit(X, study[1].replace("case", MARKUP[1]).rename(MARKUP[2])).report(notes=MARKUP).html)
    expect(page.locator("h1")).to_contain_text(MARKUP[2])
    expect(page.locator("#notes li")).to_have_text(MARKUP)
    for name in MARKUP:
        page.get_by_role("searchbox").fill(name)
        expect(listed_names(page)).to_have_text([name])
    assert [page.locator(tags).count() for tags in ("img, b", "script", "figure > svg")] == [0, 1, 3]


def test_a_notebook_keeps_its_own_style(visit, study):
    page = visit(f"<h1>Notebook</h1>{ReliefF(4).fit(*study).report()._repr_html_()}")
    expect(page.locator("body")).to_have_css("margin", "8px")
    page.frame_locator("iframe").get_by_role("searchbox").fill("gene")
    expect(listed_names(page.frame_locator("iframe"))).to_have_text(["gene"])


def test_the_page_is_dark_on_request_but_never_on_paper(visit, study):
    page = visit(FCBF().fit(*study).report().html)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 30)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_long_names_do_not_widen_a_narrow_page(visit, study):
    page = visit(ReliefF(4).fit(study[0].add_prefix("W" * 300), study[1]).report().html)
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400
