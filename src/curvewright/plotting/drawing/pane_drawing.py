"""Draws the marks of a pane in its rectangle, and notes where each series is."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib import text
from matplotlib.colors import to_hex, to_rgb, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.path import Path

from curvewright.arrays import Floats
from curvewright.plotting.chart import Bars, Scatter
from curvewright.plotting.colours import on_paper
from curvewright.plotting.drawing import lettering
from curvewright.plotting.drawing.canvas import Canvas
from curvewright.plotting.layout.marks import (
    Backing,
    Fill,
    Pane,
    Picture,
    PlacedPoints,
    Raster,
    Segments,
    Stamps,
    Stroke,
    Text,
)
from curvewright.plotting.regions import Pick, Rect, Region, Target
from curvewright.plotting.style import Face, Style

PIXEL = 0.5
"""The size of a pane's pixel on paper, in points."""
_LINE, _MARKER = 0.65, 0.54
"""The same for the width of a line and the size of a marker, which print needs a little bolder."""
_MOST_SEPARATE_DOTS = 100
"""More are drawn as the round ends of one broken line, which is quick to write and to read."""
_FONT, _SMALL_FONT = 8.0, 6.7
_MOST_PLACES = 3000
"""Of a region. More are thinned to one in each cell."""
_CELL = 6.0


def shade_outside_fit(canvas: Canvas, pane: Pane, rect: Rect) -> None:
    if pane.fit_range is not None:
        first, last = np.clip(np.divide(pane.fit_range, pane.frame.x.pixels), 0, 1) * rect.width
        for start, end in ((0, first), (last, rect.width)):
            if end > start:
                part = rect._replace(left=rect.left + start, width=end - start)
                canvas.rectangle(part, "#f0f0f0")


def draw_marks(canvas: Canvas, pane: Pane, rect: Rect, zoom: float) -> None:
    size = [scale.pixels for scale in pane.frame]
    onto = canvas.onto(rect, *size)
    owners = {mark: type(layer).__name__ for layer, marks in pane.layers.items() for mark in marks}
    for mark in pane.marks:
        match mark:
            case Stamps(places=rows) | Segments(ends=rows) | Stroke(path=rows) if not len(rows):
                pass
            case Stroke() | Fill() | Stamps() | Segments():
                # The name helps whoever edits an SVG file.
                name = f"{owners[mark]}-{type(mark).__name__}".lower()
                canvas.add(artist_of(mark, zoom), onto, rect).set_gid(name)
            case Raster():
                tint = np.zeros((*mark.opacity.shape, 4))
                tint[..., :3], tint[..., 3] = to_rgb(on_paper(mark.style.colour)), mark.opacity
                canvas.image(rect, size, tint, (*mark.x, *mark.y), "bilinear")
            case Picture():
                canvas.image(rect, size, mark.colours, (*mark.x, *mark.y))
            case Text():
                _draw_text(canvas, mark, rect, size, zoom)


def _draw_text(canvas: Canvas, mark: Text, rect: Rect, size: Sequence[float], zoom: float) -> None:
    """A flag keeps within the pane, if need be in smaller lettering."""
    look, x = _text_look(mark, zoom), mark.x
    if mark.backing == Backing.FLAG:
        length = lettering.width_of(mark.text, look["size"], "bold") + look["size"]
        look["size"] *= min(rect.width / length, 1)
        half = min(length / rect.width, 1) * size[0] / 2
        x = min(max(x, half), size[0] - half)
    words = text.Text(x, mark.y, ha=mark.align, va="center", **look)
    canvas.add(lettering.write(words, mark.text), canvas.onto(rect, *size))


def series_regions(pane: Pane, rect: Rect, subplot: str) -> Iterator[Region]:
    """The lines, and then the points."""
    size = np.array([scale.pixels for scale in pane.frame])
    marks = [(layer, mark) for layer, own in pane.layers.items() for mark in own]
    for layer, mark in sorted(marks, key=lambda each: not isinstance(each[1], Stroke | Fill)):
        if not (key := layer.key or layer.label):
            continue
        if isinstance(mark, Stroke) or (isinstance(mark, Fill) and isinstance(layer, Bars)):
            places, joined = _clipped(mark.path, size), True
        elif isinstance(mark, PlacedPoints):
            places, joined = np.column_stack([mark.x, mark.y]), False
        elif isinstance(mark, Stamps) and not isinstance(layer, Scatter):
            places, joined = mark.places, False
        else:
            continue
        if not joined or len(places) > 4 * _MOST_PLACES:
            places, joined = _thinned(places[((places >= 0) & (places <= size)).all(axis=1)]), False
        if np.isfinite(places).any():
            places = places / size * (rect.width, -rect.height) + (rect.left, rect.bottom)
            yield Region(Pick(Target.SERIES, subplot, key), Rect.through(places), places, joined)


def _thinned(places: Floats) -> Floats:
    if len(places) <= _MOST_PLACES:
        return places
    across, up = (places / _CELL).astype(int).T
    return places[np.unique(across * (up.max() + 1) + up, return_index=True)[1]]


def _clipped(path: Floats, size: Floats) -> Floats:
    """The parts of a line within the pane (Liang and Barsky, 1984), with a NaN between them."""
    start, step = path[:-1], np.diff(path, axis=0)
    with np.errstate(all="ignore"):
        step = np.where(step == 0, 1e-9, step)
        crossings = np.stack([-start / step, (size - start) / step])
        enters = crossings.min(axis=0).max(axis=1).clip(0, None)[:, None]
        leaves = crossings.max(axis=0).min(axis=1).clip(None, 1)[:, None]
    seen = np.flatnonzero(enters <= leaves)
    rows = np.stack([np.full_like(start, np.nan), start + enters * step, start + leaves * step], 1)
    is_new = (np.diff(seen, prepend=-2) > 1) | (enters[seen, 0] > 0)
    places: Floats = rows[seen][np.column_stack([is_new, is_new, np.ones_like(is_new)])][1:]
    return places


def artist_of(mark: Stroke | Fill | Stamps | Segments, zoom: float = 1.0) -> Line2D | Polygon:
    artist = _artist_of(mark)
    thicken(artist, zoom)
    return artist


def thicken(artist: Line2D | Polygon, zoom: float) -> None:
    """Lines and markers keep their proportion to the lettering."""
    artist.set_linewidth(artist.get_linewidth() * zoom)
    if isinstance(artist, Line2D):
        artist.set_markersize(artist.get_markersize() * zoom)
        artist.set_markeredgewidth(artist.get_markeredgewidth() * zoom)


def _artist_of(mark: Stroke | Fill | Stamps | Segments) -> Line2D | Polygon:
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


def _strokes(ends: Floats, colour: str, width: float, cap: Literal["round", "butt"]) -> Line2D:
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


def _text_look(mark: Text, zoom: float) -> dict[str, Any]:
    colour, small = on_paper(mark.style.colour), _SMALL_FONT * zoom
    if mark.backing == Backing.FLAG:
        box = {"boxstyle": "round,pad=0.3", "facecolor": colour, "linewidth": 0}
        return {"color": "white", "weight": "bold", "size": small, "bbox": box}
    if mark.backing == Backing.BACKGROUND:
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.8}
        return {"color": colour, "size": _FONT * zoom, "bbox": box}
    return {"color": colour, "size": small}


def _rounded(places: Floats) -> tuple[Floats, Floats]:
    """x and y, with fewer digits for a vector file to hold."""
    x, y = np.round(places.T * 10) / 10
    return x, y
