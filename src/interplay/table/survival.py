"""A target that is the time to an event, which some rows have not had yet."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_EVENT_WORDS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "event", "dead", "died", "deceased"], 1.0),
    **dict.fromkeys(["0", "false", "f", "no", "n", "censored", "alive", "living"], 0.0),
}


class Survival(NamedTuple):
    times: np.ndarray
    events: np.ndarray  # False where the time is only how long the row was followed

    def take(self, rows: np.ndarray) -> Survival:
        return Survival(self.times[rows], self.events[rows])

    @property
    def ranks(self) -> np.ndarray:
        """Of each row's time among the distinct ones."""
        return np.unique(self.times, return_inverse=True)[1]

    def log_rank_scores(self) -> np.ndarray:
        """Each row's event, less Nelson and Aalen's cumulative hazard at its time. Early events score highest."""
        ranks = self.ranks
        at_risk = np.bincount(ranks)[::-1].cumsum()[::-1]
        return self.events - (np.bincount(ranks, self.events) / at_risk).cumsum()[ranks]


def is_survival(y: Any) -> bool:
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def as_survival(events: pd.Series, times: pd.Series) -> np.ndarray:
    """Two columns as the structured array that stands for a survival target."""
    fields = [(str(events.name), object), (str(times.name), object)]
    return np.rec.fromarrays([events.to_numpy(object), times.to_numpy(object)], fields)


def _read_events(values: pd.Series) -> np.ndarray:
    """1 for an event, 0 for none, and NaN for a gap. As in R, a column of 1 and 2 has 2 for an event."""
    codes, distinct = values.factorize()
    words = [str(value).strip().lower().removesuffix(".0") for value in distinct]
    meanings = {"1": 0.0, "2": 1.0} if set(words) == {"1", "2"} else _EVENT_WORDS
    if unknown := [word for word in words if word not in meanings]:
        raise ValueError(
            f"The event {values.name!r} must be 1 or true where it happened, and 0 or false where it has not yet; "
            f"got {unknown[0]!r:.60}."
        )
    return np.array([*(meanings[word] for word in words), np.nan])[codes]


def read_survival(y: np.ndarray) -> tuple[Survival, tuple[str, str], np.ndarray]:
    """The rows that have both an event and a time, the names of these two fields, and a mask of those rows."""
    if y.ndim != 1 or len(fields := y.dtype.names or ()) != 2:
        raise ValueError("A survival target is a structured array with two fields: the event, and the time.")
    event, time = sorted(fields, key=lambda name: y.dtype[name].kind != "b")
    events, given = _read_events(pd.Series(y[event], name=event)), pd.Series(y[time]).infer_objects()
    given = given.dt.total_seconds() if given.dtype.kind == "m" else given
    times = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    is_time = given.isna().to_numpy() | (np.isfinite(times) & (times >= 0) & (given.dtype.kind != "M"))
    if not is_time.all():
        raise ValueError(f"The time {time!r} must be a duration of 0 or more; got {given[is_time.argmin()]!s:.60}.")
    present = ~np.isnan(events + times)
    if not events[present].any():
        raise ValueError(f"No row has the event {event!r}, so no column can explain it.")
    return Survival(times[present], events[present] == 1), (event, time), present
