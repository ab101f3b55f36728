"""The one place where a user's array, sparse matrix or frame becomes typed columns, codes and bit planes."""

from .encode import read_data, read_features, read_separate_columns, take_rows
from .lazy import LazyTable
from .table import Table
from .target import Target, sample_rows

__all__ = [
    "LazyTable",
    "Table",
    "Target",
    "read_data",
    "read_features",
    "read_separate_columns",
    "sample_rows",
    "take_rows",
]
