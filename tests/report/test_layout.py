"""Charts and numbers, from plain data."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform

from interplay.information.tree import strongest_tree
from interplay.report import Interval, IntervalTable, interval_report
from interplay.report.dendrogram import lay_out_dendrogram
from interplay.report.findings import Findings, HeatMap, Link
from interplay.report.graph import ROW, lay_out_graph
from interplay.report.heat import shade_cells
from interplay.report.wording import clip, number, p_value


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (12345, "12,345"), (0.5, "0.500"), (-0.01234, "−0.0123"), (99.99, "100"), (3e-9, "3.0e−09")],
)
def test_numbers(value, text):
    assert number(value) == text


def test_extremes_stay_readable():
    assert [number(np.nan), number(None), number(10**23), p_value(0.0)] == ["", "", "1.0e+23", "< 1e−300"]
    assert clip("a" * 50 + "_17", 10) == "aaaaaa…_17"


def test_a_chain_of_links_is_stacked_in_order():
    graph = lay_out_graph([Link((3, 1), 0.3), Link((7, 8), 0.2), Link((3, 5), -0.2), Link((1, 8), 0.1)])
    assert [np.ptp(arc.ends) for arc in graph.arcs] == [ROW] * 4


def test_the_weakest_line_of_a_redundant_loop_is_left_out():
    links = [Link((0, 1), -0.3), Link((1, 2), -0.2), Link((0, 2), -0.1)]
    assert [arc.link for arc in lay_out_graph(links).arcs] == links[:2]


@pytest.mark.parametrize("seed", range(5))
def test_a_crowded_graph_is_bounded_and_its_labels_stay_apart(seed):
    rng = np.random.default_rng(seed)
    links = [
        Link(tuple(rng.choice(25, size, replace=False)), rng.normal() if size == 2 else 1) for size in [2, 2, 3, 5] * 15
    ]
    graph = lay_out_graph(links)
    assert graph.n_left_out == 60 - len(graph.arcs) > 0
    assert sorted(graph.heights.values()) == [ROW * (row + 0.5) for row in range(len(graph.heights))]
    for a, b in combinations(graph.arcs, 2):
        assert a.link.is_synergy != b.link.is_synergy or a.height != b.height or abs(a.reach - b.reach) >= 42


def test_heat_map_margins_take_one_column_alone():
    rows, cases = np.array([[50, 50], [50, 50], [2, 0]]), np.array([[45, 5], [5, 45], [1, 0]])
    cells = shade_cells(HeatMap((0, 1), (["a", "b", "c"], ["x", "y"]), rows, cases, "case"))
    texts = [["90%", "10%", "50%"], ["10%", "90%", "50%"], ["", "", ""], ["50%"] * 3]
    assert [[cell.text for cell in line] for line in cells] == texts
    assert [cell.shade for cell in cells[0]] == pytest.approx([1, -1, 0])


def test_the_dendrogram_is_single_linkage_even_through_hidden_columns():
    distances = np.random.default_rng(0).random(60 * 59 // 2)
    tree = strongest_tree(60, lambda column: 1 - squareform(distances)[column])
    columns = pd.DataFrame({"rank": np.arange(60, 0, -1), "kept": True})
    findings = Findings("", None, "", 0, 0, columns, [], np.full(60, -1), None, [], [], tree, None)
    root, expected = lay_out_dendrogram(findings).root, 1 - squareform(cophenet(linkage(distances, "single")))
    assert sorted(root.leaves) == list(range(36, 60))
    forks = [root]
    for fork in forks:
        upper, lower = fork.parts
        assert expected[np.ix_(upper.leaves, lower.leaves)] == pytest.approx(fork.similarity)
        forks += [part for part in fork.parts if part.parts]


def test_intervals_share_one_axis_with_the_reference():
    rows = [
        {"Method": "<b>", "Score": Interval(0.8, 0.7, 1.0)},
        {"Method": "B", "Score": Interval(0.6, np.nan, np.nan)},
    ]
    html = interval_report("Title", [IntervalTable("Scores", rows, reference=0.5)], lead=["First."]).html
    assert all(
        part in html for part in ['x1="40.0%" x2="100.0%"', 'cx="20.0%"', "0.700 to 1.00", "&lt;b&gt;", "First."]
    )
    assert "nan" not in html.partition("<main>")[2]
