"""The options of ``curvewright fit`` that save files, and set the figure up."""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from curvewright.cli.targets import Targets
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.files import format_of, save_bytes
from curvewright.project import by_name
from curvewright.project.dataset import Dataset
from curvewright.project.figure_parts import AxisLook, Place, Placement, Subplot
from curvewright.project.pages import FIGURE_FORMATS, MAIN, PRESETS, Part
from curvewright.reports.saving import OUTPUTS
from curvewright.wording.summary import y_title_of

_SWITCHES = ("residuals", "band", "components")
_PLOTS = ("plot", "analysis_plots", "degree_plot", "coefficient_plot")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the output").add_argument
    add("--json", action="store_true", help="print the result as one JSON object")
    for option, purpose in (
        ("--plot", "the figure, as .pdf, .svg or .png"),
        ("--report", "a report, as .pdf or .html"),
        ("--results", "the results, as .txt, .csv, .tex or .json"),
        ("--results-table", "a row for each group or Y column, as .xlsx or .csv"),
        ("--data", "the table with the fit, residuals and band, as .csv"),
        ("--script", "a Python script that repeats the fit"),
    ):
        add(option, type=Path, metavar="OUT", help=f"save {purpose}")

    add = parser.add_argument_group("the figure").add_argument
    add("--preset", choices=PRESETS, default="full", help="85 mm, 170 mm, or a 16:9 slide")
    add("--width", metavar="MM")
    add("--height", metavar="MM")
    add("--font-size", metavar="PT")
    add("--dpi", help="of a PNG; 300 by default")
    for option in ("--title", "--x-title", "--y-title"):
        add(option, metavar="TEXT")
    add("--log", choices=["x", "y", "xy", "none"], help="the axes that are logarithmic")
    add("--view", metavar="NAME", help="which of the window's plots, such as nyquist or bode")
    add("--box", choices=list(map(str, Place)), default="automatic", help="where the values go")
    parts = [*_SWITCHES, *map(str, Part)]
    add(
        "--without",
        choices=parts,
        action="append",
        default=[],
        metavar="PART",
        help=", ".join(parts),
    )


def check_paths(options: argparse.Namespace) -> None:
    """Before any time is spent on the fit. It adds ``targets`` to the options."""
    options.targets = Targets([options.file, options.covariance])
    formats = dict.fromkeys(_PLOTS, FIGURE_FORMATS) | {n: o.formats for n, o in OUTPUTS.items()}
    for name, allowed in formats.items():
        if (path := getattr(options, name.replace("-", "_"))) is None:
            continue
        # That of the analyses' plots is only the start of their names.
        if name != "analysis_plots":
            target(options, name)
        format_of(path, allowed)


def target(options: argparse.Namespace, name: str) -> Path:
    """The path that an option gives, if it is free to be written."""
    targets: Targets = options.targets
    return targets.claim(getattr(options, name.replace("-", "_")), f"--{name.replace('_', '-')}")


def with_figure(dataset: Dataset, options: argparse.Namespace) -> Dataset:
    sizes = {
        name: by_name.number(text, f"--{name.replace('_', '-')}")
        for name in ("width", "height", "font_size", "dpi")
        if (text := getattr(options, name)) is not None
    }
    x = dataset.column(Role.X)
    titles = {x.title if x else "": options.x_title, y_title_of(dataset): options.y_title}
    axes = {usual: AxisLook(own) for usual, own in titles.items() if own is not None}
    setup = replace(
        PRESETS[options.preset][1],
        title=options.title or "",
        hidden=tuple(part for part in Part if part in options.without),
        subplots=(Subplot(axes=axes, box=Placement(Place(options.box))),),
    )
    setup = replace(setup, **sizes)  # type: ignore[arg-type]
    setup.check()
    switches = {name: name not in options.without for name in _SWITCHES}
    if options.log:
        switches |= {"log_x": "x" in options.log, "log_y": "y" in options.log}
    shown = replace(dataset.figure, view=_view(dataset, options.view), **switches)  # type: ignore[arg-type]
    return dataset.with_figure(setup=shown, pages={MAIN: setup})


def save(
    dataset: Dataset, options: argparse.Namespace, printed: Mapping[str, Callable[[], str]]
) -> None:
    """``printed`` gives the results with their analyses, in the formats that can hold those."""
    if options.plot:
        from curvewright.plotting.figure import save_figure

        save_figure(dataset, target(options, "plot"))
    for name, output in OUTPUTS.items():
        if getattr(options, name.replace("-", "_")) is None:
            continue
        path = target(options, name)
        if name == "results" and (text := printed.get(format_of(path, output.formats))):
            save_bytes(path, f"{text()}\n".encode())
        else:
            output.save(dataset, path, options.targets.inputs)


def _view(dataset: Dataset, wanted: str | None) -> str:
    if wanted is None:
        return dataset.figure.view
    from curvewright.plotting.overview import views_of

    views = views_of(dataset)
    for name, title in views.items():
        if wanted.casefold() in (name, title.casefold()):
            return name
    known = ", ".join(f"“{name}”" for name in views) or "just one plot"
    raise InputError(f"--view: there is no “{wanted}”. These data have {known}.")
