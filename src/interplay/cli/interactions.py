"""`interplay interactions`."""

from itertools import chain
from pathlib import Path
from typing import Any

import click
import pandas as pd

from ..files import write_frame
from ..interactions.listing import find_interactions
from ..report.wording import counted
from .document import print_document
from .genotypes import far_apart, note_sex_linkage, with_loci, write_name_list
from .job import Job
from .tables import show_groups
from .text import say, tell_written
from .working import working

_SIGNIFICANCE = 0.05


def run(
    order: int,
    top: int,
    rank_by: str,
    test: str,
    candidates: tuple[str, ...],
    min_distance: int | None,
    output: Path | None,
    names: Path | None,
    as_json: bool,
    threads: int | None,
    **reading: Any,
) -> None:
    job = Job.load(tables=[output], texts=[names], candidates=candidates, **reading)
    if min_distance and job.dataset.variants is None:
        raise click.UsageError("--min-distance needs a genotype file, which gives positions.")
    columns = {"candidates": job.find(candidates), "covariates": job.covariates}
    settings = {"order": order, "rank_by": rank_by, "test": test, **job.typing}

    def search(count: int) -> pd.DataFrame:
        keys: dict[str, Any] = {role: job.keys(members) or None for role, members in columns.items()}
        X, y = job.dataset.features, job.y
        found = find_interactions(X, y, top=count, n_jobs=threads or -1, **keys, **settings, **job.per_row)
        return named_groups(found, job)

    with working(job):
        groups = far_apart(search, top, min_distance) if min_distance else search(top)
    job.take_notes(groups)
    note_sex_linkage(chain.from_iterable(groups["features"][groups["p_adjusted"] <= _SIGNIFICANCE]), job)

    if output:
        write_frame(groups, output)
    if names:
        write_name_list(chain.from_iterable(groups["features"]), job, names)
    if as_json:
        parameters = {**settings, **columns, "top": top, "min_distance": min_distance}
        print_document(job, parameters, seed=None, interactions=groups)
    else:
        _show(job, groups, order)
    tell_written(output, names)


def named_groups(groups: pd.DataFrame, job: Job) -> pd.DataFrame:
    return with_loci(groups.assign(features=groups["features"].map(job.names)), "features", job.dataset)


def _show(job: Job, groups: pd.DataFrame, order: int) -> None:
    say(job.describe())
    if groups.empty:
        say(f"There is no group of {order} columns to list.")
        return
    n_significant = int((groups["p_adjusted"] <= _SIGNIFICANCE).sum())
    verb = "are" if n_significant > 1 else "is"
    say(
        f"Of the best {counted(len(groups), 'group')} of {order} columns, {n_significant or 'none'} {verb} significant "
        f"at {_SIGNIFICANCE} after correcting for the whole search."
    )
    show_groups("Groups (information and synergy in bits)", groups)
