"""The members of a fit as the rows of a table of results."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from curvewright.files import readable
from curvewright.models.language.rewriting import on_one_line
from curvewright.project.batch.sources import BatchItem
from curvewright.project.state import FitRecord


@dataclass(frozen=True)
class BatchRow:
    name: str
    path: str
    """Empty for a Y column."""
    message: str
    status: str = ""
    """Empty if it could not be fitted at all."""
    doubtful: bool = False
    values: Mapping[str, float] = field(default_factory=dict)
    errors: Mapping[str, float] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    chi2: float = math.nan
    dof: float = 0
    p_value: float | None = None
    formula: str = ""
    fingerprint: str = ""


def row_of(source: BatchItem, outcome: FitRecord | str) -> BatchRow:
    if isinstance(outcome, str):
        return BatchRow(*source, readable(outcome))
    result, note = outcome.result, outcome.note
    further = [each.message for each in result.further_findings]
    return BatchRow(
        *source,
        readable(" ".join(filter(None, [result.message, *further, note]))),
        result.status,
        bool(result.findings or note),
        result.values,
        result.errors,
        outcome.units,
        result.chi2,
        result.dof,
        result.p_value,
        on_one_line(result.model.text),
        outcome.fingerprint,
    )
