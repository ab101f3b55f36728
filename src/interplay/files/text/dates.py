"""Read dates as people write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd

_DATE = re.compile(r"(\d{1,4}[-/. ](\d\d?|[a-z]{3,9})[-/. ]|[a-z]{3,9} \d\d?, )\d{1,4}([T ]\d\d?:\d\d.*)?", re.I)
_DAYS = [
    *(f"%Y{mark}%m{mark}%d" for mark in "/."),
    *(f"%d.%m.{year}" for year in ("%Y", "%y")),
    *(
        f"{first}{mark}{second}{mark}{year}"
        for (first, second), mark, year in product([("%d", "%m"), ("%m", "%d")], "/-", ("%Y", "%y"))
    ),
    *(f"%d{mark}{month}{mark}{year}" for mark, month, year in product(" -", ("%b", "%B"), ("%Y", "%y"))),
    *(f"{month} %d, %Y" for month in ("%b", "%B")),
]
_FIRST_SHORT_YEAR = 1930  # as in Excel
_MOST_SHORT_YEARS = 90  # A wider spread means that the years run on across that turn.
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_NOT_PUNCTUATION = re.compile(r"[^-/.,:]")
_PUNCTUATION = {day + time: _NOT_PUNCTUATION.sub("", day + time) for day, time in product(_DAYS, _TIMES)}


def looks_like_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def read_dates(texts: Sequence[str | None]) -> tuple[np.ndarray | None, int | None, str]:
    """Return the dates, if one format fits them all. If their reading is in doubt, return a position and the doubt."""
    found: list[pd.DatetimeIndex] = []
    if (first := next(filter(None, texts), None)) is None:
        return None, None, ""
    punctuation = _NOT_PUNCTUATION.sub("", first)
    for date_format in ["ISO8601", *(each for each, marks in _PUNCTUATION.items() if marks == punctuation)]:
        with suppress(ValueError):
            found.append(parse_dates(texts, date_format, _FIRST_SHORT_YEAR))
            if (differs := found[0].asi8 != found[-1].asi8).any():
                return None, int(differs.argmax()), "could have the day or the month first"
            years = found[-1].year
            if "%y" in date_format and years.max() - years.min() > _MOST_SHORT_YEARS:
                return None, int(years.argmin()), "could lie in either of two centuries"
    return found[0].to_numpy() if found else None, None, ""


def parse_dates(texts: Sequence[str | None], date_format: str, first_short_year: int) -> pd.DatetimeIndex:
    """Parse in one format, moving times that name a zone to UTC. Two-digit years count from `first_short_year`."""
    dates = pd.to_datetime(list(texts), format=date_format, utc=True, cache=False).tz_localize(None)
    if "%y" in date_format:  # Python's own century starts in 1969.
        dates = dates.where(dates.year < first_short_year + 100, dates - pd.DateOffset(years=100))
    return dates
