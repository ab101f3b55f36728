"""`interplay select`."""

from pathlib import Path
from typing import Any

import click
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from ..files import write_frame, write_selection
from ..files.names import listed
from ..interactions.verdicts import COVARIATE
from ..methods import method_label
from ..report.check import Check
from ..report.wording import counted, p_value, percent
from ..selectors.summary import describe_selection
from .apply import ALLELES
from .genotypes import note_sex_linkage, with_loci, write_name_list
from .job import PER_ROW, Job, print_document
from .tables import show_groups, show_table, show_tags
from .text import say, tell_written
from .tuning import adapt, make_selectors
from .working import working

_MOST_KEPT_SHOWN, _MOST_DROPPED_SHOWN, _MOST_GROUPS_SHOWN = 50, 10, 20
_SHOWN_FIELDS = ["rank", "feature", "chromosome", "position", "type", "importance", "p_adjusted", "verdict"]


def run(
    method: str,
    output: Path | None,
    report: Path | None,
    summary: Path | None,
    names: Path | None,
    check: bool,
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
    scores = _held_out_scores(selector, job, seed) if check else None

    if output:
        write_selection(job.dataset, [*selected, *filter(None, [job.target.event_name])], output)
    if summary:
        write_frame(findings["ranking"], summary)
    if names:
        write_name_list(selected, job, names)
    if report:
        selector.report(report, notes=job.notes, names=job.dataset.names, check=scores)
    if as_json:
        findings |= {} if scores is None else {"check": {**scores.attrs, "scores": scores}}
        parameters = selector.get_params(deep=False)
        print_document(job, parameters, parameters.get("random_state"), **findings)
    else:
        _show(job, method_label(selector), findings)
        if scores is not None:
            say()
            say((result := Check.of(scores)).conclusion)
            say(result.method)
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


def _held_out_scores(selector: Any, job: Job, seed: int) -> pd.DataFrame | None:
    """A check that cannot be made must not cost the selection."""
    from ..evaluation import compare  # Its models take long to import.

    has_two_classes = job.target.labels is not None and len(job.target.labels) == 2
    settings = {"scoring": "roc_auc" if has_two_classes else None, "random_state": seed, "n_jobs": selector.n_jobs}
    try:
        with working(job):
            return compare(job.dataset.features, job.y, [selector], **settings, **job.typing, **job.per_row)
    except ValueError as error:
        job.note(f"The check could not be made. {error}")
        return None


def _show(job: Job, method: str, findings: dict[str, Any]) -> None:
    ranking = findings["ranking"]
    if "confirmed" in ranking:
        ranking = ranking.assign(importance=ranking["importance"].map(percent))
    if "p_adjusted" in ranking:
        ranking = ranking.assign(p_adjusted=ranking["p_adjusted"].map(p_value).str.replace("−", "-"))
    is_covariate = ranking["verdict"] == COVARIATE
    covariates, ranking = ranking["feature"][is_covariate].tolist(), ranking[~is_covariate]
    kept, dropped = ranking[ranking["kept"]], ranking[~ranking["kept"]]
    say(job.describe())
    if kept.empty:
        say(f"{method} kept nothing: no column shows enough evidence. To take the best anyway, give -k.")
    else:
        say(f"{method} kept {len(kept):,} of {counted(len(ranking), 'column')}.")
    if covariates:
        say(f"The results allow for {listed(covariates)}. Covariates stay in the table, and are not counted.")
    if "confirmed" in ranking:
        say("Importance is the share of the target's variance that a column explains.")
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
