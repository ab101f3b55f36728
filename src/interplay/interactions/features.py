"""Turn the kept columns and their confirmed interactions into numbers for a linear model."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import pairwise, product
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..execution import serial_blas
from ..information.tree import leading
from ..regression.forms import main_effects, refined, terms_to_test
from ..regression.model import Model
from ..regression.terms import Coder, Coding, Columns, Form, Term
from ..report.labelled import name_values
from ..scan.plan import CLEAR, MOST_CELLS
from ..table import read_data
from ..table.frames import as_frame_of, column_names
from ..table.objects import as_text
from ..table.source import read_source
from .selector import InteractionSelector
from .study import Study

_IS_CATEGORICAL = {"categorical": True, "constant": True, "numeric": False, "date": False}


class Shape(Enum):
    LINE = auto()  # 0 at `low`, the mean, and 1 at `high`, a standard deviation above it
    RAMP = auto()  # 0 up to `low`, and 1 from `high` on
    RANGE = auto()  # 1 from `low` to just under `high`
    LEVEL = auto()  # 1 at `low`
    GAP = auto()


@dataclass(frozen=True)
class Piece:
    """A function of one kept column. All but a gap's own are 0 where the cell is missing."""

    column: int
    name: str  # with {} for the column's
    shape: Shape
    low: float = 0.0
    high: float = 0.0

    def of(self, values: np.ndarray) -> np.ndarray:
        match self.shape:
            case Shape.LINE | Shape.RAMP:
                along = np.nan_to_num((values - self.low) / (self.high - self.low))
                return along.clip(0, 1) if self.shape is Shape.RAMP else along
            case Shape.RANGE:
                return (self.low <= values) & (values < self.high)
            case Shape.LEVEL:
                return values == self.low
            case Shape.GAP:
                return np.isnan(values)


type Feature = tuple[Piece, ...]  # their product


def _pieces(coder: Coder, coding: Coding) -> tuple[list[Piece], bool]:
    """The coding's functions in the column's own units, and whether they sum to 1."""
    column, form, size = coding
    if form is Form.GAPS:
        return [Piece(column, "{} is missing", Shape.GAP)], False
    values = coder.table.cells.numbers([column])[0]
    distinct, counts = np.unique(values[values == values], return_counts=True)
    # A line through a few values follows their ranks, so it is one in their own units only if they are evenly spaced.
    is_uneven = not coder.table.is_numeric[column] and not np.allclose(np.diff(distinct, 2), 0)
    if form is Form.LEVELS or (form is Form.LINE and is_uneven):
        levels = distinct[np.sort(leading(counts, min(size or MOST_CELLS, len(counts))))].tolist()
        named = zip(levels, name_values(coder.table, column, levels), strict=True)
        return [Piece(column, f"{{}} = {name}", Shape.LEVEL, level) for level, name in named], True
    if form is Form.LINE:
        scale = abs(distinct).max()  # Squares could overflow or vanish.
        mean, spread = (float(scale * moment(values / scale)) for moment in (np.nanmean, np.nanstd))
        return [Piece(column, "{}", Shape.LINE, mean, mean + spread)], False
    cuts = pd.Series(values).dropna().groupby(coder.basis((coding,)).cells[values == values]).min().tolist()
    cuts = list(dict.fromkeys([*cuts, float(distinct[-1])])) if form is Form.CURVE else cuts[1:]
    names = name_values(coder.table, column, cuts)
    if form is Form.CURVE:
        ramps = zip(pairwise(cuts), pairwise(names), strict=True)
        return [Piece(column, f"{{}} rising from {a} to {b}", Shape.RAMP, *ends) for ends, (a, b) in ramps], False
    lows, highs = ["", *(f" from {name}" for name in names)], [*(f" under {name}" for name in names), ""]
    ranges = zip(pairwise([-math.inf, *cuts, math.inf]), lows, highs, strict=True)
    return [
        Piece(column, f"{{}}{low}{' to' * bool(low and high)}{high}", Shape.RANGE, *ends) for ends, low, high in ranges
    ], True


def _features(coder: Coder, term: Term) -> list[Feature]:
    """The tensor product. Lines and ramps may also sit a product out, which gives the term's lower orders."""
    factors: list[list[Feature]] = []
    for coding in term:
        pieces, sum_to_one = _pieces(coder, coding)
        if len(term) == 1 and sum_to_one and len(pieces) == 2:
            pieces = pieces[1:]  # The other adds nothing to an intercept.
        factors.append([()] * (not sum_to_one) + [(piece,) for piece in pieces])
    return [feature for parts in product(*factors) if (feature := sum(parts, ()))]


@serial_blas()
def _terms(study: Study, sets: list[Columns]) -> list[Term]:
    """As the selector models them: each column and set as plainly as the data allow."""
    coder, columns = study.coder, study.columns.tolist()
    model = Model(coder, study.readings.first, study.sampling, main_effects(coder, columns))
    sets = [members for members in sets if set(members) <= set(columns)]
    model = model.plus(term for members in sets for term in terms_to_test(coder, members)[:1])
    model = refined(model, math.log(CLEAR), [*((column,) for column in columns), *sets])
    gaps = [(Coding(column, Form.GAPS),) for column in columns if coder.table.codes.gaps[column]]
    return sorted([*model.terms, *gaps], key=lambda term: (len(term), term))


