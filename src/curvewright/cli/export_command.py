"""``curvewright export``."""

import argparse
import re
import sys
from pathlib import Path

from curvewright.cli.targets import Targets
from curvewright.errors import InputError
from curvewright.files import format_of
from curvewright.project import runs
from curvewright.project.batch.batches import batch_in, batch_rows
from curvewright.project.dataset import Dataset
from curvewright.project.fit_list import named_fits, up_to_date
from curvewright.project.opening import sources_of
from curvewright.project.pages import FIGURE_FORMATS
from curvewright.project.storage.project_file import open_project
from curvewright.reports.results import of_every_fit
from curvewright.reports.results_table import ResultsTable
from curvewright.reports.saving import OF_PROJECT, OUTPUTS


def add_to(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT")
    for option, purpose in (
        ("--plot", "the figure, as .pdf, .svg or .png. Several become OUT-1-NAME.pdf, …"),
        ("--report", "a report of every fit, as .pdf or .html"),
        ("--results", "the results of every fit, as .txt, .csv, .tex or .json"),
        ("--results-table", "a row for each data set of every fit, as .xlsx or .csv"),
        ("--batch", "the same for its batch"),
    ):
        parser.add_argument(option, type=Path, metavar="OUT", help=f"save {purpose}")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    dataset = open_project(options.project)
    targets = Targets([options.project, *sources_of(dataset.project)])
    plots = _plot_paths(dataset, options.plot) if options.plot else {}
    kinds = "report", "results", "results-table"
    outputs = {it: path for it in kinds if (path := getattr(options, it.replace("-", "_")))}
    for name, path in plots.items():
        format_of(targets.claim(path, f"--plot for {name}"), FIGURE_FORMATS)
    for name, path in outputs.items():
        format_of(targets.claim(path, f"--{name}"), OUTPUTS[name].formats)
    if options.batch:
        _save_batch(dataset, targets.claim(options.batch, "--batch"))
        if not (options.plot or outputs):
            return 0
    dataset, refusals = up_to_date(dataset)
    for name, reason in refusals.items():
        print(f"{name} cannot be fitted. {reason}", file=sys.stderr)
    fits = named_fits(dataset)
    if fits.keys() == refusals.keys():
        hint = " Give --batch OUT to save its batch." if batch_in(dataset) else ""
        raise InputError(f"{options.project.name} has no fit to export.{hint}")
    plots = {name: path for name, path in plots.items() if name not in refusals}
    if not (plots or outputs):
        print(of_every_fit(dataset, "txt"))
    for name, path in plots.items():
        _save_plot(fits[name], targets.claim(path, f"--plot for {name}"))
    for name, path in outputs.items():
        OF_PROJECT[f"project-{name}"].save(dataset, targets.claim(path, f"--{name}"))
    for path in (*plots.values(), *outputs.values()):
        print(f"Wrote {path}.")
    results = (result for each in fits.values() for result in runs.results_of(each).values())
    return int(bool(refusals) or any(each.failed for each in results))


def _save_batch(dataset: Dataset, path: Path) -> None:
    if batch_in(dataset) is None:
        raise InputError("--batch: the project has no batch.")
    ResultsTable(batch_rows(dataset), "file").save(path)
    print(f"Wrote {path}.")


def _plot_paths(dataset: Dataset, path: Path) -> dict[str, Path]:
    """By the name of each fit, whose figure has its values and the other curves of its table."""
    names = list(named_fits(dataset))
    if len(names) == 1:
        return {names[0]: path}
    # The number keeps names apart that differ only in case or in punctuation.
    stems = (re.sub(r"\W+", "-", f"{n} {name[:80]}").strip("-") for n, name in enumerate(names, 1))
    return {
        name: path.with_stem(f"{path.stem}-{it}") for name, it in zip(names, stems, strict=True)
    }


def _save_plot(dataset: Dataset, path: Path) -> None:
    from curvewright.plotting.figure import save_figure
    from curvewright.plotting.scene.overlay import overlay_of_fit

    save_figure(dataset, path, overlay_of_fit(dataset))
