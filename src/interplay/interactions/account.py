"""Put the outcome into words and tables."""

import numpy as np
import pandas as pd

from ..regression.terms import Form
from ..regression.testing import interaction_evidence
from ..scan.tables import GroupTables, bins_for_groups, codes_for_groups, interaction_frame
from ..selectors.selection import COPY, Selection
from ..table import Table, Target
from .choose import Choice, Confirmed
from .copies import Copies
from .search import Search

NO_EVIDENCE = "no evidence"
EXPLAINED = "explained by the others"
ALONE = "kept alone"
WITH_PARTNERS = "kept with {partners}"
FOR_GAPS = "kept for its missing cells, which predict the target"
UNCOVERED = "kept alone: relevant, and no stronger column covers it"
COVARIATE = "kept as a covariate"


def confirm_interactions(choice: Choice) -> list[Confirmed]:
    """The chosen groups that lower-order effects cannot explain."""
    groups = {entry.term.columns: entry for entry in choice.confirmed[::-1] if len(entry.term.columns) > 1}
    tested = (entry._replace(log_p=interaction_evidence(choice.model, entry.term).log_p) for entry in groups.values())
    return [entry for entry in tested if entry.log_p + entry.log_factor <= choice.alpha.log]


def describe_interactions(table: Table, target: Target, interactions: list[Confirmed]) -> pd.DataFrame:
    effects = np.empty((2, len(interactions)))
    for index, (term, _, _) in enumerate(interactions):
        order = len(term.columns)
        bins = term.size if term.form is Form.CELLS and term.size else bins_for_groups(table.n_rows, order)
        codes = codes_for_groups(table.take(np.array(term.columns)).binned(bins), order)
        tables = GroupTables.count(codes, np.arange(order)[None], target.classes)
        effects[:, index] = tables.information[0], tables.synergy[0]
    features = [tuple(table.names[list(entry.term.columns)].tolist()) for entry in interactions]
    log_p, log_factors = np.array([entry[1:] for entry in interactions]).reshape(-1, 2).T
    return interaction_frame(features, effects[0], effects[1], log_p, log_factors)


def describe_search(search: Search, n_rows: int, second_look: dict[int, str]) -> pd.DataFrame:
    """Where the search ran on a sample of `n_rows`, the notes say so."""
    frame = search.describe()
    if search.table.n_rows < n_rows:
        for index, order, note in frame.loc[frame["mode"] != "not searched", ["order", "note"]].itertuples():
            rows = f"on {search.table.n_rows:,} of the {n_rows:,} rows"
            frame.loc[index, "note"] = "; ".join(filter(None, [rows, second_look.get(order), note]))
    return frame


def _keep_confirmed(selection: Selection, choice: Choice, interactions: list[Confirmed]) -> None:
    """A group is named as such if it is an interaction, or if a member has no other reason to be kept."""
    singles = [entry.term for entry in choice.confirmed if len(entry.term.columns) == 1]
    selection.keep([term.columns[0] for term in singles if term.form is Form.GAPS], FOR_GAPS)
    selection.keep([term.columns[0] for term in singles if term.form is not Form.GAPS], ALONE)
    for index, entry in enumerate([*interactions, *choice.confirmed]):
        if index < len(interactions) or not selection.kept[list(entry.term.columns)].all():
            selection.groups.append(entry.term.columns)
            selection.keep(list(entry.term.columns), WITH_PARTNERS)


def _adjusted_p_values(choice: Choice, log_p: np.ndarray) -> np.ndarray:
    """The better of a column's evidence alone and that on which it entered."""
    adjusted = log_p + choice.alpha.for_order(1)
    for entry in choice.confirmed:
        members = list(entry.term.columns)
        adjusted[members] = np.minimum(adjusted[members], entry.log_p + entry.log_factor)
    return np.exp(np.minimum(adjusted, 0))


def explain(
    whole: Search,
    choice: Choice,
    copies: Copies,
    importances: np.ndarray,
    log_p: np.ndarray,
    uncovered: np.ndarray,
    interactions: list[Confirmed],
) -> Selection:
    """Keep the chosen and the `uncovered` columns, and give every column its verdict."""
    selection = Selection.of(whole.table, whole.columns, importances[whole.columns], NO_EVIDENCE)
    selection.representatives = copies.representatives(
        np.union1d(np.append(choice.chosen, choice.covariates), uncovered)
    )
    selection.scores["p_adjusted"] = _adjusted_p_values(choice, log_p)
    if choice.confirmed:
        selection.verdicts[selection.scores["p_adjusted"] <= choice.alpha.alpha] = EXPLAINED
        selection.verdicts[list(choice.once_relevant)] = EXPLAINED
    selection.verdicts[selection.representatives >= 0] = COPY
    selection.keep(uncovered, UNCOVERED)
    _keep_confirmed(selection, choice, interactions)
    return selection


def order_by_groups(selection: Selection, count: int | None) -> list[int]:
    """The kept columns, with groups side by side and, if possible, whole groups in the first `count`."""
    piece = {column: {column} for column in np.flatnonzero(selection.kept).tolist()}  # what groups link each to
    for group in selection.groups:
        linked = set.union(*(piece[member] for member in group))
        piece.update(dict.fromkeys(linked, linked))
    alone = [(column,) for column, linked in piece.items() if len(linked) == 1]
    pieces: dict[int, dict[int, None]] = {}
    for unit in sorted(selection.groups + alone, key=lambda unit: -selection.importances[list(unit)].mean().round(9)):
        members = sorted(unit, key=lambda column: -selection.importances[column].round(9))
        pieces.setdefault(min(piece[unit[0]]), {}).update(dict.fromkeys(members))
    blocks = [list(members) for members in pieces.values()]

    reachable = [1]  # Bit s of reachable[i] says whether some of the last i blocks hold s columns in all.
    for block in reversed(blocks):
        reachable.append(reachable[-1] | reachable[-1] << len(block))
    room = count if count and reachable[-1] >> count & 1 else 0
    first: list[int] = []
    rest: list[int] = []
    for block, later in zip(blocks, reachable[-2::-1], strict=True):
        fits = len(first) + len(block) <= room and later >> (room - len(first) - len(block)) & 1
        (first if fits else rest).extend(block)
    return first + rest
