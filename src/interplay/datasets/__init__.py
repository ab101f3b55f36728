"""Tables with a known answer, to try a selector on.

Examples
--------
>>> from interplay import InteractionSelector, datasets
>>> problem = datasets.make_checkerboard(n_columns=30)
>>> problem.f1(InteractionSelector().fit(problem.X, problem.y).get_feature_names_out())
1.0
"""

from .example import make_example
from .nulls import NULL_KINDS, make_additive, make_noise, make_populations
from .planted import (
    make_checkerboard,
    make_correlated_blocks,
    make_heavy_tails,
    make_identifiers,
    make_many_levels,
    make_mostly_zero,
    make_parity,
    make_staircase,
    make_weak_beside_strong,
)
from .problem import Problem

__all__ = [
    "NULL_KINDS",
    "Problem",
    "make_additive",
    "make_checkerboard",
    "make_correlated_blocks",
    "make_example",
    "make_heavy_tails",
    "make_identifiers",
    "make_many_levels",
    "make_mostly_zero",
    "make_noise",
    "make_parity",
    "make_populations",
    "make_staircase",
    "make_weak_beside_strong",
]
