"""What the page about a search's sets needs from it."""

import pandas as pd

from ..regression.model import Model
from ..report.study import StudyFindings
from .effects import Cells
from .study import Study

_MOST_TABLES = 12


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
