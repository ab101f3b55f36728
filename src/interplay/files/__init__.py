"""Users' files in, and reduced tables out."""

from ..execution.atomic import write_text
from ..table import LazyTable
from .dataset import Dataset, load_dataset
from .names import match_name, match_names
from .reading import read_table
from .storage import check_destination
from .writing import check_table_format, write_frame, write_names, write_selection

__all__ = [
    "Dataset",
    "LazyTable",
    "check_destination",
    "check_table_format",
    "load_dataset",
    "match_name",
    "match_names",
    "read_table",
    "write_frame",
    "write_names",
    "write_selection",
    "write_text",
]
