"""Turn a finished search into a verdict and an importance for every column."""

from itertools import chain

import numpy as np
import pandas as pd

from ..regression.score import score_test
from ..regression.terms import Form
from ..scan.plan import MOST_OF_HUB
from ..selectors.selection import COPY, Selection
from .copies import representatives
from .importance import evidence_alone, explained_shares, hub_statistics
from .search import Search
from .useful import Useful, additions, useful_columns

NO_EVIDENCE = "no evidence"
TOO_LITTLE_EVIDENCE = "too little evidence"
NOT_TESTED = "not tested"
EXPLAINED = "explained by the others"
GROUPS_THE_ROWS = "groups the rows"
LIKELY = "likely to help, but not confirmed"
ALONE = "kept alone"
WITH_PARTNERS = "kept with {partners}"
JOINTLY = "kept: it matters once the other kept columns are known"
FOR_GAPS = "kept for its missing cells, which predict the target"
FOR_SPREAD = "kept: it changes how widely the target is spread"
COVARIATE = "kept as a covariate"
LEAK, KEPT_LEAK = "gives the target away", "kept, but it gives the target away"


class NothingSelectedWarning(UserWarning):
    """No column or group was significant."""


def _log_p_alone(search: Search) -> np.ndarray:
    """Of each column beside the covariates alone."""
    base, columns, log_p = search.stepwise.base, search.study.columns, np.zeros(search.study.table.n_columns)
    last_cycle = base.coder.cycles + search.plan.test_cycles(2, base.n_rows) / 8
    log_p[columns] = additions(search, base, columns, last_cycle)[0]
    return log_p


def _importances(search: Search, useful: Useful) -> np.ndarray:
    """An unconfirmed column has its chance of mattering, times the least share that could have been confirmed."""
    study, nominator, model = search.study, search.nominator, search.stepwise.model
    shares, null = explained_shares(useful.model), model.family.null()
    left = max(np.sum(model.fit.residuals**2) / np.sum(null.residuals**2), 1 / model.n_rows)
    per_chi_square = left / (model.n_rows * model.family.n_free)
    for term in filter(model.coder.is_wide, model.terms):  # The levels that were pooled add this much.
        statistic, freedom, _ = score_test(useful.model, term)
        shares[term[0].column] += min(per_chi_square * max(statistic - freedom, 0), 1 - left)
    for test, _ in search.second_look:
        shares[list(test.columns)] += per_chi_square * test.evidence.statistic / len(test.columns)
    evidence = nominator.evidence(model)
    evidence[study.columns] += evidence_alone(*nominator.scores(search.stepwise.base))
    expected = evidence / (1 + evidence) * search.plan.log_factor(1)
    if pairs := nominator.looks.get(2):
        expected += hub_statistics(pairs[0].found, len(study.columns), len(shares)).clip(0, MOST_OF_HUB * model.n_rows)
    return shares + per_chi_square * expected


def _keep_confirmed(selection: Selection, search: Search) -> None:
    """Of a column's reasons, the later ones here say more."""
    is_spread = search.second_family is not None and search.second_family.is_continuous
    for test, _ in search.second_look:
        selection.keep(list(test.columns), FOR_SPREAD if is_spread else ALONE)
    selection.keep(search.stepwise.chosen, JOINTLY)
    terms = search.stepwise.model.terms
    by_value = {term[0].column for term in terms if len(term) == 1 and term[0].form is not Form.GAPS}
    for (column,) in (columns for columns in search.stepwise.entries if len(columns) == 1):
        selection.keep([column], ALONE if column in by_value else FOR_GAPS)
    selection.groups = [entry.test.columns for entry in search.interactions]
    selection.keep(list(chain.from_iterable(selection.groups)), WITH_PARTNERS)


def judge_columns(search: Search, keep: str) -> Selection:
    study, stepwise, plan = search.study, search.stepwise, search.main_plan
    entries = [*stepwise.entries.values(), *search.second_look]
    confirmed, alone = sorted({column for entry in entries for column in entry.test.columns}), _log_p_alone(search)
    useful = useful_columns(search, confirmed, alone)
    likely = useful.columns

    selection = Selection.of(study.table, np.arange(study.table.n_columns), _importances(search, useful), NO_EVIDENCE)
    log_adjusted, adds = alone + plan.log_factor(1), useful.log_p <= plan.log_clear
    for entry in entries:
        members = list(entry.test.columns)
        log_adjusted[members] = np.minimum(log_adjusted[members], entry.log_adjusted)
    selection.scores["p_adjusted"] = np.exp(np.minimum(log_adjusted, 0))
    if confirmed:
        selection.verdicts[log_adjusted <= plan.log_alpha] = EXPLAINED
        selection.verdicts[list(chain.from_iterable(stepwise.once_confirmed))] = EXPLAINED
    is_explained = (selection.verdicts == EXPLAINED) & ~adds
    selection.verdicts[adds] = TOO_LITTLE_EVIDENCE
    if stepwise.is_cut_short:
        selection.verdicts[study.columns], adds[study.columns] = NOT_TESTED, True
    selection.verdicts[likely], adds[likely] = LIKELY, True
    if keep != "minimal":
        selection.keep(likely, f"kept: {LIKELY}")
    _keep_confirmed(selection, search)
    selection.keep(study.covariates, COVARIATE)

    is_spare = ~selection.kept & ~adds
    if study.grouping is not None:
        selection.verdicts[study.grouping], is_spare[study.grouping] = GROUPS_THE_ROWS, False
    selection.representatives = representatives(study.table, study.target, np.flatnonzero(selection.kept), is_spare)
    selection.verdicts[is_spare & (selection.representatives >= 0)] = COPY
    selection.scores["confirmed"] = np.isin(np.arange(study.table.n_columns), confirmed)
    if keep == "relevant":
        selection.kept |= (selection.representatives >= 0) | is_explained
    selection.search = pd.DataFrame(sorted(search.nominator.scanner.coverage.values()))
    return search.complete(selection)
