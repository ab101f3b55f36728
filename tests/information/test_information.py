import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from naive import bins
from naive import information as naive
from samples import random_levels, with_gaps

import interplay

ARITIES = [
    ("entropy", 1),
    ("entropy", 4),
    ("mutual_information", 2),
    ("symmetric_uncertainty", 2),
    ("conditional_mutual_information", 3),
    ("conditional_mutual_information", 5),
    *(("interaction_information", k) for k in range(2, 6)),
]


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize(("name", "k"), ARITIES)
def test_measures_equal_their_definitions(name, k, gaps):
    columns = with_gaps(random_levels(200, [3, 7, 2, 4, 10]), gaps).T[:k]
    assert getattr(interplay, name)(*columns) == pytest.approx(getattr(naive, name)(*columns), abs=1e-12)


@pytest.mark.parametrize("k", [2, 3, 4])
def test_parity_is_one_bit_of_synergy(k):
    bits = np.indices([2] * k).reshape(k, -1)
    assert interplay.interaction_information(*bits, bits.sum(axis=0) % 2) == pytest.approx(1)
    assert interplay.co_information(*bits, bits.sum(axis=0) % 2) == pytest.approx((-1) ** (k + 1))


def test_copies_are_one_bit_of_redundancy():
    assert interplay.interaction_information([0, 1], [0, 1], [0, 1]) == pytest.approx(-1)


@pytest.mark.parametrize(("name", "k"), ARITIES)
@pytest.mark.parametrize("column", [[5, 5, 5], [np.nan] * 3, [5]])
def test_constant_and_empty_columns_hold_no_information(name, k, column):
    assert getattr(interplay, name)(*[column] * k) == 0


def test_numbers_are_binned_unless_declared_categorical():
    values = np.random.default_rng(0).normal(size=101)
    binned = bins.apply_cuts(values, bins.equal_frequency_cuts(values, 4))
    assert interplay.entropy(values, bins=4) == pytest.approx(naive.entropy(binned))
    assert interplay.entropy(values, categorical_features="all") == pytest.approx(np.log2(101))


def test_joint_entropy_of_many_columns_does_not_overflow():
    columns = random_levels(300, [10] * 30).T
    assert interplay.entropy(*columns) == pytest.approx(np.log2(300))


@pytest.mark.parametrize("wrap", [list, tuple, np.array, pd.Series, pd.Categorical, pd.Index, pl.Series, pa.array])
def test_a_column_may_come_in_any_container(wrap):
    assert interplay.mutual_information(wrap(["a", "a", "b", None, "b"]), wrap([1, 1, 2, 2, 2])) == pytest.approx(1)


def test_series_are_matched_by_position():
    assert interplay.mutual_information(pd.Series([0, 0, 1, 1], index=[0, 2, 1, 3]), pd.Series([0, 0, 1, 1])) == 1


@pytest.mark.parametrize(
    ("columns", "cause"),
    [(([1, 2], [1, 2, 3]), "unequal lengths: 2, 3"), (([],), "no rows"), ((np.eye(2),), "one column"), ((), "column")],
)
def test_bad_columns_are_refused(columns, cause):
    with pytest.raises(ValueError, match=cause):
        interplay.entropy(*columns)
