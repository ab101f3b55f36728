"""Print a result as one JSON object."""

import json
import math
from importlib.metadata import version
from typing import Any

import click
import numpy as np
import pandas as pd

from .job import Job


def print_document(job: Job, parameters: dict[str, Any], seed: int | None, **result: Any) -> None:
    document = {
        "version": version("interplay"),
        "command": click.get_current_context().command.name,
        "input": {
            "files": job.dataset.inputs,
            "target": job.target.name,
            "task": job.task,
            "rows": len(job.target.values),
            "rows_left_out": job.target.n_left_out,
            "columns": len(job.dataset.names),
            "identifiers": job.dataset.identifiers.columns.tolist(),
            "options": job.options,
        },
        "parameters": parameters,
        "seed": seed,
        **result,
        "notes": job.notes,
    }
    click.echo(json.dumps(_plain(document), allow_nan=False, default=str))


def _plain(value: Any) -> Any:
    """A frame becomes a list of objects, and a number that JSON lacks becomes null."""
    if isinstance(value, pd.DataFrame):
        return _plain(value.to_dict("records"))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return _plain(value.item())
    return None if isinstance(value, float) and not math.isfinite(value) else value
