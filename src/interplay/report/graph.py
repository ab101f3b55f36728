"""Lay out the interaction graph: columns in a stack, with synergy on their right and redundancy on their left."""

from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from .findings import Link

ROW = 36
_MOST_COLUMNS = 18
_MOST_LINKS_A_SIDE = 10
_NEAREST, _FARTHEST, _CLEARANCE = 44, 270, 44


class Arc(NamedTuple):
    link: Link
    ends: list[float]  # the heights of its columns
    reach: float  # how far from the stack its ends meet
    height: float  # where they meet
    weight: float  # from 0 to 1


class Graph(NamedTuple):
    heights: dict[int, float]  # of each column
    arcs: list[Arc]
    n_left_out: int

    @property
    def height(self) -> int:
        return ROW * len(self.heights)


def _without_loops(links: list[Link]) -> list[Link]:
    """Among columns that all repeat each other, the strongest lines that join them say enough."""
    joined = DisjointSet(column for link in links for column in link.columns)
    return [link for link in links if link.is_synergy or joined.merge(*link.columns)]


def _links_that_fit(links: list[Link]) -> list[Link]:
    chosen: list[Link] = []
    for link in links:
        has_room = sum(other.is_synergy == link.is_synergy for other in chosen) < _MOST_LINKS_A_SIDE
        if has_room and len({column for other in [*chosen, link] for column in other.columns}) <= _MOST_COLUMNS:
            chosen.append(link)
    return chosen


def _stack(links: list[Link]) -> list[int]:
    """Join runs of columns link by link, end to nearest end, so that arcs stay short."""
    runs: list[list[int]] = []
    for link in links:
        joined: list[int] = []
        place = len(runs)
        for column in link.columns:
            if column in joined:
                joined = joined if 2 * joined.index(column) >= len(joined) - 1 else joined[::-1]
                continue
            run = next((run for run in runs if column in run), [column])
            if run in runs:
                place = min(place, runs.index(run))
                runs.remove(run)
            is_near_end = 2 * run.index(column) >= len(run) - 1
            joined += run[::-1] if is_near_end == bool(joined) else run
        runs.insert(place, joined)
    return [column for run in runs for column in run]


def lay_out_graph(links: list[Link]) -> Graph:
    shown = _links_that_fit(_without_loops(links))
    heights = {column: ROW * (row + 0.5) for row, column in enumerate(_stack(shown))}
    strongest = max((abs(link.strength) for link in shown), default=0) or 1
    arcs: list[Arc] = []
    for link in shown:
        ends = [heights[column] for column in link.columns]
        height, reach = (min(ends) + max(ends)) / 2, _NEAREST + 0.55 * (max(ends) - min(ends))
        beside = [arc.reach for arc in arcs if arc.link.is_synergy == link.is_synergy and arc.height == height]
        reach = min(reach, _FARTHEST)
        while any(abs(reach - other) < _CLEARANCE for other in beside):
            reach += 1
        arcs.append(Arc(link, ends, reach, height, abs(link.strength) / strongest))
    return Graph(heights, arcs, len(links) - len(shown))
