"""The options of ``curvewright fit`` that save files, and set the figure up."""

import argparse
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from curvewright.cli.targets import Targets
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.files import endings, format_of, save_bytes
from curvewright.project import by_name
from curvewright.project.dataset import Dataset
from curvewright.project.edits.figure_edits import set_page, with_axis, with_subplot
from curvewright.project.figure_parts import OWN, Place
from curvewright.project.figures import address_of
from curvewright.project.pages import FIGURE_FORMATS, MAIN, PRESETS, PageSetup, Part
from curvewright.project.report_setup import Section
from curvewright.project.styles import find_style, styled
from curvewright.reports.saving import OUTPUTS

_SWITCHES = ("residuals", "band", "components")
_PLOTS = ("plot", "analysis_plots", "degree_plot", "coefficient_plot")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the output").add_argument
    add("--json", action="store_true", help="print the result as one JSON object")
    for option, purpose in (
        ("plot", "the figure"),
        ("report", "a report"),
        ("results", "the results"),
        ("results-table", "a row for each group or Y column"),
        ("data", "the table with the fit, residuals and band"),
        ("script", "a Python script that repeats the fit and draws it"),
    ):
        listed = endings(OUTPUTS[option].formats if option in OUTPUTS else FIGURE_FORMATS)
        add(f"--{option}", type=Path, metavar="OUT", help=f"save {purpose}, as {listed}")
    add_report_options(parser)

    add = parser.add_argument_group("the figure").add_argument
    add("--style", metavar="NAME|FILE", help="a saved look; the options below overrule it")
    add("--preset", choices=PRESETS, help="85 mm, 170 mm (the default), or a 16:9 slide")
    add("--width", metavar="MM")
    add("--height", metavar="MM")
    add("--font-size", metavar="PT")
    add("--dpi", help="of a PNG or TIFF; 300 by default")
    for option in ("--title", "--x-title", "--y-title"):
        add(option, metavar="TEXT", help=r"$…$ is typeset, and \$ is a dollar sign")
    add("--log", choices=["x", "y", "xy", "none"], help="the axes that are logarithmic")
    add("--view", metavar="NAME", help="which of the window's plots, such as nyquist or bode")
    add("--box", choices=list(map(str, Place)), help="where the values go")
    parts = [*_SWITCHES, *map(str, Part)]
    add(
        "--without",
        choices=parts,
        action="append",
        default=[],
        metavar="PART",
        help=", ".join(parts),
    )


def add_report_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the report").add_argument
    for option in ("--report-title", "--author", "--notes"):
        add(option, metavar="TEXT")
    sections = list(map(str, Section))
    add(
        "--report-without",
        choices=sections,
        action="append",
        metavar="SECTION",
        help=", ".join(sections),
    )


def with_report(dataset: Dataset, options: argparse.Namespace) -> Dataset:
    """What is not given stays as the project has it."""
    given = {
        "title": options.report_title,
        "author": options.author,
        "notes": options.notes,
        "omitted": options.report_without and tuple(map(Section, options.report_without)),
    }
    changes = {name: each for name, each in given.items() if each is not None}
    return dataset.with_project(report=replace(dataset.project.report, **changes))


def tell(notices: Iterable[str], path: Path) -> None:
    """What a file could not show."""
    for each in notices:
        print(f"{path.name}: {each.rstrip('.')}.", file=sys.stderr)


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
    setup = styled(PageSetup(), find_style(options.style)) if options.style else PageSetup()
    setup = setup.sized_like(PRESETS[options.preset][1]) if options.preset else setup
    hidden = tuple(part for part in Part if part in (*options.without, *setup.hidden))
    setup = replace(setup, title=options.title or "", hidden=hidden, **sizes)  # type: ignore[arg-type]
    if options.box:
        box = replace(setup.subplot(OWN).box, place=Place(options.box), spot=None)
        setup = with_subplot(setup, OWN, box=box)
    setup.check()
    switches = {name: name not in options.without for name in _SWITCHES}
    if options.log:
        switches |= {"log_x": "x" in options.log, "log_y": "y" in options.log}
    shown = replace(dataset.figure, view=_view(dataset, options.view), **switches)  # type: ignore[arg-type]
    return dataset.with_figure(setup=shown, pages={MAIN: setup})


def _with_axis_titles(dataset: Dataset, options: argparse.Namespace) -> Dataset:
    """Each goes on the axis of its column, or else on the first one."""
    if options.x_title is None and options.y_title is None:
        return dataset
    from curvewright.plotting.figure import figure_drawing

    drawing = figure_drawing(dataset.project, address_of(dataset))
    setup, axes = drawing.setup, drawing.compose().cells[0].axes
    for side, role, title in (("x", Role.X, options.x_title), ("y", Role.Y, options.y_title)):
        keys = [each.key for each in axes if each.side == side]
        if title is not None and keys:
            own = dataset.columns(role)[0].title
            setup = with_axis(setup, OWN, own if own in keys else keys[0], title=title)
    return set_page(dataset, address_of(dataset), setup)


def save(
    dataset: Dataset, options: argparse.Namespace, printed: Mapping[str, Callable[[], str]]
) -> None:
    """``printed`` gives the results with their analyses, in the formats that can hold those."""
    dataset = with_report(_with_axis_titles(dataset, options), options)
    if options.plot:
        from curvewright.plotting.figure import figure_drawing

        drawing, path = (
            figure_drawing(dataset.project, address_of(dataset)),
            target(options, "plot"),
        )
        tell(drawing.save(path, sources=options.targets.inputs), path)
    for name, output in OUTPUTS.items():
        if getattr(options, name.replace("-", "_")) is None:
            continue
        path = target(options, name)
        if name == "results" and (text := printed.get(format_of(path, output.formats))):
            save_bytes(path, f"{text()}\n".encode())
        else:
            tell(output.save(dataset, path, options.targets.inputs), path)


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
