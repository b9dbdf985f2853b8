"""Runs the analyses that ``curvewright fit`` was asked for. A plain fit never loads it."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from curvewright.analysis.uncertainty.study import Study
from curvewright.cli import values
from curvewright.cli.output import tell
from curvewright.data.cells import parse_number
from curvewright.data.table import Role
from curvewright.data.uncertainties import sigma_in_unit
from curvewright.errors import InputError
from curvewright.fitting.result import FitResult
from curvewright.models.language.tokens import identifier, parameter_name
from curvewright.project import by_name
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import with_analyses
from curvewright.project.edits.calibration_edits import Conversion, usual_conversion
from curvewright.reports import analysis_reports as reports
from curvewright.reports.analysis_reports import Report
from curvewright.reports.calibration_reports import inverse_report, prediction_report
from curvewright.reports.standard_curve_reports import standards_report, unknowns_report

_Analysis = Callable[[Dataset, Study], Report]


def analysed(
    dataset: Dataset, result: FitResult, options: argparse.Namespace
) -> tuple[list[str], dict[str, Any]]:
    """The lines of text and the JSON keys. What a failed fit does not allow is said, and null."""
    lines: list[str] = []
    data: dict[str, Any] = {}
    study = reports.study_of(dataset, result)
    for key, analysis in _asked_for(dataset, options):
        try:
            report = analysis(dataset, study)
        except InputError as error:
            if not result.failed:
                raise InputError(f"--{key}: {error}") from error
            report = Report(f"--{key}: {error}", None, {})
        lines += ["", report.text]
        if key in ("predict", "invert", "unknowns", "standards"):
            reports.asked_readings.setdefault(result, []).append(report)
        if key in ("predict", "invert"):
            data.setdefault(key, []).append(report.data or None)
        else:
            data[key] = report.data or None
        if options.analysis_plots and report.chart:
            from curvewright.plotting.figure import save_chart

            number = f"-{len(data[key])}" if isinstance(data[key], list) and data[key][1:] else ""
            output = f"-{identifier(dataset.columns(Role.Y)[0].name)}" if len(options.y) > 1 else ""
            path = options.analysis_plots
            path = path.with_stem(f"{path.stem}{output}-{key}{number}")
            y = dataset.columns(Role.Y)[0].name
            options.targets.claim(path, f"the plot of --{key}{number} for {y}")
            alarm = result.message if result.failed else ""
            tell(save_chart(replace(report.chart, alarm=alarm), path, dataset), path)
    return lines, data


def _asked_for(dataset: Dataset, options: argparse.Namespace) -> Iterator[tuple[str, _Analysis]]:
    if options.minos:
        yield "minos", reports.minos_report
    if options.contour:
        yield "contour", partial(_of_pair, reports.contour_report, options.contour)
    if options.landscape:
        yield "landscape", partial(_of_pair, reports.landscape_report, options.landscape)
    if options.bootstrap is not None:
        yield "bootstrap", reports.bootstrap_report
    if options.pulls:
        yield "pulls", reports.pulls_report
    for text in options.predict:
        x, sigma = _readings(dataset, text, "--predict")
        yield (
            "predict",
            partial(prediction_report, x=x, sigma=0 if sigma is None else sigma),
        )
    for text in options.invert:
        y, sigma = _readings(dataset, text, "--invert")
        yield "invert", partial(inverse_report, y=y, sigma=sigma)
    if options.unknowns:
        yield "unknowns", partial(unknowns_report, how=_conversion(dataset, options))
    if options.standards:
        yield "standards", standards_report


def _conversion(dataset: Dataset, options: argparse.Namespace) -> Conversion:
    source, _, dilution = usual_conversion(dataset)
    if options.unknowns is not True:
        source = by_name.numeric_column(dataset.table, options.unknowns, "--unknowns").name
    if not source:
        raise InputError("No row has a y without an x. Name the column, as --unknowns COL.")
    if options.dilution == "none":
        dilution = ""
    elif options.dilution:
        dilution = by_name.numeric_column(dataset.table, options.dilution, "--dilution").name
    return Conversion(source, dilution=dilution)


def _of_pair(analysis: _Analysis, text: str, dataset: Dataset, study: Study) -> Report:
    names = tuple(parameter_name(name) for name in text.split(","))
    study.pair(names)
    return analysis(with_analyses(dataset, pair=names), study)


def _readings(dataset: Dataset, text: str, option: str) -> tuple[ArrayLike, ArrayLike | None]:
    """Each part is a number or a column. Several variables take a number each, as in ``1,5``."""

    def numbers(part: str) -> ArrayLike:
        if "," in part and len(dataset.columns(Role.X)) > 1:
            return [by_name.number(each, option) for each in part.split(",")]
        if parse_number(part) is not None:
            return by_name.number(part, option)
        return by_name.numeric_column(dataset.table, part, option).values

    value, error = values.with_error(text)
    if error and all(
        by_name.find_column(dataset.table, part) is not None and parse_number(part) is None
        for part in (value, error)
    ):
        measured, sigma = (
            by_name.numeric_column(dataset.table, part, option) for part in (value, error)
        )
        return measured.values, sigma_in_unit(sigma, measured)
    return numbers(value), None if error is None else numbers(error)
