"""Sample the rows of a tall table, and fit a model to all of them a block at a time."""

import math
from bisect import bisect
from functools import partial

import numpy as np

from ..execution import in_turn, run_tiles, spans
from ..table import Table, Target, take_rows
from .classes import Outcome
from .terms import Term
from .testing import empty_model

_FEWEST_OF_CLASS = 20  # in a block
_COLUMNS_AT_HAND = 6  # Blocks are read in batches that take as much memory as this many whole columns.


def _shuffled_by_class(classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    rows = rng.permutation(len(classes))
    return rows[np.argsort(classes.astype(np.uint8)[rows], kind="stable")]


def draw_rows(target: Target, count: int, rng: np.random.Generator) -> np.ndarray:
    """About `count` rows, shared equally among the classes, so that rare ones keep all of theirs.

    Choosing rows by class moves only the intercepts of a logistic model, so every test of a column stays valid.
    """
    if target.is_numeric:
        rows = np.sort(rng.choice(len(target.values), count, replace=False))
        extremes = [target.values.argmin(), target.values.argmax()]  # A constant target could not be modelled.
        return rows if np.ptp(target.values[rows]) else np.union1d(rows, extremes)
    classes = Outcome(target.values).classes
    sizes = np.bincount(classes)
    most = bisect(range(count), count, key=lambda most: np.minimum(sizes, most + 1).sum())
    by_class = np.split(_shuffled_by_class(classes, rng), sizes.cumsum()[:-1])
    return np.sort(np.concatenate([rows[:most] for rows in by_class]))


def deal_rows(target: Target, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Random blocks of up to `size` rows, each with its share of every class.

    They leave out pooled classes, and those too rare to spread over all blocks. With one class left there are none.
    """
    n_blocks = math.ceil(len(target.values) / size)
    if target.is_numeric:
        rows = rng.permutation(len(target.values))
    else:
        outcome = Outcome(target.values)
        is_dealt = (np.bincount(target.values) >= _FEWEST_OF_CLASS * n_blocks)[target.values]
        if outcome.unpooled is not None:
            is_dealt &= outcome.unpooled
        labels = target.values[is_dealt]
        if (labels == labels[:1]).all():
            return []
        rows = np.flatnonzero(is_dealt)[_shuffled_by_class(Outcome(labels).classes, rng)]
    return [np.sort(rows[block::n_blocks]) for block in range(n_blocks)]


def fit_blocks(table: Table, target: Target, terms: tuple[Term, ...], blocks: list[np.ndarray]) -> np.ndarray:
    """The residuals and their variances, as (2, outcomes, rows), when each block has its own fit of the terms.

    No block borrows from another, so no error of estimation is shared among them and adds up.
    """
    columns = sorted({column for term in terms for column in term.columns}) or [0]
    terms = tuple(term._replace(columns=tuple(map(columns.index, term.columns))) for term in terms)
    n_classes = 2 if target.is_numeric else len(np.unique(target.values[blocks[0]]))
    moments = np.zeros((2, n_classes if n_classes > 2 else 1, table.n_rows), np.float32)

    def fit(at_hand: Table, rows_at_hand: np.ndarray, rows: np.ndarray) -> None:
        if np.ptp((own := target.take(rows)).values):
            model = empty_model(take_rows(at_hand, rows_at_hand.searchsorted(rows)), own)
            moments[:, :, rows] = model.plus(filter(model.terms.varies, terms)).residuals

    for start, stop in in_turn(spans(len(blocks), len(blocks) * _COLUMNS_AT_HAND / len(columns)), "Fitting all rows"):
        rows = np.sort(np.concatenate(blocks[start:stop]))
        run_tiles(partial(fit, take_rows(table.take(np.array(columns)), rows), rows), blocks[start:stop], "Fitting")
    return moments
