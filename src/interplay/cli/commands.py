"""Each command's options and help. Its work is in the module of the same name."""

from pathlib import Path
from typing import Any

import click

from ..methods import COMPARED_METHODS, DEFAULT_METHOD, method_names
from .failures import Program
from .options import (
    FILE,
    GROUP_SIZE,
    POSITIVE,
    columns_option,
    distance,
    layout_options,
    reading_options,
    running_options,
    target_options,
    tuning_options,
)

_report_option = click.option("--report", type=FILE, help="Write an HTML page that explains the result.")
_distance_option = click.option(
    "--min-distance",
    type=distance,
    metavar="BASES",
    help="Genotypes: leave out groups with two variants nearer than this, such as 1Mb.",
)


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="interplay", prog_name="interplay")
def main() -> None:
    """Find the columns of a table that matter for a target, even those that only matter together.

    Reads CSV and TSV (compressed too, or - for standard input), Excel, Parquet, Feather, ARFF, MATLAB, svmlight and
    PLINK files.

    \b
    Examples:
      interplay select patients.csv --target responded --report report.html
      interplay interactions study.bed --top 20
      interplay compare patients.csv --target responded
    """


@main.command()
@target_options
@click.option(
    "-m",
    "--method",
    metavar="NAME",
    default=DEFAULT_METHOD,
    help=f"One of {', '.join(method_names())}; {DEFAULT_METHOD} by default.",
)
@click.option("-o", "--output", type=FILE, help="Write the identifiers, the kept columns and the target.")
@_report_option
@click.option(
    "--check", is_flag=True, help="Score the kept columns and all columns on held-out rows. Selects 5 more times."
)
@click.option("--summary", type=FILE, help="Write a table with a verdict on every column.")
@click.option("--names", type=FILE, help="Write the kept names, one a line, as plink --extract takes them.")
@_distance_option
@tuning_options
@reading_options
@running_options
def select(**options: Any) -> None:
    """Keep the columns that matter, and show why.

    \b
    Examples:
      interplay select patients.csv --target responded
      interplay select patients.xlsx --target responded --output kept.xlsx --report report.html
      interplay select genes.tsv --transpose --target-file samples.csv --target status --method mrmr -k 20
      interplay select study.bed --covariate-file study.cov --maf 0.05 --names kept.txt
    """
    from .select import run

    run(**options)


@main.command()
@click.argument("selection", type=FILE)
@click.argument("file", type=click.Path(readable=False, allow_dash=True, path_type=Path))
@click.option(
    "-o", "--output", type=FILE, required=True, help="Write the identifiers, the kept columns and any target."
)
@click.option("--covar", "--covariate-file", "covariate_file", type=FILE, help="A second file, of kept covariates.")
@layout_options
def apply(**options: Any) -> None:
    """Keep the columns of an earlier selection in another file.

    SELECTION is what select --json printed. The file may have its columns in any order, others too, and no target.

    \b
    Examples:
      interplay select patients.csv --target responded --json > selection.json
      interplay apply selection.json new_patients.csv --output kept.csv
    """
    from .apply import run

    run(**options)


@main.command()
@target_options
@click.option("--order", type=GROUP_SIZE, metavar="K", default=2, help="The size of a group, from 2 (default) to 5.")
@click.option("--top", type=POSITIVE, metavar="N", default=20, help="How many groups to list; 20 by default.")
@click.option(
    "--max-p",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="P",
    help="List every group under this p-value instead.",
)
@click.option("--rank-by", type=click.Choice(["p_value", "synergy"]), default="p_value", help="What orders the groups.")
@click.option(
    "--test",
    type=click.Choice(["any", "product", "boost"], case_sensitive=False),
    default="any",
    help="Any kind of interaction (default), the product of the values, or PLINK's unadjusted BOOST test.",
)
@columns_option("--candidates", "Only groups that hold one of these columns.")
@click.option("--only", type=FILE, help="Test just the groups in this file, such as an earlier --output.")
@_distance_option
@_report_option
@click.option("-o", "--output", type=FILE, help="Write the groups as a table.")
@click.option("--names", type=FILE, help="Write the groups' members, one a line, as plink --extract takes them.")
@reading_options
@running_options
def interactions(**options: Any) -> None:
    """Test every pair, or larger group, for a joint effect.

    \b
    Examples:
      interplay interactions patients.csv --target responded
      interplay interactions patients.csv --target responded --order 3 --top 50 --output triples.csv
      interplay interactions study.bed --maf 0.05 --output pairs.tsv --report study.html
      interplay interactions second.bed --only pairs.tsv
    """
    from .interactions import run

    run(**options)


@main.command()
@target_options
@click.option(
    "-m",
    "--methods",
    metavar="A,B,...",
    default=[",".join(COMPARED_METHODS)],
    multiple=True,
    help=f"Any that select takes; by default {', '.join(COMPARED_METHODS)}.",
)
@click.option("--folds", type=click.IntRange(min=2), metavar="N", default=5, help="Of cross-validation; 5 by default.")
@click.option("--scoring", metavar="NAME", help="A scikit-learn score; by default accuracy, or r2 for a quantity.")
@click.option("-o", "--output", type=FILE, help="Write the scores as a table.")
@_report_option
@tuning_options
@reading_options
@running_options
def compare(**options: Any) -> None:
    """Check by cross-validation whether selecting helps.

    A method's option, such as --effort, goes to those methods that take it.

    \b
    Examples:
      interplay compare patients.csv --target responded
      interplay compare patients.csv --target responded --methods cfs,jmi,relieff -k 5 --report compare.html
    """
    from .compare import run

    run(**options)
