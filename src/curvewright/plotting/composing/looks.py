"""The looks and names that the user has given to series and axes."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from curvewright.plotting import chart as drawn
from curvewright.plotting import style as styles
from curvewright.plotting.chart import Axis, Chart, Curve, Layer, Panel, Scatter, Summary
from curvewright.plotting.composing.layers import (
    is_residual,
    layers_in,
    with_axes,
    with_layers,
    with_panels,
)
from curvewright.plotting.composition import AxisInfo, SeriesInfo
from curvewright.plotting.style import Colour, Face, Shape, Style
from curvewright.project.figure_parts import AxisLook, Dash, Marker, Reference, SeriesLook
from curvewright.project.pages import PageSetup
from curvewright.wording.markup import Markup, escaped

_PIXELS_TO_A_POINT = 2.0
_DASHES = {
    Dash.SOLID: styles.SOLID,
    Dash.DASHED: styles.DASHED,
    Dash.DOTTED: styles.DOTTED,
    Dash.DASH_DOT: styles.DASH_DOT,
}
_LINES = (Curve, drawn.Line, drawn.Rule)
_STYLED = (Scatter, *_LINES, drawn.Bars, drawn.Band, drawn.Area, drawn.Note)


def looks_of(setup: PageSetup, keys: Iterable[str]) -> dict[str, SeriesLook]:
    """The series take the theme's looks in turn, and what is set for one goes over that."""
    turns, found = setup.theme.series or (SeriesLook(),), dict[str, SeriesLook]()
    for number, key in enumerate(dict.fromkeys(keys)):
        own = _given(**vars(setup.series.get(key, SeriesLook())))
        found[key] = replace(turns[number % len(turns)], **own)
    return found


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def styled(style: Style, look: SeriesLook) -> Style:
    shape = Shape[look.marker.name] if look.marker and look.marker != Marker.NONE else style.shape
    face = style.face if look.filled is None else Face.FILLED if look.filled else Face.OPEN
    changes = _given(
        colour=look.colour and Colour(look.colour, look.colour),
        marked=look.marker and look.marker != Marker.NONE,
        size=look.size and look.size * _PIXELS_TO_A_POINT,
        width=look.width and look.width * _PIXELS_TO_A_POINT,
        dashes=_DASHES.get(look.line) if look.line else None,
        joined=look.joined,
        error_bars=look.error_bars,
    )
    face = Face.CLEAR if shape in (Shape.PLUS, Shape.CROSS) else face
    return replace(style, shape=shape, face=face, **changes)


def series_in(chart: Chart, members: Mapping[str, Reference]) -> list[SeriesInfo]:
    """With their automatic looks. ``members`` go by their keys."""
    found: dict[str, list[Any]] = {}
    for layer in layers_in(chart):
        if layer.key and isinstance(layer, _STYLED):
            found.setdefault(layer.key, []).append(layer)
    return [_info(key, own, members.get(key.partition("/")[0])) for key, own in found.items()]


def _info(key: str, layers: list[Any], member: Reference | None) -> SeriesInfo:
    points = [each for each in layers if isinstance(each, Scatter)]
    lines = [each for each in layers if not isinstance(each, Scatter)]
    style = next((each for each in points if len(each.points)), layers[0]).style
    if lines:
        style = replace(style, dashes=lines[0].style.dashes, width=lines[0].style.width)
    name = next(
        (each.label for each in (*points, *lines) if each.label), "Data" if points else "Fit"
    )
    return SeriesInfo(key, name, member, style, bool(points), bool(lines))


def with_looks(
    chart: Chart,
    looks: Mapping[str, SeriesLook],
    series: Iterable[SeriesInfo],
    names: Mapping[str, str],
) -> Chart:
    """``names`` go by key, and are as the figure prints them."""
    renamed = {it.name: names[it.key] for it in series if looks[it.key].name and it.name}
    looks = {
        k: it if it.name is None else replace(it, name=names.get(k)) for k, it in looks.items()
    }
    chart = with_layers(chart, lambda it: _with_look(it, looks[it.key]) if it.key in looks else it)
    chart = with_panels(chart, lambda it: _with_zero_line(it, looks) if is_residual(it) else it)
    return replace(chart, summary=chart.summary and _renamed(chart.summary, renamed))


