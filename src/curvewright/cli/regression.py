"""The options of ``curvewright fit`` for regression, and what they add to its output."""

import argparse
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from curvewright.analysis.regression import validation
from curvewright.analysis.regression.validation import DegreeScan
from curvewright.cli import values
from curvewright.cli.output import target, tell
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.fitting.holdout import check_share
from curvewright.fitting.penalised.fit import importance_of, penalty_path
from curvewright.fitting.request import PENALTIES
from curvewright.fitting.result import FitResult
from curvewright.project import by_name
from curvewright.project.dataset import Dataset
from curvewright.project.inputs import request_of
from curvewright.project.state import HoldOut
from curvewright.wording.rounding import quantity, rounded
from curvewright.wording.text import aligned


def add_setup_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("regression").add_argument
    add("--all-x", action="store_true", help="make every spare column of numbers an X")
    add("--penalty", choices=PENALTIES)
    add("--alpha", help="the penalty's strength; cross-validated by default")
    add("--hold-out", metavar="SHARE", help="test the fit on this share, as 0.25 or 25%%")
    add("--seed", type=int, default=0, help="for held-out points, folds and the bootstrap")


def add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("overfitting").add_argument
    add("--folds", type=int, metavar="K", help="cross-validate the model in K folds")
    add("--degrees", type=int, metavar="N", help="the error of polynomials up to degree N")
    add("--degree-plot", type=Path, metavar="OUT", help="save that error against degree")
    add("--coefficient-plot", type=Path, metavar="OUT", help="save the ranking, and α's path")


def with_regression(dataset: Dataset, options: argparse.Namespace) -> Dataset:
    share = values.share(options.hold_out or "0", "--hold-out")
    check_share(share)
    alpha = None if options.alpha is None else by_name.number(options.alpha, "--alpha")
    model = replace(dataset.model, penalty=options.penalty, alpha=alpha)
    return dataset.with_model(model).with_setup(hold_out=HoldOut(share, options.seed))


def checks(
    dataset: Dataset, result: FitResult, options: argparse.Namespace
) -> tuple[list[str], dict[str, Any]]:
    """The lines of text and the JSON keys that the options ask for, for one Y column."""
    lines: list[str] = []
    data: dict[str, Any] = {}
    if result.importance:
        ranked = (f"{name} {rounded(size, digits=3)}" for name, size in result.importance.items())
        lines.append(f"Standardised coefficients: {', '.join(ranked)}")
    if options.folds is not None:
        found = validation.cross_validation(request_of(dataset), options.folds, options.seed)
        failed = f" In {found.failed_folds} of them the fit failed." if found.failed_folds else ""
        lines.append(
            f"Mean squared error: {rounded(found.training, digits=3)} training, "
            f"{quantity(found.test, found.test_error)} in {options.folds} folds.{failed}"
        )
        data["cross_validation"] = asdict(found) | {
            "test": found.test,
            "test_error": found.test_error,
        }
    if options.degrees is not None:
        scan = _scan(dataset, options)
        lines += ["", *_scan_as_text(scan)]
        data["degrees"] = asdict(scan)
    return lines, data


def _scan(dataset: Dataset, options: argparse.Namespace) -> DegreeScan:
    highest = validation.DEFAULT_DEGREE if options.degrees is None else options.degrees
    folds = validation.DEFAULT_FOLDS if options.folds is None else options.folds
    return validation.degree_scan(request_of(dataset), highest, folds, options.seed)


def _scan_as_text(scan: DegreeScan) -> list[str]:
    columns = {"training": scan.training, "cross-validated": scan.test, "held out": scan.held_out}
    errors = {name: each for name, each in columns.items() if each is not None}
    rows = [["degree", *errors, ""]]
    for degree in range(len(scan.test)):
        cells = [str(rounded(each[degree], digits=3)) for each in errors.values()]
        rows.append([str(degree), *cells, "← best" if degree == scan.best else ""])
    return aligned(rows)


def save_plots(dataset: Dataset, result: FitResult, options: argparse.Namespace) -> None:
    if not (options.degree_plot or options.coefficient_plot):
        return
    from curvewright.plotting.figure import save_chart
    from curvewright.plotting.regression_charts import coefficient_chart, degree_chart

    if dataset.columns(Role.FURTHER_Y):
        raise InputError("--degree-plot and --coefficient-plot are for one Y column at a time.")
    if options.degree_plot:
        out = target(options, "degree_plot")
        tell(save_chart(degree_chart(_scan(dataset, options)), out, dataset), out)
    if options.coefficient_plot:
        request, unit = request_of(dataset), dataset.columns(Role.Y)[0].unit
        path = result.path or (penalty_path(request) if result.penalty else None)
        chart = coefficient_chart(result, importance_of(request, result), path, unit)
        out = target(options, "coefficient_plot")
        tell(save_chart(chart, out, dataset), out)
