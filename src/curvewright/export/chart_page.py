"""Draws a chart with matplotlib. Call it under ``mathtext.LOCK``."""

import math
import textwrap
import warnings
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from curvewright.export import chart_layout as layout
from curvewright.export import lettering
from curvewright.export.chart import Chart, Note, Panel, Shape
from curvewright.export.page import METADATA, SETTINGS
from curvewright.export.pane_drawing import COLOURS

_MARKERS = {
    Shape.DOT: "o",
    Shape.RING: "o",
    Shape.CROSS: "x",
    Shape.PLUS: "+",
    Shape.DIAMOND: "D",
    Shape.SQUARE: "s",
}
# Lengths are in points.
_PIXEL = 0.62
_LETTER = 4.6


def render(chart: Chart, file_format: str, dpi: float) -> bytes:
    texts = [chart.caption, *chart.key]
    for panel in chart.panels:
        texts += [panel.title, panel.x.title, panel.y.title, *panel.x.names, *panel.y.names]
        texts += [layer.text for layer in panel.layers if isinstance(layer, Note)]
    with style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        with style.context({"font.family": [*lettering.families_for(texts), "sans-serif"]}):
            file = BytesIO()
            _page(chart).savefig(
                file,
                format=file_format,
                dpi=dpi,
                bbox_inches="tight",
                pad_inches=0.06,
                metadata=METADATA[file_format],
            )
        return file.getvalue()


def _page(chart: Chart) -> Figure:
    count = max(len(chart.panels), 1)
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    width, height = (420.0, 290.0) if count == 1 else (500.0 / columns, 100 + 200.0 / columns)
    figure = Figure(figsize=(columns * width / 72, rows * height / 72), layout="constrained")
    for index, panel in enumerate(chart.panels):
        _draw_panel(figure.add_subplot(rows, columns, index + 1), panel, width - 45, height - 45)
    letters = round(columns * width / _LETTER)
    if key := chart.key:
        names = [lettering.plain(label) for label in key]
        fits = max(letters // (max(map(len, names)) + 6), 1)
        figure.legend(
            [_artist(layout.key_mark(layer)) for layer in key.values()],
            names,
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=len(key) if sum(len(name) + 6 for name in names) < letters else fits,
            frameon=False,
            borderaxespad=0,
        )
    caption = textwrap.fill(lettering.plain(chart.caption), letters)
    figure.text(0.01, -4 / (rows * height), caption, va="top")
    return figure


def _draw_panel(axes: Axes, panel: Panel, width: float, height: float) -> None:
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
            axes.text(mark.x[0], mark.y[0], lettering.plain(mark.text), color=colour, **place)
        else:
            axes.add_artist(_artist(mark)).set_zorder(depth)
    sides = (
        (axes.xaxis, panel.x, layout.ticks_of(panel.x, frame.x, width, 16, 6), width),
        (axes.yaxis, panel.y, layout.ticks_of(panel.y, frame.y, height, 20), height),
    )
    for side, axis, found, length in sides:
        side.set_ticks(found.values, [lettering.plain(label) for label in found.labels])
        side.set_ticks(found.minor, minor=True)
        side.set_label_text(textwrap.fill(lettering.plain(axis.title), round(length / 5)))
    if sum(len(name) + 2 for name in panel.x.names) * 5.5 > width:
        axes.tick_params(axis="x", labelrotation=90)
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.set_title(textwrap.fill(lettering.plain(panel.title), round(width / 4.4)), size=9)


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
