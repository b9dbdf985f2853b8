"""What the user has read off a fitted curve, worked out again for the report."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.fitting.result import FitResult
from curvewright.models.language.tokens import identifier
from curvewright.project.dataset import Dataset
from curvewright.project.edits.calibration_edits import Conversion, unknown_rows, usual_conversion
from curvewright.project.table import computed
from curvewright.reports import analysis_reports as reports
from curvewright.reports.calibration_reports import MORE_DIGITS, prediction_report, typed_report
from curvewright.reports.standard_curve_reports import standards_report, unknowns_report

_MOST_ROWS = 200


class Readings(NamedTuple):
    rows: list[list[str]]
    """With the headings first."""
    note: str
    title: str = "Read off the curve"


def readings_of(dataset: Dataset, result: FitResult) -> list[Readings]:
    """The typed value of the calibration, its unknowns and standards, and each converted column."""
    found: list[Readings] = []
    inverted, converted = _converted(dataset)
    if dataset.analyses.value is not None or inverted or converted:
        study = reports.study_of(dataset, result)
        # A failed fit, or a place that is typed only in part, has nothing to give.
        with suppress(InputError):
            if dataset.analyses.value is not None:
                found.append(_of_report(typed_report(dataset, study)))
        with suppress(InputError):
            for how in inverted:
                found.append(_of_report(unknowns_report(dataset, study, how), "Unknowns"))
            if inverted:
                found.append(_of_report(standards_report(dataset, study), "Standards"))
            for column in (each for each in dataset.table.columns if each.name in converted):
                x = column.values[~np.isnan(column.values)]
                report = prediction_report(dataset, study, x, dataset.analyses.value_error or 0.0)
                found.append(_of_report(report, f"Read off the curve: the column {column.name}"))
    return found + [_of_report(each) for each in reports.asked_readings.get(result, ())]


def reads_unknowns(dataset: Dataset) -> bool:
    return bool(_converted(dataset)[0])


def _of_report(report: reports.Report, title: str = "Read off the curve") -> Readings:
    """On paper, the rounded value is enough."""
    kept = [place for place, heading in enumerate(report.headings) if heading != MORE_DIGITS]
    rows = [[row[at] for at in kept] for row in (report.headings, *report.rows[:_MOST_ROWS])]
    more = f" The first {_MOST_ROWS} are listed." if len(report.rows) > _MOST_ROWS else ""
    return Readings(rows, report.note + more, title)


def _converted(dataset: Dataset) -> tuple[list[Conversion], set[str]]:
    """The columns of its own table that go through the curve backwards, and those forwards."""
    if len(dataset.columns(Role.X)) != 1:
        return [], set()
    usual, names = usual_conversion(dataset), {identifier(n): n for n in dataset.table.places}
    own = {name for name, it in dataset.sheet.links.items() if (it.fit, it.series) == dataset.key}
    inverted = {usual.source: usual} if dataset.analyses.inverse else {}
    converted = set()
    for column, how in dataset.computed.items():
        for term in computed.terms_in(dataset, how.formula):
            if term.link in own and (source := names.get("".join(term.arguments[:1]))):
                is_diluted = usual.dilution in computed.inputs_of(dataset, column)
                if term.is_inverse:
                    inverted[source] = Conversion(source, "", usual.dilution if is_diluted else "")
                elif not term.part:
                    converted.add(source)
    return [how for how in inverted.values() if len(unknown_rows(dataset, how.source))], converted
