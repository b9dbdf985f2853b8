"""``curvewright fit``."""

import argparse
import json
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from curvewright.cli import setup
from curvewright.document.inputs import record_of, request_of
from curvewright.errors import InputError
from curvewright.export.summary import result_as_data, result_as_text, roles_as_text
from curvewright.fitting.run import run_fit


def add_to(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    setup.add_options(parser)
    add = parser.add_argument_group("the output").add_argument
    add("--json", action="store_true", help="print the result as one JSON object")
    add("--plot", type=Path, metavar="OUT", help="save the figure as PDF, SVG or PNG")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    dataset = setup.dataset_for(options.file, options, partial(print, file=sys.stderr))
    if options.plot and options.plot.resolve() == options.file.resolve():
        raise InputError("--plot would overwrite the data file.")
    print(roles_as_text(dataset), file=sys.stderr if options.json else sys.stdout)
    result = run_fit(request_of(dataset))
    dataset = replace(dataset, fits=(record_of(dataset, result),), shown_fit=0)
    if options.json:
        print(json.dumps(result_as_data(dataset, result), indent=1, allow_nan=False))
    else:
        print(result_as_text(dataset, result))
    if options.plot:
        from curvewright.export.figure import save_figure

        save_figure(dataset, options.plot)
    return int(result.failed)
