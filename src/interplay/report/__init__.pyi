from .intervals import Interval as Interval
from .intervals import IntervalTable as IntervalTable
from .intervals import interval_report as interval_report
from .page import Report as Report
from .selection_page import selection_report as selection_report
from .study_page import study_report as study_report
