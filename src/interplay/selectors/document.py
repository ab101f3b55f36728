"""A fitted selector as the JSON that `save` writes and `interplay select --json` prints."""

import json
import math
from collections.abc import Hashable, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

FORMAT = 2  # A file without this number is of format 1, which lacks `reading`, `positions` and `alleles`.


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
