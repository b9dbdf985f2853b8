"""The options of ``curvewright fit`` that analyse its uncertainty, and what they print."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from curvewright.analysis.derived import split_definition
from curvewright.analysis.settings import DEFAULT_REPEATS, Definition, Resampling
from curvewright.analysis.study import Study
from curvewright.cli import values
from curvewright.cli.uncertainties import numeric_column, with_error
from curvewright.data.cells import parse_number
from curvewright.data.table import Role
from curvewright.data.uncertainties import sigma_in_unit
from curvewright.document.analysis_edits import derived_of, with_analyses
from curvewright.document.inputs import request_of
from curvewright.document.state import Dataset
from curvewright.errors import InputError
from curvewright.export import analysis_reports as reports
from curvewright.export.analysis_reports import Report
from curvewright.files import check_target
from curvewright.fitting.result import FitResult
from curvewright.models.tokens import identifier

_Analysis = Callable[[Dataset, Study], Report]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("analyses of the uncertainty").add_argument
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add("--minos", action="store_true", help="asymmetric intervals and profile curves")
    add("--contour", metavar="A,B", help="the confidence regions of two parameters")
    add("--landscape", metavar="A,B", help="the cost over two parameters, with the solver's path")
    add(
        "--bootstrap", type=int, nargs="?", const=DEFAULT_REPEATS, metavar="N", help="refit N times"
    )
    add("--resample", choices=list(map(str, Resampling)), default="noise", help="what is redrawn")
    add("--pulls", action="store_true", help="the pulls, their histogram and Q–Q plot")
    add("--derive", **repeated, metavar="[NAME=]FORMULA", help="a quantity such as tau*ln(2)")
    add("--predict", **repeated, metavar="X[+-SIGMA]", help="the curve at a number or a column")
    add("--invert", **repeated, metavar="Y[+-SIGMA]", help="every x for a number or a column")
    add("--invert-range", metavar="LOW:HIGH", help="where to look for x")
    add("--prediction-band", action="store_true", help="draw it in --plot")
    add("--analysis-plots", type=Path, metavar="OUT", help="save each plot as OUT-minos.pdf, …")


def with_settings(dataset: Dataset, options: argparse.Namespace) -> Dataset:
    within = options.invert_range and values.interval(options.invert_range, "--invert-range")
    dataset = with_analyses(
        dataset,
        derived=tuple(Definition(*split_definition(text)) for text in options.derive),
        repeats=DEFAULT_REPEATS if options.bootstrap is None else options.bootstrap,
        seed=options.seed,
        resampling=Resampling(options.resample),
        root_range=within or None,
    )
    return replace(dataset, figure=replace(dataset.figure, prediction_band=options.prediction_band))


def run(
    dataset: Dataset, result: FitResult, options: argparse.Namespace
) -> tuple[list[str], dict[str, Any]]:
    """The lines of text and the JSON keys. What a failed fit does not allow is said, and null."""
    for name, each in derived_of(dataset, result).items():
        if each.mistake:
            raise InputError(f"--derive {name}: {each.mistake}")
    lines: list[str] = []
    data: dict[str, Any] = {}
    study = None
    for key, analysis in _asked_for(dataset, options):
        study = study or Study(request_of(dataset), result)
        try:
            report = analysis(dataset, study)
        except InputError as error:
            if not result.failed:
                raise InputError(f"--{key}: {error}") from error
            report = Report(f"--{key}: {error}", None, {})
        lines += ["", report.text]
        if key in ("predict", "invert"):
            data.setdefault(key, []).append(report.data or None)
        else:
            data[key] = report.data or None
        if options.analysis_plots and report.chart:
            from curvewright.export.figure import save_chart

            number = f"-{len(data[key])}" if isinstance(data[key], list) and data[key][1:] else ""
            output = f"-{identifier(dataset.columns(Role.Y)[0].name)}" * (len(options.y) > 1)
            path = options.analysis_plots
            path = path.with_stem(f"{path.stem}{output}-{key}{number}")
            check_target(path, [options.file, options.covariance])
            save_chart(replace(report.chart, alarm=result.message * result.failed), path, dataset)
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
            partial(reports.prediction_report, x=x, sigma=0 if sigma is None else sigma),
        )
    for text in options.invert:
        y, sigma = _readings(dataset, text, "--invert")
        yield "invert", partial(reports.inverse_report, y=y, sigma=sigma)


def _of_pair(analysis: _Analysis, text: str, dataset: Dataset, study: Study) -> Report:
    names = tuple(identifier(name) for name in text.split(","))
    study.pair(names)
    return analysis(with_analyses(dataset, pair=names), study)


def _readings(dataset: Dataset, text: str, option: str) -> tuple[ArrayLike, ArrayLike | None]:
    """Each part is a number or a column. Several variables take a number each, as in ``1,5``."""

    def numbers(part: str) -> ArrayLike:
        if "," in part and len(dataset.columns(Role.X)) > 1:
            return [values.number(each, option) for each in part.split(",")]
        if parse_number(part) is not None:
            return values.number(part, option)
        return numeric_column(dataset, part, option).values

    value, error = with_error(text)
    if error and all(
        values.find_column(dataset.table, part) is not None and parse_number(part) is None
        for part in (value, error)
    ):
        measured, sigma = (numeric_column(dataset, part, option) for part in (value, error))
        return measured.values, sigma_in_unit(sigma, measured)
    return numbers(value), None if error is None else numbers(error)
