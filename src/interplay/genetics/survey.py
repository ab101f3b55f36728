"""Every variant's trend alone, for a Manhattan plot and a QQ plot."""

from typing import TYPE_CHECKING

import numpy as np

from ..information.tails import chi2_log_p
from ..regression.score import line_statistics
from ..report.study import Survey
from .linkage import in_tiles

if TYPE_CHECKING:
    from .search import GeneticSearch


def survey(search: GeneticSearch) -> Survey:
    places, table, variants = search.places, search.study.table, search.variants
    log_p = np.zeros(table.n_columns)
    for model, nominator in search.by_chromosome():
        for tile in in_tiles(table, nominator.columns):
            statistics = line_statistics(model, table.cells.numbers(tile))
            log_p[tile] = chi2_log_p(statistics, model.family.n_free)
    positions = np.where(places.is_placed, places.positions, places.ranks)[variants]
    heights = (-log_p[variants] / np.log(10)).astype(np.float32)
    level = (search.main_plan.log_factor(1) - search.main_plan.log_alpha) / np.log(10)
    return Survey(places.chromosome_names.tolist(), places.chromosomes[variants], positions, heights, level)
