import pandas as pd

from interplay.cli.compare import _conclusion

COMPARE = "compare table.csv --target outcome --folds 2"


def test_scores_in_the_terminal_and_in_files(run, folder):
    result = run(f"{COMPARE} --methods interaction,fcbf --effort quick --output scores.csv --report scores.html")
    (row,) = [line for line in result.stdout.splitlines() if line.startswith("  InteractionSelector")]
    assert "1.000 ± 0.000" in row
    assert pd.read_csv("scores.csv").shape == (16, 7)
    assert "InteractionSelector" in (folder / "scores.html").read_text("utf-8")


def test_json(run_json):
    document = run_json(f"{COMPARE} -m jmi -k 1 --scoring roc_auc --seed 3")
    assert (document["seed"], document["parameters"]["scoring"]) == (3, "roc_auc")
    assert document["parameters"]["methods"]["JMI"]["n_features_to_select"] == 1
    assert {row["method"]: row["columns"] for row in document["scores"]} == {
        "all columns": 5,
        "JMI": 1,
        "no columns": 0,
    }
    assert document["scores"][-1]["stability"] is None


def test_the_conclusion_allows_for_the_spread():
    def conclude(everything, selected):
        methods = {"method": ["all columns", "CFS", "no columns"], "score": [everything, selected, 0.5]}
        return _conclusion(pd.DataFrame(methods).assign(model="linear", spread=0.05, columns=1))

    assert conclude(0.7, 0.9).startswith("Selecting helped")
    assert conclude(0.9, 0.7).startswith("Selecting hurt")
    assert conclude(0.9, 0.92).startswith("Selecting made no clear difference")
    assert conclude(0.5, 0.58).startswith("No model does clearly better than guessing")
