"""``curvewright fit``."""

import argparse
import json
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from curvewright.cli import analyses, regression, setup
from curvewright.document import outputs
from curvewright.document.state import Dataset
from curvewright.errors import InputError
from curvewright.export.summary import plain, result_as_data, result_as_text, roles_as_text
from curvewright.fitting.outputs import FitResults
from curvewright.fitting.result import FitResult

_Report = tuple[str, dict[str, Any]]
"""As text, and for JSON."""


def add_to(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    setup.add_options(parser)
    add = parser.add_argument_group("the output").add_argument
    add("--json", action="store_true", help="print the result as one JSON object")
    add("--plot", type=Path, metavar="OUT", help="save the figure as PDF, SVG or PNG")
    analyses.add_options(parser)
    regression.add_output_options(parser)
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    dataset = setup.dataset_for(options.file, options, partial(print, file=sys.stderr))
    dataset = analyses.with_settings(dataset, options)
    for option in ("plot", "degree_plot", "coefficient_plot"):
        if (path := getattr(options, option)) and path.resolve() == options.file.resolve():
            raise InputError(f"--{option.replace('_', '-')} would overwrite the data file.")
    print(roles_as_text(dataset), file=sys.stderr if options.json else sys.stdout)
    record = outputs.fitted(dataset)
    dataset = replace(dataset, fits=(record,), shown_fit=0)
    results = FitResults.of(outputs.results_of(dataset))
    reports = {
        name: _report(alone, results[name], options)
        for name, alone in outputs.each_output(dataset).items()
    }
    text, data = _joined(results, reports) if record.further else next(iter(reports.values()))
    print(json.dumps(plain(data), indent=1, allow_nan=False) if options.json else text)
    if options.plot:
        from curvewright.export.figure import save_figure

        save_figure(dataset, options.plot)
    regression.save_plots(dataset, record.result, options)
    return int(results.failed)


def _report(dataset: Dataset, result: FitResult, options: argparse.Namespace) -> _Report:
    """Of one Y column."""
    lines, data = regression.checks(dataset, result, options)
    more_lines, more_data = analyses.run(dataset, result, options)
    text = "\n".join([result_as_text(dataset, result), *lines, *more_lines])
    return text, result_as_data(dataset, result) | data | more_data


def _joined(results: FitResults, reports: dict[str, _Report]) -> _Report:
    parts = [f"\n== {name} ==\n{text}" for name, (text, _) in reports.items()]
    names = (
        "status",
        "terms",
        "coefficients",
        "coefficient_errors",
        "intercepts",
        "intercept_errors",
    )
    data = {name: getattr(results, name) for name in names}
    data["outputs"] = {name: own for name, (_, own) in reports.items()}
    return "\n".join([*parts, "", *regression.matrix_as_text(results)]), data
