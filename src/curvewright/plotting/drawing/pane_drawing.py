"""Draws one pane of a picture on matplotlib axes whose data coordinates are its pixels."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from curvewright.arrays import Floats
from curvewright.plotting.chart import Ink
from curvewright.plotting.colours import ALARM, COLOURS, FAINT, FIT, INK
from curvewright.plotting.layout.labels import Label
from curvewright.plotting.layout.scales import Range, Scale, Ticks
from curvewright.plotting.layout.thinning import Marks
from curvewright.plotting.scene.content import DASHES, Style
from curvewright.plotting.scene.overlay import Look, Series
from curvewright.plotting.scene.picture import Line, Pane
from curvewright.plotting.scene.points import Kind
from curvewright.plotting.scene.thin_curves import ThinCurve

PIXEL = 0.5
"""The size of a picture's pixel on paper, in points."""

_CLOUD = "#9a9a9a"
BAND: dict[str, Any] = {"facecolor": FIT, "alpha": 0.22, "linewidth": 0}
PREDICTION: dict[str, Any] = {
    "facecolor": f"{FIT}14",
    "edgecolor": FIT,
    "linewidth": 0.5,
    "linestyle": (0, (4, 3)),
}
_MARKERS = {
    Kind.DISCOUNTED: "D",
    Kind.USED: "o",
    Kind.OUTSIDE: "o",
    Kind.EXCLUDED: "x",
    Kind.HELD_OUT: "s",
    Kind.FAR_LEFT: "<",
    Kind.FAR_RIGHT: ">",
}


def marker_style(kind: Kind, size: float) -> dict[str, Any]:
    left_out = kind in (Kind.OUTSIDE, Kind.EXCLUDED, Kind.HELD_OUT)
    faint = COLOURS[Ink.SELECTION] if kind == Kind.HELD_OUT else FAINT
    if kind == Kind.DISCOUNTED:
        left_out, faint, size = True, ALARM, 0.8 * size
    return {
        "linestyle": "none",
        "marker": _MARKERS[kind],
        "markersize": size * PIXEL * (1 if left_out else 1.05),
        "color": faint if left_out else INK if size > 3.5 else "#555555",
        "markeredgewidth": 0.8 if left_out else 0,
        "markerfacecolor": "white" if left_out else None,
    }


def line_style(line: Line) -> dict[str, Any]:
    colour = {Style.FAILED: ALARM, Style.TRUTH: COLOURS[Ink.CANDIDATE]}.get(line.style, FIT)
    if not line.joined:
        shape = "s" if line.style == Style.FAILED else "D"
        hollow = {"markerfacecolor": "none", "markeredgewidth": 0.8, "markersize": 4}
        return {"color": colour, "linestyle": "none", "marker": shape, **hollow}
    if line.solid:
        return {"color": colour, "linewidth": 0.5, "alpha": 0.6}
    dashes = DASHES[line.style]
    return {
        "color": colour,
        "linewidth": 0.8 if line.busy else 1.3,
        "linestyle": (0, dashes) if dashes else "-",
    }


def thin_style(thin: ThinCurve) -> dict[str, Any]:
    return {
        "color": COLOURS[thin.ink],
        "linewidth": 1.1 if thin.is_pinned else 0.7,
        "linestyle": (0, thin.dashes) if thin.dashes else "-",
    }


def draw_pane(axes: Axes, pane: Pane, fit_range: Range | None, *, lower: bool) -> None:
    width, height = (scale.pixels for scale in pane.frame)
    axes.set(xlim=(0, width), ylim=(0, height), autoscale_on=False)
    if fit_range is not None:
        for start, end in ((0, fit_range[0]), (fit_range[1], width)):
            if end > start:
                axes.axvspan(start, end, color="#f0f0f0", linewidth=0, zorder=0)
    for series in pane.others:
        _draw_series(axes, series)
    for marks in pane.marks:
        _draw_marks(axes, marks)
    for polygon in pane.prediction_bands:
        axes.fill(*_rounded(polygon).T, zorder=1.2, gid="prediction", **PREDICTION)
    for polygon in pane.bands:
        axes.fill(*_rounded(polygon).T, zorder=2.1, gid="band", **BAND)
    for line in pane.lines:
        style = line_style(line)
        if lower:
            style["linewidth"] = 0.8
        order = 1 if line.solid else 2.2
        axes.plot(*_rounded(line.path).T, zorder=order, gid="zero" if lower else "fit", **style)
        if line.label:
            _draw_label(axes, line.label, style["color"])
    for thin in pane.thin_curves:
        _draw_thin_curve(axes, thin)


