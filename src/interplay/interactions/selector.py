"""Keep the columns that matter, alone or only together, and fold their copies."""

import math
import warnings
from numbers import Integral
from typing import Any

import numpy as np

from ..execution import refuse_endless, serial_blas
from ..regression.blocks import draw_rows
from ..scan.tables import MAX_ORDER
from ..selectors.base import Selector, seeded
from ..selectors.parameters import check_number
from ..selectors.selection import KEPT_FOR_COUNT, Selection
from ..selectors.stages import fit_stage
from ..table import Table, Target, take_rows
from . import account
from .alpha import Alpha
from .faint import sample_size
from .search import EFFORTS, Search
from .steps import select_columns


class NothingSelectedWarning(UserWarning):
    """No column or group was significant."""


def _candidates(table: Table, covariates: np.ndarray) -> np.ndarray:
    # A box that is ticked or left blank has one value, and says all that it says by its gaps.
    is_candidate = table.is_constant & (table.codes.gaps % table.n_rows > 0)
    is_candidate[table.usable], is_candidate[covariates] = True, False
    return np.flatnonzero(is_candidate)


class InteractionSelector(Selector):
    """Find the columns that matter, including those that matter only together, with no count to guess.

    It tests every column, then scans pairs, triples and larger groups. What the scans nominate is confirmed on the
    unbinned values, given what is already chosen. Near-copies are folded, and whatever the others explain is dropped.

    Parameters
    ----------
    alpha : float
        The chance of keeping anything from a table of noise, and of reporting an interaction where effects only add.
    max_order : int
        The largest group to look for, from 1 to 5.
    effort : {"quick", "normal", "thorough", "exhaustive"}
        The budget of work. "normal" covers all pairs of 100,000 genotypes by 1,600 rows, and about a second for each
        higher order; "quick" is a twentieth of that, and "thorough" thirty times. Past it, the scan is screened.
        Past 75,000 rows, "normal" searches a sample of them, and then all of them for faint columns and pairs.
    covariates : list of names or positions, optional
        Columns to adjust for, such as ancestry, batch or age. They are always kept.
    keep : {"minimal", "relevant"}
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
        keep: str = "minimal",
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
        for name, allowed in (("effort", tuple(EFFORTS)), ("keep", ("minimal", "relevant"))):
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(allowed)}; got {getattr(self, name)!r}.")

    def _plan(self, table: Table, target: Target, covariates: np.ndarray) -> tuple[Search, Search]:
        """The main search, and that of all rows. They differ only on a tall table."""
        effort, rng = EFFORTS[self.effort], seeded(self.random_state)
        search = whole = Search(table, target, _candidates(table, covariates), effort, rng)
        if (size := sample_size(table.n_rows, effort)) < table.n_rows:
            rows = draw_rows(target, size, rng)
            sample = take_rows(table, rows)
            search = Search(sample, target.take(rows), _candidates(sample, covariates), effort, rng)
        if self.screen is not None:
            kept = fit_stage(self.screen, search.table, search.target, rng).kept
            search.shortlist = whole.shortlist = np.flatnonzero(kept)
        if self.effort == "exhaustive":
            n_scanned = len(whole.columns if whole.shortlist is None else whole.shortlist)
            refuse_endless(math.comb(n_scanned, self.max_order), self.max_order, "Lower max_order or effort.")
        return search, whole

    @serial_blas()
    def _select(self, table: Table, target: Target) -> Selection:
        self._check_parameters()
        count, covariates = self._count(table), table.positions(self.covariates)
        if count is not None and count < max(len(covariates), min(self.min_features_to_select, table.n_columns)):
            raise ValueError("n_features_to_select must leave room for the covariates and min_features_to_select.")
        search, whole = self._plan(table, target, covariates)
        n_columns = len(whole.columns)
        alpha = Alpha(self.alpha, n_columns, min(self.max_order, max(n_columns, 1)), is_sampled=search is not whole)
        selection = select_columns(search, whole, alpha, covariates)
        self._apply_options(selection, table, count, covariates)
        self.interactions_, self.search_ = selection.interactions, selection.search
        self.clusters_ = selection.clusters(table.names)
        return selection

    def _apply_options(self, selection: Selection, table: Table, count: int | None, covariates: np.ndarray) -> None:
        """Order the columns for a fixed count, and keep those that the user wants beside the chosen ones."""
        by_groups = account.order_by_groups(selection, count and count - len(covariates))
        selection.order = np.array(list(dict.fromkeys([*covariates.tolist(), *by_groups])), np.intp)
        if self.keep == "relevant":
            selection.kept |= (selection.representatives >= 0) | (selection.verdicts == account.EXPLAINED)
        selection.keep(covariates, account.COVARIATE)
        best = selection.best_first(table.usable)[: self.min_features_to_select]
        selection.keep(best[~selection.kept[best]], KEPT_FOR_COUNT)
        if not by_groups and count is None and not self.min_features_to_select:
            warnings.warn(
                f"No column or group is significant at alpha={self.alpha}, so none was selected. `ranking_` still "
                "orders the columns. If a pipeline needs some, set min_features_to_select.",
                NothingSelectedWarning,
                stacklevel=5,
            )
