"""What the user has chosen for the project's report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

REPORT_FORMATS = {"pdf": "PDF document", "docx": "Word document", "html": "Web page"}


class Section(StrEnum):
    """What a report can do without. The results and the verdict of a fit are not among them."""

    ANALYSES = "analyses"
    CORRELATIONS = "correlations"
    COMPARISONS = "comparisons"
    METHODS = "methods"
    DATA = "data"
    RECORD = "record"


@dataclass(frozen=True)
class ReportSetup:
    title: str = ""
    """Empty leaves it to the program."""
    author: str = ""
    notes: str = ""
    ticks: Mapping[str, bool] = field(default_factory=dict)
    """Of the fits and the figures that the user has ticked or unticked, by ``Topic.key``."""
    omitted: tuple[Section, ...] = ()
    file_format: str = "pdf"
