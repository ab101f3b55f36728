"""Keep the columns that matter, alone or only together, and fold their copies."""

import math
import warnings
from dataclasses import replace
from itertools import chain
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..execution import refuse_endless, serial_blas
from ..scan.plan import EFFORTS, Plan
from ..scan.tables import MAX_ORDER
from ..selectors.base import Selector, seeded
from ..selectors.parameters import check_number
from ..selectors.selection import KEPT_FOR_COUNT, Reading, Selection, constraints
from ..selectors.stages import fit_stage
from ..table import Table, Target
from ..table.table import find_positions
from .effects import tabulate_effects
from .leakage import flag_leaks
from .scans import Scope
from .search import Search
from .study import Study
from .verdicts import NOT_TESTED, NothingSelectedWarning, judge_columns

KEEPS = "useful", "minimal", "relevant"


class InteractionSelector(Selector):
    """Find the columns that matter, including those that matter only together, with no count to guess.

    It tests every column, then scans pairs, triples and larger groups. What the scans nominate is confirmed by a score
    test, given what is already chosen. Near-copies are folded, and whatever the others explain is dropped.

    It gives a `NothingSelectedWarning` if it keeps nothing, and a `LeakageWarning` if one column gives the target away.

    Parameters
    ----------
    alpha : float
        The chance of keeping anything from a table of noise, and of reporting an interaction where effects only add.
    max_order : int
        The largest group to look for, from 1 to 5.
    effort : {"quick", "normal", "thorough", "exhaustive"}
        The budget of work. "normal" covers all pairs of 100,000 genotypes by 1,600 rows, and about a second for each
        higher order; "quick" is a twentieth of that, and "thorough" thirty times. Past it, the scan is screened.
    covariates : list of names or positions, optional
        Columns to adjust for, such as ancestry, batch or age. They are always kept, and rows that lack one are
        left out.
    keep : {"useful", "minimal", "relevant"}
        "minimal" keeps only what is confirmed. "useful" adds the columns that are likely to help a model, and
        "relevant" also keeps the copies, and the significant columns that the others explain.
    screen : selector, optional
        Shortlists the columns for the group scans. The p-values still allow for every group there is.
    min_features_to_select : int
        Keep at least this many from the top of the ranking, for pipelines that need a column.

    Attributes
    ----------
    interactions_ : DataFrame
        A row per confirmed interaction, with the columns of `find_interactions`.
    clusters_ : list of lists
        Each kept column, followed by its near-copies.
    search_ : DataFrame
        A row per order: whether its search was exhaustive or screened, and how many of the possible groups it covered.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).integers(0, 2, (300, 20))
    >>> InteractionSelector().fit(X, X[:, 2] ^ X[:, 5] ^ X[:, 7]).interactions_["features"].tolist()
    [(2, 5, 7)]
    """

    alpha: float
    max_order: int
    effort: str
    covariates: Any
    keep: str
    screen: Any
    min_features_to_select: int
    random_state: Any

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        alpha: float = 0.05,
        max_order: int = MAX_ORDER,
        effort: str = "normal",
        covariates: Any = None,
        keep: str = "useful",
        screen: Any = None,
        min_features_to_select: int = 0,
        categorical_features: Any = "auto",
        task: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self._set_parameters(locals())

    def _check_parameters(self) -> None:
        check_number(self.alpha, "alpha", min_val=0, max_val=1, include_boundaries="neither")
        check_number(self.max_order, "max_order", Integral, min_val=1, max_val=MAX_ORDER)
        check_number(self.min_features_to_select, "min_features_to_select", Integral, min_val=0)
        for name, allowed in (("effort", tuple(EFFORTS)), ("keep", KEEPS)):
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(allowed)}; got {getattr(self, name)!r}.")

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Choose among the columns of an array, a sparse matrix or a frame. Rows are matched to `y` by position.

        Rows that share a value of `groups`, such as those of one patient, may be alike in ways that no column shows.
        `sample_weight` holds sampling weights, whose scale changes nothing.
        """
        return self._fit(X, y, groups=groups, weights=sample_weight)

    def interaction_constraints(self) -> list[list[int]]:
        """Which kept columns a tree may combine: each confirmed set, and each other column alone.

        The numbers are positions among the kept columns, as `HistGradientBoostingRegressor(interaction_cst=)` and
        LightGBM take them. XGBoost takes `str()` of the list.
        """
        kept, names = self.get_support(), self._reading.names
        return constraints(names[kept], (names[list(members)] for members in self._selection.groups))

    def _search(self, study: Study) -> Search:
        rng, scope = seeded(self.random_state), Scope(study.columns)
        if self.screen is not None:
            scope = replace(
                scope, shortlist=np.flatnonzero(fit_stage(self.screen, study.table, study.target, rng).kept)
            )
        if self.effort == "exhaustive":
            n_scanned = len(scope.columns if scope.shortlist is None else scope.shortlist)
            refuse_endless(math.comb(n_scanned, self.max_order), self.max_order, "Lower max_order or effort.")
        max_order = min(self.max_order, max(len(study.columns) + len(study.covariates), 1))
        return Search.of(study, Plan(self.alpha, len(study.columns), max_order, EFFORTS[self.effort]), scope, rng)

    @serial_blas()
    def _select(self, table: Table, target: Target) -> Selection:
        self._check_parameters()
        count, covariates = self._count(table), table.positions(self.covariates)
        if count is not None and count < max(len(covariates), min(self.min_features_to_select, table.n_columns)):
            raise ValueError("n_features_to_select must leave room for the covariates and min_features_to_select.")
        study = Study.of(table, target, covariates, self.categorical_features)
        selection = judge_columns(search := self._search(study), self.keep)
        selection.reading = Reading.of(table, target).after(study.table.n_rows, study.describe_target(), study.notes)
        selection.covariates, self._scale = covariates.tolist(), _scale(study)
        self._warn(selection, is_empty=selection.kept.sum() == len(covariates) and count is None)

        flag_leaks(study, selection, search.stepwise.base.sampling.is_serial)

        first = [] if count is None else _whole_sets_first(selection, count - len(covariates), covariates)
        selection.order = np.array([*covariates, *first], np.intp)
        best = selection.best_first(table.usable)[: self.min_features_to_select]
        selection.keep(best[~selection.kept[best]], KEPT_FOR_COUNT)
        self.interactions_, self.search_ = selection.interactions, selection.search
        self.clusters_ = selection.clusters(table.names)
        alone = ((column,) for column in np.flatnonzero(selection.kept).tolist())
        self._effects = tabulate_effects(search.stepwise.model, study.target, [*alone, *selection.groups])
        return selection

    def effects(self, columns: Any) -> pd.DataFrame:
        """A row per level of a kept column, or per cell of a confirmed interaction. Numbers are cut into ranges.

        `n_rows` and `mean` describe its rows as they are; for classes, the mean is a share. `effect` is how far it lies
        from the average row, adjusted for the covariates and all else that is confirmed, with its `std_error` and a 95%
        interval from `low` to `high`. It is in the target's units, or in log-odds of the second of two classes. With
        more classes, each has a row, and is set against the rest. For a survival target it is a log hazard ratio, and
        `mean` is the share of rows with the event.
        """
        check_is_fitted(self, "support_")
        names, asked = self._reading.names, list(columns) if pd.api.types.is_list_like(columns) else [columns]
        positions = list(dict.fromkeys(int(find_positions(names, [name])[0]) for name in asked))
        if (cells := self._effects.get(frozenset(positions))) is None:
            raise ValueError(f"Effects are known for each kept column and each confirmed interaction, not for {asked}.")
        return cells.ordered(names[positions].tolist()).frame()

    def _findings(self, names: Any) -> Any:
        from ..selectors.findings import with_effects

        return with_effects(super()._findings(names), self._scale, lambda at: self.effects(self._reading.names[at]))

    def _warn(self, selection: Selection, is_empty: bool) -> None:
        if n_untested := np.count_nonzero(selection.verdicts == NOT_TESTED):
            message = f"The budget ran out with {n_untested:,} columns not tested. Raise effort to test them."
            warnings.warn(message, stacklevel=6)
        elif is_empty and not self.min_features_to_select:
            warnings.warn(
                f"No column or group is significant at alpha={self.alpha}, so none was selected. `ranking_` still "
                "orders the columns. If a pipeline needs some, set min_features_to_select.",
                NothingSelectedWarning,
                stacklevel=6,
            )


def _scale(study: Study) -> tuple[str, list[str]]:
    """That of the effects, and the target's classes if it is read as such."""
    target = study.target
    if study.readings.classes is None or study.readings.numbers is not None:
        return "units" if target.survival is None else "log-hazard", []
    return "log-odds", [str(label) for label in (np.unique(target.values) if target.labels is None else target.labels)]


def _whole_sets_first(selection: Selection, count: int, covariates: np.ndarray) -> list[int]:
    """The kept columns, with sets side by side and, if possible, the most important whole ones in the first `count`."""
    importances, given = selection.importances.round(9), set(covariates.tolist())
    sets = [[column for column in group if column not in given] for group in selection.groups]
    alone = [[column] for column in sorted(set(np.flatnonzero(selection.kept).tolist()).difference(given, *sets))]
    units = [sorted(unit, key=lambda column: -importances[column]) for unit in sets + alone if unit]
    units.sort(key=lambda unit: -importances[unit].mean())

    def fill(first: list[int]) -> list[int]:
        chosen: dict[int, None] = {}
        for unit in (first, *units):
            if len(chosen) + sum(column not in chosen for column in unit) <= count:
                chosen |= dict.fromkeys(unit)
        return list(chosen)

    choices = map(fill, [[], *(unit for unit in units if len(unit) > 1)])
    best = max(choices, key=lambda chosen: (len(chosen) == count, importances[chosen].sum().round(9)))
    return list(dict.fromkeys(chain(best if len(best) == count else (), *units)))
