"""Read dates as people write them."""

import re
from collections.abc import Sequence
from itertools import product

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
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_NOT_PUNCTUATION = re.compile(r"[^-/.,:]")
_PUNCTUATION = {day + time: _NOT_PUNCTUATION.sub("", day + time) for day, time in product(_DAYS, _TIMES)}


def looks_like_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def date_readings(texts: Sequence[str]) -> list[pd.DatetimeIndex]:
    """Return each different way to read all of `texts` as dates in one format."""
    found: list[pd.DatetimeIndex] = []
    punctuation = _NOT_PUNCTUATION.sub("", texts[0])
    for date_format in ["ISO8601", *(each for each, marks in _PUNCTUATION.items() if marks == punctuation)]:
        try:
            dates = parse_dates(texts, date_format)
        except ValueError:
            continue
        if not any(dates.equals(other) for other in found):
            found.append(dates)
    return found


def parse_dates(texts: Sequence[str | None], date_format: str) -> pd.DatetimeIndex:
    """Parse in one format, moving times that name a zone to UTC."""
    return pd.to_datetime(list(texts), format=date_format, utc=True, cache=False).tz_localize(None)
