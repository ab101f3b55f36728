"""`interplay compare`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from ..evaluation import ALL_COLUMNS, NO_COLUMNS, compare
from ..files import write_frame
from ..methods import method_label
from ..report import Interval, IntervalTable, interval_report
from .job import Job, print_document
from .tables import show_table
from .text import say, tell_written
from .tuning import adapt, make_selectors
from .working import working

_LEGEND = (
    "Columns: how many were kept, on average. Stability: 1 if all folds agree on them, about 0 if by chance. "
    "Seconds: of one selection."
)


def run(
    methods: tuple[str, ...],
    folds: int,
    scoring: str | None,
    output: Path | None,
    report: Path | None,
    seed: int,
    as_json: bool,
    threads: int | None,
    **options: Any,
) -> None:
    selectors = make_selectors(",".join(methods).strip(",").split(","), options)
    job = Job.load(tables=[output], texts=[report], **options)
    labelled = {method_label(selector): adapt(selector, job, seed, threads) for selector in selectors}
    with working(job):
        X, y = job.dataset.features, job.y
        settings = {"cv": folds, "scoring": scoring, "n_jobs": threads or -1, "random_state": seed, **job.typing}
        scores = compare(X, y, labelled, **settings, **job.per_row)
    job.take_notes(scores)

    lead = [job.describe(), _conclusion(scores)]
    title = f"Mean {scores.attrs['scoring']} ± standard deviation over {folds} folds"
    if output:
        write_frame(scores, output)
    if report:
        rows = _by_method(scores, lambda score, spread: Interval(score, score - spread, score + spread))
        chance = scores.loc[scores["method"] == NO_COLUMNS, "score"].iloc[0]
        table = IntervalTable(title, rows, f"The dashed line is the score with no columns. {_LEGEND}", chance)
        interval_report("Did selecting help?", [table], lead=lead, notes=job.notes).save(report)
    if as_json:
        tuned = {label: selector.get_params(deep=False) for label, selector in labelled.items()}
        print_document(job, {"scoring": scores.attrs["scoring"], "folds": folds, "methods": tuned}, seed, scores=scores)
    else:
        for sentence in lead:
            say(sentence)
        show_table(title, pd.DataFrame(_by_method(scores, "{:.3f} ± {:.3f}".format)))
        say()
        say(_LEGEND)
    tell_written(output, report)


def _by_method(scores: pd.DataFrame, estimate: Callable[[float, float], Any]) -> list[dict[str, Any]]:
    """A row per method, with a cell per model."""
    return [
        {
            "method": method,
            **{row.model: estimate(row.score, row.spread) for row in rows.itertuples()},
            **rows.iloc[0][["columns", "stability", "seconds"]],
        }
        for method, rows in scores.round({"stability": 3}).groupby("method", sort=False)
    ]


def _conclusion(scores: pd.DataFrame) -> str:
    """Set the best result with selection beside the best without."""
    ranked = scores.dropna(subset="score").sort_values(["score", "columns"], ascending=[False, True])
    best = {row.method: row for row in ranked.drop_duplicates("method").itertuples()}
    everything, chance = best.pop(ALL_COLUMNS, None), best.pop(NO_COLUMNS, None)
    if not (best and everything and chance):
        return "This score is not defined in every fold."
    winner = next(iter(best.values()))
    # The best of many scores strays further above chance than a single one does.
    if all(row.score - chance.score <= 2 * row.spread for row in (winner, everything)):
        return f"No model does clearly better than guessing ({chance.score:.3f}), with selection or without."
    gain, spread = winner.score - everything.score, max(winner.spread, everything.spread)
    verdict = "helped" if gain > spread else "hurt" if gain < -spread else "made no clear difference to the score"
    return (
        f"Selecting {verdict}: at best {winner.score:.3f} ({winner.method}, {winner.model}), "
        f"against {everything.score:.3f} with all columns ({everything.model})."
    )
