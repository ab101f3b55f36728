"""Run a scan to its end, and give its best groups exact tests."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..execution import reduce_tiles
from .nominees import Nominees
from .tables import GroupTables
from .tiles import Scan


class _Leaders(NamedTuple):
    nominees: Nominees  # the screen's best
    groups: np.ndarray  # the best of all those that may be significant
    statistics: np.ndarray

    @property
    def tested(self) -> GroupTables:
        return GroupTables(self.groups, self.statistics)


@dataclass(frozen=True)
class _Race:
    scan: Scan
    count: int
    floor: float

    def test(self, groups: np.ndarray) -> GroupTables:
        return GroupTables.count(self.scan.codes, groups, self.scan.classes)

    def best(self, tables: GroupTables) -> GroupTables:
        return tables.best(self.count, self.scan.by_synergy)

    def run_tile(self, tile: int) -> _Leaders:
        found = self.scan.screen(tile, self.floor)
        tested = self.best(self.test(found.groups[found.may_be_significant]))
        return _Leaders(found.take(found.best(self.scan.top)), tested.groups, tested.statistics)

    def merge(self, a: _Leaders, b: _Leaders) -> _Leaders:
        tested = self.best(a.tested.join(b.tested)) if len(b.groups) else a.tested
        return _Leaders(a.nominees.merge(b.nominees, self.scan.top), tested.groups, tested.statistics)


def best_groups(scan: Scan, count: int) -> GroupTables:
    """The best of the screen's best groups and of all that may be significant."""
    for floor in (scan.likely_floor(), -np.inf):
        race = _Race(scan, count, floor)
        leaders = reduce_tiles(race.run_tile, scan.tiles, race.merge, f"Scanning groups of {scan.order}")
        if floor == -np.inf or np.count_nonzero(leaders.nominees.scores >= floor) >= scan.top:
            break
    nominated = leaders.nominees.groups[leaders.nominees.best(scan.top)]
    return race.best(leaders.tested.join(race.test(nominated)))
