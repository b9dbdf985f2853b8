"""What a fitted curve says of new values of x, and of new readings."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from curvewright.analysis.needs import require
from curvewright.analysis.uncertainty import calibration
from curvewright.analysis.uncertainty.bands import NoiseLevel
from curvewright.analysis.uncertainty.study import Study
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.plotting import analysis_charts as charts
from curvewright.plotting.chart import Chart
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import unknown_rows
from curvewright.project.table.cell_text import texts_of
from curvewright.reports.analysis_reports import Report
from curvewright.wording.rounding import error_text, quantity, rounded
from curvewright.wording.summary import y_title_of

_MOST_ROWS = 1000


def calibration_report(dataset: Dataset, study: Study) -> Report:
    """Of the value that the user has typed, in the chosen direction, or else of the unknowns."""
    setup, count = dataset.analyses, len(dataset.columns(Role.X))
    if setup.inverse and count == 1:
        if setup.value is None:
            return _unknowns_report(dataset, study)
        return inverse_report(dataset, study, [setup.value], setup.value_error)
    place = [each for each in (setup.value, *setup.other_values)[:count] if each is not None]
    return prediction_report(dataset, study, place, setup.value_error or 0.0)


def _unknowns_report(dataset: Dataset, study: Study) -> Report:
    rows, label = unknown_rows(dataset), dataset.column(Role.LABEL)
    readings = dataset.columns(Role.Y)[0].values[rows]
    report = inverse_report(dataset, study, readings, dataset.analyses.value_error)
    if not len(rows):
        return report
    shown = rows[report.data["reading"][: len(report.rows)]]
    names = texts_of(label.values[shown]) if label else [str(row + 1) for row in shown]
    # The name takes the room of the further digits.
    y, x, _, remark = report.headings
    cells = [(name, *row[:2], row[3]) for name, row in zip(names, report.rows, strict=True)]
    return replace(report, headings=(label.name if label else "Row", y, x, remark), rows=cells)


def prediction_report(dataset: Dataset, study: Study, x: ArrayLike, sigma: ArrayLike) -> Report:
    """With several variables, ``x`` is one place, with a number for each."""
    require("predict", result := study.result)
    x_columns, y = dataset.columns(Role.X), dataset.columns(Role.Y)[0]
    places, noise = np.ravel(np.asarray(x, float)), NoiseLevel.of(result, study.request.data)
    if len(x_columns) > 1:
        if len(places) != len(x_columns):
            raise InputError(f"Give a value for each of {', '.join(c.name for c in x_columns)}.")
        value, error, new = noise.bands(
            dict(zip(result.model.variables, places[:, None], strict=True))
        )
        ranges = [(each.min(), each.max()) for each in study.request.data.x]
        beyond = np.array(
            [any(not a <= at <= b for at, (a, b) in zip(places, ranges, strict=True))]
        )
        labels, chart = [", ".join(str(rounded(at, digits=12)) for at in places)], None
    else:
        value, error = calibration.convert(study, places, sigma)
        _, curve, new = noise.bands(places)
        new = np.hypot(new, np.sqrt(np.maximum(error - curve, 0)) * np.sqrt(error + curve))
        low, high = calibration.fitted_range(study)
        beyond = (places < low) | (places > high)
        labels = [str(rounded(at, digits=12)) for at in places[:_MOST_ROWS]]
        chart = Chart(
            [
                charts.calibration_panel(
                    study, (x_columns[0].title, y_title_of(dataset)), places, value
                )
            ]
        )
    note = "The curve with its error, and the spread of one new measurement."
    note += " Beyond the fitted points, this rests on the model alone." * bool(beyond.any())
    return Report(
        note + _cut_short(len(value)),
        chart,
        {"x": places, "value": value, "error": error, "prediction": new, "extrapolated": beyond},
        (", ".join(each.name for each in x_columns), y.name, "More digits", "New point"),
        [
            (label, quantity(v, e, y.unit), quantity(v), f"± {error_text(n)}" * (not math.isnan(n)))
            for label, v, e, n in zip(labels, value, error, new, strict=False)
        ],
    )


def inverse_report(dataset: Dataset, study: Study, y: ArrayLike, sigma: ArrayLike | None) -> Report:
    readings = np.ravel(np.asarray(y, float))
    roots = calibration.invert(study, readings, sigma, dataset.analyses.root_range)
    x_column, y_column = dataset.columns(Role.X)[0], dataset.columns(Role.Y)[0]
    met = readings[roots.reading]
    note = "Errors hold the curve's uncertainty and "
    note += (
        "the reading's, taken to be that of the points near it."
        if sigma is None
        else "the reading's."
    )
    if missed := int(np.count_nonzero((roots.counts == 0) & ~np.isnan(readings))):
        which = "this reading" if len(readings) == 1 else f"{missed:,} of the readings"
        note = f"The curve does not reach {which}. " + note * bool(len(met))
    elif len(readings) == 1 < len(met):
        note = f"The curve meets this reading {len(met):,} times. {note}"
    shown = zip(met[:_MOST_ROWS], roots.x, roots.error, roots.extrapolated, strict=False)
    panel = charts.calibration_panel(study, (x_column.title, y_title_of(dataset)), roots.x, met)
    return Report(
        note.strip() + _cut_short(len(met)),
        Chart([panel]),
        {"y": met, **vars(roots)},
        (y_column.name, x_column.name, "More digits", ""),
        [
            (
                str(rounded(reading, digits=12)),
                quantity(x, error, x_column.unit),
                quantity(x),
                "extrapolated" * bool(far),
            )
            for reading, x, error, far in shown
        ],
    )


def _cut_short(count: int) -> str:
    return f" These are the first {_MOST_ROWS:,} of {count:,}." * (count > _MOST_ROWS)
