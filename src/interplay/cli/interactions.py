"""`interplay interactions`."""

from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from ..files import check_destination, write_frame
from ..files.groups import read_groups
from ..interactions.listing import SIGNIFICANCE, find_interactions
from ..report.wording import counted
from .genotypes import note_sex_linkage, write_name_list
from .job import Job, print_document
from .tables import show_groups, show_tags
from .text import say, tell_written
from .working import working


def run(
    order: int,
    top: int,
    max_p: float | None,
    rank_by: str,
    test: str,
    candidates: tuple[str, ...],
    only: Path | None,
    output: Path | None,
    report: Path | None,
    names: Path | None,
    as_json: bool,
    threads: int | None,
    **reading: Any,
) -> None:
    for path in filter(None, (output, report, names)):
        check_destination(path, [only])
    earlier = None if only is None else read_groups(only)
    job = Job.load(tables=[output], texts=[names, report], candidates=candidates, **reading)
    if earlier is not None and job.dataset.variants is None:
        earlier["features"] = [job.keys(job.find(members)) for members in earlier["features"]]
    columns = {"candidates": job.find(candidates), "covariates": job.covariates}
    settings = {"order": order, "top": top, "max_p": max_p, "rank_by": rank_by, "test": test, **job.typing}
    keys: dict[str, Any] = {role: job.keys(members) or None for role, members in columns.items()}
    if test == "boost" and not (reading["covariates"] or reading["covariate_file"]):
        keys["covariates"] = None  # Sex, which nobody asked for, is no reason to refuse the unadjusted test.
    with working(job):
        X, y = job.dataset.features, job.y
        groups = find_interactions(
            X, y, only=earlier, report=report, n_jobs=threads or -1, **keys, **settings, **job.per_row
        )
    job.take_notes(groups)
    groups["features"] = groups["features"].map(job.names)
    note_sex_linkage(chain.from_iterable(groups["features"][groups["p_adjusted"] <= SIGNIFICANCE]), job)
    tags = {key: value for key, value in groups.attrs.items() if key == "possible_tags"}

    if output:
        write_frame(_with_tags(groups), output)
    if names:
        write_name_list(chain.from_iterable(groups["features"]), job, names)
    if as_json:
        parameters = {**settings, **columns, "only": only, "min_distance": reading["min_distance"]}
        print_document(job, parameters, seed=None, interactions=groups, **tags)
    else:
        _show(job, groups, order, max_p, only)
        show_tags(tags.get("possible_tags", []))
    tell_written(output, names, report)


def _with_tags(groups: pd.DataFrame) -> pd.DataFrame:
    """Add the groups that linkage may explain after the others, and a column that tells the two apart."""
    if (tags := groups.attrs.get("possible_tags")) is None:
        return groups
    parts = [groups.assign(possible_tag=False), *([pd.DataFrame(tags).assign(possible_tag=True)] if tags else [])]
    return pd.concat(parts, ignore_index=True)


def _show(job: Job, groups: pd.DataFrame, order: int, max_p: float | None, only: Path | None) -> None:
    say(job.describe())
    kind = f"from {only.name}" if only else f"of {order} columns"
    kind += "" if max_p is None else f" under a p-value of {max_p:g}"
    if groups.empty:
        say(f"There is no group {kind} to list.")
        return
    n_significant = int((groups["p_adjusted"] <= SIGNIFICANCE).sum())
    say(
        f"Of the {'' if only or max_p else 'best '}{counted(len(groups), 'group')} {kind}, {n_significant or 'none'} "
        f"{'are' if n_significant > 1 else 'is'} significant at {SIGNIFICANCE} after correcting for "
        f"{'their number' if only else 'the whole search'}."
    )
    if "same_sign" in groups:
        say(f"The effect has its earlier sign in {groups['same_sign'].sum():,} of {groups['same_sign'].count():,}.")
    show_groups("Groups" if job.dataset.variants is not None else "Groups (information and synergy in bits)", groups)
