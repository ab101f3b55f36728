"""Turn method names and options into selectors."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from ..methods import make_selector, method_label, set_known
from .job import Job

_PARAMETERS = ("n_features_to_select", "alpha", "effort", "max_order", "keep", "screen", "min_features_to_select")


def make_selectors(names: Iterable[str], options: dict[str, Any]) -> list[Any]:
    """Take the tuning options out of `options`, and give each to the methods that have such a parameter."""
    flags = {option.name: option.opts[-1] for option in click.get_current_context().command.params}
    tuned = {name: value for name in _PARAMETERS if (value := options.pop(name)) is not None}
    assigned = dict(options.pop("assignments"))
    try:
        selectors = [make_selector(name) for name in names]
        if "screen" in tuned:
            tuned["screen"] = make_selector(tuned["screen"])
    except ValueError as error:
        raise click.UsageError(str(error)) from None

    needs = {flags[name]: name for name in tuned} | {f"--set {name}": name for name in assigned}
    needs |= {flags[name]: "covariates" for name in ("covariates", "covariate_file") if options[name]}
    _require_takers(selectors, needs)
    return [set_known(selector, **tuned | assigned) for selector in selectors]


def _require_takers(selectors: Sequence[Any], needs: Mapping[str, str]) -> None:
    for flag, parameter in needs.items():
        if not any(parameter in selector.get_params() for selector in selectors):
            raise click.UsageError(f"{flag} does not apply to {' or '.join(map(method_label, selectors))}.")


def adapt(selector: Any, job: Job, seed: int, threads: int | None) -> Any:
    """Set what depends on the files, and what every method accepts."""
    covariates = {"covariates": job.keys(job.covariates)} if job.covariates else {}
    return set_known(selector, **job.typing, **covariates, random_state=seed, n_jobs=threads or -1)
