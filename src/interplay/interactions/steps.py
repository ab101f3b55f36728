"""The method, from the first test to the verdicts."""

import numpy as np

from ..regression.screens import Hints
from ..regression.testing import adjusted_for, empty_model
from ..selectors.selection import Selection
from . import account
from .alpha import Alpha
from .choose import Choice
from .copies import Copies
from .credit import Credit
from .faint import SecondLook
from .prune import drop_needless
from .relevant import further_relevant
from .search import Search


def _grow(choice: Choice, copies: Copies, alone: Hints) -> Credit:
    """After the single columns, confirm groups of each order in turn."""
    search, alpha = choice.search, choice.alpha
    credit = Credit(search.table.n_columns, search.columns, alone)
    search.record(1, len(search.columns), "")
    for order in range(2, alpha.max_order + 1):
        known = np.flatnonzero(copies.representatives(choice.chosen) >= 0)
        found = search.scan(order, choice.model, known, credit.totals, alpha.log - alpha.for_order(order))
        for look in found:
            credit.add_found(look)
        choice.open_stage()
        choice.add_groups(order, found)
        choice.extend()
    credit.add_confirmed(choice.confirmed)
    return credit


def select_columns(search: Search, whole: Search, alpha: Alpha, covariates: np.ndarray) -> Selection:
    """`search` is `whole`, or on a tall table that of a sample of its rows."""
    table = whole.table
    choice = Choice(adjusted_for(empty_model(search.table, search.target), covariates), search, alpha, covariates)
    copies, alone = Copies(search), choice.start()
    credit = _grow(choice, copies, alone)
    drop_needless(choice, copies, credit.totals())
    interactions, notes = account.confirm_interactions(choice), {}
    if alpha.is_sampled:
        second = SecondLook(choice, copies, whole, interactions)
        second.run(credit.totals())
        credit.add_confirmed(second.confirmed, search.table.n_rows / table.n_rows)
        interactions += [entry for entry in second.confirmed if len(entry.term.columns) > 1]
        notes = second.notes
    interactions.sort(key=lambda entry: (round(entry.log_p, 6), entry.term.columns))

    log_p, importances = np.zeros(table.n_columns), credit.totals()
    log_p[search.columns] = alone.log_p
    # What a sample hints at, all rows have by now confirmed or refuted.
    uncovered = np.empty(0, np.intp) if notes else further_relevant(choice, copies, log_p)
    selection = account.explain(whole, choice, copies, importances, log_p, uncovered, interactions)
    selection.importances[covariates] = importances.max()
    selection.interactions = account.describe_interactions(table, whole.target, interactions)
    selection.search = account.describe_search(search, table.n_rows, notes)
    return selection
