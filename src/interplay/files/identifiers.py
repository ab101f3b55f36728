"""Find the columns of a file that name its rows."""

import numpy as np

from ..table.identifiers import has_identifier_name, is_identifier, names_the_rows, rise_by_one
from ..table.source import read_source
from .contents import HEAD_ROWS, Contents


def find_identifiers(contents: Contents) -> list[str]:
    """Return the columns that the format calls identifiers, and those that a selector would, in the file's order."""
    names, faulty = contents.head.columns.tolist(), contents.faults
    texts = {text.name for text in contents.text_columns() if names_the_rows(text.nunique(), text.count())}
    # Measurements that a fault has left as text are distinct too.
    suspects = texts.difference(faulty).union(find_counters(contents), filter(has_identifier_name, names))
    columns = {name: contents.take([name]).astype({name: "category"} if name in faulty else {}) for name in suspects}
    found = {name for name, column in columns.items() if is_identifier(read_source(column), 0)}
    return [name for name in names if name in found or name in contents.identifiers]


def find_counters(contents: Contents) -> list[str]:
    """Return the columns that rise by one a row. They may be row numbers as well as days or years."""
    numbers = contents.head.select_dtypes(include=["integer", "floating"], exclude="timedelta")
    top = numbers.to_numpy(float, na_value=np.nan).T
    rising = numbers.columns[rise_by_one(top)] if len(contents.frame) > HEAD_ROWS else []
    return [name for name in rising if rise_by_one(contents.column(name).to_numpy(float, na_value=np.nan))]
