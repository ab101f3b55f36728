"""Information measures of a few columns, in bits.

Each function reads its columns by the same rule as the selectors: a numeric column with over 10 distinct values is cut
into `bins` of equal frequency, unless `categorical_features` says otherwise. Only rows where all are present count.
"""

from itertools import combinations
from typing import Any

import numpy as np

from ..kernels.codes import MISSING
from ..table import read_separate_columns
from ..table.codes import read_levels
from .entropies import entropy_of_counts


def _renumber(cells: np.ndarray) -> np.ndarray:
    """Number the cells that occur from 0, in order. Gaps stay gaps."""
    if cells.max(initial=0) > 4 * len(cells):
        return np.unique(np.append(cells, MISSING), return_inverse=True)[1][:-1] + MISSING
    occupied = np.bincount(places := cells - MISSING, minlength=1) > 0
    occupied[0] = True
    return (occupied.cumsum() - 1 + MISSING)[places]


def joint_levels(levels: np.ndarray) -> np.ndarray:
    """Number the combinations that occur in `levels`, (columns, rows). A gap in any column is a gap."""
    joint = _renumber(levels[0].astype(np.int64)) if len(levels) else np.zeros(levels.shape[1], np.int64)
    for column in levels[1:]:
        joint = _renumber(np.where((joint | column) < 0, MISSING, joint * (int(column.max(initial=0)) + 1) + column))
    return joint.astype(np.int32)


def entropy_of_levels(levels: np.ndarray) -> float:
    """The joint entropy of `levels`, (columns, rows), which has no gaps."""
    return entropy_of_counts(np.bincount(joint_levels(levels)))


def _complete_rows(columns: tuple[Any, ...], bins: int | str, categorical_features: Any) -> np.ndarray:
    levels = read_levels(read_separate_columns(columns, categorical_features).binned(bins), list(range(len(columns))))
    return levels[:, (levels != MISSING).all(axis=0)]


def entropy(*columns: Any, bins: int | str = "auto", categorical_features: Any = "auto") -> float:
    """The entropy of one column, or the joint entropy of several.

    Examples
    --------
    >>> entropy(["a", "b", "c", "d"])
    2.0
    """
    return entropy_of_levels(_complete_rows(columns, bins, categorical_features))


def mutual_information(a: Any, b: Any, *, bins: int | str = "auto", categorical_features: Any = "auto") -> float:
    """I(A;B): what one column tells about another.

    Examples
    --------
    >>> mutual_information([0, 0, 1, 1], ["no", "no", "yes", "yes"])
    1.0
    """
    return conditional_mutual_information(a, b, bins=bins, categorical_features=categorical_features)


def conditional_mutual_information(
    a: Any, b: Any, *given: Any, bins: int | str = "auto", categorical_features: Any = "auto"
) -> float:
    """I(A;B|C...): what one column tells about another once the rest are known.

    Examples
    --------
    >>> conditional_mutual_information([0, 0, 1, 1], [0, 1, 1, 0], [0, 1, 0, 1])
    1.0
    """
    levels = _complete_rows((a, b, *given), bins, categorical_features)
    apart = entropy_of_levels(np.delete(levels, 1, axis=0)) + entropy_of_levels(levels[1:])
    return max(apart - entropy_of_levels(levels) - entropy_of_levels(levels[2:]), 0.0)


def symmetric_uncertainty(a: Any, b: Any, *, bins: int | str = "auto", categorical_features: Any = "auto") -> float:
    """2 I(A;B) / (H(A) + H(B)): 0 for independent columns and 1 for copies.

    Examples
    --------
    >>> symmetric_uncertainty([0, 0, 1, 1], [5, 5, 7, 7])
    1.0
    """
    levels = _complete_rows((a, b), bins, categorical_features)
    apart = entropy_of_levels(levels[:1]) + entropy_of_levels(levels[1:])
    return max(2 - 2 * entropy_of_levels(levels) / apart, 0.0) if apart else 0.0


def interaction_information(*columns: Any, bins: int | str = "auto", categorical_features: Any = "auto") -> float:
    """McGill's k-way interaction information: positive for synergy, negative for redundancy.

    Examples
    --------
    >>> interaction_information([0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0])
    1.0
    """
    levels, k = _complete_rows(columns, bins, categorical_features), len(columns)
    subsets = (list(subset) for size in range(1, k + 1) for subset in combinations(range(k), size))
    return sum((-1) ** (k - len(subset) + 1) * entropy_of_levels(levels[subset]) for subset in subsets)


def co_information(*columns: Any, bins: int | str = "auto", categorical_features: Any = "auto") -> float:
    """Bell's co-information: interaction information with its sign flipped for an odd number of columns.

    Examples
    --------
    >>> co_information([0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0])
    -1.0
    """
    return (-1) ** len(columns) * interaction_information(
        *columns, bins=bins, categorical_features=categorical_features
    )
