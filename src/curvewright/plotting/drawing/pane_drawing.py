"""Draws the marks of a pane, on matplotlib axes whose data coordinates are its pixels."""

from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.path import Path
from matplotlib.transforms import (
    Affine2D,
    BboxTransformTo,
    ScaledTranslation,
    blended_transform_factory,
)

from curvewright.arrays import Floats
from curvewright.plotting.colour_scales import ColourScale
from curvewright.plotting.colours import on_paper
from curvewright.plotting.layout.marks import (
    Backing,
    Fill,
    Pane,
    Picture,
    Raster,
    Segments,
    Stamps,
    Stroke,
    Text,
)
from curvewright.plotting.layout.scales import Ticks
from curvewright.plotting.style import Face, Style
from curvewright.wording.text import one_line

PIXEL = 0.5
"""The size of a pane's pixel on paper, in points."""
_LINE, _MARKER = 0.65, 0.54
"""The same for the width of a line and the size of a marker, which print needs a little bolder."""
_MOST_SEPARATE_DOTS = 100
"""More are drawn as the round ends of one broken line, which is quick to write and to read."""
_SHARP: dict[str, Any] = {"aspect": "auto", "interpolation": "none", "origin": "lower"}
_BAR_GAP, _BAR_WIDTH = 4.0, 6.0


def draw_pane(axes: Axes, pane: Pane) -> None:
    width, height = (scale.pixels for scale in pane.frame)
    axes.set(xlim=(0, width), ylim=(0, height), autoscale_on=False)
    if pane.fit_range is not None:
        for start, end in ((0, pane.fit_range[0]), (pane.fit_range[1], width)):
            if end > start:
                axes.axvspan(start, end, color="#f0f0f0", linewidth=0, zorder=0)
    owners = {mark: type(layer).__name__ for layer, marks in pane.layers.items() for mark in marks}
    for order, mark in enumerate(pane.marks):
        # Under the axes' own ticks and frame, which are at 2.5.
        depth = 1 + order / len(pane.marks)
        match mark:
            case Stamps(places=rows) | Segments(ends=rows) if not len(rows):
                pass
            case Stroke() | Fill() | Stamps() | Segments():
                # The name helps whoever edits an SVG file.
                name = f"{owners[mark]}-{type(mark).__name__}".lower()
                axes.add_artist(artist_of(mark)).set(zorder=depth, gid=name)
            case Raster():
                tint = np.zeros((*mark.opacity.shape, 4))
                tint[..., :3], tint[..., 3] = to_rgb(on_paper(mark.style.colour)), mark.opacity
                how: dict[str, Any] = {"aspect": "auto", "interpolation": "bilinear"}
                axes.imshow(tint, origin="lower", extent=(*mark.x, *mark.y), zorder=depth, **how)
            case Picture():
                axes.imshow(mark.colours, extent=(*mark.x, *mark.y), zorder=depth, **_SHARP)
            case Text():
                look = _text_look(mark)
                axes.text(mark.x, mark.y, one_line(mark.text), ha="center", va="center", **look)


def draw_colour_bar(axes: Axes, colours: ColourScale, ticks: Ticks, zoom: float) -> None:
    """Beside the axes, and as high as they are. Its ticks are in their pixels."""
    points = Affine2D().scale(zoom / 72) + axes.figure.dpi_scale_trans
    edge = ScaledTranslation(1, 0, BboxTransformTo(axes.bbox))
    beside = blended_transform_factory(points + edge, axes.transAxes)
    bar = axes.inset_axes((_BAR_GAP, 0, _BAR_WIDTH, 1), transform=beside)
    bar.imshow(colours.bar, extent=(0, 1, *axes.get_ylim()), **_SHARP)
    bar.set_xticks([])
    bar.set_yticks(ticks.values, ticks.labels)
    bar.set_yticks([], minor=True)
    bar.tick_params(left=False, labelleft=False, right=True, labelright=True)
    bar.tick_params(direction="out", length=2 * zoom, pad=1.5 * zoom)


def artist_of(mark: Stroke | Fill | Stamps | Segments) -> Artist:
    style, colour = mark.style, on_paper(mark.style.colour)
    match mark:
        case Stroke():
            return Line2D(*_rounded(mark.path), color=_tint(style), **_line_look(style))
        case Fill():
            edge: dict[str, Any] = {"linewidth": 0}
            if mark.edge:
                edge = {"edgecolor": _tint(mark.edge), **_line_look(mark.edge)}
            return Polygon(np.transpose(_rounded(mark.path)), facecolor=_tint(style), **edge)
        case Stamps() if style.is_dot and len(mark.places) > _MOST_SEPARATE_DOTS:
            return _strokes(np.hstack([mark.places] * 2), colour, style.size * _MARKER, "round")
        case Stamps():
            corners = np.array(style.shape.value)
            faces = {Face.FILLED: colour, Face.OPEN: "white", Face.CLEAR: "none"}
            return Line2D(
                *_rounded(mark.places),
                color=colour,
                linestyle="none",
                marker=Path([*corners, corners[0]], closed=True) if len(corners) else "o",
                # matplotlib scales a marker to its furthest corner.
                markersize=style.size * _MARKER * (np.abs(corners).max() if len(corners) else 1),
                markeredgewidth=0 if style.face == Face.FILLED else 0.85,
                markerfacecolor=faces[style.face],
                snap=False,
            )
    # Opaque, so that bars which overlap get no darker.
    faded = to_hex(tuple(1 - style.opacity * (1 - np.array(to_rgb(colour)))))
    if style.width > 1:
        # A cloud's strokes overlap, or a viewer shows seams.
        return _strokes(mark.ends, faded, 1.6 * style.width * PIXEL, "round")
    return _strokes(mark.ends, faded, 0.6 * style.width, "butt")


def _strokes(ends: Floats, colour: str, width: float, cap: Literal["round", "butt"]) -> Artist:
    """As one line with breaks, which keeps a vector file small."""
    if cap == "round":
        # A stroke of no length has no direction, and some viewers drop it.
        ends = ends + np.array([0, -0.1, 0, 0.1])
    path = np.pad(ends, [(0, 0), (0, 2)], constant_values=np.nan).reshape(-1, 2)
    return Line2D(*_rounded(path), color=colour, linewidth=width, solid_capstyle=cap, snap=False)


def _tint(style: Style) -> tuple[float, float, float, float]:
    return to_rgba(on_paper(style.colour), style.opacity)


def _line_look(style: Style) -> dict[str, Any]:
    dashes = (0, style.dashes) if style.dashes else "-"
    return {"linewidth": style.width * _LINE, "linestyle": dashes}


def _text_look(text: Text) -> dict[str, Any]:
    colour = on_paper(text.style.colour)
    if text.backing == Backing.FLAG:
        box = {"boxstyle": "round,pad=0.3", "facecolor": colour, "linewidth": 0}
        return {"color": "white", "weight": "bold", "size": "small", "bbox": box}
    if text.backing == Backing.BACKGROUND:
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.8}
        return {"color": colour, "bbox": box}
    return {"color": colour, "size": "small"}


def _rounded(places: Floats) -> tuple[Floats, Floats]:
    """x and y, with fewer digits for a vector file to hold."""
    x, y = np.round(places.T * 10) / 10
    return x, y
