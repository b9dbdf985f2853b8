"""Draws a chart with matplotlib. Call it within ``paper.drawing``."""

import math
import warnings
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.transforms import Bbox, offset_copy

from curvewright.errors import InputError
from curvewright.plotting import chart_layout as layout
from curvewright.plotting.chart import Axis, Chart, Panel, Shape
from curvewright.plotting.colours import ALARM, COLOURS, INK
from curvewright.plotting.drawing import lettering, paper
from curvewright.plotting.layout.scales import Scale, Ticks
from curvewright.project.pages import PageSetup, Part
from curvewright.wording.text import one_line, with_powers

_MARKERS = {
    Shape.DOT: "o",
    Shape.RING: "o",
    Shape.CROSS: "x",
    Shape.PLUS: "+",
    Shape.DIAMOND: "D",
    Shape.SQUARE: "s",
}
# Lengths are in points, for the usual size of lettering.
_PIXEL = 0.62
_MARGIN = 3.0
_AXIS_ROOM = 45.0
_NARROWEST_PANEL = 120.0
_LOWEST_PANEL = 92.0


def sheet_of(chart: Chart, setup: PageSetup) -> paper.Sheet:
    """The figure grows beyond its height if its panels could not be read at that."""
    zoom, width, count = paper.zoom_of(setup), setup.width * paper.MM, max(len(chart.panels), 1)
    if width < 0.8 * _NARROWEST_PANEL * zoom:
        raise InputError(paper.TOO_SMALL)
    most = max(int(width / (_NARROWEST_PANEL * zoom)), 1)
    rows = math.ceil(count / min(most, 2 if count == 4 else 3 if count < 10 else 5))
    figure = Figure(figsize=(width / 72, 1), dpi=paper.MEASURING_DPI)
    above, below = _words(figure, chart, setup)
    if setup.height:
        fitting = int((setup.height * paper.MM - above - below) / (_LOWEST_PANEL * zoom))
        rows = max(min(rows, fitting), math.ceil(count / most))
    columns = math.ceil(count / rows)
    across = width / columns
    up = 0.68 * width if count == 1 else min(0.45 * across + 80 * zoom, 620 * zoom / rows)
    up = (setup.height * paper.MM - above - below) / rows if setup.height else up
    up = max(up, _LOWEST_PANEL * zoom)
    figure.set_size_inches(width / 72, rows * up / 72)
    for index, panel in enumerate(chart.panels):
        room = across / zoom - _AXIS_ROOM, up / zoom - _AXIS_ROOM
        _draw_panel(figure.add_subplot(rows, columns, index + 1), panel, setup, *room)
    pad = _MARGIN * zoom / 72
    for key in figure.legends:
        key.set_in_layout(False)
    with warnings.catch_warnings():
        # Labels too long for their panel stay where they are.
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        ConstrainedLayoutEngine(w_pad=pad, h_pad=pad).execute(figure)
    paper.thicken(figure, zoom)
    return paper.Sheet(figure, Bbox.from_extents(0, -below, width, rows * up + above))


def _words(figure: Figure, chart: Chart, setup: PageSetup) -> tuple[float, float]:
    """They hang off the figure's top and foot. Gives how far."""
    zoom, ruler = paper.zoom_of(setup), paper.Ruler(figure)
    margin = _MARGIN * zoom
    # A viewer of SVG may set the same text a little wider.
    width = 0.97 * setup.width * paper.MM - 2 * margin
    reach = {True: 0.0, False: 0.0}
    if chart.key and Part.KEY not in setup.hidden:
        entries = {
            one_line(name): _artist(layout.key_mark(each)) for name, each in chart.key.items()
        }
        key = ruler.key(entries, width, loc="lower center", bbox_to_anchor=(0.5, 1))
        reach[True] = ruler.extent(key).height + margin
    caption = "" if Part.CAPTION in setup.hidden else chart.caption
    for text, is_above, size, weight, colour in (
        (setup.title, True, 10.5, "bold", INK),
        (chart.alarm, False, 8, "bold", ALARM),
        (caption, False, 8, "normal", INK),
    ):
        if text.strip():
            shift = reach[True] if is_above else -reach[False] - margin / 2
            words = figure.text(
                0.5 * is_above,
                is_above,
                ruler.wrap(text, width, size * zoom, weight=weight, most=3 if is_above else 30),
                size=size * zoom,
                weight=weight,
                color=colour,
                ha="center" if is_above else "left",
                va="bottom" if is_above else "top",
                transform=offset_copy(
                    figure.transFigure, figure, margin * (not is_above), shift, "points"
                ),
            )
            reach[is_above] += ruler.extent(words).height + 1.5 * margin
    return reach[True], reach[False]


