"""What can be set for each part of a figure."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from curvewright.errors import InputError
from curvewright.gui.figure.geometry import path_of
from curvewright.gui.figure.outline import Outline
from curvewright.gui.figure.paths import Entry, Path, subplot_path, updating, value_at, with_value
from curvewright.gui.figure.setting import Kind, Never, Setting
from curvewright.plotting import style
from curvewright.plotting.chart import Chart, Scatter
from curvewright.plotting.colours import INK, on_paper
from curvewright.plotting.composing.annotations import QUALITY
from curvewright.plotting.composition import AxisInfo
from curvewright.plotting.font_names import FONTS
from curvewright.plotting.points import ErrorBars
from curvewright.plotting.regions import Pick, Target
from curvewright.plotting.scene.means import has_repeats
from curvewright.project.figure_parts import (
    OWN,
    AnnotationKind,
    AxisLook,
    Dash,
    Letters,
    Marker,
    Place,
    Placement,
    SeriesLook,
    Subplot,
    Whiskers,
)
from curvewright.project.pages import PRESETS, PageSetup, Part
from curvewright.wording.units import ShownUnit

_MARKERS = {each: each.capitalize() for each in Marker} | {
    Marker.UP: "Triangle",
    Marker.DOWN: "Triangle, down",
}
_DASHES = {each: each.capitalize() for each in Dash}
_DASH_OF = {
    style.SOLID: Dash.SOLID,
    style.DOTTED: Dash.DOTTED,
    style.DASH_DOT: Dash.DASH_DOT,
}
_WHISKERS = {
    None: "Automatic",
    Whiskers.NONE: "None",
    Whiskers.PLAIN: "Plain",
    Whiskers.CAPPED: "With caps",
}
_LETTERS = {
    Letters.LOWER: "a, b, c",
    Letters.UPPER: "A, B, C",
    Letters.BRACKETED: "(a), (b), (c)",
    Letters.NONE: "None",
}
_PLACES = {each: each.replace("-", " ").capitalize() for each in Place} | {
    Place.AUTOMATIC: "Where it hides nothing",
    Place.ABOVE: "Above the plot",
    Place.BENEATH: "Beneath the plot",
    Place.BESIDE: "Beside the plot",
    Place.NOWHERE: "Hidden",
}
_REPLICATES = {"points": "Every point", "SD": "Mean ± SD", "SEM": "Mean ± SEM"}
_SWITCHES = {
    "residuals": ("Residuals", "The pane under the plot"),
    "band": ("Confidence band", "Where the true curve may lie"),
    "prediction_band": ("Prediction band", "Where a new measurement may fall"),
    "components": ("Components", "Each peak or other term of a sum"),
}
_PARTS = {
    Part.KEY: ("Legend", "What the marks and lines mean"),
    Part.CAPTION: ("Caption", "The text under the plot"),
    Part.FORMULA: ("Formula", "The typeset model"),
    Part.VALUES: ("Values", "The parameters, with their errors"),
    Part.DERIVED: ("Derived quantities", "What follows from the parameters, such as a half-life"),
    Part.PEAKS: ("Table of peaks", "The centre, height, width and area of each"),
    Part.QUALITY: ("Quality of fit", "χ²/dof and the p-value"),
}
_OUTSIDE_THE_BOX = (Part.KEY, Part.CAPTION)
_TYPESET = r"What stands between $ signs is typeset, as in $\tau_1$"


class _Fields:
    """Makes the settings for the fields of one object in a setup."""

    def __init__(self, outline: Outline, *path: Any) -> None:
        self._setup = outline.setup
        self.path: Path = path
        self.object = value_at(outline.setup, path)

    def __call__(self, kind: Kind, label: str, *field: str | int, **how: Any) -> Setting:
        """By default, None is automatic."""
        path = (*self.path, *field)
        how.setdefault("default", None)

        def put(setup: PageSetup, value: Any) -> PageSetup:
            return with_value(setup, path, value)

        return Setting(kind, label, value_at(self._setup, path), put, **how)

    def number(
        self,
        label: str,
        *field: str | int,
        check: Callable[[float], str] = lambda _: "",
        whole: bool = False,
        **how: Any,
    ) -> Setting:
        """It is held to the limits of the setup itself."""
        plain = self(Kind.NUMBER, label, *field, **how)

        def put(setup: PageSetup, value: float | None) -> PageSetup:
            return plain.put(setup, round(value) if whole and value is not None else value)

        def complaint(value: float) -> str:
            try:
                put(self._setup, value).check()
            except InputError as error:
                return str(error)
            return "It must be a whole number." if whole and value % 1 else check(value)

        return replace(plain, put=put, check=complaint)

    def among(self, label: str, field: str, key: Any, ticked_if: bool, tip: str = "") -> Setting:
        """A tick for whether a tuple holds the key."""

        def put(setup: PageSetup, is_ticked: bool) -> PageSetup:
            others = [each for each in value_at(setup, (*self.path, field)) if each != key]
            keys = sorted([*others, key]) if is_ticked == ticked_if else others
            return with_value(setup, (*self.path, field), tuple(keys))

        is_ticked = (key in getattr(self.object, field)) == ticked_if
        return Setting(Kind.TICK, label, is_ticked, put, tip=tip)

    def all_but(self, label: str, field: str, titles: Mapping[str, str]) -> Setting:
        """A list of ticks, for a tuple of what is left out."""

        def put(setup: PageSetup, ticked: list[str]) -> PageSetup:
            every = {*titles, *value_at(setup, (*self.path, field))}
            return with_value(setup, (*self.path, field), tuple(sorted(every - {*ticked})))

        ticked = [key for key in titles if key not in getattr(self.object, field)]
        return Setting(Kind.TICKS, label, ticked, put, choices=titles)


def settings_of(outline: Outline, pick: Pick) -> list[Setting]:
    """``pick`` is one of the outline's items. No two settings have the same label."""
    return list(_FORMS[pick.target](outline, pick))