def _with_zero_line(panel: Panel, looks: Mapping[str, SeriesLook]) -> Panel:
    """Under the residuals of one series it stands for the curve, and has its colour."""
    own = [looks.get(key) for key in {each.key for each in panel.layers if each.key}]
    if len(own) != 1 or own[0] is None:
        return panel
    look = SeriesLook(colour=own[0].colour)
    is_plain = (isinstance(it, drawn.Rule) and not it.style.dashes for it in panel.layers)
    pairs = zip(panel.layers, is_plain, strict=True)
    return replace(panel, layers=[(plain and _with_look(it, look)) or it for it, plain in pairs])


def _with_look(layer: Layer, look: SeriesLook) -> Layer | None:
    if isinstance(layer, drawn.Components) and look.colour:
        # A black or grey series is meant for print without colour.
        is_grey = len(set(bytes.fromhex(look.colour[1:]))) == 1
        return replace(layer, colour=Colour(look.colour, look.colour)) if is_grey else layer
    # A failed fit's curve is its verdict too, so it never passes for a good one.
    if not isinstance(layer, _STYLED) or (
        isinstance(layer, Curve) and layer.flag and layer.style.dashes
    ):
        return layer
    if look.line == Dash.NONE and isinstance(layer, _LINES):
        return None
    if isinstance(layer, Scatter) and layer.residuals_of is not None:
        look = replace(
            look, joined=None, marker=None if look.marker == Marker.NONE else look.marker
        )
    label = look.name if layer.label and look.name is not None else layer.label
    return replace(layer, style=styled(layer.style, look), label=label)


def _renamed(summary: Summary, names: Mapping[str, str]) -> Summary:
    partners = [replace(each, name=names.get(each.name, each.name)) for each in summary.partners]

    def line(text: str) -> str:
        """That of one fit among several begins with its name."""
        old = max((it for it in names if text.startswith(f"{it}: ")), key=len, default="")
        return Markup(names[old] + escaped(text.removeprefix(old))) if old else text

    name, quality = names.get(summary.name, summary.name), [*map(line, summary.quality)]
    return replace(summary, name=name, partners=partners, quality=quality)


def unlisted(chart: Chart, keys: Collection[str]) -> Chart:
    """These series leave the legend."""
    return with_layers(chart, lambda it: replace(it, label="") if it.key in keys else it)


def quantities_in(summary: Summary | None) -> list[str]:
    if summary is None:
        return []
    theirs = (each for partner in summary.partners for each in partner.parameters)
    own = (it.name for it in (*summary.parameters, *summary.derived, *theirs))
    return list(dict.fromkeys([*own, *(summary.peaks[0][1:] if summary.peaks else ())]))


def without_quantities(summary: Summary, names: Collection[str]) -> Summary:
    def kept(quoted: Iterable[Any]) -> list[Any]:
        return [each for each in quoted if each.name not in names]

    columns = [each for each in zip(*summary.peaks, strict=True) if each[0] not in names]
    return replace(
        summary,
        peaks=list(zip(*columns, strict=True)) if columns[1:] else [],
        parameters=kept(summary.parameters),
        derived=kept(summary.derived),
        partners=[replace(each, parameters=kept(each.parameters)) for each in summary.partners],
    )


def with_axis_looks(chart: Chart, looks: Mapping[str, AxisLook]) -> Chart:
    return with_axes(
        chart, lambda it: _with_axis_look(it, looks[it.key]) if it.key in looks else it
    )


def _with_axis_look(axis: Axis, look: AxisLook) -> Axis:
    can_be_log = axis.about_zero is None and not axis.names
    log = look.log if can_be_log and look.log is not None else axis.log
    low, high = (
        None if log and end is not None and end <= 0 else end for end in (look.low, look.high)
    )
    changes = _given(
        title=None if look.title is None else Markup(look.title),
        flipped=look.reversed,
        step=look.step,
        minor=look.minor,
        grid=look.grid,
    )
    return replace(axis, log=log, limits=(low, high), ticks=look.ticks or axis.ticks, **changes)


def axes_in(usual: Chart, chart: Chart) -> list[AxisInfo]:
    """Of a chart before and after it took the user's looks."""
    found: dict[str, AxisInfo] = {}
    for pane, (old, new) in enumerate(zip(usual.panels, chart.panels, strict=True)):
        own = [AxisInfo(old.x.key, old.x.title, "x", pane, new.x)]
        own.append(AxisInfo(old.y.key, old.y.title, "y", pane, new.y))
        if old.twin and new.twin:
            own.append(AxisInfo(old.twin.y.key, old.twin.y.title, "right", pane, new.twin.y))
        for each in own:
            found.setdefault(each.key, each)
    return list(found.values())
