"""Notice a column that gives the target away, such as a refund date beside "has cancelled"."""

import warnings

import numpy as np
import pandas as pd

from ..information.tree import leading
from ..scan.plan import LEAK_OF_CLASSES, LEAK_OF_GAPS, LEAK_OF_NUMBERS
from ..selectors.selection import Selection
from .study import Study
from .verdicts import KEPT_LEAK, LEAK

_SUSPECTS, _ACCOMPLICES = 2, 30  # A leak leads the ranking. Only beside one are further columns worth a look.


class LeakageWarning(UserWarning):
    """One column gives the target away, so it was probably recorded after the outcome."""


def share_foretold(values: np.ndarray, outcomes: np.ndarray, are_classes: bool) -> float:
    """The share of the outcomes' variance that some function of the values explains. NaN is one more value.

    Neighbours in the order of the values differ by twice the variance that is left (Rice, 1984), whatever the function.
    One row's worth is taken off, so that a perfect fit to a few rows does not count.
    """
    shuffled = np.random.default_rng(0).permutation(len(values))  # The rows may be sorted by the outcome.
    ordered = outcomes[shuffled[np.argsort(values[shuffled], kind="stable")]]
    counts = np.unique(outcomes, return_counts=True)[1]
    if len(counts) < 2:
        return 0.0
    if are_classes:
        left = np.mean(ordered[1:] != ordered[:-1]) / (1 - np.sum((counts / len(values)) ** 2))
    else:
        ranks = pd.Series(ordered).rank().to_numpy()
        left = np.mean(np.diff(ranks) ** 2) / (2 * ranks.var())
    return float(1 - left - 1 / (len(values) - counts.max()))


def _gives_away(study: Study, column: int, is_serial: bool) -> bool:
    genome = study.table.cells.source.genome
    if genome is not None and genome.variants["name"].eq(study.table.names[column]).any():
        return False  # A genotype comes before any outcome.
    values, target = study.coder.values(column), study.target
    if is_serial and (np.diff(values) >= 0).all():  # A clock follows any slow series closely.
        return False
    views = [(values, target.values, not target.is_numeric)]
    if (survival := target.survival) is not None:
        views = [(values, survival.events, True), (values[survival.events], survival.times[survival.events], False)]
    return any(
        share_foretold(own, outcomes, are_classes) >= (LEAK_OF_CLASSES if are_classes else LEAK_OF_NUMBERS)
        or (np.isnan(own).any() and share_foretold(np.isnan(own), outcomes, are_classes) >= LEAK_OF_GAPS)
        for own, outcomes, are_classes in views
    )


def _find_leaks(study: Study, selection: Selection, is_serial: bool) -> list[int]:
    suspects = leading(selection.importances, _SUSPECTS)
    leaks = [j for j in suspects[selection.kept[suspects]].tolist() if _gives_away(study, j, is_serial)]
    if not leaks:
        return []
    # A second leak adds nothing to the first, but is as clear alone.
    others = study.columns[leading(-selection.scores["p_adjusted"][study.columns], _ACCOMPLICES)].tolist()
    return leaks + [column for column in others if column not in leaks and _gives_away(study, column, is_serial)]


def flag_leaks(study: Study, selection: Selection, is_serial: bool) -> None:
    """Warn of them, and say so in their verdicts. They stay kept, since only the user knows when they were recorded."""
    selection.leaks = leaks = _find_leaks(study, selection, is_serial)
    if leaks:
        selection.verdicts[leaks] = np.where(selection.kept[leaks], KEPT_LEAK, LEAK).tolist()
        first, *others = map(repr, study.table.names[leaks].tolist())
        also = f" So do{'es' * (len(others) == 1)} {', '.join(others)}." if others else ""
        warnings.warn(
            f"Column {first} gives the target away: it alone foretells nearly all of it, and so hides the real causes."
            f"{also} If a column is only known after the outcome, drop it from X or name it in --ignore, "
            "and select again.",
            LeakageWarning,
            stacklevel=6,
        )