def _heading(label: str) -> Setting:
    return Setting(Kind.HEADING, label)


def _part(outline: Outline, part: Part) -> Setting:
    label, tip = _PARTS[part]
    return _Fields(outline).among(label, "hidden", part, False, tip)


def _figure(outline: Outline, _: Pick) -> Iterator[Setting]:
    setup, page = outline.setup, _Fields(outline)
    alike = (key for key, (_, each) in PRESETS.items() if setup.sized_like(each) == setup)
    yield Setting(
        Kind.CHOICE,
        "Preset",
        next(alike, Never),
        lambda setup, key: setup.sized_like(PRESETS[key][1]),
        choices={key: title for key, (title, _) in PRESETS.items()},
        automatic="Your own size",
    )
    number = partial(page.number, default=Never)
    yield number("Width", "width", unit="mm", tip="Of the whole figure, with its titles")
    yield page.number("Height", "height", unit="mm", tip="Leave it empty to suit the contents")
    yield number("Lettering", "font_size", unit="pt", tip="Lines and markers keep in proportion")
    yield number("Resolution", "dpi", unit="dpi", tip="Of a PNG, a TIFF or a copy")
    yield page(Kind.TEXT, "Title", "title", default=Never, tip=_TYPESET)
    if outline.panels[1:]:
        yield _heading("Panels")
        panels = _Fields(outline, "arrangement")
        yield panels.number("Columns", "columns", whole=True, tip="With 1, the panels are stacked")
        yield panels(Kind.CHOICE, "Letters", "letters", default=Never, choices=_LETTERS)
        tick = partial(panels, Kind.TICK, default=Never, tip="One range, which is numbered once")
        yield tick("Share the x axis", "share_x")
        yield tick("Share the y axis", "share_y")
    yield _heading("Look")
    fonts = {**FONTS, setup.theme.font: FONTS.get(setup.theme.font, setup.theme.font)}
    theme = partial(_Fields(outline, "theme"), default=Never)
    yield theme(Kind.CHOICE, "Font", "font", choices=fonts)
    yield theme(Kind.CHOICE, "Frame", "boxed", choices={True: "Four sides", False: "Two sides"})
    yield theme(Kind.CHOICE, "Ticks", "ticks_inside", choices={True: "Inside", False: "Outside"})
    yield theme(Kind.TICK, "Grid", "grid")
    yield from (_part(outline, each) for each in _OUTSIDE_THE_BOX if each in outline.parts)
    yield from _of_every_panel(outline)


