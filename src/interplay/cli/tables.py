"""Show a frame in the terminal."""

import sys
from typing import Any

import click
import pandas as pd
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..report.wording import number
from .text import printable

_UNLIMITED_WIDTH = 10_000


def show_table(title: str, frame: pd.DataFrame) -> None:
    """Wrap cells to fit a terminal, but never in a file or a pipe, where a row should stay one line."""
    table, cells = Table(box=None, header_style="dim", padding=(0, 0, 0, 2)), frame.map(_cell_text)
    cells = cells.loc[:, cells.ne("").any()]
    for name in cells:
        is_number = frame[name].dtype.kind in "iuf" or name in ("p_value", "position")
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
    if isinstance(cell, str):
        return cell
    return number(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).replace("−", "-")


def show_groups(title: str, groups: pd.DataFrame) -> None:
    """Show groups of interacting columns. The p-value comes from its logarithm, which does not underflow."""
    p_values = [_cell_text(10**log) if log > -300 else f"1e{log:.0f}" for log in groups["log10_p"]]
    show_table(title, groups.assign(p_value=p_values).drop(columns="log10_p"))
