"""What every selector shares. A selector supplies `_select` and inherits the rest."""

import os
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..execution import using_threads
from ..execution.atomic import write_text
from ..information.ordering import as_classes_if_unordered
from ..table import Table, Target, read_data
from ..table.frames import as_frame_of, as_plain_array, column_names, pick_columns, rename_columns
from ..table.partitioned import is_dask
from ..table.source import as_matrix
from .report_data import ReportCounts, ReportSample
from .selection import Reading, Selection
from .summary import as_json, describe_selection, summarise

if TYPE_CHECKING:
    from ..report import Report
    from ..report.findings import Findings


def resolve_count(wanted: float | None, n_columns: int, name: str = "n_features_to_select") -> int | None:
    """A count or a fraction of the columns, as a count that is at most all of them."""
    if wanted is None:
        return None
    if isinstance(wanted, Integral) and not isinstance(wanted, bool) and wanted >= 1:
        return min(int(wanted), n_columns)
    if isinstance(wanted, Real) and not isinstance(wanted, Integral) and 0 < wanted <= 1:
        return max(int(wanted * n_columns + 1e-9), 1)
    raise ValueError(f"{name} must be a count, a fraction in (0, 1] or None; got {wanted!r}.")


def seeded(random_state: Any) -> np.random.Generator:
    """A generator from whatever scikit-learn takes as a `random_state`, or from another generator."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


class Selector(SelectorMixin, BaseEstimator):
    """A scikit-learn selector that takes any table as it is. Every selector has these parameters where they apply.

    `X` is an array, a sparse matrix, or a pandas, polars or Arrow frame. `y` is one column of classes or numbers, or a
    structured array of (event, time). Rows without a target are left out, and bad data raises a `ValueError`.

    A pickled selector holds none of the training rows, and suits one version of interplay only. Use `save` for
    whatever must last.

    Parameters
    ----------
    n_features_to_select : int, float or None
        A count, a fraction of the columns, or None for the method's own rule.
    categorical_features : "auto", "all", list, mask or dict
        Text, category and boolean columns are categorical, unless the text spells measurements. With "auto", so is a
        numeric column with at most 10 distinct values. A list of names or positions, or a mask, names all the
        categorical columns. A dict such as `{"zip": True, "children": False}` overrides the guess for just those.
        Distinct whole numbers with a name such as `customer_id` are set aside, unless such a dict calls them numeric.
    task : {"auto", "classification", "regression"}
        With "auto", a numeric target is a class if it has two values, or at most 20 whole ones. So are up to 255
        whole ones, if the columns that depend on them do not follow their order. `InteractionSelector` and
        `find_interactions` let the data decide in that way for 20 or fewer too.
    n_jobs : int
        Threads; -1 uses every core. It never changes the result.
    random_state : int, generator or None
        The seed, in methods that draw. It is 0 by default, so that a result can be repeated.

    Attributes
    ----------
    feature_importances_ : ndarray
        A score for every column; larger is better.
    ranking_ : ndarray
        1 for the best column. Kept columns come before all others.
    support_ : ndarray
        The mask of kept columns. scikit-learn's `get_support`, `get_feature_names_out` and `set_output` work too.
    n_features_in_, feature_names_in_ : int, ndarray
        The number and the names of the columns seen in `fit`. `transform` refuses a table with other columns.
    """

    n_features_to_select: float | None
    categorical_features: Any
    task: str
    n_jobs: int | None

    def _set_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's `locals()` untouched, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name not in ("self", "__class__")})

    def _read(self, X: Any, y: Any, **per_row: Any) -> tuple[Table, Target]:
        return read_data(X, y, self.categorical_features, self.task, **per_row)

    @abstractmethod
    def _select(self, table: Table, target: Target) -> Selection:
        """The method's own rule. A count that the user asked for is taken from its ranking afterwards."""

    def _count(self, table: Table) -> int | None:
        return resolve_count(self.n_features_to_select, table.n_columns)

    def fit(self, X: Any, y: Any) -> Self:
        """Choose among the columns of an array, a sparse matrix or a frame. Rows are matched to `y` by position."""
        return self._fit(X, y, check_order=True)

    def _fit(self, X: Any, y: Any, *, check_order: bool = False, **per_row: Any) -> Self:
        """`check_order` is for a method that does not itself ask whether a target's whole numbers are only labels."""
        with using_threads(self.n_jobs):
            table, target = self._read(X, y, **per_row)
            self._count(table)  # Refuse a bad count before the long work.
            target = as_classes_if_unordered(table, target) if check_order else target
            return self._record(table, target, self._select(table, target))

    def _record(self, table: Table, target: Target | None, selection: Selection) -> Self:
        self.n_features_in_ = table.n_columns
        if table.names.inferred_type == "string":
            self.feature_names_in_ = table.names.to_numpy(object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        order = selection.best_first(table.usable)
        if (count := self._count(table)) is not None:
            selection.keep_exactly(order[:count])
        self._reading, self._selection = selection.reading or Reading.of(table, target), selection
        self._report_data: ReportSample | ReportCounts = ReportSample.of(table, target, selection, order)
        self.feature_importances_, self.support_ = selection.importances, selection.kept
        self.ranking_ = np.empty_like(order)
        self.ranking_[order] = np.arange(1, len(order) + 1)
        return self

    @property
    def _report_counts(self) -> ReportCounts:
        return self._report_data.count() if isinstance(self._report_data, ReportSample) else self._report_data

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def transform(self, X: Any) -> Any:
        """The kept columns, with their values untouched. A frame stays a frame, and a sparse matrix sparse.

        Dask's arrays and frames stay lazy. Of a `LazyTable`, the kept columns are read into a pandas frame.
        """
        columns = self.get_support(indices=True)
        if (names := column_names(X)) is not None:
            self._check_columns(names)
            kept = pick_columns(X, columns)
            if not names.equals(self._reading.names):  # Fitted without names: scikit-learn expects its made-up ones.
                kept = rename_columns(kept, self.get_feature_names_out().tolist())
            return as_frame_of(self._wanted_output(), kept)
        matrix = X if is_dask(X) else as_matrix(X)
        validate_data(self, matrix, reset=False, skip_check_array=True)
        return (matrix.tocsr() if sparse.issparse(matrix) and matrix.format != "csc" else matrix)[:, columns]

    def _wanted_output(self) -> str:
        """What `set_output` or `set_config` asked for. Left to scikit-learn, a frame would lose its types."""
        return getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])

    def inverse_transform(self, X: Any) -> Any:
        """The kept columns back in their places, with zeros for the others. Unless sparse, the result is an array."""
        if sparse.issparse(X):
            return super().inverse_transform(X)
        kept, values = self.get_support(), as_plain_array(X)
        if values.shape[1] != kept.sum():
            raise ValueError(
                f"X has a different shape than the selection: {values.shape[1]} columns, not {kept.sum()}."
            )
        whole = np.zeros((len(values), len(kept)), values.dtype)
        whole[:, kept] = values
        return whole

    def _check_columns(self, names: pd.Index) -> None:
        fitted = self._reading.names
        if names.equals(fitted):
            return
        if names.inferred_type in ("string", "integer"):  # scikit-learn says which names are new and which are gone.
            validate_data(
                self, pd.DataFrame(np.empty((0, len(names))), columns=names), reset=False, skip_check_array=True
            )
        if len(names) != len(fitted) or not fitted.equals(pd.RangeIndex(len(fitted))) or set(names) == set(fitted):
            raise ValueError("The table's columns differ from those that were passed to fit.")

    def summary(self, names: Sequence[Hashable] | None = None) -> pd.DataFrame:
        """A row per column: whether it was kept and why, its scores, and how it was read.

        The corner of the frame, and its `attrs`, say how the target was read and how many rows had none. `names`
        replace those of all the columns, as for a sparse matrix, which has none.
        """
        check_is_fitted(self, "support_")
        return summarise(self._reading.renamed(names), self._selection, self.ranking_)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the selection as JSON, for `load_selection` and `interplay apply`. It holds no row of the table."""
        found, reading, parameters = describe_selection(self), self._reading, self.get_params(deep=False)
        source = {
            "target": reading.target_name,
            "event": reading.event_name,
            "task": reading.task,
            "rows": reading.n_rows,
            "rows_left_out": reading.n_left_out,
            "columns": len(reading.names),
            "identifiers": reading.names[reading.types == "identifier"].tolist(),
        }
        settings = {"parameters": parameters, "seed": parameters.get("random_state")}
        write_text(as_json("select", input=source, **settings, **found, notes=reading.notes) + "\n", path)

    def report(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        notes: Sequence[str] = (),
        names: Sequence[Hashable] | None = None,
        check: pd.DataFrame | None = None,
    ) -> Report:
        """A page that explains the selection. It displays in a notebook, and is written to `path` if one is given.

        `notes` are sentences to close it with, and `names` replace those of all the columns. `check` is the result
        of `compare` for just this method, which adds its held-out score.
        """
        from ..report import selection_report, study_report  # A fit needs neither it nor its libraries.
        from ..report.check import Check

        check_is_fitted(self, "support_")
        held_out = None if check is None else Check.of(check)
        if (study := self._selection.study) is not None:
            notes = notes if held_out is None else [*notes, held_out.conclusion, held_out.method]
            kept, leaks = (self._reading.names[which].tolist() for which in (self.support_, self._selection.leaks))
            report = study_report(study, notes, kept, self._selection.search, leaks)
        else:
            report = selection_report(self._findings(names), notes, held_out)
        if path is not None:
            report.save(path)
        return report

    def _findings(self, names: Sequence[Hashable] | None) -> Findings:
        from .findings import collect_findings

        return collect_findings(repr(self), self._reading, self._selection, self.ranking_, self._report_counts, names)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
