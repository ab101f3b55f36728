"""The page that explains a selection."""

from collections import Counter
from collections.abc import Sequence

from .check import Check
from .dendrogram import lay_out_dendrogram
from .findings import Findings
from .graph import lay_out_graph
from .heat import LEAST_ROWS, shade_cells
from .page import Report, render
from .verdicts import tabulate_verdicts


def selection_report(findings: Findings, notes: Sequence[str] = (), check: Check | None = None) -> Report:
    columns = findings.columns
    return render(
        "selection.html",
        findings=findings,
        method_name=findings.method.partition("(")[0],
        n_likely=columns["verdict"].iloc[findings.kept].str.startswith("kept: likely").sum(),
        check=check,
        types=Counter(columns["type"]).most_common(),
        graph=lay_out_graph(findings.links),
        heat_maps=[(heat_map, shade_cells(heat_map)) for heat_map in findings.heat_maps],
        least_rows=LEAST_ROWS,
        dendrogram=lay_out_dendrogram(findings) if findings.kept else None,
        verdicts=tabulate_verdicts(findings),
        notes=[note for note in dict.fromkeys(notes) if note not in findings.row_notes],
    )
