"""``curvewright export``."""

import argparse
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from curvewright.cli import output
from curvewright.cli.targets import Targets
from curvewright.errors import InputError
from curvewright.files import endings, format_of
from curvewright.project import runs
from curvewright.project.batch.batches import batch_in, batch_rows
from curvewright.project.dataset import Dataset
from curvewright.project.edits.figure_edits import set_page
from curvewright.project.figures import Address, address_of, figures_of, page_of
from curvewright.project.fit_list import named_fits, up_to_date
from curvewright.project.opening import sources_of
from curvewright.project.pages import FIGURE_FORMATS, PageSetup
from curvewright.project.storage.project_file import open_project
from curvewright.project.styles import find_style, styled
from curvewright.reports.results import of_every_fit
from curvewright.reports.results_table import ResultsTable
from curvewright.reports.saving import OF_PROJECT, OUTPUTS, TABLE_FORMATS

_OUTPUTS = {name.removeprefix("project-"): each for name, each in OF_PROJECT.items()}
_OUTPUTS["script"] = OUTPUTS["script"]
_PURPOSES = {
    "report": "the report, as it is set up in the project",
    "results": "the results of every fit",
    "results-table": "a row for each data set of every fit",
    "data": "the data with their fit, on a sheet for each fit",
    "script": "a Python script that repeats the fits of one figure and draws it",
}


def add_to(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT")
    several = "Several become OUT-1-NAME.pdf, …"
    purposes = {"plot": f"every figure, as {endings(FIGURE_FORMATS)}. {several}"}
    purposes |= {
        name: f"{_PURPOSES[name]}, as {endings(it.formats)}" for name, it in _OUTPUTS.items()
    }
    purposes["batch"] = f"a row for each file of its batch, as {endings(TABLE_FORMATS)}"
    for option, purpose in purposes.items():
        add(f"--{option}", type=Path, metavar="OUT", help=f"save {purpose}")
    add("--figure", action="append", metavar="NAME", help="only this figure, by its name or number")
    add("--style", metavar="NAME|FILE", help="give every figure this saved look")
    output.add_report_options(parser)
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    dataset = output.with_report(open_project(options.project), options)
    targets = Targets([options.project, *sources_of(dataset.project)])
    figures = _chosen(dataset, options.figure) if options.figure else _made(dataset)
    dataset = _styled(dataset, options.style) if options.style else dataset
    plots = _plot_paths(list(figures), options.plot) if options.plot else {}
    outputs = {it: path for it in _OUTPUTS if (path := getattr(options, it.replace("-", "_")))}
    if options.figure and not (options.plot or options.script):
        raise InputError("--figure chooses what --plot or --script saves. Give one of them.")
    if options.script and len(figures) > 1:
        raise InputError(f"--script draws one figure. Choose it with --figure: {_listed(figures)}.")
    for name, path in plots.items():
        format_of(targets.claim(path, f"--plot for {name}"), FIGURE_FORMATS)
    for name, path in outputs.items():
        format_of(targets.claim(path, f"--{name}"), _OUTPUTS[name].formats)
    if options.batch:
        _save_batch(dataset, targets.claim(options.batch, "--batch"))
        if not (options.plot or outputs):
            return 0
    dataset, refusals = up_to_date(dataset)
    for name, reason in refusals.items():
        print(f"{name} cannot be fitted. {reason}", file=sys.stderr)
    fits = named_fits(dataset)
    unfitted = [address_of(fits[name]) for name in refusals]
    plots = {name: path for name, path in plots.items() if figures[name] not in unfitted}
    shows_figures = plots or ("report" in outputs and dataset.project.named_figures)
    if fits.keys() == refusals.keys() and (outputs.keys() - {"report"} or not shows_figures):
        hint = " Give --batch OUT to save its batch." if batch_in(dataset) else ""
        raise InputError(f"{options.project.name} has no fit to export.{hint}")
    if not (options.plot or outputs):
        print(of_every_fit(dataset, "txt"))
    for name, path in plots.items():
        _save_plot(dataset, figures[name], targets.claim(path, f"--plot for {name}"))
    for name, path in outputs.items():
        own = _scripted(dataset, *figures.values()) if name == "script" else dataset
        output.tell(_OUTPUTS[name].save(own, targets.claim(path, f"--{name}")), path)
        print(f"Wrote {path}.")
    results = (result for each in fits.values() for result in runs.results_of(each).values())
    return int(bool(refusals) or any(each.failed for each in results))


def _save_batch(dataset: Dataset, path: Path) -> None:
    if batch_in(dataset) is None:
        raise InputError("--batch: the project has no batch.")
    ResultsTable(batch_rows(dataset), "file").save(path)
    print(f"Wrote {path}.")


def _made(dataset: Dataset) -> dict[str, Address]:
    """The named figures, that of each fit, and that of any other table if it has been set up."""
    project, of_fits = dataset.project, set(map(address_of, named_fits(dataset).values()))
    return {
        name: each
        for name, each in figures_of(project).items()
        if each.named or each in of_fits or page_of(project, each) != PageSetup()
    }


def _chosen(dataset: Dataset, wanted: Sequence[str]) -> dict[str, Address]:
    figures = _made(dataset)
    figures |= figures_of(dataset.project)
    names = {str(number): name for number, name in enumerate(figures, 1)}
    names |= {name.casefold(): name for name in figures} | {name: name for name in figures}
    chosen = {}
    for each in wanted:
        if (name := names.get(each) or names.get(each.casefold())) is None:
            raise InputError(f"--figure: there is no “{each}”. The project has {_listed(figures)}.")
        chosen[name] = figures[name]
    return chosen


def _listed(figures: Mapping[str, Address]) -> str:
    return ", ".join(f"{number} “{name}”" for number, name in enumerate(figures, 1)) or "none"


def _styled(dataset: Dataset, wanted: str) -> Dataset:
    style = find_style(wanted)
    for each in figures_of(dataset.project).values():
        dataset = set_page(dataset, each, styled(page_of(dataset.project, each), style))
    return dataset


def _plot_paths(names: Sequence[str], path: Path) -> dict[str, Path]:
    if len(names) == 1:
        return {names[0]: path}
    # The number keeps names apart that differ only in case or in punctuation.
    stems = (re.sub(r"\W+", "-", f"{n} {name[:80]}").strip("-") for n, name in enumerate(names, 1))
    return {
        name: path.with_stem(f"{path.stem}-{it}") for name, it in zip(names, stems, strict=True)
    }


def _save_plot(dataset: Dataset, figure: Address, path: Path) -> None:
    from curvewright.plotting.figure import figure_drawing

    output.tell(figure_drawing(dataset.project, figure, whole_fit=True).save(path), path)
    print(f"Wrote {path}.")


def _scripted(dataset: Dataset, figure: Address) -> Dataset:
    from curvewright.reports.script import scripted

    return scripted(dataset.project, figure)