def set_ticks(axis: Axis, scale: Scale, found: Ticks, *, labelled: bool = True) -> None:
    labels = found.labels if labelled else [""] * len(found.labels)
    axis.set_ticks(scale.to_pixels(found.values).clip(0, scale.pixels), labels)
    axis.set_ticks(scale.to_pixels(found.minor).clip(0, scale.pixels), minor=True)


def look_style(look: Look, size: float) -> dict[str, Any]:
    """``size`` is in points. matplotlib scales a marker to its furthest corner."""
    corners = np.array([*look.corners, look.corners[0]])
    return {
        "marker": corners,
        "markersize": size * float(np.abs(corners).max()),
        "color": look.colour(),
        "markerfacecolor": "white" if look.hollow else look.colour(),
        "markeredgewidth": 0.7 if look.hollow else 0,
    }


def _draw_thin_curve(axes: Axes, thin: ThinCurve) -> None:
    style, gid = thin_style(thin), "pinned" if thin.is_pinned else "component"
    if thin.area is not None:
        tint = {"facecolor": style["color"], "alpha": 0.16, "linewidth": 0}
        axes.fill(*_rounded(thin.area).T, zorder=0.8, **tint)
    axes.plot(*_rounded(thin.path).T, zorder=2.15, gid=gid, **style)
    if thin.tag:
        text, x, y = thin.tag
        axes.text(x, y, text, size="small", ha="center", va="center", zorder=2.5)


def _draw_series(axes: Axes, series: Series) -> None:
    colour, style = series.look.colour(), look_style(series.look, series.size * PIXEL)
    _draw_segments(axes, series.bars, 1, f"{colour}80", "butt")
    axes.plot(*_rounded(series.markers).T, linestyle="none", zorder=1.6, snap=False, **style)
    axes.plot(*_rounded(series.path).T, color=colour, linewidth=1, zorder=1.7, gid="other")


def _draw_marks(axes: Axes, marks: Marks) -> None:
    style = marker_style(marks.kind, marks.size if marks.cloud is None else marks.size + 1.5)
    if marks.cloud is not None:
        # Opaque and a little wide, or a viewer shows seams between the strokes.
        _draw_segments(axes, marks.bars, marks.bar_width * 1.4, "#d9d9d9", "projecting")
        # A stroke of no length has no direction, and some viewers drop it.
        _draw_segments(axes, marks.cloud + np.array([0, -0.1, 0, 0.1]), 3.2, _CLOUD, "round")
    else:
        colour = style["color"] if marks.size > 5 else "#b0b0b0"
        _draw_segments(axes, marks.bars, 1.3 if marks.size > 5 else 1, colour, "butt")
    order = 2.3 if marks.size > 5 else 2
    axes.plot(*_rounded(marks.markers()).T, zorder=order, snap=False, **style)


def _draw_segments(axes: Axes, segments: Floats, width: float, colour: str, cap: str) -> None:
    """As one path, which keeps a vector file small."""
    if len(segments):
        path = np.pad(_rounded(segments), [(0, 0), (0, 2)], constant_values=np.nan).reshape(-1, 2)
        style: dict[str, Any] = {"color": colour, "solid_capstyle": cap, "snap": False}
        axes.plot(*path.T, linewidth=width * PIXEL, zorder=1.5, **style)


def _draw_label(axes: Axes, label: Label, colour: str) -> None:
    axes.text(
        label.x,
        label.y,
        label.text,
        color="white",
        weight="bold",
        size="small",
        ha="center",
        va="center",
        bbox={"boxstyle": "round,pad=0.3", "facecolor": colour, "linewidth": 0},
    )


def _rounded(pixels: Floats) -> Floats:
    """Fewer digits for a vector file to hold."""
    return np.round(pixels * 10) / 10
