"""The page that explains a selection."""

import base64
import json
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .check import Check
from .dendrogram import lay_out_dendrogram
from .findings import Findings
from .graph import lay_out_graph
from .heat import LEAST_ROWS, shade_cells
from .page import Report, render
from .wording import clip, number, percent

_ROWS_SHOWN = 50
_MOST_PACKED_BYTES = 800_000
_MOST_PACKED_ROWS = 200_000


class Verdicts(NamedTuple):
    """The table of verdicts: its first rows as HTML, and all that fit packed for the search box."""

    first_rows: list[tuple]  # kept, name, verdict, importance, type, missing
    packed: str  # the same fields, a list for each, as JSON, deflated, in Base64
    n_packed: int


def tabulate_verdicts(findings: Findings) -> Verdicts:
    ranked = findings.columns.iloc[findings.best_first[:_MOST_PACKED_ROWS]]
    fields: list[list] = [
        ranked["kept"].tolist(),
        *([clip(text) for text in texts.tolist()] for texts in (ranked.index, ranked["verdict"])),
        list(map(percent if "confirmed" in findings.scores else number, ranked["importance"].tolist())),
        ranked["type"].tolist(),
        [f"{count:,}" for count in ranked["missing"].tolist()],
    ]
    first_rows, count = list(zip(*(field[:_ROWS_SHOWN] for field in fields), strict=True)), len(ranked)
    while True:
        text = json.dumps([field[:count] for field in fields], separators=(",", ":"))
        packed = base64.b64encode(zlib.compress(text.encode())).decode()
        if len(packed) <= _MOST_PACKED_BYTES:
            return Verdicts(first_rows, packed, count)
        count = int(0.95 * count * _MOST_PACKED_BYTES / len(packed))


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
