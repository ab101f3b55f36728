"""Show a frame in the terminal."""

import sys
from typing import Any

import click
import numpy as np
import pandas as pd
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..files.names import listed
from ..report.wording import number
from .text import printable, say

_UNLIMITED_WIDTH = 10_000
_HIDDEN_OF_VARIANTS = ["information", "synergy", "other_allele", "stand_ins"]


def show_table(title: str, frame: pd.DataFrame) -> None:
    """Wrap cells to fit a terminal, but never in a file or a pipe, where a row should stay one line."""
    table, cells = Table(box=None, header_style="dim", padding=(0, 0, 0, 2)), frame.map(_cell_text)
    cells = cells.loc[:, cells.ne("").any()]
    for name in cells:
        is_number = frame[name].dtype.kind in "iuf" or name in ("p_value", "p_adjusted", "importance", "position")
        table.add_column(Text(name.replace("_", " ")), justify="right" if is_number else "left", overflow="fold")
    for row in cells.itertuples(index=False):
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    with console.capture() as captured:
        console.print(Text(f"\n{title}", style="bold"), table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _cell_text(cell: Any) -> str:
    if isinstance(cell, tuple):
        return " & ".join(map(_cell_text, cell))
    if cell is pd.NA:
        return ""
    if isinstance(cell, str):
        return cell
    return number(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).replace("−", "-")


def show_groups(title: str, groups: pd.DataFrame, with_linkage: bool = False) -> None:
    """Show groups of interacting columns. The p-value comes from its logarithm, which does not underflow."""
    p_values = [_cell_text(10**log) if log > -300 else f"1e{log:.0f}" for log in groups["log10_p"]]
    shown = groups.assign(p_value=p_values).drop(columns="log10_p")
    if "counted_allele" in groups:
        hidden = [*_HIDDEN_OF_VARIANTS, *(["effect", "std_error"] if "odds_ratio" in groups else [])]
        shown = shown.drop(columns=[*hidden, *([] if with_linkage else ["r2", "distance"])], errors="ignore")
    if "odds_ratio" in groups:
        headings = {"odds_ratio_low": "from", "odds_ratio_high": "to", "earlier_effect": "earlier_odds_ratio"}
        if "earlier_effect" in groups:
            shown["earlier_effect"] = np.exp(groups["earlier_effect"])
        shown = shown.rename(columns=headings)
    show_table(title, shown)
    for members, stand_ins in zip(groups["features"], groups.get("stand_ins", ()), strict=False):
        for member, others in zip(members, stand_ins, strict=False):
            if others:
                say(f"  Stand-ins for {member!r}: {listed(others)}.")


def show_tags(tags: list[dict[str, Any]]) -> None:
    if tags:
        show_groups("Not confirmed, since they may only tag one additive cause", pd.DataFrame(tags), with_linkage=True)
