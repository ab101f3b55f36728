import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from discovery import SELECTORS
from sklearn.datasets import dump_svmlight_file

from interplay.methods import make_selector, method_names

SELECT = "select table.csv --target outcome"


def by_feature(document, field):
    return {row["feature"]: row[field] for row in document["ranking"]}


def test_the_terminal_shows_what_was_kept_and_how_far_the_search_went(run):
    result = run(SELECT)
    assert "Read 200 rows and 5 columns. The target is outcome: 2 classes." in result.stdout
    assert "InteractionSelector kept 2 of 5 columns." in result.stdout
    assert "left & right" in result.stdout
    assert "exhaustive" in result.stdout
    assert "Note: Set aside as identifiers: 'patient'." in result.stderr
    assert "\x1b" not in result.output


def test_json_carries_the_result_and_how_to_repeat_it(run_json):
    document = run_json("select table.csv -t OUTCOME --alpha 0.01 --seed 7 --effort quick --max-order 2 --threads 1")
    assert document["selected"] == ["left", "right"]
    assert document["interactions"][0]["features"] == ["left", "right"]
    assert (document["version"][0], document["command"], document["seed"]) == ("0", "select", 7)
    assert {"alpha": 0.01, "effort": "quick", "max_order": 2, "n_jobs": 1}.items() <= document["parameters"].items()
    assert {"files": ["table.csv"], "target": "outcome", "rows": 200}.items() <= document["input"].items()
    assert [row["rank"] for row in document["ranking"]] == [1, 2, 3, 4, 5]


def test_finding_nothing_is_a_success(run, run_json):
    result = run(f"{SELECT} --ignore left,right")
    assert "kept nothing" in result.stdout
    assert "weight" in result.stdout
    assert run_json(f"{SELECT} --ignore left --ignore right --output kept.csv")["selected"] == []
    assert pd.read_csv("kept.csv").columns.tolist() == ["patient", "outcome"]


def test_every_exported_selector_is_a_method():
    assert {type(make_selector(name)) for name in method_names()} == set(SELECTORS)


@pytest.mark.parametrize(
    ("typed", "label"), [("mRMR", "MRMR"), ("multisurf*", "MultiSURF*"), ("Voting-Selector", "VotingSelector")]
)
def test_method_names(run_json, typed, label):
    document = run_json(f"{SELECT} --method {typed} -k 2")
    assert (document["method"], len(document["selected"])) == (label, 2)


def test_any_parameter_can_be_set(run_json):
    parameters = run_json(f"{SELECT} -m relieff --set n_neighbors=3 --set balanced=false -k 0.4")["parameters"]
    assert {"n_neighbors": 3, "balanced": False, "n_features_to_select": 0.4}.items() <= parameters.items()


def test_types_are_overridden_for_the_named_columns_alone(run_json):
    types = by_feature(run_json(f"{SELECT} -m fcbf --categorical Ward --numeric children"), "type")
    assert [name for name, kind in sorted(types.items()) if kind == "numeric"] == ["children", "weight"]


def test_covariates_are_kept_from_either_file(run_json, table):
    pd.DataFrame({"patient": table["patient"], "site": table.index % 3})[::-1].to_csv("sites.csv", index=False)
    selected = run_json(f"{SELECT} --covariates weight --covariate-file sites.csv")["selected"]
    assert selected == ["left", "right", "weight", "site"]


def test_transposed_table_with_the_target_in_a_second_file(run_json, table):
    table.set_index("patient").drop(columns="outcome").T.to_csv("genes.tsv", sep="\t")
    table[["patient", "outcome"]][5:].to_csv("samples.csv", index=False)
    document = run_json("select genes.tsv --transpose --target-file samples.csv")
    assert (document["selected"], document["input"]["rows_left_out"]) == (["left", "right"], 5)
    assert any("5 rows of the table not found" in note for note in document["notes"])


def test_standard_input_gzip_and_sheets(run_json, folder, table):
    text = (folder / "table.csv").read_bytes()
    (folder / "table.csv.gz").write_bytes(gzip.compress(text))
    table.to_excel("table.xlsx", sheet_name="Data", index=False)
    for source in ("-", "table.csv.gz", "table.xlsx --sheet data"):
        assert run_json(f"select {source} -t outcome", input=text)["selected"] == ["left", "right"]


