"""The page about a search for interactions, and about a study of genotypes."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from . import genome
from .page import Report, render
from .study import StudyFindings

_MOST_ROWS, _MOST_MAPPED = 100, 2_000


def _spell(level: str, row: dict[str, Any], member: int) -> str:
    """A count of alleles as a genotype, such as AG."""
    counted, other = (row.get(field, (None, None))[member] for field in ("counted_allele", "other_allele"))
    if level not in ("0", "1", "2") or counted is None or other is None:
        return level
    return ("" if len(counted + other) == 2 else "/").join([other] * (2 - int(level)) + [counted] * int(level))


def _cross_table(row: dict[str, Any], cells: pd.DataFrame) -> dict[str, Any]:
    """Gaps are left out, as they are from the test."""
    cells = cells[[("missing" not in key) for key in cells.index]]
    down, across = (cells.index.unique(member).tolist() for member in range(2))
    if all(level.isdecimal() for level in across):  # The first row may lack a level.
        across.sort(key=int)
    known = cells.assign(strength=cells["effect"].abs() / (cells["effect"].abs().max() or 1)).to_dict("index")
    return {
        "names": cells.index.names,
        "across": [_spell(level, row, 1) for level in across],
        "rows": [(_spell(level, row, 0), [known.get((level, other)) for other in across]) for level in down],
    }


def study_report(
    findings: StudyFindings,
    notes: Sequence[str] = (),
    kept: Sequence[Hashable] = (),
    search: pd.DataFrame | None = None,
    leaks: Sequence[Hashable] = (),
) -> Report:
    """`kept`, `search` and `leaks` are those of a selector."""
    sets, loci = findings.sets.to_dict("index"), findings.loci.to_dict("records")
    tags = findings.sets.attrs.get("possible_tags", [])
    significant = [row for row in sets.values() if row["p_adjusted"] <= findings.alpha]
    named = {*findings.covariates, *(name for row in (*loci, *significant, *tags) for name in row["features"])}
    pictures = None
    if (survey := findings.survey) is not None and len(survey.heights):
        axis, others = genome.Axis(survey), [row for row in sets.values() if row["p_adjusted"] > findings.alpha]
        pictures = {
            "manhattan": genome.manhattan(survey, axis, loci),
            "quantiles": genome.quantiles(survey),
            "pairs": genome.pair_map(axis, {"listed": others[:_MOST_MAPPED], "tag": tags, "found": significant}),
        }
    return render(
        "study.html",
        study=findings,
        sets=list(sets.values()),
        n_significant=len(significant),
        noun="pair" if all(len(row["features"]) == 2 for row in sets.values()) else "group",
        loci=loci,
        tags=tags,
        leaks=leaks,
        most_rows=_MOST_ROWS,
        tables=[_cross_table(sets[row], cells) for row, cells in findings.cells.items()],
        pictures=pictures,
        size={"width": genome.WIDTH, "height": genome.HEIGHT, "side": genome.SIDE},
        also_kept=[name for name in kept if name not in named],
        search=None if search is None else search.to_dict("records"),
        notes=list(dict.fromkeys([*findings.notes, *notes])),
    )
