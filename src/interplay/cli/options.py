"""Options that several commands share."""

import ast
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
POSITIVE = click.IntRange(min=1)
GROUP_SIZE = click.IntRange(2, 5)

Decorator = Callable[[Any], Any]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def columns_option(flag: str, description: str) -> Decorator:
    return click.option(flag, metavar="A,B,...", multiple=True, help=description)


def _file_option(*flags: str, description: str) -> Decorator:
    """Left to itself, click keeps the last of several files and drops the others without a word."""

    def only(_context: click.Context, _option: click.Parameter, paths: tuple[Path, ...]) -> Path | None:
        if len(paths) > 1:
            raise click.BadParameter("Give one file, with all the columns.")
        return paths[0] if paths else None

    return click.option(
        *flags, type=click.Path(readable=False, path_type=Path), multiple=True, callback=only, help=description
    )


def _count_or_fraction(text: str) -> float:
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if "." in text and text.replace(".", "", 1).isdecimal() and 0 < float(text) <= 1:
        return float(text)
    raise click.BadParameter(f"{text!r} is neither a count nor a fraction between 0 and 1.")


def _amount(text: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+(?:e\+?\d+)?|inf) ?([kmgt]?)(ib|b?)", text.lower())
    if not match or not float(match[1]):
        raise click.BadParameter(f"{text!r} is not a positive amount, such as 5e14 or 16GB.")
    return float(match[1]) * (1024 if match[3] == "ib" else 1000) ** ["", *"kmgt"].index(match[2])


def distance(text: str) -> int:
    """Read a number of bases.

    >>> distance("250kb"), distance("1.5Mb"), distance("1e6")
    (250000, 1500000, 1000000)
    """
    try:
        return max(round(_amount(text)), 1)
    except click.BadParameter, OverflowError:
        raise click.BadParameter(f"{text!r} is not a distance, such as 250000, 250kb or 1Mb.") from None


def _header(text: str) -> int | str | None:
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if text.lower() in ("auto", "none", "0"):
        return "auto" if text.lower() == "auto" else None
    raise click.BadParameter(f"{text!r} is neither the number of a line nor 'none'.")


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise click.BadParameter(f"{text!r} is not of the form NAME=VALUE.")
    try:
        return name, ast.literal_eval(value.title() if value in ("true", "false", "none") else value)
    except ValueError, SyntaxError:
        return name, value


target_options = _together(
    click.argument("file", type=click.Path(readable=False, allow_dash=True, path_type=Path)),
    click.option(
        "-t", "--target", "--pheno-name", metavar="COLUMN", help="The column to explain, unless the format names one."
    ),
    click.option("--event", metavar="COLUMN", help="The target is a time, and this is 1 where it ended in an event."),
)

# Each of these reaches the selector as the parameter of the same name.
tuning_options = _together(
    click.option(
        "-k",
        "n_features_to_select",
        type=_count_or_fraction,
        metavar="N",
        help="Keep this many columns, or this fraction. By default the method decides.",
    ),
    click.option(
        "--alpha",
        type=click.FloatRange(0, 1, min_open=True),
        metavar="P",
        help="The accepted chance of a false finding; 0.05 by default.",
    ),
    click.option(
        "--effort",
        type=click.Choice(["quick", "normal", "thorough", "exhaustive"], case_sensitive=False),
        help="How far to search for groups.",
    ),
    click.option("--max-order", type=click.IntRange(1, 5), metavar="K", help="The largest group to search for."),
    click.option(
        "--keep",
        type=click.Choice(["useful", "minimal", "relevant"], case_sensitive=False),
        help="'minimal' keeps only what is confirmed, and 'relevant' the copies too.",
    ),
    click.option("--screen", metavar="METHOD", help="Shortlist columns for the group search with this method."),
    click.option(
        "--min-features",
        "min_features_to_select",
        type=click.IntRange(min=0),
        metavar="N",
        help="Keep at least this many, even without evidence.",
    ),
    click.option(
        "--set",
        "assignments",
        type=_assignment,
        metavar="NAME=VALUE",
        multiple=True,
        help="Any other parameter of the method, such as n_neighbors=5.",
    ),
    click.option("--seed", type=click.IntRange(min=0), metavar="N", default=0, help="For random draws; 0 by default."),
)

layout_options = _together(
    click.option("--id", "id_column", metavar="COLUMN", help="The column that names rows and joins the files."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook; by default the largest."),
    click.option(
        "--header",
        type=_header,
        default="auto",
        metavar="LINE",
        help="The line with the column names, from 1, or 'none'. By default it is found.",
    ),
    click.option("--transpose", is_flag=True, help="The file has a row per feature, as with genes."),
)

reading_options = _together(
    columns_option("--covariates", "Columns to adjust for."),
    click.option("--groups", metavar="COLUMN", help="Rows that share its value belong together, as one patient's do."),
    click.option("--weights", metavar="COLUMN", help="The rows' sampling weights."),
    columns_option("--ignore", "Columns to leave out."),
    columns_option("--categorical", "Columns of numbers that stand for categories."),
    columns_option("--numeric", "Columns to read as quantities, though they have few values."),
    click.option(
        "--task",
        type=click.Choice(["auto", "classification", "regression"], case_sensitive=False),
        default="auto",
        help="Whether the target is a class or a quantity.",
    ),
    _file_option("--pheno", "--target-file", "target_file", description="A second file that holds the target."),
    _file_option("--covar", "--covariate-file", "covariate_file", description="A second file, of covariates."),
    click.option(
        "--covar-name",
        "--covariate-columns",
        "covariate_columns",
        metavar="A,B,...",
        multiple=True,
        help="Take only these columns of the covariate file.",
    ),
    layout_options,
    click.option(
        "--min-allele-frequency",
        "--maf",
        type=click.FloatRange(0, 0.5),
        metavar="SHARE",
        help="Leave out variants whose minor allele is rarer.",
    ),
    click.option(
        "--min-call-rate",
        type=click.FloatRange(0, 1),
        metavar="SHARE",
        help="Leave out variants called in fewer samples.",
    ),
)


def _with_settings(command: Any) -> Any:
    """Apply the options that belong to no one command, before any file is read."""

    @wraps(command)
    def run(scheduler: str | None, **options: Any) -> None:
        from .settings import applied

        with applied(scheduler, **{name: options.pop(name) for name in ("checkpoint", "max_groups", "max_memory")}):
            command(**options)

    return run


running_options = _together(
    click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object."),
    click.option("--threads", type=POSITIVE, metavar="N", help="By default every core. Never changes the result."),
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, such as tcp://host:8786."),
    click.option(
        "--checkpoint",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="FOLDER",
        help="Record progress here, so that the same command goes on where it stopped.",
    ),
    click.option("--max-groups", type=_amount, metavar="N", help="The largest scan to start; 1e13 groups by default."),
    click.option(
        "--max-memory",
        type=_amount,
        metavar="BYTES",
        help="The largest matrix to build, such as 16GB; by default 3/4 of the memory.",
    ),
    _with_settings,
)
