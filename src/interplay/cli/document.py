"""Print a result as one JSON object."""

from typing import Any

import click

from ..selectors.document import as_json
from .job import Job


def print_document(job: Job, parameters: dict[str, Any], seed: int | None, **result: Any) -> None:
    source = {
        "files": job.dataset.inputs,
        "target": job.target.name,
        "event": job.target.event_name,
        "task": job.target.task,
        "rows": len(job.target.values),
        "rows_left_out": job.target.n_left_out,
        "columns": len(job.dataset.names),
        "identifiers": job.dataset.identifiers.columns.tolist(),
        "options": job.options,
    }
    command = str(click.get_current_context().command.name)
    click.echo(as_json(command, input=source, parameters=parameters, seed=seed, **result, notes=job.notes))
