"""The default selector."""

from .selector import InteractionSelector, NothingSelectedWarning

__all__ = ["InteractionSelector", "NothingSelectedWarning"]
