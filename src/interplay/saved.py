"""Open a saved selection, and use it on another table."""

import json
import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from .files.names import listed
from .selectors.selection import constraints
from .selectors.summary import FORMAT, with_reading
from .table.frames import column_names, pick_columns
from .table.partitioned import is_dask
from .table.source import as_matrix
from .table.table import TYPES

_OF_NAMES = "feature", "partners", "representative", "features"
_SUMMARY_TYPES = {"kept": bool, "verdict": "str", "rank": int, "importance": float, "type": TYPES, "missing": int}


def _tuples(value: Any) -> Any:
    """JSON has only lists."""
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _frame(records: list[dict[str, Any]]) -> pd.DataFrame:
    cells = pd.DataFrame(records, dtype=object)
    for name in cells.columns:
        is_names = name in _OF_NAMES or isinstance(cells[name].iloc[0], list)
        values = [_tuples(cell) if is_names or cell is not None else np.nan for cell in cells[name].tolist()]
        cells[name] = pd.Series(values, dtype=object if is_names else None)
    return cells


def _summary(document: dict[str, Any], selected: pd.Index) -> pd.DataFrame:
    """In the order of the table's columns. Format 1 has that only for the kept ones, which then come first."""
    frame, source = _frame(document["ranking"]).astype(_SUMMARY_TYPES), document["input"]
    frame.index = pd.Index(frame.pop("feature").tolist(), name="feature", tupleize_cols=False)
    places = selected.get_indexer(frame.index)
    frame = frame.iloc[np.argsort(document.get("positions", np.where(places < 0, len(places), places)), kind="stable")]
    if frame.index[frame["kept"]].tolist() != selected.tolist() or len(frame) != source["columns"]:
        raise ValueError("its lists of columns disagree")
    reading = {key: source[key] for key in ("target", "rows", "rows_left_out")} | {"notes": document["notes"]}
    return with_reading(frame, **document.get("reading", reading))


class SavedSelection(TransformerMixin, BaseEstimator):
    """An earlier choice of columns, which it finds by name in any table. `load_selection` makes one.

    Attributes
    ----------
    document : dict
        All that the file holds.
    interactions_, clusters_, search_
        As the selector had them, if it did.
    """

    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self._selected = pd.Index(list(_tuples(document["selected"])), tupleize_cols=False)
        self._summary = _summary(document, self._selected)
        if not isinstance(document["input"]["identifiers"], list):  # `interplay apply` will need them.
            raise ValueError("its identifiers are not a list")
        self.n_features_in_ = len(self._summary)
        if "interactions" in document:
            found = document["interactions"]
            self.interactions_ = _frame(found) if found else pd.DataFrame({"features": []}, dtype=object)
        if "clusters" in document:
            self.clusters_ = [list(_tuples(cluster)) for cluster in document["clusters"]]
        if "search" in document:
            self.search_ = _frame(document["search"])

    def __sklearn_clone__(self) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<SavedSelection of {len(self._selected):,} of {self.n_features_in_:,} columns>"

    def fit(self, X: Any = None, y: Any = None, **per_row: Any) -> Self:
        """Change nothing, so that a pipeline keeps the choice."""
        return self

    def summary(self) -> pd.DataFrame:
        """A row per column of the table that the choice was made on."""
        return self._summary.copy()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        prefix = "" if self._summary.index.dtype.kind != "i" else "x"
        return np.array([f"{prefix}{name}" for name in self._selected], object)

    def interaction_constraints(self) -> list[list[int]]:
        """As `InteractionSelector.interaction_constraints`."""
        return constraints(self._selected, self.interactions_["features"] if hasattr(self, "interactions_") else [])

    def find(self, names: Iterable[Hashable]) -> np.ndarray:
        """The positions of the kept columns among `names`, which match by their text, as a file's header has it."""
        texts, wanted = pd.Index(map(str, names), dtype=object), pd.Index(map(str, self._selected), dtype=object)
        if len(missing := wanted[~wanted.isin(texts)]):
            raise ValueError(f"The table lacks {listed(missing.tolist())}, which the selection keeps.")
        if len(positions := texts.get_indexer_non_unique(wanted)[0]) > len(wanted):
            raise ValueError(f"Duplicate column name {texts[texts.duplicated() & texts.isin(wanted)][0]!r}.")
        return positions

    def transform(self, X: Any) -> Any:
        """The kept columns, untouched and in their saved order. A table without names must have the original layout."""
        if (names := column_names(X)) is not None:
            return pick_columns(X, self.find(names))
        matrix = X if is_dask(X) else as_matrix(X)
        if "positions" not in self.document or matrix.shape[1] != self.n_features_in_:
            raise ValueError(
                f"The selection needs a table with named columns, or all its {self.n_features_in_:,} in place."
            )
        matrix = matrix.tocsr() if sparse.issparse(matrix) and matrix.format != "csc" else matrix
        return matrix[:, np.flatnonzero(self._summary["kept"])]


def load_selection(path: str | os.PathLike[str]) -> SavedSelection:
    """Open what a selector's `save` wrote, or what `interplay select --json` printed.

    The result's `transform` finds the kept columns by name in another table. No code from the file is run.
    """
    path = Path(path)
    try:
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or document.get("command") != "select":
            raise ValueError("it is not the result of save or of interplay select --json")
        if document.get("format", 1) <= FORMAT:
            return SavedSelection(document)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path.name} is damaged, or is no saved selection: {reason}.") from error
    raise ValueError(
        f"{path.name} has format {document['format']}, which is newer than this version reads ({FORMAT}). "
        "Upgrade interplay."
    )