def _of_every_panel(outline: Outline) -> Iterator[Setting]:
    """What a figure for a paper often does without. Each is ticked while any panel has it."""
    cells = {each.id: cell for each in outline.panels if (cell := outline.cell(each.id))}

    def put(ids: list[str], field: str, values: Any, setup: PageSetup, is_on: bool) -> PageSetup:
        for each in ids:
            setup = with_value(
                setup, (*subplot_path(each), field), values(setup.subplot(each), is_on)
            )
        return setup

    def box(subplot: Subplot, is_on: bool) -> Placement:
        return replace(subplot.box, place=Place.AUTOMATIC if is_on else Place.NOWHERE, spot=None)

    if ids := [key for key, cell in cells.items() if cell.chart.summary]:
        is_on = any(outline.setup.subplot(each).box.place != Place.NOWHERE for each in ids)
        change = partial(put, ids, "box", box)
        yield Setting(Kind.TICK, "Box of values", is_on, change, tip="In every panel")
    for name in ("residuals", "band"):
        if ids := [key for key, cell in cells.items() if name in cell.switches]:
            own = {each: getattr(outline.setup.subplot(each), name) for each in ids}
            is_on = any(cells[key].switches[name] if it is None else it for key, it in own.items())
            change = partial(put, ids, name, lambda _, is_on: is_on)
            yield Setting(Kind.TICK, _SWITCHES[name][0], is_on, change, tip="In every panel")


def _subplot(outline: Outline, pick: Pick) -> Iterator[Setting]:
    fields, cell = _Fields(outline, *path_of(pick)), outline.cell(pick.subplot)
    subplot, address = fields.object, outline.address
    yield fields(Kind.TEXT, "Title", "title", default=Never, tip=_TYPESET)
    if not (address.plot and subplot.shown is None):
        yield _shown(outline, fields)
    # Only a panel that follows the window has something to go back to.
    own = partial(fields, default=None if subplot.shown is None else Never)
    if cell and len(cell.views) > 1:
        yield own(Kind.CHOICE, "View", "view", automatic=cell.view, choices=cell.views)
    if cell and cell.detached.replicates and _has_replicates(cell.chart):
        usual = cell.detached.replicates
        yield own(Kind.CHOICE, "Replicates", "replicates", automatic=usual, choices=_REPLICATES)
    for name, is_on in cell.switches.items() if cell else ():
        label, tip = _SWITCHES[name]
        yield own(Kind.TICK, label, name, automatic=is_on, tip=tip)
    if subplot.offset or len(outline.series(subplot.id)) > 1:
        tip = "Lifts each series above the one before, by this share of the tallest one's height"
        yield fields.number("Offset curves", "offset", default=0.0, tip=tip)
    if subplot.inset:
        yield _heading("Size, as a share of its panel")
        yield fields.number("Width", "inset", "width", default=Never)
        yield fields.number("Height", "inset", "height", default=Never)


def _has_replicates(chart: Chart) -> bool:
    layers = (each for panel in chart.panels[:1] for each in panel.layers)
    drawn = (each.points for each in layers if isinstance(each, Scatter))
    return any(each.errors == ErrorBars.MEANS or has_repeats(each) for each in drawn)


def _shown(outline: Outline, fields: _Fields) -> Setting:
    subplot = fields.object

    def put(setup: PageSetup, shown: Any) -> PageSetup:
        if shown is None:
            return updating(fields.path, shown=None)(setup)
        # They keep the order of the list, unless the user has moved one.
        listed = [each for each in outline.showable if each in shown]
        before = outline.shown(subplot.id)
        is_sorted = tuple(each for each in outline.showable if each in before) == before
        members = listed if is_sorted and outline.keeps_units(subplot.id, listed) else shown
        return outline.showing(subplot.id, members)(setup)

    can_follow = subplot.id == OWN and not outline.address.named
    return Setting(
        Kind.TICKS,
        "Tables and fits",
        subplot.shown,
        put,
        default=None if can_follow else Never,
        automatic=outline.shown(subplot.id),
        choices=outline.showable,
    )