def _draw_panel(axes: Axes, panel: Panel, setup: PageSetup, width: float, height: float) -> None:
    """The two lengths are those that the panel would have with the usual size of lettering."""
    frame = layout.frame_of(panel)
    for order, mark in enumerate(layout.marks_of(panel, frame)):
        colour, depth = COLOURS[mark.ink], 1 + order / 1000
        if isinstance(mark, layout.Raster):
            tint = np.zeros((*mark.opacity.shape, 4))
            tint[..., :3], tint[..., 3] = to_rgb(colour), mark.opacity
            edges = mark.x[0], mark.x[1], mark.y[0], mark.y[1]
            axes.imshow(tint, aspect="auto", interpolation="bilinear", origin="lower", extent=edges)
        elif isinstance(mark, layout.Words):
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.8}
            place: dict[str, Any] = {"ha": "center", "va": "center", "bbox": box}
            axes.text(mark.x[0], mark.y[0], one_line(mark.text), color=colour, **place)
        else:
            axes.add_artist(_artist(mark)).set_zorder(depth)
    sides = (
        (axes.xaxis, panel.x, _ticks(panel.x, frame.x, width, 16, 6), width),
        (axes.yaxis, panel.y, _ticks(panel.y, frame.y, height, 20), height),
    )
    for side, axis, found, length in sides:
        side.set_ticks(found.values, [one_line(label) for label in found.labels])
        side.set_ticks(found.minor, minor=True)
        side.set_label_text(
            "\n".join(
                lettering.wrapped(with_powers(setup.worded(axis.title)), length + 25, 10, most=3)
            )
        )
    if sum(len(name) + 2 for name in panel.x.names) * 5.5 > width:
        axes.tick_params(axis="x", labelrotation=90)
    axes.set(xlim=(0, 1), ylim=(0, 1))
    title = "\n".join(lettering.wrapped(panel.title, width + 10, 9, most=3))
    axes.set_title(title, size=setup.font_size)


def _ticks(axis: Axis, scale: Scale, length: float, gap: float, letter: float = 0.0) -> Ticks:
    """Closer than usual if need be, since one number gives no scale."""
    found = layout.ticks_of(axis, scale, length, gap, letter)
    return found if len(found.values) > 1 else layout.ticks_of(axis, scale, length, gap / 2, letter)


def _artist(mark: layout.Mark) -> Artist:
    colour = COLOURS[mark.ink]
    if isinstance(mark, layout.Stroke):
        dashes: Any = (0, mark.dashes) if mark.dashes else "-"
        return Line2D(mark.x, mark.y, color=colour, linewidth=mark.width * _PIXEL, linestyle=dashes)
    if isinstance(mark, layout.Stamp):
        return Line2D(
            mark.x,
            mark.y,
            color=colour,
            linestyle="none",
            marker=_MARKERS[mark.shape],
            markersize=mark.size * _PIXEL,
            markeredgewidth=0 if mark.shape == Shape.DOT else 1,
            markerfacecolor=colour if mark.shape == Shape.DOT else "none",
        )
    assert isinstance(mark, layout.Fill)
    corners = np.column_stack([mark.x, mark.y])
    return Polygon(corners, facecolor=colour, alpha=mark.opacity, linewidth=0)