def _level_numbers(column: pd.Series, labels: np.ndarray) -> np.ndarray:
    """Each cell's place among the labels: −1 if it is new, and NaN for a gap."""
    is_mixed = column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed")
    codes, distinct = (as_text(column) if is_mixed else column).factorize()
    places = {key: place for place, label in enumerate(labels.tolist()) for key in (label, str(label))}
    return np.array([*(places.get(cell, places.get(str(cell), -1)) for cell in distinct.tolist()), np.nan])[codes]


def _numbers(column: pd.Series) -> np.ndarray:
    source = read_source(column.to_frame())
    source.read_as_numbers(np.zeros(1, np.intp))
    if len(source.labels.get(0, ())):
        raise ValueError(f"Column {column.name!r} held numbers in fit, and now holds {source.labels[0][-1]!r:.60}.")
    block = source.blocks[-1]
    if np.isinf(values := np.asarray(block.toarray() if source.is_sparse else block, float)[:, 0]).any():
        raise ValueError(f"Column {column.name!r} holds infinity.")
    return values


class InteractionFeatures(TransformerMixin, BaseEstimator):
    """Select columns, and turn them and their confirmed interactions into numbers for a linear model.

    A number is standardised, and gets ramps or steps too where the target clearly bends. A category gets an indicator
    for each level. An interaction gets products of these. A gap or an unseen level gives zeros.

    Parameters
    ----------
    selector : selector, optional
        By default `InteractionSelector()`. A frozen one, or one from `load_selection`, keeps its earlier choice.

    Attributes
    ----------
    selector_ : selector
        The fitted clone.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=["a", "b", "c", "d"])
    >>> noise = np.random.default_rng(1).normal(size=300)
    >>> features = InteractionFeatures(InteractionSelector(keep="minimal"))
    >>> features.fit(X, X["a"] * X["c"] + noise).get_feature_names_out().tolist()
    ['a', 'c', 'a × c']
    """

    __metadata_request__fit: ClassVar = {"groups": None, "sample_weight": None}

    def __init__(self, selector: Any = None) -> None:
        self.selector = selector

    def fit(self, X: Any, y: Any, **per_row: Any) -> Self:
        """`groups` and `sample_weight` go to the selector."""
        selector = InteractionSelector() if self.selector is None else clone(self.selector)
        if not hasattr(selector, "summary"):
            raise ValueError(f"Expected one of interplay's selectors, or a loaded selection; got {selector!r}.")
        per_row = {name: values for name, values in per_row.items() if values is not None}
        self.selector_ = selector.fit(X, y, **per_row)
        self._features: list[Feature] = []
        self._labels: dict[int, np.ndarray] = {}
        if len((kept := self._kept(X)).columns):
            types = zip(kept.columns, selector.summary().query("kept")["type"], strict=True)
            declared = {name: _IS_CATEGORICAL[kind] for name, kind in types if kind in _IS_CATEGORICAL}
            rows = per_row.get("groups"), per_row.get("sample_weight")
            table, target = read_data(kept, y, declared, getattr(selector, "task", "auto"), *rows)
            study = Study.of(table, target, np.empty(0, np.intp), declared)
            constraints: list[list[int]] = getattr(selector, "interaction_constraints", list)()
            terms = _terms(study, [tuple(members) for members in constraints if len(members) > 1])
            self._features = list(dict.fromkeys(own for term in terms for own in _features(study.coder, term)))
            self._labels = table.cells.source.labels
        return self

    @property
    def n_features_in_(self) -> int:
        return self.selector_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.selector_.feature_names_in_

    def _kept(self, X: Any) -> pd.DataFrame:
        kept = self.selector_.transform(X)
        if column_names(kept) is None:
            array = kept.toarray() if sparse.issparse(kept) else np.asarray(kept)
            kept = pd.DataFrame(array, dtype=object if array.dtype == object else None)
        return as_frame_of("pandas", kept).set_axis(self.selector_.get_feature_names_out(), axis=1)

    def transform(self, X: Any) -> np.ndarray:
        """An array of floats, with no gaps."""
        check_is_fitted(self, "selector_")
        kept = self._kept(X)

        @cache
        def values(column: int) -> np.ndarray:
            cells = kept.iloc[:, column]
            return _level_numbers(cells, self._labels[column]) if column in self._labels else _numbers(cells)

        out = np.ones((len(kept), len(self._features)), order="F")
        for place, feature in enumerate(self._features):
            for piece in feature:
                out[:, place] *= piece.of(values(piece.column))
        return out

    def get_feature_names_out(self, input_features: Iterable[Hashable] | None = None) -> np.ndarray:
        """Names such as `age`, `plan = yes` and `plan = yes × calls from 4`."""
        check_is_fitted(self, "selector_")
        columns = self.selector_.get_feature_names_out(input_features)
        names = pd.Series(
            [" × ".join(piece.name.replace("{}", columns[piece.column], 1) for piece in own) for own in self._features],
            dtype=object,
        )
        repeat = names.groupby(names).cumcount()
        return np.array([f"{name} #{n + 1}" if n else name for name, n in zip(names, repeat, strict=True)], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags
