"""A fitted selector's account of itself, which holds none of the training data."""

import numpy as np
import pandas as pd

from .selection import Reading, Selection


def _partners(groups: list[tuple[int, ...]], names: pd.Index) -> np.ndarray:
    """For each column, a tuple of the names of those that share a group with it."""
    partners = np.empty(len(names), object)
    partners.fill(())
    for group in groups:
        for column in group:
            others = names[[j for j in group if j != column]]
            partners[column] = tuple(dict.fromkeys([*partners[column], *others]))
    return partners


def _worded(selection: Selection, representatives: np.ndarray, partners: np.ndarray) -> pd.Index:
    """Fill in the verdicts. Millions of columns share a few, so each is worded once."""
    grouped = [column for group in selection.groups for column in group]
    subject = selection.representatives + 1  # Columns with the same verdict and subject get the same words.
    subject[grouped] = np.add(grouped, len(subject) + 1)
    which = pd.factorize(pd.factorize(selection.verdicts)[0] * (2 * len(subject) + 1) + subject)[0]
    examples = np.empty(which.max() + 1, np.intp)
    examples[which] = np.arange(len(which))
    texts = [
        selection.verdicts[j].format(representative=representatives[j], partners=", ".join(map(str, partners[j])))
        for j in examples.tolist()
    ]
    return pd.Index(texts).take(which)


def summarise(reading: Reading, selection: Selection, ranking: np.ndarray) -> pd.DataFrame:
    partners = _partners(selection.groups, reading.names)
    leaders, led_by = np.unique(selection.representatives, return_inverse=True)
    representatives = np.where(leaders < 0, np.array(None), reading.names[leaders].astype(object))[led_by]
    frame = pd.DataFrame(
        {
            "kept": selection.kept,
            "verdict": _worded(selection, representatives, partners),
            "rank": ranking,
            "importance": selection.importances,
            **selection.scores,
            "partners": pd.Series(partners, dtype=object),
            "representative": pd.Series(representatives, dtype=object),
            "type": reading.types,
            "missing": reading.missing,
        }
    )
    frame.index = reading.names.rename("feature")
    return with_reading(frame, reading.target, reading.n_rows, reading.n_left_out, list(reading.notes))


def with_reading(frame: pd.DataFrame, target: str, rows: int, rows_left_out: int, notes: list[str]) -> pd.DataFrame:
    """Say in the frame's corner, and in its `attrs`, how the target and the rows were read."""
    frame.columns.name = f"{target}. {' '.join(notes)}" if notes else target
    frame.attrs.update(target=target, rows=rows, rows_left_out=rows_left_out, notes=notes)
    return frame
