"""Checks of what a selector is asked for."""

from numbers import Real
from typing import Any

from sklearn.utils import check_scalar


def check_number(value: Any, name: str, kind: type = Real, **bounds: Any) -> Any:
    """scikit-learn's `check_scalar`, which by itself lets NaN pass every bound."""
    if isinstance(value, Real) and value != value:
        raise ValueError(f"{name} must be a number; got NaN.")
    return check_scalar(value, name, kind, **bounds)
