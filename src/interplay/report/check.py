"""Set the held-out score of the kept columns beside that of all."""

from typing import NamedTuple

import pandas as pd

from .wording import counted

_MEASURES = {
    "roc_auc": "AUC: the chance that a row of one class is ranked above a row of the other",
    "accuracy": "accuracy: the share of rows whose class is predicted rightly",
    "r2": "R²: the share of the target’s variance that is predicted",
    "concordance": "concordance: the chance that of two rows, the one with the earlier event is given the higher risk",
}


class Check(NamedTuple):
    rows: pd.DataFrame  # each method's best model, from all columns to none
    scoring: str
    folds: int
    notes: list[str]  # on folds that are not simply random

    @classmethod
    def of(cls, scores: pd.DataFrame) -> Check:
        """`scores` is what `compare` gives for one method."""
        if scores["method"].nunique() != 3:
            raise ValueError("check must be the result of compare for one method.")
        best = scores["score"].fillna(-float("inf")).groupby(scores["method"], sort=False).idxmax()
        rows = scores.loc[best].assign(method=["All columns", "Kept columns", "No columns"])
        return cls(rows, scores.attrs["scoring"], scores.attrs["folds"], scores.attrs.get("notes", []))

    @property
    def conclusion(self) -> str:
        everything, kept, nothing = self.rows.itertuples()
        if self.rows["score"].isna().any():
            return "The check gave no score, since some folds have too few rows of one kind."
        scores = (
            f"{kept.score:.3f}, against {everything.score:.3f} for all columns and {nothing.score:.3f} for guessing"
        )
        return f"On rows that were held out, the kept columns score {scores}.".replace("-", "−")

    @property
    def method(self) -> str:
        sentences = [
            f"The score is {_MEASURES.get(self.scoring, self.scoring)}.",
            f"Each of {counted(self.folds, 'fold')} was predicted after selecting and fitting anew without its rows.",
            *self.notes,
            "Each score is that of the best of four kinds of model.",
        ]
        return " ".join(sentences)
