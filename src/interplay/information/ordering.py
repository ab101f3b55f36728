"""Tell a target of whole numbers that are amounts from one whose numbers are only the labels of classes."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from ..kernels.codes import Codes
from ..table import Table, Target
from ..table.binning import MAX_BINS
from ..table.codes import pool_rare_levels, read_levels, take_columns
from .crosstabs import Crosstabs
from .tails import degrees_of_freedom
from .tree import leading

_BEST_COLUMNS = 20
_LEVEL = 0.002  # at which a column must depend on the classes, for all columns together
_ORDERED_SHARE = 0.6  # of what the best scoring of the classes explains; an arbitrary order seldom reaches it
_ROWS_PER_CLASS = 5  # With fewer, as among ages or prices in a small table, the numbers are always amounts.
_BINS, _MOST_LEVELS = 4, 32


def order_fits(codes: Codes, classes: np.ndarray) -> bool:
    """Whether the columns that tell most about the classes follow their order about as well as any other scoring.

    The best scoring is the first axis of a correspondence analysis. With no such columns, the order stands.
    """
    sizes, n_rows = np.bincount(classes), len(classes)
    freedom = np.maximum(codes.levels - 1, 1) * (len(sizes) - 1)
    deviances = 2 * np.log(2) * n_rows * Crosstabs(codes).against(classes).information
    residuals = []  # Pearson's, of each table that is significant
    for levels in read_levels(codes, leading(np.sqrt(deviances) - np.sqrt(freedom), _BEST_COLUMNS)):
        counts = np.zeros((len(sizes), levels.max() + 2))
        np.add.at(counts, (classes, levels), 1)
        counts = counts[:, counts.any(axis=0)]
        expected = np.outer(sizes, counts.sum(axis=0)) / n_rows
        pearson = (counts - expected) / np.sqrt(expected)
        if np.sum(pearson**2) > chdtri(max(degrees_of_freedom(sizes, counts.sum(axis=0)), 1), _LEVEL / len(freedom)):
            residuals.append(pearson)
    if not residuals:
        return True
    pearson = np.hstack(residuals)
    n_free = pearson.shape[1] - len(residuals)
    ranks = np.sqrt(sizes) * (sizes.cumsum() - sizes / 2 - n_rows / 2)
    by_order = np.sum((ranks @ pearson) ** 2) / (ranks @ ranks) - n_free
    at_best = np.linalg.norm(pearson, 2) ** 2 - (np.sqrt(n_free) + np.sqrt(len(sizes))) ** 2  # less the most from noise
    return bool(by_order >= _ORDERED_SHARE * at_best)


def as_classes_if_unordered(table: Table, target: Target) -> Target:
    """Many whole numbers are taken for amounts. Read them as classes instead, if the columns ignore their order."""
    if not (target.is_guessed and target.is_numeric and len(table.usable)):
        return target
    labels, classes = np.unique(target.values, return_inverse=True)
    if len(labels) > min(table.n_rows / _ROWS_PER_CLASS, MAX_BINS):
        return target
    codes = pool_rare_levels(take_columns(table.binned(_BINS), table.usable), _MOST_LEVELS)
    if order_fits(codes, classes := classes.astype(np.int32)):
        return target
    return replace(target, values=classes, labels=labels.astype(np.int64))
