"""Plain data to SVG and HTML. Nothing here knows a selector."""

from .intervals import Interval, IntervalTable, interval_report
from .page import Report
from .selection import selection_report

__all__ = ["Interval", "IntervalTable", "Report", "interval_report", "selection_report"]
