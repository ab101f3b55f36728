"""What both the selector and `find_interactions` give of their sets: a table, and the facts for a page."""

import numpy as np
import pandas as pd

from ..regression.model import Model
from ..regression.terms import Form
from ..report.study import StudyFindings
from ..scan.tables import GroupTables, bins_for_groups, codes_for_groups, interaction_frame
from ..table import Table
from .effects import Cells, product_effect
from .stepwise import Entry
from .study import Study

_ALWAYS_REFITTED = 20  # Further down a list, sets that are far from significant have small effects.
_MOST_TABLES = 12  # on a page


def describe_sets(study: Study, model: Model, entries: list[Entry]) -> pd.DataFrame:
    """Information is counted on the bins that the test chose, if it chose any."""
    table, alike = study.table, dict[tuple[int, int], list[int]]()
    for place, (test, _) in enumerate(entries):
        sizes = [coding.size for coding in test.term if coding.form is Form.BINS]
        order = len(test.columns)
        alike.setdefault((order, max(sizes, default=bins_for_groups(table.n_rows, order))), []).append(place)
    bits = np.empty((2, len(entries)))
    for (order, bins), places in alike.items():
        members, sets = np.unique([entries[place].test.columns for place in places], return_inverse=True)
        tables = GroupTables.count(
            codes_for_groups(table.take(members).binned(bins), order), sets, study.target.classes
        )
        bits[:, places] = tables.information, tables.synergy
    names = table.names.to_numpy(object)
    features = [tuple(names[list(entry.test.columns)]) for entry in entries]
    log_p, log_factors = np.reshape([(test.log_p, log_factor) for test, log_factor in entries], (-1, 2)).T
    frame = interaction_frame(features, bits[0], bits[1], log_p, log_factors)
    refits = (frame.index < _ALWAYS_REFITTED) | (frame["p_adjusted"] < 1)
    effects = [product_effect(model, test.columns, refit) for (test, _), refit in zip(entries, refits, strict=True)]
    effect, std_error, n_rows = np.reshape(effects, (-1, 3)).T
    return frame.assign(effect=effect, std_error=std_error, n_rows=n_rows.astype(int))


def count_complete_rows(table: Table, sets: np.ndarray) -> np.ndarray:
    counts = np.full(len(sets), table.n_rows)
    for place in np.flatnonzero(table.codes.gaps[sets].any(axis=1)).tolist():
        counts[place] -= np.isnan(table.cells.numbers(sets[place])).any(axis=0).sum()
    return counts


def study_findings(study: Study, model: Model, sets: pd.DataFrame, alpha: float) -> StudyFindings:
    """Pairs get a table of their cells if they are significant, and the best one does anyway."""
    table, target = study.table, study.target
    is_shown = ((sets["p_adjusted"] <= alpha) | (sets.index == 0)) & (sets["features"].map(len) == 2)
    pairs = sets["features"][is_shown & (model.family.n_outcomes == 1)].head(_MOST_TABLES)
    cells = {row: Cells.of(model, target, tuple(table.positions(pair).tolist())).frame() for row, pair in pairs.items()}
    is_binary = target.labels is not None and len(target.labels) == 2 and not model.family.is_continuous
    return StudyFindings(
        target=target.name,
        reading=study.describe_target(),
        event=target.labels[1] if target.labels is not None and is_binary else None,
        n_rows=table.n_rows,
        n_columns=len(study.columns),
        covariates=table.names[study.covariates].tolist(),
        alpha=alpha,
        sets=sets,
        cells=cells,
        notes=study.notes,
    )
