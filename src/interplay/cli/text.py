"""Print lines in which a user's names stay text."""

import sys
from pathlib import Path

import click


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey, and those that it cannot show."""
    encoding = sys.stdout.encoding or "utf-8"
    visible = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    return visible.encode(encoding, "backslashreplace").decode(encoding)


def say(line: str = "") -> None:
    """Print a part of the result."""
    click.echo(printable(line))


def tell(line: str) -> None:
    """Print something that is no part of the result."""
    click.echo(printable(line), err=True)


def tell_written(*paths: Path | None) -> None:
    for path in filter(None, paths):
        tell(f"Wrote {path}.")
