"""What is counted while fitting, against direct computation on the table."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import CONTAINERS, mixed_table, random_levels, with_gaps

from interplay import FCBF, interaction_information, symmetric_uncertainty
from interplay.report.labelled import sample_columns
from interplay.report.pairs import MOST_ROWS, PairTables
from interplay.table import read_features

ROWS = np.arange(200)
LABELLED = {
    "text": (["b", "a", None, "a"] * 50, ["a", "b"], [100, 50]),
    "flags": (ROWS < 30, ["False", "True"], [170, 30]),
    "numbers": (ROWS / 2, ["0 to 24.5", "25 to 49.5", "50 to 74.5", "75 to 99.5"], [50] * 4),
    "mostly zero": (np.maximum(ROWS - 179, 0), ["0", "1 to 20"], [180, 20]),
    "mostly at the top": (np.minimum(ROWS, 20), ["0 to 19", "20"], [20, 180]),
    "close values": (1000 + ROWS % 2 / 10, ["1000", "1000.1"], [100, 100]),
    "dates": (np.array(["2020-01-01", "9999-12-31"] * 100, "M8[s]"), ["2020-01-01", "9999-12-31"], [100, 100]),
    "many categories": ([*"abcdefghi" * 20, *"wxyz" * 5], [*"abcdefghi", "4 others"], [20] * 10),
}


@pytest.mark.parametrize(("values", "labels", "counts"), LABELLED.values(), ids=LABELLED)
def test_levels_bear_their_values(values, labels, counts):
    column = sample_columns(read_features(pd.DataFrame({"a": values})), np.array([0]))[0].label()
    assert column.labels == labels
    assert np.bincount(column.levels[column.levels >= 0]).tolist() == counts


def test_tables_count_the_rows_where_both_columns_are_present():
    X, values = with_gaps(random_levels(300, [2, 4, 3]), 0.1), np.random.default_rng(1).normal(size=300)
    tables = PairTables.count(np.nan_to_num(X.T, nan=-1).astype(int), (values > 0) * 1, values)
    for a, b in [(0, 1), (2, 0), (1, 2)]:
        for i, j in np.ndindex(4, 4):
            inside = values[(X[:, a] == i) & (X[:, b] == j)]
            assert tables.counts_of(a, b)[i, j].tolist() == [(inside <= 0).sum(), (inside > 0).sum()]
            assert tables.totals_of(a, b)[i, j] == pytest.approx(inside.sum())
        assert tables.similarity(a)[b] == pytest.approx(symmetric_uncertainty(X[:, a], X[:, b]))


def test_synergy_has_the_sign_and_size_of_interaction_information():
    a, b, noise = random_levels(2000, [2, 2, 4]).T
    tables = PairTables.count(np.array([a, b, a ^ b, a ^ b, noise]), a ^ b, None)
    exact = [interaction_information(a, b, a ^ b), interaction_information(a ^ b, a ^ b, a ^ b), 0]
    assert_allclose([tables.clear_synergy(*pair) for pair in [(0, 1), (2, 3), (0, 4)]], exact, atol=0.002)


@pytest.mark.parametrize(("n_rows", "levels", "classes"), [(60, 3, 2), (150, 4, 4), (200, 10, 2), (2000, 4, 3)])
def test_noise_seldom_gets_a_line(n_rows, levels, classes):
    def has_line(seed):
        *columns, target = random_levels(n_rows, [levels] * 6 + [classes], seed).T
        tables = PairTables.count(np.array(columns), target, None)
        return any(tables.clear_synergy(a, b) for a in range(6) for b in range(a))

    assert sum(map(has_line, range(40))) <= 2


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_counts(container):
    X, y = mixed_table()
    expected, found = (FCBF().fit(table, y)._report_counts for table in (X * 1.0, container(X * 1.0)))
    assert found.labels == expected.labels
    assert_array_equal(found.tables.counts, expected.tables.counts)


def test_a_pickle_holds_no_row_and_gives_the_same_report():
    rng = np.random.default_rng(0)
    X = np.asfortranarray(rng.normal(size=(500, 3)))
    y = X.sum(axis=1) + rng.normal(size=500)
    selector, cells = FCBF(3).fit(X, y), [value.tobytes() for value in [*X.flat, *y]]
    page, stored = selector.report().html, pickle.dumps(selector)
    assert not any(cell in stored for cell in cells)
    X[:] = y[:] = 0
    assert page == selector.report().html == pickle.loads(stored).report().html


def test_a_fit_does_not_import_the_report():
    code = (
        "import sys, interplay; [getattr(interplay, name) for name in ('InteractionSelector', 'ReliefF', 'FAST')];"
        "sys.exit(bool({'jinja2', 'interplay.report.page'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_long_table_is_sampled_evenly_and_the_page_says_so():
    y = np.arange(5 * MOST_ROWS) >= 4 * MOST_ROWS
    selector = FCBF(2).fit(np.column_stack([y, random_levels(len(y), [2])]), y)
    assert_allclose(selector._report_counts.tables.counts_of(0, 1).sum((0, 1)) / MOST_ROWS, [0.8, 0.2], atol=0.01)
    assert "a random 20,000 of them" in selector.report().html
