"""What the user has read off a fitted curve, worked out again for the report."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from curvewright.analysis.uncertainty.study import Study
from curvewright.data.table import Column, Role
from curvewright.errors import InputError
from curvewright.fitting.result import FitResult
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import added_column, unknown_rows
from curvewright.reports import analysis_reports as reports
from curvewright.reports.calibration_reports import (
    calibration_report,
    inverse_report,
    prediction_report,
)
from curvewright.wording.rounding import rounded

_MORE_DIGITS = 2
_MOST_ROWS = 200
_DIFFERENT = "The table's columns differ: they were made with an earlier fit, or other errors."


class Readings(NamedTuple):
    rows: list[list[str]]
    """With the headings first."""
    note: str
    title: str = "Read off the curve"


def readings_of(dataset: Dataset, result: FitResult) -> list[Readings]:
    """The typed value of the calibration or else its unknowns, and each converted column."""
    found: list[Readings] = []
    typed, columns = dataset.analyses.value is not None, list(_converted(dataset))
    # The columns list the unknowns too, where there are any.
    has_unknowns = dataset.analyses.inverse and len(unknown_rows(dataset)) and not columns
    if typed or columns or has_unknowns:
        study = reports.study_of(dataset, result)
        # A failed fit, or a place that is typed only in part, has nothing to give.
        with suppress(InputError):
            if typed:
                found.append(_of_report(calibration_report(dataset, study)))
            elif has_unknowns:
                report = calibration_report(dataset, study)
                found.append(
                    Readings([[*row] for row in (report.headings, *report.rows)], report.note)
                )
        with suppress(InputError):
            found += [_of_column(dataset, study, *each) for each in columns]
    return found + [_of_report(each) for each in reports.asked_readings.get(result, ())]


def _of_report(report: reports.Report) -> Readings:
    """On paper, the rounded value is enough."""
    rows = [list(row) for row in (report.headings, *report.rows)]
    return Readings([row[:_MORE_DIGITS] + row[_MORE_DIGITS + 1 :] for row in rows], report.note)


def _converted(dataset: Dataset) -> Iterator[tuple[Column, bool, str]]:
    """Each source, whether it was turned into x, and the name of the column that came of it."""
    if len(dataset.columns(Role.X)) != 1:
        return
    for source in dataset.table.columns:
        for role in (Role.X, Role.Y):
            target = dataset.columns(role)[0].name
            names = (f"{target}{root} from {source.name}" for root in ("", " 1"))
            name = next((each for each in names if added_column(dataset, each) is not None), None)
            if name and source.is_numeric:
                yield source, role == Role.X, name


def _of_column(
    dataset: Dataset, study: Study, source: Column, inverse: bool, name: str
) -> Readings:
    """Where the unknowns stand among the standards, only they are listed."""
    x, y = dataset.columns(Role.X)[0], dataset.columns(Role.Y)[0]
    given = ~np.isnan(source.values)
    unknown = given & np.isnan(x.values + y.values)
    every = np.flatnonzero(unknown if source in (x, y) and unknown.any() else given)
    rows, sigma = every[:_MOST_ROWS], dataset.analyses.value_error
    if inverse:
        report = inverse_report(dataset, study, source.values[rows], sigma)
        owners, numbers = rows[report.data["reading"]], report.data["x"]
    else:
        report = prediction_report(dataset, study, source.values[rows], sigma or 0.0)
        owners, numbers = rows, report.data["value"]
    (headings, *cells), note, title = _of_report(report)
    first = np.unique(owners, return_index=True)[1]
    columns = {each.name: each for each in dataset.table.columns if each.is_numeric}
    pairs = ((name, numbers), (f"σ({name})", report.data["error"]))
    is_same = all(
        np.allclose(columns[each].values[owners[first]], now[first], 1e-6, 0, equal_nan=True)
        for each, now in pairs
        if each in columns
    )
    note += f" These are the first {len(rows):,} of {len(every):,} rows." * (len(every) > len(rows))
    label = dataset.column(Role.LABEL)
    named = [[_name(label, row), *each] for row, each in zip(owners, cells, strict=False)]
    heading = label.name if label else "Row"
    note += f" {_DIFFERENT}" * (not is_same)
    return Readings([[heading, *headings], *named], note, f"{title}: the column {source.name}")


def _name(label: Column | None, row: int) -> str:
    if label is None:
        return f"{row + 1}"
    return str(rounded(label.values[row], digits=12) if label.is_numeric else label.values[row])
