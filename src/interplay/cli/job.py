"""A user's files and column options in the form that the library takes, and as the JSON that records them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import click
import pandas as pd

from ..files import Dataset, check_destination, check_table_format, load_dataset, match_names
from ..files.contents import is_text
from ..files.names import listed, match_name, repeated
from ..files.reading import holds_genotypes
from ..report.wording import counted
from ..selectors.summary import as_json
from ..table import Target
from ..table.numerals import are_plain_numbers
from ..table.source import read_source
from ..table.survival import as_survival
from ..table.target import read_target
from .text import tell

PER_ROW = {"groups": "groups", "weights": "sample_weight"}  # each option, and what the library calls it


@dataclass
class Job:
    dataset: Dataset
    y: Any  # the target, as the library takes it
    target: Target
    options: dict[str, Any]  # those that said how to read the files
    notes: list[str] = field(default_factory=list)
    target_reading: str | None = None

    @classmethod
    def load(cls, file: Path, tables: Sequence[Path | None], texts: Sequence[Path | None], **options: Any) -> Self:
        """Read the files, once it is clear that `tables` and `texts` can be written afterwards."""
        _check_destinations(tables, texts, [file, options["target_file"], options["covariate_file"]])
        given = {name: value for name, value in options.items() if (value != "auto" if name == "header" else value)}
        given.pop("candidates", None)  # It says what to search, not how to read.
        named = [
            name for key in ("covariates", "candidates", "categorical", "numeric") for name in options.pop(key, ())
        ]
        about_rows = [name for key in PER_ROW if (name := options.pop(key))]
        event = [name] if (name := options.pop("event")) else []
        options["ignore"] = [*options["ignore"], *about_rows, *event]
        task = options.pop("task")
        if options.get("min_distance") and not holds_genotypes(file):
            raise click.UsageError("--min-distance needs a genotype file, which gives positions.")
        dataset = load_dataset(file, force_features=[*named, *event], lazy=True, **options)
        # A note may explain why the target is refused.
        for note in dataset.notes:
            tell(f"Note: {note}")
        y = dataset.target
        if event:
            y = as_survival(dataset.source.column(match_name(event[0], dataset.source.names)), y)
        return cls(dataset, y, read_target(y, len(y), task)[0], given, list(dataset.notes))

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
            tell(f"Note: {note}")

    @property
    def covariates(self) -> list[str]:
        return list(dict.fromkeys([*self.dataset.covariates, *self._named_by("covariates")]))

    @property
    def typing(self) -> dict[str, Any]:
        """The `categorical_features` and `task` to pass on."""
        categorical, numeric = self._named_by("categorical"), self._named_by("numeric")
        if both := sorted(set(categorical) & set(numeric)):
            raise click.UsageError(f"{listed(both)} cannot be both --categorical and --numeric.")
        texts = [] if self.is_sparse else [name for name in numeric if is_text(self.dataset.features.dtypes[name])]
        if words := [name for name in texts if not _spells_numbers(self.dataset.source.take([name]))]:
            raise ValueError(f"--numeric does not apply to {listed(words)}, read as text.")
        types = dict.fromkeys(self.keys([*self.dataset.categorical, *categorical]), True)
        task = "auto" if self.target.is_guessed or self.target.event_name else self.target.task  # The method decides.
        return {"categorical_features": types | dict.fromkeys(self.keys(numeric), False) or "auto", "task": task}

    @property
    def per_row(self) -> dict[str, pd.Series]:
        """The `groups` and `sample_weight` to pass on."""
        source, named = self.dataset.source, (key for key in PER_ROW if key in self.options)
        return {PER_ROW[key]: source.column(match_name(self.options[key], source.names)) for key in named}

    def take_notes(self, result: pd.DataFrame) -> None:
        """Say how the method read the target and the rows."""
        self.target_reading = result.attrs.get("target")
        for note in result.attrs.get("notes", ()):
            self.note(note)

    @property
    def is_sparse(self) -> bool:
        return self.dataset.source.sparse is not None

    def find(self, typed: Iterable[str]) -> list[str]:
        """The names of the features that a user typed."""
        names = match_names(typed, self.dataset.source.names)
        if others := sorted(set(names).difference(self.dataset.names if names else ())):
            raise ValueError(f"{listed(others)} is the target, an identifier or ignored, and so not a feature.")
        return names

    def keys(self, names: list[str]) -> list[Any]:
        """What the library calls these columns: a sparse matrix has only positions."""
        if not self.is_sparse or not names:
            return names
        return pd.Index(self.dataset.names, dtype=object).get_indexer(names).tolist()

    def names(self, keys: Iterable[Any]) -> tuple[str, ...]:
        return tuple(self.dataset.names[key] if self.is_sparse else key for key in keys)

    def describe(self) -> str:
        size = f"{counted(len(self.target.values), 'row')} and {counted(len(self.dataset.names), 'column')}"
        target = self.target_reading or f"{self.target.name}: {self.target.describe()}"
        return f"Read {size}. The target is {target}."

    def _named_by(self, option: str) -> list[str]:
        return self.find(self.options.get(option, ()))


def _spells_numbers(column: pd.DataFrame) -> bool:
    return all(map(are_plain_numbers, read_source(column).labels.values()))


def _check_destinations(tables: Sequence[Path | None], texts: Sequence[Path | None], inputs: list[Path | None]) -> None:
    paths = [path for path in (*tables, *texts) if path]
    if twice := repeated(str(path.resolve()) for path in paths):
        raise click.UsageError(f"Two results would be written to {twice[0]}.")
    for path in paths:
        check_destination(path, inputs)
    for path in filter(None, tables):
        check_table_format(path)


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
