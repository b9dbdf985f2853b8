"""``curvewright fit``."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from curvewright.cli import analyses, output, regression, setup
from curvewright.fitting.verdict.findings import has_misfit
from curvewright.project import inputs, runs
from curvewright.reports.results import as_text
from curvewright.reports.results_json import as_json
from curvewright.wording.finished import Finished, finished_fits
from curvewright.wording.summary import roles_as_text

if TYPE_CHECKING:
    from curvewright.analysis.discovery.missing_term import MissingTerm


def add_to(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    setup.add_options(parser)
    output.add_options(parser)
    analyses.add_options(parser)
    regression.add_output_options(parser)
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    output.check_paths(options)
    tell = partial(print, file=sys.stderr)
    dataset = setup.dataset_for(options.file, options, tell, tell)
    dataset = output.with_figure(analyses.with_settings(dataset, options), options)
    print(roles_as_text(dataset), file=sys.stderr if options.json else sys.stdout)
    dataset = dataset.with_fit(runs=(runs.fitted(dataset),), shown=0)
    refusals = runs.refusals_of(dataset)
    for name, reason in refusals.items() if options.json else ():
        tell(f"{name} was not fitted. {reason}")
    dataset = next(each for each in dataset.members if each.record)
    fits = finished_fits(dataset)
    lines: dict[str, list[str]] = {}
    data: dict[str, dict[str, Any]] = {}
    for fit in fits:
        checked, checks = regression.checks(fit.dataset, fit.result, options)
        analysed, findings = analyses.run(fit.dataset, fit.result, options)
        if len(fits) == 1 and not options.json and (term := _missing_term(fit)):
            checked = [f"{term.label}: {term.formula}", *checked]
        lines[fit.name], data[fit.name] = checked + analysed, checks | findings
    told, found = analyses.run_for_all(dataset, options)
    printed = {
        "txt": partial(as_text, fits, lines, told),
        "json": partial(as_json, fits, data, found),
    }
    print(printed["json" if options.json else "txt"]())
    output.save(dataset, options, printed)
    regression.save_plots(dataset, next(it.result for it in fits if it.dataset is dataset), options)
    return int(bool(refusals) or any(fit.result.failed for fit in fits))


def _missing_term(fit: Finished) -> "MissingTerm | None":
    if not has_misfit(fit.result.findings) or fit.result.joint:
        return None
    from curvewright.analysis.discovery.missing_term import missing_term  # Slow to load.

    return missing_term(inputs.request_of(fit.dataset), fit.result)
