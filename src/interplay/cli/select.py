"""`interplay select`."""

from pathlib import Path
from typing import Any

import click
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from ..files import write_frame, write_selection
from ..methods import method_label
from ..report.wording import counted
from ..selectors.document import describe_selection
from .apply import ALLELES
from .document import print_document
from .genotypes import note_sex_linkage, with_loci, write_name_list
from .job import PER_ROW, Job
from .tables import show_groups, show_table, show_tags
from .text import say, tell_written
from .tuning import adapt, make_selectors
from .working import working

_MOST_KEPT_SHOWN, _MOST_DROPPED_SHOWN, _MOST_GROUPS_SHOWN = 50, 10, 20
_SHOWN_FIELDS = ["rank", "feature", "chromosome", "position", "type", "importance", "verdict"]


def run(
    method: str,
    output: Path | None,
    report: Path | None,
    summary: Path | None,
    names: Path | None,
    seed: int,
    as_json: bool,
    threads: int | None,
    **options: Any,
) -> None:
    (selector,) = make_selectors([method], options)
    for option, parameter in PER_ROW.items():
        if options[option] and not has_fit_parameter(selector, parameter):
            raise click.UsageError(f"--{option} does not apply to {method_label(selector)}.")
    job = Job.load(tables=[output, summary], texts=[report, names], **options)
    with working(job):
        adapt(selector, job, seed, threads).fit(job.dataset.features, job.y, **job.per_row)
    findings = _findings(selector, job)
    selected = findings["selected"]
    note_sex_linkage(selected, job)

    if output:
        write_selection(job.dataset, [*selected, *filter(None, [job.target.event_name])], output)
    if summary:
        write_frame(findings["ranking"], summary)
    if names:
        write_name_list(selected, job, names)
    if report:
        selector.report(report, notes=job.notes, names=job.dataset.names)
    if as_json:
        parameters = selector.get_params(deep=False)
        print_document(job, parameters, parameters.get("random_state"), **findings)
    else:
        _show(job, method_label(selector), findings)
    tell_written(output, summary, names, report)


def _findings(selector: Any, job: Job) -> dict[str, Any]:
    """All that the method found out, under the file's own names."""
    findings, variants = describe_selection(selector, job.dataset.names), job.dataset.variants
    job.take_notes(findings["ranking"])
    findings["ranking"] = with_loci(findings["ranking"], job.dataset)
    if variants is not None:
        kept = variants[variants["name"].isin(findings["selected"])]
        findings["alleles"] = dict(zip(kept["name"], kept[ALLELES].to_numpy(), strict=True))
    return findings


def _show(job: Job, method: str, findings: dict[str, Any]) -> None:
    ranking = findings["ranking"]
    kept, dropped = ranking[ranking["kept"]], ranking[~ranking["kept"]]
    say(job.describe())
    if kept.empty:
        say(f"{method} kept nothing: no column shows enough evidence. To take the best anyway, give -k.")
    else:
        say(f"{method} kept {len(kept):,} of {counted(len(ranking), 'column')}.")
    _show_columns("Kept", kept, _MOST_KEPT_SHOWN)
    if len(groups := findings.get("interactions", pd.DataFrame())):
        show_groups(_title("Interactions", groups, _MOST_GROUPS_SHOWN), groups.head(_MOST_GROUPS_SHOWN))
    show_tags(findings.get("possible_tags", []))
    _show_columns("Not kept", dropped, _MOST_DROPPED_SHOWN)
    if "search" in findings:
        show_table("Search", findings["search"])


def _show_columns(title: str, columns: pd.DataFrame, most: int) -> None:
    if len(columns):
        show_table(_title(title, columns, most), columns.head(most).filter(_SHOWN_FIELDS))


def _title(title: str, rows: pd.DataFrame, most: int) -> str:
    return title if len(rows) <= most else f"{title} (the best {most} of {len(rows):,})"
