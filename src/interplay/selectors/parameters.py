"""Checks of what a selector is asked for."""

from numbers import Real
from typing import Any

lazy from sklearn.utils import check_scalar  # Only a check of a number loads it.

from ..execution import current_settings

_GROUPS_PER_STEP = 100  # A step of a search costs about as much as to scan so many groups.


def check_number(value: Any, name: str, kind: type = Real, **bounds: Any) -> Any:
    """scikit-learn's `check_scalar`, which by itself lets NaN pass every bound."""
    if isinstance(value, Real) and value != value:
        raise ValueError(f"{name} must be a number; got NaN.")
    return check_scalar(value, name, kind, **bounds)


def refuse_long_search(subject: str, n_steps: float, unit: str, advice: str) -> None:
    """Refuse work that equals a scan past `max_groups`. `subject` opens a sentence, and `advice` is a whole one."""
    limit = current_settings().max_groups / _GROUPS_PER_STEP
    if n_steps > limit:
        raise ValueError(
            f"{subject} take {n_steps:.1e} {unit}, and the limit is {limit:.1e}. {advice} "
            f"config_context(max_groups=...) or --max-groups raises the limit, which is 1/{_GROUPS_PER_STEP} of it."
        )
