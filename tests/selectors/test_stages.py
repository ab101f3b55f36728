import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier

from interplay import JMI, HybridSelector, VotingSelector

X = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (200, 6)), columns=list("abcdef")).assign(a=0)
EARLIER, NOW = X["c"] & X["e"], X["c"] & X["d"]
FITTED = {
    "ours": lambda X: FrozenEstimator(JMI(2).fit(X, EARLIER)),
    "theirs": lambda X: FrozenEstimator(SelectKBest(lambda *_: np.array([0, 0, 1, 0, 1, 0]), k=2).fit(X, EARLIER)),
    "prefit": lambda X: SelectFromModel(DecisionTreeClassifier().fit(X, EARLIER), prefit=True),
    "frozen model": lambda X: SelectFromModel(FrozenEstimator(DecisionTreeClassifier().fit(X, EARLIER))),
}


@pytest.mark.parametrize("kind", FITTED)
@pytest.mark.parametrize("table", [X, X.to_numpy()], ids=["frame", "array"])
def test_a_fitted_stage_keeps_its_earlier_choice(kind, table):
    def kept(selector):
        return "".join(X.columns[selector.fit(table, NOW).get_support()])

    stage = FITTED[kind](table)
    assert kept(VotingSelector([stage])) == "ce"
    assert kept(HybridSelector(stage, JMI(2))) == "ce"
    assert kept(HybridSelector(JMI(2), stage)) == "c"


def test_a_fitted_stage_finds_its_columns_by_name_and_refuses_others():
    voting = VotingSelector([FITTED["prefit"](X)])
    assert list(voting.fit(X.iloc[:, ::-1], NOW).get_feature_names_out()) == ["e", "c"]
    with pytest.raises(ValueError, match="fitted without the column 'g'"):
        voting.fit(X.assign(g=NOW), NOW)
    with pytest.raises(ValueError, match="fitted to 6 columns, and the table has 5"):
        voting.fit(X.to_numpy()[:, 1:], NOW)
