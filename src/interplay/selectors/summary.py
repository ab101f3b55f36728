"""A fitted selector's account of itself, as a frame and as JSON. It holds none of the training data."""

import json
import math
from collections.abc import Hashable, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from .selection import Reading, Selection

FORMAT = 2  # A file without this number is of format 1, which lacks `reading`, `positions` and `alleles`.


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


def describe_selection(selector: Any, names: Sequence[Hashable] | None = None) -> dict[str, Any]:
    """All that the method found out. `names` replace those of all the columns."""
    summary, own = selector.summary(names), selector._reading.names
    positions = np.argsort(selector.ranking_)

    def named(columns: Sequence[Hashable]) -> tuple:
        return tuple(summary.index[own.get_loc(column)] for column in columns)

    result = {
        "format": FORMAT,
        "method": type(selector).__name__ + "*" * bool(getattr(selector, "star", False)),
        "selected": summary.index[selector.support_].tolist(),
        "reading": summary.attrs,
        "ranking": summary.iloc[positions].reset_index().rename_axis(columns=None),
        "positions": positions,
    }
    if hasattr(selector, "interactions_"):
        result["interactions"] = selector.interactions_.assign(features=selector.interactions_["features"].map(named))
        result |= {key: value for key, value in selector.interactions_.attrs.items() if key == "possible_tags"}
    if hasattr(selector, "clusters_"):
        result["clusters"] = list(map(named, selector.clusters_))
    if hasattr(selector, "search_"):
        result["search"] = selector.search_
    return result


def as_json(command: str, **fields: Any) -> str:
    document = {"version": version("interplay"), "command": command, **fields}
    return json.dumps(_plain(document), allow_nan=False, default=str)


def _plain(value: Any) -> Any:
    """A frame becomes a list of objects, and a number that JSON lacks becomes null."""
    if isinstance(value, pd.DataFrame):
        return _plain(value.to_dict("records"))
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
