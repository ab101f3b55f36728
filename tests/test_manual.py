"""The README and the pages under docs/: their examples run, their links lead somewhere, and the API page is whole."""

import inspect
import pkgutil
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from click.testing import CliRunner
from discovery import SELECTORS, build

import interplay
from interplay import datasets
from interplay.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
BLOCK = re.compile(r"(<!-- not run -->\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^|&& )(?:\S*/)?interplay ([^|>#\n]*)", re.MULTILINE)


def examples(page):
    """Each block of Python, and the arguments of each of our commands."""
    for not_run, language, text in BLOCK.findall(PAGES[page].read_text("utf-8")):
        if language == "python" and not not_run:
            yield compile(text, page, "exec")
        elif language == "sh" and not not_run:
            yield from map(shlex.split, COMMAND.findall(text.replace("\\\n", " ")))


@pytest.fixture
def named_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    study, rng = datasets.make_parity(300, 12), np.random.default_rng(0)
    ids, status = [f"s{row}" for row in range(300)], study.y + 1
    variants = {"sid": list(study.X), "chromosome": list(map(str, range(1, 13))), "bp_position": [1000] * 12}
    to_bed(
        "study.bed",
        study.X.to_numpy(copy=True),
        {"fid": ids, "iid": ids, "pheno": status.astype(str).tolist(), **variants},
    )
    for extension in ("bed", "bim", "fam"):
        shutil.copy(f"study.{extension}", f"second.{extension}")
    people = pd.DataFrame({"FID": ids, "IID": ids})
    people.assign(diabetes=status).to_csv("pheno.txt", sep=" ", index=False)
    people.assign(PC1=rng.normal(size=300)).to_csv("study.eigenvec", sep=" ", index=False)
    study.X.set_axis(ids).T.to_csv("expression.tsv", sep="\t", index_label="gene")
    pd.DataFrame({"sample": ids, "status": status}).to_csv("samples.csv", index=False)


def run(page):
    example = datasets.make_example()
    names = {"X": example.X, "y": example.y, "__name__": "__main__"}
    for step in examples(page):
        if isinstance(step, list):
            result = CliRunner().invoke(main, step)
            assert result.exit_code == 0, f"interplay {shlex.join(step)}\n{result.output}"
        else:
            exec(step, names)
    return names


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))])
def test_the_examples_run(page, named_files):
    names = run(page)
    if page == "README.md":
        assert names["selector"].interactions_.features.tolist() == [("drug", "variant")]
        assert Path("report.html").exists()
    if page == "how-it-works.md":
        told = dict(re.findall(r"^\| `(\w+)` \| ([\w ]+) \| 0\.", PAGES[page].read_text("utf-8"), re.MULTILINE))
        assert told == names["selector"].summary().query("verdict != 'no evidence'")["verdict"].to_dict()
    if page == "genetics.md":
        assert set(Path("kept.txt").read_text().split()) == set().union(*datasets.make_parity(300, 12).causes)
        assert pd.read_csv("replicated.tsv", sep="\t")["same_sign"][0]
    if page == "tutorial.md":
        assert names["churn"].get_feature_names_out().tolist() == ["contract", "price", "support_calls"]
        assert names["churn"].interactions_.features.tolist() == [("contract", "price")]
        kept = set(names["search"].best_estimator_["select"].get_feature_names_out())
        assert [len(kept & cause) for cause in names["example"].causes] == [1] * len(kept)
        assert set(names["words"][names["selector"].support_]) in ({"not", "good"}, {"not", "bad"})


def prose(path):
    return BLOCK.sub("", path.read_text("utf-8"))


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(PAGES[page])):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists()
        assert not anchor or anchor in anchors(target)


ON_THE_API_PAGE = re.findall(r"^::: (\S+)", PAGES["api.md"].read_text("utf-8"), re.MULTILINE)
PUBLIC = {name: getattr(interplay, name) for name in interplay.__all__}


def test_the_api_page_lists_every_public_name():
    assert {f"interplay.{name}" for name in PUBLIC} - set(ON_THE_API_PAGE) == set()


@pytest.mark.parametrize("selector", SELECTORS, ids=lambda selector: selector.__name__)
def test_docstrings_name_every_parameter_and_fitted_attribute(selector):
    """A selector's own docstring counts, and those of its base classes that the API page shows."""
    shown = [pkgutil.resolve_name(name) for name in ON_THE_API_PAGE]
    words = set(re.findall(r"\w+", " ".join(own.__doc__ for own in selector.__mro__ if own in shown)))
    example = datasets.make_example(100)
    fitted = build(selector).fit(example.X, example.y)
    attributes = {key for key in dir(fitted) if key.endswith("_") and not key.startswith("_")}
    assert {*inspect.signature(selector).parameters, *attributes} - words == set()


@pytest.mark.parametrize("name", ["compare", "config_context", "find_interactions", "read_table", "relevance"])
def test_docstrings_name_every_parameter_of_a_function(name):
    words = set(re.findall(r"\w+", PUBLIC[name].__doc__))
    assert set(inspect.signature(PUBLIC[name]).parameters) - words - {"X", "y"} == set()