def _series(outline: Outline, pick: Pick) -> Iterator[Setting]:
    series = outline.series(pick.subplot)[pick.key]
    look, now = _Fields(outline, "series", Entry(pick.key, SeriesLook())), series.style
    tip = f"In the legend. {_TYPESET}"
    yield look(Kind.TEXT, "Name", "name", automatic=series.name, tip=tip)
    yield look(Kind.COLOUR, "Colour", "colour", automatic=on_paper(now.colour))
    if series.has_points:
        marker = Marker.__members__.get(now.shape.name, Marker.STAR) if now.marked else Marker.NONE
        yield look(Kind.CHOICE, "Marker", "marker", automatic=marker, choices=_MARKERS)
        yield look.number("Size", "size", unit="pt")
        yield look(Kind.CHOICE, "Error bars", "error_bars", choices=_WHISKERS)
        yield look(Kind.TICK, "Filled markers", "filled", automatic=now.face == style.Face.FILLED)
        yield look(Kind.TICK, "Join the points", "joined", automatic=now.joined)
    if series.has_curve:
        dash = _DASH_OF.get(now.dashes, Dash.DASHED)
        yield look(Kind.CHOICE, "Line", "line", automatic=dash, choices=_DASHES)
        yield look.number("Width", "width", unit="pt")
    subplot = _Fields(outline, *subplot_path(pick.subplot))
    if subplot.object.right or len(outline.series(pick.subplot)) > 1:
        yield subplot.among("On the right axis", "right", pick.key, True, "A second y axis")
    yield subplot.among("Hidden", "hidden", pick.key, True, "In this panel")


def _axis(outline: Outline, pick: Pick) -> Iterator[Setting]:
    info = outline.axes(pick.subplot)[pick.key]
    look = _Fields(outline, *subplot_path(pick.subplot), "axes", Entry(pick.key, AxisLook()))
    axis, has_title = info.axis, look.object.title != ""
    title = look(Kind.TEXT, "Title", "title", automatic=info.title, tip=_TYPESET)
    yield replace(title, enabled=has_title)
    yield Setting(
        Kind.TICK, "Show the title", has_title, lambda it, on: title.put(it, None if on else "")
    )
    pane = outline.geometry and outline.geometry.pane(pick.subplot, info.pane)
    scale = getattr(pane.frame, info.side, None) if pane else None

    def possible(value: float) -> str:
        return "A log axis has only values above 0." if axis.log and value <= 0 else ""

    for label, end in (("From", "low"), ("To", "high")):
        automatic = getattr(scale, end, None)
        yield _along(info, look.number(label, end, automatic=automatic, check=possible))
    if not axis.names:
        yield look(Kind.TICK, "Logarithmic", "log", automatic=axis.log)
    yield look(Kind.TICK, "Reversed", "reversed", automatic=axis.flipped)
    yield _heading("Ticks")
    if not axis.names:
        tip = "From one numbered tick to the next"
        step = look.number("Step", "step", enabled=not look.object.ticks, tip=tip)
        yield step if axis.log else _along(info, step)
        tip = "The values that get a number, in place of a step"
        listed = look(Kind.NUMBERS, "Only at", "ticks", default=(), check=possible, tip=tip)
        yield _along(info, listed)
        yield look(Kind.TICK, "Minor ticks", "minor", automatic=not axis.whole)
    yield look(Kind.TICK, "Grid", "grid", automatic=outline.setup.theme.grid)


def _along(info: AxisInfo | None, setting: Setting) -> Setting:
    """A place on an axis is typed as the axis is numbered, and kept in the data's unit."""
    if not (info and info.axis.power):
        return setting

    def moved(value: Any, power: int = -info.axis.power) -> Any:
        of = ShownUnit(power=power).of
        return tuple(map(of, value)) if isinstance(value, tuple | list) else value and of(value)

    return replace(
        setting,
        value=moved(setting.value, info.axis.power),
        automatic=moved(setting.automatic, info.axis.power),
        put=lambda setup, value: setting.put(setup, moved(value)),
        check=lambda value: setting.check(moved(value)),
        unit=info.unit,
    )