def test_written_files(run, folder, table):
    result = run(f"{SELECT} --output kept.csv --summary verdicts.tsv --names kept.txt --report report.html")
    pd.testing.assert_frame_equal(pd.read_csv("kept.csv"), table[["patient", "left", "right", "outcome"]])
    assert pd.read_csv("verdicts.tsv", sep="\t")["kept"].tolist() == [True, True, False, False, False]
    assert (folder / "kept.txt").read_text() == "left\nright\n"
    assert "Set aside as identifiers" in (folder / "report.html").read_text("utf-8")
    assert "Wrote report.html." in result.stderr


def test_a_sparse_file_keeps_its_names(run_json):
    X = np.random.default_rng(0).integers(0, 2, (100, 4))
    X[:, 3] = X[:, 1]
    dump_svmlight_file(X, X[:, 1], "table.svm", zero_based=False)
    document = run_json("select table.svm -m fast --numeric x1")
    assert (document["selected"], document["clusters"][0][:2]) == (["x2"], ["x2", "x4"])
    assert by_feature(document, "verdict")["x4"] == "redundant with x2"
    assert by_feature(document, "type")["x1"] == "numeric"


def test_names_stay_text(run, run_json, table):
    names = {"left": "dose [mg] :smile:", "right": "rate [/min]\x1b[2J", "weight": "weight, kg"}
    table.rename(columns=names).to_csv("odd.csv", index=False)
    shown = run("select odd.csv -t outcome --ignore 'weight, kg'").output
    assert "dose [mg] :smile: & rate [/min]\\x1b[2J" in shown
    assert "\x1b" not in shown
    assert run_json("select odd.csv -t outcome")["selected"] == [names["left"], names["right"]]


def test_a_partitioned_folder(run_json, table):
    table.to_parquet("parts.parquet", partition_cols=["right"])
    assert sorted(run_json("select parts.parquet -t outcome")["selected"]) == ["left", "right"]


def test_the_header_can_be_stated(run_json, table):
    table[["right", "outcome"]].to_csv("words.csv", index=False, header=False)
    assert run_json("select words.csv -t 'column 2' --header none -m jmi -k 1")["selected"] == ["column 1"]


@pytest.mark.parametrize("command", ["select", "interactions", "compare"])
def test_groups_and_weights_come_from_columns(command, folder, run_json):
    rng, clinic = np.random.default_rng(0), np.arange(600) % 60
    table = pd.DataFrame(rng.normal(size=(60, 6))[clinic]).add_prefix("x").assign(clinic=clinic, w=rng.random(600) + 1)
    table.assign(y=rng.normal(size=60)[clinic] + 0.1 * rng.normal(size=600)).to_csv("t.csv", index=False)
    options = "--methods interaction --folds 2" * (command == "compare")
    result = run_json(f"{command} t.csv -t y --groups Clinic --weights w {options}")
    assert result["input"]["columns"] == 6
    if command == "compare":
        assert max(row["score"] for row in result["scores"]) < 0.1
    else:
        assert "The tests allow for 60 groups of rows." in result["notes"]
        assert not result.get("selected")
        assert all(row["p_adjusted"] > 0.05 for row in result["interactions"])


def test_a_time_with_an_event(run, run_json, table):
    months = np.random.default_rng(1).exponential(np.where(table.pop("outcome") == "ill", 3, 30))
    table.assign(months=months.clip(max=24), status=np.where(months < 24, "dead", "alive")).to_csv("t.csv", index=False)
    result = run_json("select t.csv --target months --event status -k 2 -o kept.csv")
    assert (result["selected"], result["input"]["task"]) == (["left", "right"], "survival")
    assert list(pd.read_csv("kept.csv")) == ["patient", "left", "right", "status", "months"]
    assert run_json("interactions t.csv -t months --event status")["interactions"][0]["features"] == ["left", "right"]
    assert "Mean concordance" in run("compare t.csv -t months --event status -m fcbf --folds 2").stdout
    assert "'ward' must be 1 or true" in run("select t.csv -t months --event ward", code=1).stderr


def test_the_check_and_p_values_are_shown(run, run_json, table):
    shown = run(f"{SELECT} --max-order 2 --covariates weight --check --report page.html").stdout
    assert "the kept columns score 1.000, against" in shown
    assert "kept 2 of 4 columns" in shown
    assert re.search(r"p adjusted.*\n.* \d\.\de-\d+  kept with", shown)
    assert "the kept columns score 1.000" in Path("page.html").read_text("utf-8")
    assert run_json(f"{SELECT} -m fcbf --check")["check"]["scoring"] == "roc_auc"
    table.head(8).to_csv("few.csv", index=False)
    assert "The check could not be made" in run("select few.csv -t outcome --check").stderr
