"""The options of ``curvewright fit`` that analyse its uncertainty."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from curvewright.analysis.derived import split_definition
from curvewright.analysis.settings import DEFAULT_REPEATS, Analysis, Resampling
from curvewright.cli import confidence, values
from curvewright.errors import InputError
from curvewright.fitting.result import FitResult
from curvewright.models.language.tokens import parameter_name
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import derived_of, with_analyses

_ASKING = ("minos", "contour", "landscape", "pulls", "predict", "invert", "unknowns", "standards")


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
    add(
        "--differs",
        **repeated,
        nargs="?",
        const="",
        type=lambda text: text and parameter_name(text),
        metavar="NAME",
        help="test whether a parameter differs between the curves; with no name, the whole curve",
    )
    add("--control", metavar="CURVE", help="compare each curve with this one, not every pair")
    add("--predict", **repeated, metavar="X[+-SIGMA]", help="the curve at a number or a column")
    add("--invert", **repeated, metavar="Y[+-SIGMA]", help="every x for a number or a column")
    add("--invert-range", metavar="LOW:HIGH", help="where to look for x")
    add("--unknowns", nargs="?", const=True, metavar="COL", help="read these off a standard curve")
    add("--dilution", metavar="COL", help="of the unknowns, or none; by default found by its title")
    add("--standards", action="store_true", help="recovery, and the limits of detection")
    add("--prediction-band", action="store_true", help="draw it in --plot")
    add("--analysis-plots", type=Path, metavar="OUT", help="save each plot as OUT-minos.pdf, …")
    confidence.add_options(parser)


def with_settings(dataset: Dataset, options: argparse.Namespace) -> Dataset:
    within = options.invert_range and values.interval(options.invert_range, "--invert-range")
    kinds = {Analysis.INTERVALS: options.minos, Analysis.BOOTSTRAP: options.bootstrap is not None}
    kinds[Analysis.DIFFERS] = bool(options.differs)
    wanted = [kind for kind, is_on in (kinds | {Analysis.PULLS: options.pulls}).items() if is_on]
    dataset = with_analyses(
        dataset,
        asked=tuple((each.series.id, kind) for each in dataset.setup.members for kind in wanted),
        derived=tuple(map(split_definition, options.derive)),
        repeats=DEFAULT_REPEATS if options.bootstrap is None else options.bootstrap,
        seed=options.seed,
        resampling=Resampling(options.resample),
        root_range=within or None,
        differs=next(iter(options.differs), None),
        control=options.control or "",
    )
    dataset = confidence.with_settings(dataset, options)
    return dataset.with_figure(
        setup=replace(dataset.figure, prediction_band=options.prediction_band)
    )


def run(
    dataset: Dataset, result: FitResult, options: argparse.Namespace
) -> tuple[list[str], dict[str, Any]]:
    """The lines of text and the JSON keys."""
    for name, each in derived_of(dataset, result).items():
        if each.mistake:
            raise InputError(f"--derive {name}: {each.mistake}")
    confidence.check_names(dataset, result)
    if options.dilution and not options.unknowns:
        raise InputError("--dilution goes with --unknowns.")
    if options.bootstrap is None and not any(getattr(options, name) for name in _ASKING):
        return [], {}
    from curvewright.cli.analysing import analysed

    return analysed(dataset, result, options)


def run_for_all(dataset: Dataset, options: argparse.Namespace) -> tuple[list[str], dict[str, Any]]:
    """The same, of the analyses that take all the fit's members at once."""
    if not options.differs:
        if options.control:
            raise InputError("--control goes with --differs.")
        return [], {}
    from curvewright.reports.difference_reports import difference_report

    try:
        reports = [difference_report(dataset, name, options.control) for name in options.differs]
    except InputError as error:
        raise InputError(f"--differs: {error}") from error
    lines = [line for each in reports for line in ("", each.text)]
    return lines, {"differs": [each.data for each in reports]}