def _placement(fields: _Fields) -> Iterator[Setting]:
    yield Setting(
        Kind.CHOICE,
        "Place",
        Never if fields.object.spot else fields.object.place,
        lambda setup, place: updating(fields.path, place=place, spot=None)(setup),
        default=Place.AUTOMATIC,
        automatic="Where you dragged it",
        choices=_PLACES,
    )
    yield fields.number("Columns", "columns", whole=True)
    frames = {None: "Automatic", True: "With a frame", False: "Without"}
    yield fields(Kind.CHOICE, "Frame", "framed", choices=frames)


def _legend(outline: Outline, pick: Pick) -> Iterator[Setting]:
    fields = _Fields(outline, *path_of(pick))
    yield from _placement(fields)
    if Part.KEY in outline.setup.hidden:
        yield _part(outline, Part.KEY)
    names = {key: outline.name_of(each) for key, each in outline.series(pick.subplot).items()}
    if names := {key: name for key, name in names.items() if name}:
        yield fields.all_but("Entries", "omitted", names)


def _box(outline: Outline, pick: Pick) -> Iterator[Setting]:
    fields, cell = _Fields(outline, *path_of(pick)), outline.cell(pick.subplot)
    yield from _placement(fields)
    yield _heading("Contents")
    yield from (_part(outline, each) for each in outline.parts if each not in _OUTSIDE_THE_BOX)
    if cell and cell.quantities:
        yield fields.all_but("Quantities", "omitted", {name: name for name in cell.quantities})


def _annotation(outline: Outline, pick: Pick) -> Iterator[Setting]:
    fields, cell = _Fields(outline, *path_of(pick)), outline.cell(pick.subplot)
    note, fits = fields.object, cell.values if cell else {}
    first = next(iter(fits), None)
    values = fits.get(note.fit or first, {}) if first else {}
    quotes = {f"{{{name}}}": f"{name} = {value}" for name, value in values.items()}
    yield fields(Kind.TEXT, "Text", "text", default=Never, choices=quotes, tip=_TYPESET)
    if note.fit or len(fits) > 1:
        titles = {each: outline.showable.get(each, "") for each in fits}
        yield fields(Kind.CHOICE, "Values of", "fit", automatic=first, choices=titles)
    yield fields(Kind.COLOUR, "Colour", "colour", automatic=INK)
    yield fields.number("Text size", "size", automatic=1, unit="×", tip="Times the usual lettering")
    is_line = note.kind in (AnnotationKind.VERTICAL, AnnotationKind.HORIZONTAL)
    if note.kind != AnnotationKind.TEXT:
        dashes = {each: title for each, title in _DASHES.items() if each != Dash.NONE}
        usual = Dash.DASHED if is_line else Dash.SOLID
        yield fields(Kind.CHOICE, "Line", "line", automatic=usual, choices=dashes)
    yield _heading("Position")
    own = cell.quantities if cell else ()
    places = [name for name in values if name in own or name not in QUALITY]
    if is_line and (places or note.follows):
        names = {note.follows: note.follows, "": "Nothing"} | {name: name for name in places}
        tip = "The line stands at this fitted value, and moves with the fit"
        yield fields(Kind.CHOICE, "Follows", "follows", default=Never, choices=names, tip=tip)
    drawn = cell.subplot.annotations[int(pick.key) :][:1] if cell and note.follows else ()

    def number(label: str, *field: str | int) -> Setting:
        """A line that follows the fit shows where it stands now."""
        setting = fields.number(label, *field, default=Never, enabled=not note.follows)
        now = value_at(drawn[0], field) if drawn else setting.value
        return replace(setting, value=now if math.isfinite(now) else None)

    axes = {each.side: each for each in (cell.axes if cell else ()) if each.pane <= note.pane}
    x, y = axes.get("x"), axes.get("y")
    if note.kind != AnnotationKind.HORIZONTAL:
        yield _along(x, number("x", "x"))
    if note.kind != AnnotationKind.VERTICAL:
        yield _along(y, number("y", "y"))
    if note.tip:
        yield _along(x, number("x of the tip", "tip", 0))
        yield _along(y, number("y of the tip", "tip", 1))


_FORMS: dict[Target, Callable[[Outline, Pick], Iterator[Setting]]] = {
    Target.TITLE: _figure,
    Target.SUBPLOT: _subplot,
    Target.SERIES: _series,
    Target.AXIS: _axis,
    Target.LEGEND: _legend,
    Target.BOX: _box,
    Target.ANNOTATION: _annotation,
}
