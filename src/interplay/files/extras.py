"""Import the libraries that only some formats need."""

import importlib
from types import ModuleType

_PACKAGES = {"bed_reader": "bed-reader", "python_calamine": "python-calamine"}


def require(module: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = _PACKAGES.get(module, module.partition(".")[0])
        raise ImportError(f"This file format needs {package}: pip install {package}") from error
