"""The figures in a report, and their captions."""

import re
from collections.abc import Sequence
from dataclasses import replace

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.fitting.verdict.wording import listed
from curvewright.plotting.composition import Cell, Composition
from curvewright.plotting.drawing.page import letter_of
from curvewright.plotting.figure import figure_drawing
from curvewright.project.figure_parts import Subplot
from curvewright.project.figures import Address, dataset_at, page_of
from curvewright.project.fingerprints import current_result
from curvewright.project.pages import PageSetup, Part
from curvewright.project.state import Project
from curvewright.reports.document.blocks import Mood, Plot, VerdictBox
from curvewright.reports.document.coverage import Coverage
from curvewright.reports.document.methods import measured_title
from curvewright.reports.document.topics import MOST_IN_DETAIL, fit_topics
from curvewright.wording.finished import Finished
from curvewright.wording.text import with_powers

_IN_THE_TEXT = (Part.FORMULA, Part.VALUES, Part.DERIVED, Part.PEAKS, Part.QUALITY, Part.CAPTION)
_PLAIN = PageSetup(150.0, hidden=_IN_THE_TEXT)
_USUAL_NAME = re.compile(r"Figure \d+")


def shows_other_tables(coverage: Coverage, address: Address, members: Sequence[Finished]) -> bool:
    """Whether the user has made a fit's figure into one of the whole experiment."""
    project, own = coverage.dataset.project, {each.dataset.sheet.id for each in members}
    chosen = (it for each in page_of(project, address).subplots for it in each.shown or ())
    return any((found := dataset_at(project, it)) and found.sheet.id not in own for it in chosen)


def of_fit(coverage: Coverage, address: Address, title: str, is_plain: bool) -> Plot | VerdictBox:
    """One that the user has not styled does without the values, which stand beneath it."""
    setup = page_of(coverage.dataset.project, address)
    return _plot(coverage, address, title, _PLAIN if is_plain or setup == PageSetup() else setup)


def apart(coverage: Coverage, address: Address, title: str) -> Plot | VerdictBox:
    """Its caption begins with its name, or that of its table if it shows no other."""
    setup = page_of(coverage.dataset.project, address)
    is_chosen = any(each.shown for each in setup.subplots)
    is_telling = not (_USUAL_NAME.fullmatch(title) if address.named else is_chosen)
    return _plot(coverage, address, title, setup, is_telling)


def _plot(
    coverage: Coverage, address: Address, title: str, setup: PageSetup, is_named: bool = False
) -> Plot | VerdictBox:
    project = coverage.dataset.project
    try:
        drawing = figure_drawing(project, address, whole_fit=True)
        figure = drawing.compose(setup)
        unticked = {it.key for it in fit_topics(coverage.dataset) if not it.is_ticked}
        unticked -= {address.member.fit} if address.member else set()
        pairs = zip(setup.subplots, figure.cells, strict=True)
        subplots = tuple(_without(each, cell, unticked) for each, cell in pairs)
        if subplots != setup.subplots:
            figure = drawing.compose(setup := replace(setup, subplots=subplots))
    except InputError as error:
        return VerdictBox(Mood.DOUBTFUL, f"The figure “{title}” is left out. {error}")
    name, caption = f"{title.removesuffix('.')}.", _caption(figure, project)
    return Plot(drawing, setup, f"{name} {caption}".strip() if is_named or not caption else caption)


def _without(subplot: Subplot, cell: Cell, fits: set[str]) -> Subplot:
    """What the user has ticked for the panel itself stays."""
    keys = [it.member.key for it in cell.series if it.member and it.member.fit in fits]
    if subplot.shown is not None or not keys:
        return subplot
    return replace(subplot, hidden=tuple(dict.fromkeys([*subplot.hidden, *keys])))


def _caption(figure: Composition, project: Project) -> str:
    panels = [each for each in figure.cells if each.subplot.inset is None]
    letters, parts = figure.setup.arrangement.letters, []
    for number, cell in enumerate(panels):
        letter = letter_of(number, letters).strip("()") if panels[1:] else ""
        if text := _described(cell, project):
            parts.append(f"({letter}) {text}" if letter else text)
    # It may have room for only some of many data sets.
    parts += (f"{it.removesuffix('.')}." for each in panels for it in each.chart.omissions)
    return " ".join(dict.fromkeys(parts))


def _described(cell: Cell, project: Project) -> str:
    hidden = cell.subplot.hidden
    drawn = (it.member for it in cell.series if it.member and it.key not in hidden)
    members = [it for it in dict.fromkeys(drawn) if it.key not in hidden]
    if not (datasets := [it for each in members if (it := dataset_at(project, each))]):
        return ""
    fits = sum(current_result(each) is not None for each in datasets)
    what = "Data and fits" if fits > 1 else "Data and fit" if fits else "Data"
    ys = [*dict.fromkeys(map(measured_title, datasets))]
    of = f" of {listed(ys)}" if len(ys) <= MOST_IN_DETAIL else ""
    xs = listed([with_powers(each.title) for each in datasets[0].columns(Role.X)])
    return f"{what}{of} against {xs}."
