"""The default selector."""

from .leakage import LeakageWarning
from .selector import InteractionSelector, NothingSelectedWarning

__all__ = ["InteractionSelector", "LeakageWarning", "NothingSelectedWarning"]
